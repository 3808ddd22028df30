#include "Access.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/LLVMIR/LLVMInterfaces.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

const MlirContext *rustOptKeptHandle(MlirContext context) {
  const auto address = reinterpret_cast<int64_t>(context.ptr);
  const ArrayRef<int64_t> kept = DenseI64ArrayAttr::get(unwrap(context), {address});
  return reinterpret_cast<const MlirContext *>(kept.data());
}

RustOptType rustOptDescribeType(MlirType wrapped) {
  Type type = unwrap(wrapped);
  RustOptType result = {RustOptElementOther, 0, 0};
  if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.isScalable())
      return result;
    result.lanes = 1;
    for (int64_t size : vector.getShape())
      if (llvm::MulOverflow(result.lanes, size, result.lanes))
        return result;
    type = vector.getElementType();
  }
  if (auto integer = dyn_cast<IntegerType>(type)) {
    result.element = RustOptElementInteger;
    result.integerBits = integer.getWidth();
  } else if (isa<Float32Type>(type)) {
    result.element = RustOptElementF32;
  } else if (isa<Float64Type>(type)) {
    result.element = RustOptElementF64;
  } else if (isa<Float16Type>(type)) {
    result.element = RustOptElementF16;
  } else if (isa<BFloat16Type>(type)) {
    result.element = RustOptElementBF16;
  }
  return result;
}

// Building an attribute's name anew costs a search of all the context's strings.
static StringAttr attributeName(OperationName owner, StringRef name) {
  for (StringAttr own : owner.getAttributeNames())
    if (own.getValue() == name)
      return own;
  return StringAttr::get(owner.getContext(), name);
}

MlirOperation rustOptCreate(const RustOptDraft *draft) {
  OperationState state(unwrap(draft->location), unwrap(draft->name));
  for (MlirValue operand : ArrayRef(draft->operands, draft->operandCount))
    state.operands.push_back(unwrap(operand));
  for (MlirType result : ArrayRef(draft->results, draft->resultCount))
    state.types.push_back(unwrap(result));
  for (auto [name, value] : ArrayRef(draft->attributes, draft->attributeCount))
    state.addAttribute(attributeName(state.name, unwrap(name)), unwrap(value));
  for (MlirBlock successor : ArrayRef(draft->successors, draft->successorCount))
    state.successors.push_back(unwrap(successor));
  if (draft->hasRegion)
    state.addRegion();
  return wrap(Operation::create(state));
}

const void *rustOptClass(MlirOperation op) {
  return unwrap(op)->getName().getTypeID().getAsOpaquePointer();
}

bool rustOptKeepsType(MlirOperation wrapped) {
  Operation *op = unwrap(wrapped);
  return op->getNumResults() && llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
           return operand.get().getType() == op->getResult(0).getType();
         });
}

MlirValue rustOptOperand(MlirOperation wrapped, size_t index) {
  Operation *op = unwrap(wrapped);
  return wrap(index < op->getNumOperands() ? op->getOperand(index) : Value());
}

MlirValue rustOptResult(MlirOperation wrapped, size_t index) {
  Operation *op = unwrap(wrapped);
  return wrap(index < op->getNumResults() ? op->getResult(index) : Value());
}

size_t rustOptCountChildren(MlirOperation op) {
  size_t count = 0;
  for (Region &region : unwrap(op)->getRegions())
    for (Block &block : region)
      count += block.getOperations().size();
  return count;
}

MlirAttribute rustOptAttributeDictionary(MlirOperation op) {
  return wrap(unwrap(op)->getAttrDictionary());
}

bool rustOptMayHaveDiscardableAttributes(MlirOperation op) {
  return !unwrap(op)->getRawDictionaryAttrs().empty();
}

namespace {
enum Carrier : uint8_t {
  ArithFastMath = 1,
  ArithOverflow = 2,
  LlvmFastMath = 4,
  LlvmOverflow = 8,
  LlvmExact = 16,
};

constexpr unsigned fastMathMask = 0x7f, overflowShift = 7, overflowMask = 3, exactFlag = 1 << 9;

// `llvm` has `reassoc` in the highest of the seven bits and `arith` in the lowest.
unsigned fromLlvmOrder(unsigned flags) { return (flags << 1 | flags >> 6) & fastMathMask; }
unsigned toLlvmOrder(unsigned flags) { return (flags >> 1 | flags << 6) & fastMathMask; }
} // namespace

