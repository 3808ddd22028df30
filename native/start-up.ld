/* Gathers what runs as the tool starts. It is spread thinly over 100 MB of code, all of which the
   kernel would otherwise map in. */
SECTIONS {
  .text.start_up : {
    /* Static constructors, and the options that they make. */
    *(.text.startup .text.startup.* .text.*2cl[0-9]* .text._ZNSt17_Function_handlerIFvRK*)
    /* The registration of dialects. */
    *(.text.*register* .text.*DialectRegistry*)
    /* That of passes, which makes and deletes one of each. */
    *(.text._ZN4mlir*[0-9]create[A-Z]* .text._ZN*4impl*Base*Ev .text.*PassOptions* .text._ZN12_GLOBAL__N_1*D0Ev)
  }
} INSERT BEFORE .text;

/* Holds back the constructors of LLVM's optimizer and back ends, which only a few of upstream's
   passes run. `rustOptLoadUpstreamPasses` calls them. */
SECTIONS {
  .late_constructors : {
    rustOptLateConstructors = .;
    KEEP(*libLLVMAMDGPU*.a:(.init_array))
    KEEP(*libLLVMNVPTX*.a:(.init_array))
    KEEP(*libLLVMSPIRV*.a:(.init_array))
    KEEP(*libLLVM*CodeGen*.a:(.init_array))
    KEEP(*libLLVMSelectionDAG.a:(.init_array))
    KEEP(*libLLVMGlobalISel.a:(.init_array))
    KEEP(*libLLVMAsmPrinter.a:(.init_array))
    KEEP(*libPolly.a:(.init_array))
    KEEP(*libLLVMPasses.a:(.init_array))
    KEEP(*libLLVMipo.a:(.init_array))
    KEEP(*libLLVM*Opts.a:(.init_array))
    KEEP(*libLLVMVectorize.a:(.init_array))
    KEEP(*libLLVM*InstCombine.a:(.init_array))
    KEEP(*libLLVMInstrumentation.a:(.init_array))
    KEEP(*libLLVMProfileData.a:(.init_array))
    KEEP(*libLLVMAnalysis.a:(.init_array))
    KEEP(*libLLVMTransformUtils.a:(.init_array))
    rustOptLateEnd = .;
  }
} INSERT BEFORE .tdata;
