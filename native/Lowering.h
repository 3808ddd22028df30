// What the lowering of upstream's dialects needs, and MLIR's C API lacks.
#ifndef RUST_OPT_LOWERING_H
#define RUST_OPT_LOWERING_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// Loads the dialects that are lowered without a pipeline.
void rustOptLoadLoweringDialects(MlirContext context);
void rustOptLoadGpuDialects(MlirContext context);

// Gives the name of each operation of the dialects that are loaded.
void rustOptVisitOperationNames(MlirContext context, MlirStringCallback visit, void *data);

// An `!llvm.array`, whose length may need 64 bits.
MlirType rustOptLlvmArray(MlirType element, uint64_t length);

// Marks an `llvm.getelementptr` as `inbounds`, as `nuw`, or as both.
void rustOptLlvmSetWrapFlags(MlirOperation gep, bool isInBounds, bool hasNoUnsignedWrap);

#ifdef __cplusplus
}
#endif

#endif