uint8_t rustOptFlagCarriers(MlirOperation wrapped) {
  Operation *op = unwrap(wrapped);
  return isa<arith::ArithFastMathInterface>(op) * ArithFastMath |
         isa<arith::ArithIntegerOverflowFlagsInterface>(op) * ArithOverflow |
         isa<LLVM::FastmathFlagsInterface>(op) * LlvmFastMath |
         isa<LLVM::IntegerOverflowFlagsInterface>(op) * LlvmOverflow |
         isa<LLVM::ExactFlagInterface>(op) * LlvmExact;
}

uint16_t rustOptGetFlags(MlirOperation wrapped, uint8_t carriers) {
  Operation *op = unwrap(wrapped);
  unsigned flags = 0;
  if (carriers & ArithFastMath)
    if (auto attribute = cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr())
      flags |= unsigned(attribute.getValue());
  if (carriers & ArithOverflow)
    if (auto attribute = cast<arith::ArithIntegerOverflowFlagsInterface>(op).getOverflowAttr())
      flags |= unsigned(attribute.getValue()) << overflowShift;
  if (carriers & LlvmFastMath)
    if (auto attribute = cast<LLVM::FastmathFlagsInterface>(op).getFastmathAttr())
      flags |= fromLlvmOrder(unsigned(attribute.getValue()));
  if (carriers & LlvmOverflow)
    flags |= unsigned(cast<LLVM::IntegerOverflowFlagsInterface>(op).getOverflowFlags())
             << overflowShift;
  if (carriers & LlvmExact && cast<LLVM::ExactFlagInterface>(op).getIsExact())
    flags |= exactFlag;
  return flags;
}

void rustOptSetFlags(MlirOperation wrapped, uint16_t flags) {
  Operation *op = unwrap(wrapped);
  MLIRContext *context = op->getContext();
  if (unsigned fast = flags & fastMathMask) {
    if (auto carrier = dyn_cast<arith::ArithFastMathInterface>(op))
      op->setAttr(attributeName(op->getName(), carrier.getFastMathAttrName()),
                  arith::FastMathFlagsAttr::get(context, arith::FastMathFlags(fast)));
    else if (auto carrier = dyn_cast<LLVM::FastmathFlagsInterface>(op))
      op->setAttr(carrier.getFastmathAttrName(),
                  LLVM::FastmathFlagsAttr::get(context, LLVM::FastmathFlags(toLlvmOrder(fast))));
  }
  if (unsigned overflow = flags >> overflowShift & overflowMask) {
    if (auto carrier = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
      op->setAttr(carrier.getIntegerOverflowAttrName(),
                  arith::IntegerOverflowFlagsAttr::get(context,
                                                       arith::IntegerOverflowFlags(overflow)));
    else if (auto carrier = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(op))
      carrier.setOverflowFlags(LLVM::IntegerOverflowFlags(overflow));
  }
  if (flags & exactFlag)
    if (auto carrier = dyn_cast<LLVM::ExactFlagInterface>(op))
      carrier.setIsExact(true);
}

size_t rustOptReadLanes(MlirAttribute wrapped, uint32_t laneBits, uint64_t *words,
                        size_t capacity) {
  size_t count = 0;
  auto write = [&](const APInt &bits, Type type) {
    // `llvm.mlir.constant` may hold an integer of another width than its result.
    bool isUnsigned = type.isUnsignedInteger() || type.isSignlessInteger(1);
    APInt lane = isUnsigned ? bits.zextOrTrunc(laneBits) : bits.sextOrTrunc(laneBits);
    words[2 * count] = lane.getRawData()[0];
    words[2 * count + 1] = laneBits > 64 ? lane.getRawData()[1] : 0;
    ++count;
  };
  auto writeAll = [&](DenseElementsAttr dense) {
    Type element = dense.getElementType();
    if (!dense.isSplat() && size_t(dense.size()) != capacity)
      return;
    size_t lanes = dense.isSplat() ? 1 : capacity;
    if (element.isIntOrIndex())
      for (auto lane = dense.value_begin<APInt>(); count < lanes; ++lane)
        write(*lane, element);
    else if (isa<FloatType>(element) && element.getIntOrFloatBitWidth() == laneBits)
      for (auto lane = dense.value_begin<APFloat>(); count < lanes; ++lane)
        write((*lane).bitcastToAPInt(), element);
  };

  Attribute attribute = unwrap(wrapped);
  if (auto integer = dyn_cast<IntegerAttr>(attribute)) {
    write(integer.getValue(), integer.getType());
  } else if (auto real = dyn_cast<FloatAttr>(attribute)) {
    if (real.getType().getIntOrFloatBitWidth() == laneBits)
      write(real.getValue().bitcastToAPInt(), real.getType());
  } else if (auto dense = dyn_cast<DenseElementsAttr>(attribute)) {
    writeAll(dense);
  } else if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute)) {
    bool isSplat;
    ShapedType type = resource.getType();
    if (type.getElementType().isIntOrFloat() && type.getElementTypeBitWidth() % 8 == 0 &&
        DenseElementsAttr::isValidRawBuffer(type, resource.getData(), isSplat))
      writeAll(DenseElementsAttr::getFromRawBuffer(type, resource.getData()));
  }
  return count;
}

