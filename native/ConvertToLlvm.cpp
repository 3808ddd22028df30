// Our part in MLIR's conversion to the LLVM dialect, and the pass that runs that part alone.
#include "Glue.hpp"

#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/LLVMCommon/VectorPattern.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace rust_opt;

namespace {

bool isFlat(Operation *op) {
  auto vector = dyn_cast<VectorType>(op->getResult(0).getType());
  return !vector || vector.getRank() == 1;
}

// LLVM has only 1-D vectors, so this repeats the operation for each row.
struct Flatten : ConvertToLLVMPattern {
  Flatten(StringRef root, const LLVMTypeConverter &converter)
      : ConvertToLLVMPattern(root, &converter.getContext(), converter, /*benefit=*/2) {
    setHasBoundedRewriteRecursion();
  }

  LogicalResult matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                                ConversionPatternRewriter &rewriter) const override {
    if (isFlat(op))
      return failure();
    auto row = [&](Type type, ValueRange rows) -> Value {
      OperationState state(op->getLoc(), op->getName(), rows, type, op->getAttrs());
      return rewriter.create(state)->getResult(0);
    };
    auto type = cast<VectorType>(op->getResult(0).getType());
    if (type.getRank() > 1)
      return LLVM::detail::handleMultidimensionalVectors(op, operands, *getTypeConverter(), row,
                                                         rewriter);
    rewriter.replaceOp(op, row(getTypeConverter()->convertType(type), operands));
    return success();
  }
};

struct Lower : HookPattern {
  using HookPattern::HookPattern;

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    return isFlat(op) ? HookPattern::matchAndRewrite(op, rewriter) : failure();
  }
};

void addPatterns(StringRef root, StringRef target, const LLVMTypeConverter &converter,
                 RewritePatternSet &patterns) {
  patterns.add<Flatten>(root, converter);
  patterns.add<Lower>(patterns.getContext(), root, hooks.load()->lowerToLlvm, target);
}

struct ConversionInterface : ConvertToLLVMPatternInterface {
  using ConvertToLLVMPatternInterface::ConvertToLLVMPatternInterface;

  void populateConvertToLLVMConversionPatterns(ConversionTarget &, LLVMTypeConverter &converter,
                                               RewritePatternSet &patterns) const final {
    for (OperationName name : getContext()->getRegisteredOperations())
      if (name.getDialect() == getDialect())
        addPatterns(name.getStringRef(), "", converter, patterns);
  }
};

struct ConvertToLlvm : PassWrapper<ConvertToLlvm, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConvertToLlvm)
  ConvertToLlvm() = default;
  ConvertToLlvm(const ConvertToLlvm &other) : PassWrapper(other) {}

  StringRef getName() const final { return "ConvertRarithToLLVM"; }
  StringRef getArgument() const final { return "convert-rarith-to-llvm"; }
  StringRef getDescription() const final { return "Convert rarith and amdgcn to the LLVM dialect"; }

  void runOnOperation() final {
    MlirStringRef chosen = wrap(StringRef(target));
    if (!hooks.load()->chooseTarget(wrap(getOperation()), &chosen))
      return signalPassFailure();
    LLVMTypeConverter converter(&getContext());
    ConversionTarget legal(getContext());
    RewritePatternSet patterns(&getContext());
    legal.addLegalDialect("llvm");
    auto stopAtOurs = [](Operation *op) {
      return isOurs(op->getName()) ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (!getOperation()->walk(stopAtOurs).wasInterrupted())
      return markAllAnalysesPreserved();

    for (OperationName name : getContext().getRegisteredOperations()) {
      if (!isOurs(name))
        continue;
      legal.addIllegalOp(name);
      addPatterns(name.getStringRef(), target, converter, patterns);
    }
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyPartialConversion(getOperation(), legal, std::move(patterns), config)))
      signalPassFailure();
  }

  Option<std::string> target{
      *this, "target", llvm::cl::desc("The machine; by default, the one that the module names")};
};

} // namespace

void rust_opt::addLlvmConversionInterface(Dialect &dialect) {
  dialect.addInterface<ConversionInterface>();
}

void rust_opt::registerLlvmConversionPass() {
  PassRegistration<ConvertToLlvm>();
  // Writing LLVM IR runs this after it, also in a host that registers no pass of upstream's.
  registerPass([] { return createReconcileUnrealizedCastsPass(); });
}
