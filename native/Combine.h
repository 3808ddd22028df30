// The work of `rarith-combine`, for a host that brings a rule of its own.
#ifndef RUST_OPT_COMBINE_H
#define RUST_OPT_COMBINE_H

#include "mlir-c/IR.h"
#include "mlir-c/Rewrite.h"

#ifdef __cplusplus
extern "C" {
#endif

// The value that replaces the root, or null.
typedef MlirValue (*RustOptRule)(MlirOperation root, MlirRewriterBase rewriter, void *data);

// The target may be empty, and the rule null. It calls the rule on this thread alone.
bool rustOptCombine(MlirOperation scope, MlirStringRef target, RustOptRule rule, void *data);

#ifdef __cplusplus
}
#endif
#endif
