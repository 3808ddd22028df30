// Facts about the `llvm` dialect that MLIR's C API does not give.
#ifndef RUST_OPT_LLVM_DIALECT_H
#define RUST_OPT_LLVM_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// The number in a linkage, a calling convention, a kind of tail call, a block tag or a block
// address, in an enumeration of `gpu`, or just past the end of a range. For memory
// effects, bit 0 says that something is read and bit 1 that something is written.
uint32_t rustOptLlvmAttributeNumber(MlirAttribute attribute);

// Whether an attribute is `#llvm.zero`, `#llvm.undef` or `#llvm.poison`.
bool rustOptLlvmAttributeIsBlank(MlirAttribute attribute);

// In type-based alias analysis: a tag's access type, or a scalar type's parent. Otherwise null.
MlirAttribute rustOptAliasTypeParent(MlirAttribute node);

// The name of such a type or root. Otherwise empty.
MlirStringRef rustOptAliasTypeName(MlirAttribute node);

// The key and the value of an `#llvm.mlir.module_flag`, as an array.
MlirAttribute rustOptModuleFlag(MlirAttribute flag);

// The `GEPNoWrapFlags` of an `llvm.getelementptr`.
uint32_t rustOptLlvmWrapFlags(MlirOperation gep);

// Whether a type is an `!llvm.array`, and if so its length.
bool rustOptLlvmArrayLength(MlirType type, uint64_t *length);

bool rustOptLlvmFunctionTypeIsVariadic(MlirType type);

// Bits `64 * index` and up of an integer attribute, which is sign-extended.
uint64_t rustOptIntegerWord(MlirAttribute integer, uint32_t index);

// The stored bytes of dense elements or of a dense resource; null if there are none.
MlirStringRef rustOptRawElements(MlirAttribute attribute);

// The alignment of a load or store that says nothing else about its access. Otherwise zero.
uint64_t rustOptSoleAlignment(MlirOperation op);

#ifdef __cplusplus
}
#endif

#endif
