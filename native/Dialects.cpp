// The ODS classes of `rarith` and `amdgcn`, and their hooks.
#include "Glue.hpp"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

namespace rust_opt {
static OpFoldResult fold(Operation *op, ArrayRef<Attribute> operands) {
  if (llvm::is_contained(operands, Attribute()))
    return {};
  auto wrapped = llvm::map_to_vector<3>(operands, [](Attribute each) { return wrap(each); });
  return unwrap(hooks.load()->fold(wrap(op), wrapped.data()));
}

static void addRules(RewritePatternSet &patterns, StringRef root) {
  patterns.add<HookPattern>(patterns.getContext(), root, hooks.load()->rewrite, "");
}
} // namespace rust_opt

#include "Amdgcn-dialect-decls.inc"
#include "Rarith-dialect-decls.inc"
#define GET_OP_CLASSES
#include "Amdgcn-op-decls.inc"
#define GET_OP_CLASSES
#include "Rarith-op-decls.inc"

#include "Amdgcn-dialect-defs.inc"
#include "Rarith-dialect-defs.inc"
#define GET_OP_CLASSES
#include "Amdgcn-op-defs.inc"
#define GET_OP_CLASSES
#include "Rarith-op-defs.inc"

using namespace rust_opt;

namespace {
struct AlwaysInline : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }
};
} // namespace

// Code that is already in the LLVM dialect stays in it, and so needs no further lowering.
static Operation *materialize(OpBuilder &builder, Attribute value, Type type, Location location) {
  Operation *parent = builder.getInsertionBlock()->getParentOp();
  bool inLlvm = parent && (isa<LLVM::LLVMFuncOp>(parent) ||
                           parent->getParentOfType<LLVM::LLVMFuncOp>());
  if (inLlvm && LLVM::isCompatibleType(type))
    return LLVM::ConstantOp::materialize(builder, value, type, location);
  return arith::ConstantOp::materialize(builder, value, type, location);
}

void rarith::RarithDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Rarith-op-defs.inc"
      >();
  addInterfaces<AlwaysInline>();
  addLlvmConversionInterface(*this);
}

void amdgcn::AmdgcnDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Amdgcn-op-defs.inc"
      >();
  addInterfaces<AlwaysInline>();
  addLlvmConversionInterface(*this);
}

Operation *rarith::RarithDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                                      Type type, Location location) {
  return materialize(builder, value, type, location);
}

Operation *amdgcn::AmdgcnDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                                      Type type, Location location) {
  return materialize(builder, value, type, location);
}

static Type withIntegerLanes(Type shape, unsigned bits) {
  Type element = IntegerType::get(shape.getContext(), bits);
  auto vector = dyn_cast<VectorType>(shape);
  return vector ? vector.clone(element) : element;
}

LogicalResult rarith::MulWideOp::verify() {
  unsigned bits = getElementTypeOrSelf(getLhs()).getIntOrFloatBitWidth();
  if (bits == 0 || bits > 64)
    return emitOpError("takes factors of 1 to 64 bits");
  Type wide = withIntegerLanes(getLhs().getType(), 2 * bits);
  if (getType() != wide)
    return emitOpError("must give lanes twice as wide as its factors': expected ") << wide;
  return success();
}

LogicalResult amdgcn::LdexpOp::verify() {
  Type expected = withIntegerLanes(getType(), 32);
  if (getExponent().getType() != expected)
    return emitOpError("needs an exponent for each lane: expected ") << expected;
  return success();
}

void rust_opt::insertDialects(DialectRegistry &registry) {
  registry.insert<rarith::RarithDialect, amdgcn::AmdgcnDialect>();
}

void rustOptRegisterDialects(MlirDialectRegistry registry, const RustOptHooks *table) {
  hooks = table;
  insertDialects(*unwrap(registry));
}
