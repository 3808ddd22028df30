// What `--explain` needs of MLIR's diagnostics and locations.
#ifndef RUST_OPT_EXPLAIN_H
#define RUST_OPT_EXPLAIN_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

void rustOptEmitRemark(MlirLocation location, MlirStringRef message);

// All zeros for a location that has no line.
typedef struct {
  MlirStringRef file;
  uint32_t line, column;
} RustOptPosition;

RustOptPosition rustOptFindPosition(MlirLocation location);

#ifdef __cplusplus
}
#endif
#endif
