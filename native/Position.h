// Where in a source file a location is.
#ifndef RUST_OPT_POSITION_H
#define RUST_OPT_POSITION_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// The context owns the strings. Only LLVM's debug information gives a directory.
typedef struct {
  MlirStringRef directory, file;
  uint32_t line, column;
} RustOptPosition;

// All empty if the location names no file. For inlined code, the place in the callee.
RustOptPosition rustOptFindPosition(MlirLocation location);

#ifdef __cplusplus
}
#endif
#endif
