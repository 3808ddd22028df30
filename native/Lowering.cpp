#include "Lowering.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

void rustOptLoadLoweringDialects(MlirContext context) {
  unwrap(context)->loadDialect<affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
                               complex::ComplexDialect, func::FuncDialect, LLVM::LLVMDialect,
                               math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
                               ub::UBDialect, vector::VectorDialect>();
}

void rustOptLoadGpuDialects(MlirContext context) {
  unwrap(context)->loadDialect<memref::MemRefDialect, ROCDL::ROCDLDialect>();
}

void rustOptVisitOperationNames(MlirContext context, MlirStringCallback visit, void *data) {
  for (OperationName name : unwrap(context)->getRegisteredOperations())
    visit(wrap(name.getStringRef()), data);
}

MlirType rustOptLlvmArray(MlirType element, uint64_t length) {
  return wrap(LLVM::LLVMArrayType::get(unwrap(element), length));
}

void rustOptLlvmSetWrapFlags(MlirOperation gep, bool isInBounds, bool hasNoUnsignedWrap) {
  using Flags = LLVM::GEPNoWrapFlags;
  cast<LLVM::GEPOp>(unwrap(gep))
      .setNoWrapFlags((isInBounds ? Flags::inbounds : Flags::none) |
                      (hasNoUnsignedWrap ? Flags::nuw : Flags::none));
}
