// Registration, and the Rust functions that the dialects and the pass shells call.
#ifndef RUST_OPT_HOOKS_H
#define RUST_OPT_HOOKS_H

#include "mlir-c/IR.h"
#include "mlir-c/Rewrite.h"

#ifdef __cplusplus
extern "C" {
#endif

// An empty string is an option that was not given.
typedef struct {
  MlirStringRef target, emit, output;
  bool barePointers, verifyBackend, printBackend, lineTables;
} RustOptCodegenOptions;

// None of them unwinds. One that returns false has emitted an error.
typedef struct {
  // The constant result, or null. An operand that is not constant is null.
  MlirAttribute (*fold)(MlirOperation op, const MlirAttribute *operands);
  // The value that replaces the root, or null. The target may be empty.
  MlirValue (*rewrite)(MlirOperation root, MlirRewriterBase rewriter, MlirStringRef target);
  // The same value in `llvm` operations, for an operation on scalars or 1-D vectors.
  MlirValue (*lowerToLlvm)(MlirOperation op, MlirRewriterBase rewriter, MlirStringRef target);
  // Checks a target's name. An empty one becomes the module's own target, if we have that.
  bool (*chooseTarget)(MlirOperation op, MlirStringRef *target);
  // Whether rules start from an upstream operation of this name, which our dialects lack.
  bool (*isUpstreamRoot)(MlirStringRef name);
  // Merges equal operations first.
  bool (*splitChains)(MlirOperation op, MlirStringRef target);
  // Does nothing without `--explain`.
  void (*explainNearMisses)(MlirOperation op, MlirStringRef target);
  // Whether the importer must keep an attribute of LLVM's that the `llvm` dialect has no place for.
  bool (*isCarried)(MlirStringRef place, MlirStringRef name, MlirStringRef value);
  bool (*convertToRarith)(MlirOperation op);
  bool (*convertToArith)(MlirOperation op);
  bool (*codegen)(MlirOperation module, const RustOptCodegenOptions *options);
} RustOptHooks;

// The hooks must live as long as the process.
void rustOptRegisterDialects(MlirDialectRegistry registry, const RustOptHooks *hooks);
void rustOptRegisterPasses(const RustOptHooks *hooks);

#ifdef __cplusplus
}
#endif
#endif