MlirAttribute rustOptLanesAttribute(MlirType wrapped, const uint64_t *words, size_t lanes) {
  Type type = unwrap(wrapped);
  auto vector = dyn_cast<VectorType>(type);
  Type element = vector ? vector.getElementType() : type;
  SmallVector<APInt> bits;
  for (size_t lane = 0; lane < lanes; ++lane)
    bits.emplace_back(element.getIntOrFloatBitWidth(), ArrayRef(words + 2 * lane, 2));

  auto real = dyn_cast<FloatType>(element);
  if (!real)
    return wrap(vector ? Attribute(DenseElementsAttr::get(vector, bits))
                       : IntegerAttr::get(type, bits[0]));
  SmallVector<APFloat> floats;
  for (const APInt &lane : bits)
    floats.emplace_back(real.getFloatSemantics(), lane);
  return wrap(vector ? Attribute(DenseElementsAttr::get(vector, floats))
                     : FloatAttr::get(type, floats[0]));
}

MlirOperation rustOptEnclosingFunction(MlirOperation op) {
  return wrap(unwrap(op)->getParentOfType<FunctionOpInterface>().getOperation());
}

static bool collectFromBranches(BlockArgument argument, SmallVectorImpl<Value> &incoming) {
  Block *block = argument.getOwner();
  for (auto edge = block->pred_begin(); edge != block->pred_end(); ++edge) {
    auto branch = dyn_cast<BranchOpInterface>((*edge)->getTerminator());
    if (!branch)
      return false;
    incoming.push_back(
        branch.getSuccessorOperands(edge.getSuccessorIndex())[argument.getArgNumber()]);
  }
  return true;
}

static bool collectFromRegions(Value value, Operation *owner, SmallVectorImpl<Value> &incoming) {
  // Other dialects combine what their regions yield, or do not describe every edge.
  StringRef name = owner ? owner->getName().getStringRef() : "";
  if (!llvm::is_contained({"scf.for", "scf.if", "scf.while", "affine.for"}, name))
    return false;
  RegionBranchInverseSuccessorMapping inputs;
  cast<RegionBranchOpInterface>(owner).getSuccessorInputOperandMapping(inputs);
  for (OpOperand *operand : inputs.lookup(value))
    incoming.push_back(operand->get());
  return true;
}

bool rustOptVisitIncoming(MlirValue wrapped, void (*visit)(MlirValue, void *), void *data) {
  Value value = unwrap(wrapped);
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  SmallVector<Value> incoming;
  bool complete = argument && !argument.getOwner()->isEntryBlock()
                      ? collectFromBranches(argument, incoming)
                      : collectFromRegions(value, owner, incoming);
  if (!complete || incoming.empty() || llvm::is_contained(incoming, Value()))
    return false;
  for (Value source : incoming)
    visit(wrap(source), data);
  return true;
}
