#include "LlvmDialect.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::LLVM;

uint32_t rustOptLlvmAttributeNumber(MlirAttribute raw) {
  Attribute attribute = unwrap(raw);
  if (auto linkage = dyn_cast<LinkageAttr>(attribute))
    return uint32_t(linkage.getLinkage());
  if (auto convention = dyn_cast<CConvAttr>(attribute))
    return uint32_t(convention.getCallingConv());
  if (auto kind = dyn_cast<TailCallKindAttr>(attribute))
    return uint32_t(kind.getTailCallKind());
  if (auto kind = dyn_cast<FramePointerKindAttr>(attribute))
    return uint32_t(kind.getFramePointerKind());
  if (auto tag = dyn_cast<BlockTagAttr>(attribute))
    return tag.getId();
  if (auto address = dyn_cast<BlockAddressAttr>(attribute))
    return address.getTag().getId();
  if (auto range = dyn_cast<ConstantRangeAttr>(attribute))
    return range.getLower().ult(range.getUpper()) ? range.getUpper().getLimitedValue(~0u) : ~0u;
  if (auto axis = dyn_cast<gpu::DimensionAttr>(attribute))
    return uint32_t(axis.getValue());
  if (auto mode = dyn_cast<gpu::ShuffleModeAttr>(attribute))
    return uint32_t(mode.getValue());
  if (auto reduction = dyn_cast<gpu::AllReduceOperationAttr>(attribute))
    return uint32_t(reduction.getValue());
  auto effects = cast<MemoryEffectsAttr>(attribute);
  return uint32_t(effects.getOther()) | uint32_t(effects.getArgMem()) |
         uint32_t(effects.getInaccessibleMem()) | uint32_t(effects.getErrnoMem()) |
         uint32_t(effects.getTargetMem0()) | uint32_t(effects.getTargetMem1());
}

MlirAttribute rustOptAliasTypeParent(MlirAttribute node) {
  if (auto tag = dyn_cast<TBAATagAttr>(unwrap(node)))
    return wrap(Attribute(tag.getAccessType()));
  auto type = dyn_cast<TBAATypeDescriptorAttr>(unwrap(node));
  bool isScalar = type && type.getMembers().size() == 1 && type.getMembers()[0].getOffset() == 0;
  return wrap(isScalar ? Attribute(type.getMembers()[0].getTypeDesc()) : Attribute());
}

MlirStringRef rustOptAliasTypeName(MlirAttribute node) {
  if (auto type = dyn_cast<TBAATypeDescriptorAttr>(unwrap(node)))
    return wrap(type.getId());
  auto root = dyn_cast<TBAARootAttr>(unwrap(node));
  return wrap(root && root.getId() ? root.getId().getValue() : StringRef());
}

bool rustOptLlvmAttributeIsBlank(MlirAttribute attribute) {
  return isa<ZeroAttr, UndefAttr, PoisonAttr>(unwrap(attribute));
}

MlirAttribute rustOptModuleFlag(MlirAttribute raw) {
  auto flag = cast<ModuleFlagAttr>(unwrap(raw));
  return wrap(ArrayAttr::get(flag.getContext(), {flag.getKey(), flag.getValue()}));
}

uint32_t rustOptLlvmWrapFlags(MlirOperation gep) {
  return uint32_t(cast<GEPOp>(unwrap(gep)).getNoWrapFlags());
}

bool rustOptLlvmArrayLength(MlirType type, uint64_t *length) {
  auto array = dyn_cast<LLVMArrayType>(unwrap(type));
  if (array)
    *length = array.getNumElements();
  return bool(array);
}

bool rustOptLlvmFunctionTypeIsVariadic(MlirType type) {
  return cast<LLVMFunctionType>(unwrap(type)).isVarArg();
}

uint64_t rustOptIntegerWord(MlirAttribute integer, uint32_t index) {
  APInt bits = cast<IntegerAttr>(unwrap(integer)).getValue();
  return bits.sextOrTrunc(64 * (index + 1)).getRawData()[index];
}

MlirStringRef rustOptRawElements(MlirAttribute attribute) {
  ArrayRef<char> bytes;
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(unwrap(attribute)))
    bytes = dense.getRawData();
  else if (auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(attribute)))
    bytes = resource.getData();
  return {bytes.data(), bytes.size()};
}

template <typename Access> static uint64_t soleAlignment(Access access) {
  const auto &own = access.getProperties();
  typename Access::Properties bare;
  bare.alignment = own.alignment;
  bare.ordering = own.ordering;
  bool saysMore = own != bare || access.getOrdering() != LLVM::AtomicOrdering::not_atomic;
  return saysMore || !own.alignment ? 0 : own.alignment.getInt();
}

uint64_t rustOptSoleAlignment(MlirOperation op) {
  if (auto load = dyn_cast<LLVM::LoadOp>(unwrap(op)))
    return soleAlignment(load);
  auto store = dyn_cast<LLVM::StoreOp>(unwrap(op));
  return store ? soleAlignment(store) : 0;
}
