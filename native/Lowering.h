// Upstream's lowering patterns, which the C API reaches only as whole passes. Those passes also
// fold every operation that they meet, and these functions do not.
#ifndef RUST_OPT_LOWERING_H
#define RUST_OPT_LOWERING_H

#include "mlir-c/IR.h"
#include "mlir-c/Rewrite.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  // Masks, contractions, reductions and scans become simpler vector operations.
  RustOptPatternsReductions,
  // What is left of `vector` and `memref` becomes what converts to `llvm` directly.
  RustOptPatternsDataMovement,
} RustOptPatterns;

typedef enum {
  RustOptVerdictRewritten,
  // Upstream's folder may run on the operation, and then upstream's patterns.
  RustOptVerdictMayFold,
  RustOptVerdictMustNotFold,
} RustOptVerdict;

// Sees each operation first. The rewriter inserts just before it.
typedef RustOptVerdict (*RustOptExpand)(MlirOperation op, MlirRewriterBase rewriter, void *data);

// Loads the dialects that lowering builds.
void rustOptLoadLoweringDialects(MlirContext context);
void rustOptLoadGpuDialects(MlirContext context);

// Rewrites the operations, the last one first, and all that they turn into.
void rustOptApplyPatterns(const MlirOperation *ops, size_t count, RustOptPatterns patterns,
                          RustOptExpand expand, void *data);

typedef enum {
  RustOptConversionAffine,
  RustOptConversionScf,
  RustOptConversionLlvm,
} RustOptConversion;

// Converts what it can, except for the operations that `keeps` picks. False after an error.
bool rustOptConvert(MlirOperation module, RustOptConversion conversion,
                    bool (*keeps)(MlirOperation op, void *data), void *data);

#ifdef __cplusplus
}
#endif

#endif
