// The diagnostics other than errors, which MLIR's C API cannot emit.
#ifndef RUST_OPT_DIAGNOSTICS_H
#define RUST_OPT_DIAGNOSTICS_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

void rustOptEmitRemark(MlirLocation location, MlirStringRef message);

#ifdef __cplusplus
}
#endif
#endif
