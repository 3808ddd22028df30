# find_package(RustOpt) gives:
#   RustOpt::RustOpt   the library, with the shared MLIR that it was built on and the core of mlir-c
#   RustOpt_PLUGIN     the same file, for --load-dialect-plugin and --load-pass-plugin
#   RustOpt_TD_DIR     the folder of the .td files

get_filename_component(_rust_opt_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(RustOpt_PLUGIN "${_rust_opt_prefix}/lib/librust_opt_plugin.so")
set(RustOpt_TD_DIR "${_rust_opt_prefix}/include/rust-opt")

if(NOT TARGET RustOpt::RustOpt)
  add_library(RustOpt::RustOpt SHARED IMPORTED)
  set_target_properties(RustOpt::RustOpt PROPERTIES
    IMPORTED_LOCATION "${RustOpt_PLUGIN}"
    IMPORTED_SONAME librust_opt_plugin.so
    INTERFACE_INCLUDE_DIRECTORIES "${_rust_opt_prefix}/include;@LLVM_INCLUDE@"
    INTERFACE_LINK_LIBRARIES
      "@LLVM_LIB@/libMLIRCAPIIR.a;@LLVM_LIB@/libMLIR.so;@LLVM_LIB@/libLLVM.so;stdc++;m")
endif()
unset(_rust_opt_prefix)
