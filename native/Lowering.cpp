#include "Lowering.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Rewrite.h"
#include "mlir/Conversion/AMDGPUToROCDL/AMDGPUToROCDL.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace {

// Asks Rust about every operation, ahead of upstream's folders and patterns.
struct Expand : RewritePattern {
  Expand(MLIRContext *context, RustOptExpand expand, void *data)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1000, context), expand(expand), data(data) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const final {
    RustOptVerdict verdict = expand(wrap(op), wrap(static_cast<RewriterBase *>(&rewriter)), data);
    if (verdict != RustOptVerdictMayFold)
      return success(verdict == RustOptVerdictRewritten);
    SmallVector<Value> results;
    if (failed(rewriter.tryFold(op, results)))
      return failure();
    if (results.empty())
      rewriter.modifyOpInPlace(op, [] {});
    else
      rewriter.replaceOp(op, results);
    return success();
  }

  RustOptExpand expand;
  void *data;
};

void addReductionPatterns(RewritePatternSet &set) {
  using namespace vector;
  populateVectorMaskLoweringPatternsForSideEffectingOps(set);
  MaskOp::getCanonicalizationPatterns(set, set.getContext());
  populateVectorMultiReductionLoweringPatterns(set, VectorMultiReductionLowering::InnerParallel);
  populateVectorContractLoweringPatterns(set, VectorContractLowering::OuterProduct);
  populateVectorScanLoweringPatterns(set);
  memref::populateExpandReallocPatterns(set);
  memref::populateExpandOpsPatterns(set);
}

void addDataMovementPatterns(RewritePatternSet &set) {
  using namespace vector;
  populateVectorTransferPermutationMapLoweringPatterns(set, /*benefit=*/3);
  populateVectorToSCFConversionPatterns(set, VectorTransferToSCFOptions().enableFullUnroll());
  populateVectorTransferLoweringPatterns(set, /*maxTransferRank=*/1);
  populateVectorToVectorCanonicalizationPatterns(set, /*benefit=*/2);
  populateVectorBitCastLoweringPatterns(set);
  populateVectorBroadcastLoweringPatterns(set);
  populateVectorMaskOpLoweringPatterns(set);
  populateVectorMaskMaterializationPatterns(set, /*force32BitVectorIndices=*/true);
  populateVectorShapeCastLoweringPatterns(set);
  populateVectorInterleaveLoweringPatterns(set);
  populateVectorTransposeLoweringPatterns(set, VectorTransposeLowering::EltWise);
  populateVectorInsertExtractStridedSliceTransforms(set);
  populateVectorShuffleLoweringPatterns(set);
  populateVectorStepLoweringPatterns(set);
  populateVectorGatherLoweringPatterns(set);
  populateVectorFromElementsUnrollPatterns(set);
  populateVectorToElementsUnrollPatterns(set);
  memref::populateExpandStridedMetadataPatterns(set);
}

void addLlvmPatterns(LLVMTypeConverter &types, RewritePatternSet &set,
                     SymbolTableCollection &symbols) {
  amdgpu::populateCommonGPUTypeAndAttributeConversions(types);
  arith::populateCeilFloorDivExpandOpsPatterns(set);
  arith::populateArithToLLVMConversionPatterns(types, set);
  cf::populateControlFlowToLLVMConversionPatterns(types, set);
  cf::populateAssertToLLVMConversionPattern(types, set, /*abortOnFailure=*/true, &symbols);
  index::populateIndexToLLVMConversionPatterns(types, set);
  ub::populateUBToLLVMConversionPatterns(types, set);
  populateFuncToLLVMConversionPatterns(types, set, &symbols);
  populateMathToLLVMConversionPatterns(types, set);
  populateFinalizeMemRefToLLVMConversionPatterns(types, set, &symbols);
  populateVectorToLLVMConversionPatterns(types, set);
}

} // namespace

void rustOptLoadLoweringDialects(MlirContext context) {
  unwrap(context)->loadDialect<affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
                               func::FuncDialect, LLVM::LLVMDialect, math::MathDialect,
                               memref::MemRefDialect,
                               scf::SCFDialect, ub::UBDialect, vector::VectorDialect>();
}

void rustOptLoadGpuDialects(MlirContext context) {
  unwrap(context)->loadDialect<ROCDL::ROCDLDialect>();
}

void rustOptApplyPatterns(const MlirOperation *raw, size_t count, RustOptPatterns patterns,
                          RustOptExpand expand, void *data) {
  SmallVector<Operation *> ops;
  if (unwrapList(count, raw, ops).empty())
    return;
  MLIRContext *context = ops.front()->getContext();
  RewritePatternSet set(context);
  set.add<Expand>(context, expand, data);
  patterns == RustOptPatternsReductions ? addReductionPatterns(set) : addDataMovementPatterns(set);
  GreedyRewriteConfig config;
  config.enableFolding(false).setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  (void)applyOpPatternsGreedily(ops, std::move(set), config);
}

bool rustOptConvert(MlirOperation raw, RustOptConversion conversion,
                    bool (*keeps)(MlirOperation, void *), void *data) {
  Operation *module = unwrap(raw);
  MLIRContext *context = module->getContext();
  RewritePatternSet set(context);
  ConversionTarget target(*context);
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  std::optional<LLVMTypeConverter> types;
  SymbolTableCollection symbols;
  switch (conversion) {
  case RustOptConversionAffine:
    populateAffineToStdConversionPatterns(set);
    populateAffineToVectorConversionPatterns(set);
    affine::populateAffineExpandIndexOpsPatterns(set);
    break;
  case RustOptConversionScf:
    populateSCFToControlFlowConversionPatterns(set);
    config.allowPatternRollback = false;
    break;
  case RustOptConversionLlvm:
    addLlvmPatterns(types.emplace(context), set, symbols);
    break;
  }
  // An operation of unknown legality is converted if it can be, and else left for Rust to report.
  target.markUnknownOpDynamicallyLegal([&](Operation *op) {
    return keeps(wrap(op), data) ? std::optional(true) : std::nullopt;
  });
  target.addLegalOp<UnrealizedConversionCastOp>();
  if (failed(applyPartialConversion(module, target, std::move(set), config)))
    return false;
  if (conversion == RustOptConversionLlvm) {
    SmallVector<UnrealizedConversionCastOp> casts;
    module->walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
    reconcileUnrealizedCasts(casts);
  }
  return true;
}
