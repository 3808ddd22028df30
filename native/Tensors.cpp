#include "Tensors.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/ControlFlow/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Vector/Transforms/SubsetOpInterfaceImpl.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

void rustOptLoadTensorDialects(MlirContext context) {
  static const DialectRegistry *const models = [] {
    auto *registry = new DialectRegistry;
    arith::registerBufferizableOpInterfaceExternalModels(*registry);
    cf::registerBufferizableOpInterfaceExternalModels(*registry);
    linalg::registerBufferizableOpInterfaceExternalModels(*registry);
    linalg::registerSubsetOpInterfaceExternalModels(*registry);
    scf::registerBufferizableOpInterfaceExternalModels(*registry);
    tensor::registerBufferizableOpInterfaceExternalModels(*registry);
    tensor::registerInferTypeOpInterfaceExternalModels(*registry);
    vector::registerBufferizableOpInterfaceExternalModels(*registry);
    vector::registerSubsetOpInterfaceExternalModels(*registry);
    return registry;
  }();
  unwrap(context)->appendDialectRegistry(*models);
  unwrap(context)->loadDialect<bufferization::BufferizationDialect, linalg::LinalgDialect,
                               scf::SCFDialect, tensor::TensorDialect, ub::UBDialect>();
}

bool rustOptHoldsTensors(MlirOperation op) {
  auto isTensor = [](Value value) { return isa<TensorType>(value.getType()); };
  for (SmallVector<Operation *> owners = {unwrap(op)}; !owners.empty();)
    for (Region &region : owners.pop_back_val()->getRegions())
      for (Block &block : region) {
        if (llvm::any_of(block.getArguments(), isTensor))
          return true;
        for (Operation &inner : block) {
          if (llvm::any_of(inner.getResults(), isTensor))
            return true;
          if (inner.getNumRegions())
            owners.push_back(&inner);
        }
      }
  return false;
}

bool rustOptIsSparse(MlirType type) {
  auto tensor = dyn_cast<RankedTensorType>(unwrap(type));
  return tensor && tensor.getEncoding() &&
         tensor.getEncoding().getDialect().getNamespace() == "sparse_tensor";
}

bool rustOptHasNoEffects(MlirOperation op) { return isMemoryEffectFree(unwrap(op)); }

bool rustOptIsDead(MlirOperation op) { return isOpTriviallyDead(unwrap(op)); }

bool rustOptWritesOperand(MlirOperation op, unsigned index) {
  bufferization::BufferizationOptions options;
  bufferization::AnalysisState state(options);
  return state.bufferizesToMemoryWrite(unwrap(op)->getOpOperand(index));
}

int rustOptCountReductions(MlirOperation op) {
  auto structured = dyn_cast<linalg::LinalgOp>(unwrap(op));
  return structured && structured.hasPureTensorSemantics() ? structured.getNumReductionLoops() : -1;
}

void rustOptElementwiseToLinalg(const MlirOperation *raw, size_t count) {
  SmallVector<Operation *> ops;
  if (unwrapList(count, raw, ops).empty())
    return;
  RewritePatternSet set(ops.front()->getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(set);
  GreedyRewriteConfig config;
  config.enableFolding(false).setStrictness(GreedyRewriteStrictness::ExistingOps);
  (void)applyOpPatternsGreedily(ops, std::move(set), config);
}

void rustOptGeneralize(MlirOperation op) {
  IRRewriter rewriter(unwrap(op));
  (void)linalg::generalizeNamedOp(rewriter, cast<linalg::LinalgOp>(unwrap(op)));
}

bool rustOptLowerPacking(MlirOperation op) {
  IRRewriter rewriter(unwrap(op));
  if (auto pack = dyn_cast<linalg::PackOp>(unwrap(op)))
    return succeeded(linalg::lowerPack(rewriter, pack, /*lowerPadLikeWithInsertSlice=*/false));
  return succeeded(linalg::lowerUnPack(rewriter, cast<linalg::UnPackOp>(unwrap(op)),
                                       /*lowerUnpadLikeWithExtractSlice=*/false));
}

bool rustOptStructure(MlirRegion region) {
  ControlFlowToSCFTransformation toScf;
  IRRewriter rewriter(unwrap(region)->getContext());
  (void)eraseUnreachableBlocks(rewriter, *unwrap(region));
  DominanceInfo dominance;
  return succeeded(transformCFGToSCF(*unwrap(region), toScf, dominance));
}

bool rustOptEliminateEmptyTensors(MlirOperation function) {
  IRRewriter rewriter(unwrap(function)->getContext());
  return succeeded(bufferization::eliminateEmptyTensors(rewriter, unwrap(function)));
}

bool rustOptBufferize(MlirOperation function, MlirNamedAttribute mark) {
  bufferization::OneShotBufferizationOptions options;
  options.allowReturnAllocsFromLoops = true;
  options.allocationFn = [&](OpBuilder &builder, Location location, MemRefType type,
                             ValueRange sizes, unsigned) -> FailureOr<Value> {
    auto allocation = memref::AllocOp::create(builder, location, type, sizes);
    allocation->setDiscardableAttr(unwrap(mark.name), unwrap(mark.attribute));
    return allocation.getResult();
  };
  bufferization::BufferizationState state;
  return succeeded(bufferization::runOneShotBufferize(unwrap(function), options, state));
}
