// What `--explain` needs of MLIR's diagnostics.
#ifndef RUST_OPT_EXPLAIN_H
#define RUST_OPT_EXPLAIN_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

void rustOptEmitRemark(MlirLocation location, MlirStringRef message);

#ifdef __cplusplus
}
#endif
#endif
