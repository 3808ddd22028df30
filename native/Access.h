// What MLIR's C API cannot read or write, or only through strings.
#ifndef RUST_OPT_ACCESS_H
#define RUST_OPT_ACCESS_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// A copy of the handle that lives as long as the context, in one of its attributes.
const MlirContext *rustOptKeptHandle(MlirContext context);

typedef enum {
  RustOptElementOther,
  RustOptElementInteger,
  RustOptElementF16,
  RustOptElementBF16,
  RustOptElementF32,
  RustOptElementF64,
} RustOptElement;

typedef struct {
  RustOptElement element;
  uint32_t integerBits;
  // Zero for a scalar.
  int64_t lanes;
} RustOptType;

RustOptType rustOptDescribeType(MlirType type);

typedef struct {
  MlirStringRef name;
  MlirAttribute value;
} RustOptNamed;

typedef struct {
  MlirStringRef name;
  MlirLocation location;
  const MlirValue *operands;
  const MlirType *results;
  const RustOptNamed *attributes;
  const MlirBlock *successors;
  size_t operandCount, resultCount, attributeCount, successorCount;
  bool hasRegion;
} RustOptDraft;

MlirOperation rustOptCreate(const RustOptDraft *draft);

// The identity of its C++ class. All that are not registered share one.
const void *rustOptClass(MlirOperation op);
// Whether it has a result, and each operand has the type of the first.
bool rustOptKeepsType(MlirOperation op);
// Each is null past the end. MLIR's C API takes two calls for that.
MlirValue rustOptOperand(MlirOperation op, size_t index);
MlirValue rustOptResult(MlirOperation op, size_t index);
// The operations in its blocks, without those that they hold.
size_t rustOptCountChildren(MlirOperation op);
// All of its attributes. The C API builds this again for each one.
MlirAttribute rustOptAttributeDictionary(MlirOperation op);
// It is far quicker than counting the attributes.
bool rustOptMayHaveDiscardableAttributes(MlirOperation op);

// Which flag interfaces the operation has. Operations of one name give one answer.
uint8_t rustOptFlagCarriers(MlirOperation op);
// Flags are numbered as in `dialects::Flags`.
uint16_t rustOptGetFlags(MlirOperation op, uint8_t carriers);
// Sets those of the flags that the operation can carry.
void rustOptSetFlags(MlirOperation op, uint16_t flags);

// Writes each lane as a low and a high word. Returns the number of lanes written: one for a
// splat, and zero if the attribute is not a number or `capacity` numbers of that width.
size_t rustOptReadLanes(MlirAttribute attribute, uint32_t laneBits, uint64_t *words,
                        size_t capacity);
// The reverse. One lane makes a splat.
MlirAttribute rustOptLanesAttribute(MlirType type, const uint64_t *words, size_t lanes);

// Null outside a function.
MlirOperation rustOptEnclosingFunction(MlirOperation op);

// Visits what flows into a block argument, or into a result of structured control flow.
// Returns whether that was all.
bool rustOptVisitIncoming(MlirValue value, void (*visit)(MlirValue, void *), void *data);

#ifdef __cplusplus
}
#endif
#endif
