// Upstream's transforms of tensors, which the C API reaches only as whole passes, if at all. None
// of these folds float arithmetic.
#ifndef RUST_OPT_TENSORS_H
#define RUST_OPT_TENSORS_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// Loads the dialects of tensors and of what they become, with their bufferization.
void rustOptLoadTensorDialects(MlirContext context);

// Whether any value inside the operation is a tensor.
bool rustOptHoldsTensors(MlirOperation op);
bool rustOptIsSparse(MlirType type);
bool rustOptHasNoEffects(MlirOperation op);
bool rustOptIsDead(MlirOperation op);

/// Whether the analysis may update this tensor operand in place.
bool rustOptWritesOperand(MlirOperation op, unsigned index);
// The reduction loops of a structured `linalg` operation on tensors, and -1 for any other.
int rustOptCountReductions(MlirOperation op);

// Each of these erases what it replaces.
void rustOptElementwiseToLinalg(const MlirOperation *ops, size_t count);
void rustOptGeneralize(MlirOperation op);
bool rustOptLowerPacking(MlirOperation op);
// Turns branches into `scf`. False after an error diagnostic, as are those below.
bool rustOptStructure(MlirRegion region);

// Has producers write straight into the slice or buffer that their result is copied to.
bool rustOptEliminateEmptyTensors(MlirOperation function);
// One-shot bufferization of a body. Each `memref.alloc` that it makes gets the attribute `mark`.
bool rustOptBufferize(MlirOperation function, MlirNamedAttribute mark);

#ifdef __cplusplus
}
#endif
#endif
