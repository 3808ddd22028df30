// The C API of rust-opt, in librust_opt_plugin.so. The host must link the shared libMLIR 22.
//
// Any number of threads may call these functions at once. They may also share a context, if it
// has multithreading enabled and mlirRustOptRegister was called on it before they began.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef RUST_OPT_H
#define RUST_OPT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Rarith, rarith);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Amdgcn, amdgcn);

/// Makes our passes known to pipelines, by name. Further calls do nothing.
MLIR_CAPI_EXPORTED void mlirRustOptRegisterPasses(void);

/// Registers the passes, and loads our dialects and each upstream one that we compile.
MLIR_CAPI_EXPORTED void mlirRustOptRegister(MlirContext context);

/// The library's version, such as "0.1.0". The string is static.
MLIR_CAPI_EXPORTED MlirStringRef mlirRustOptGetVersion(void);

/// The number of targets.
MLIR_CAPI_EXPORTED intptr_t mlirRustOptGetNumTargets(void);

/// The name of a target, or an empty string if there is none at `pos`. The string is static.
MLIR_CAPI_EXPORTED MlirStringRef mlirRustOptGetTargetName(intptr_t pos);

typedef enum MlirRustOptEmit {
  /// A position-independent ELF object, for a linker.
  MlirRustOptEmitObject = 0,
  MlirRustOptEmitAssembly = 1,
  /// LLVM's text, for LLVM's own back ends. It needs no target, and runs no rule.
  MlirRustOptEmitLlvmIr = 2,
  /// A linked code object, for a GPU's runtime to load.
  MlirRustOptEmitHsaco = 3,
} MlirRustOptEmit;

/// All zeros asks for an object file, for the target that the module names.
typedef struct MlirRustOptOptions {
  /// As `--target` spells it.
  MlirStringRef target;
  MlirRustOptEmit emit;
  /// Passes static memrefs as plain pointers, and not as descriptors.
  bool barePointers;
  /// Only for a module that has just been verified. MLIR may crash on an invalid one.
  bool skipVerifier;
  /// Adds line tables to machine code, as `-g` does.
  bool lineTables;
} MlirRustOptOptions;

/// Bytes that the caller owns. They outlive the module and the context, and end in no extra zero.
typedef struct MlirRustOptBuffer {
  const char *data;
  size_t length;
} MlirRustOptBuffer;

/// Lowers, optimizes and compiles a module, which it leaves as it was. `options` may be null.
///
/// On failure, the context's diagnostic handlers have the reason and its location, and `result`
/// is empty. For a GPU, a module that holds kernels stands for those.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirRustOptCompile(MlirModule module,
                                                        const MlirRustOptOptions *options,
                                                        MlirRustOptBuffer *result);

/// Frees what mlirRustOptCompile gave. An empty buffer is ignored.
MLIR_CAPI_EXPORTED void mlirRustOptBufferDestroy(MlirRustOptBuffer buffer);

/// A module's code and globals, in this process's memory. It outlives the module and the context.
typedef struct MlirRustOptJit {
  void *ptr;
} MlirRustOptJit;

typedef struct MlirRustOptSymbol {
  MlirStringRef name;
  void *address;
} MlirRustOptSymbol;

/// A symbol that the module declares comes from `symbols`, the libraries in order, or the process.
typedef struct MlirRustOptJitOptions {
  intptr_t numSharedLibs;
  const MlirStringRef *sharedLibPaths;
  intptr_t numSymbols;
  const MlirRustOptSymbol *symbols;
  /// These two are as in MlirRustOptOptions.
  bool barePointers;
  bool skipVerifier;
  /// Checks indices, shapes, allocations and integer divisions as the code runs.
  bool checked;
} MlirRustOptJitOptions;

/// Compiles a module for this machine, leaves it as it was, and runs its constructors.
///
/// `options` may be null. On failure, as when a symbol is missing, the result's `ptr` is null and
/// the context's diagnostic handlers have the reason.
MLIR_CAPI_EXPORTED MlirRustOptJit mlirRustOptJitCreate(MlirModule module,
                                                       const MlirRustOptJitOptions *options);

/// Runs the module's destructors, and frees its code and globals. A null one is ignored.
MLIR_CAPI_EXPORTED void mlirRustOptJitDestroy(MlirRustOptJit jit);

/// The address of a public function or global, or null.
///
/// A check that fails in a call through this address, or the next function's, aborts.
MLIR_CAPI_EXPORTED void *mlirRustOptJitLookup(MlirRustOptJit jit, MlirStringRef name);

/// A public function as a `void (*)(void **)`, or null. That takes the address of each argument,
/// and then that of the result.
MLIR_CAPI_EXPORTED void *mlirRustOptJitLookupPacked(MlirRustOptJit jit, MlirStringRef name);

/// Calls a function that has `llvm.emit_c_interface`, as mlirExecutionEngineInvokePacked does.
///
/// It fails if there is none, or if a `cf.assert` or a check does. `onError`, unless it is null,
/// then gets the message.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirRustOptJitInvokePacked(MlirRustOptJit jit,
                                                                MlirStringRef name,
                                                                void **arguments,
                                                                MlirStringCallback onError,
                                                                void *userData);

#ifdef __cplusplus
}
#endif

#endif
