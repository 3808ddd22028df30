// The shells that give each Rust pass a name and options.
#include "Combine.h"
#include "Glue.hpp"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/FoldUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace rust_opt;
using llvm::cl::desc;

namespace {

struct ConvertToRarith : PassWrapper<ConvertToRarith, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConvertToRarith)

  StringRef getName() const final { return "ConvertToRarith"; }
  StringRef getArgument() const final { return "convert-to-rarith"; }
  StringRef getDescription() const final {
    return "Convert upstream arithmetic to rarith and amdgcn";
  }
  void getDependentDialects(DialectRegistry &registry) const final { insertDialects(registry); }

  void runOnOperation() final {
    if (!hooks.load()->convertToRarith(wrap(getOperation())))
      signalPassFailure();
  }
};

struct ConvertToArith : PassWrapper<ConvertToArith, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConvertToArith)

  StringRef getName() const final { return "ConvertRarithToArith"; }
  StringRef getArgument() const final { return "convert-rarith-to-arith"; }
  StringRef getDescription() const final { return "Convert rarith and amdgcn to arith and math"; }

  void runOnOperation() final {
    if (!hooks.load()->convertToArith(wrap(getOperation())))
      signalPassFailure();
  }
};

// Offers each operation to a host's rule, ahead of ours.
struct HostPattern : RewritePattern {
  HostPattern(MLIRContext *context, RustOptRule rule, void *data)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/2, context), rule(rule), data(data) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const final {
    Value replacement = unwrap(rule(wrap(op), wrap(static_cast<RewriterBase *>(&rewriter)), data));
    if (!replacement)
      return failure();
    rewriter.replaceOp(op, replacement);
    return success();
  }

  RustOptRule rule;
  void *data;
};

// Finds the rules that a first sweep may have missed: those at an operation that has since become
// the only user of a value. Upstream's driver would try every operation a second time.
struct SoleUsers final : RewriterBase::Listener {
  llvm::SetVector<Operation *> found;
  DenseSet<Operation *> erased;
  // The driver has yet to try these.
  SmallPtrSet<Operation *, 8> fresh;
  bool hasNewConstants = false;

  void notifyPatternBegin(const Pattern &, Operation *op) final { fresh.erase(op); }

  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) final {
    erased.erase(op);
    hasNewConstants |= op->hasTrait<OpTrait::ConstantLike>();
    if (isOurs(op->getName()))
      fresh.insert(op);
  }

  void notifyOperationErased(Operation *op) final {
    fresh.erase(op);
    if (found.contains(op))
      erased.insert(op);
    for (Value operand : op->getOperands())
      if (Operation *other = operand ? onlyOtherUser(operand, op) : nullptr)
        if (!fresh.contains(other))
          found.insert(other);
  }

  static Operation *onlyOtherUser(Value value, Operation *op) {
    Operation *other = nullptr;
    for (Operation *user : value.getUsers())
      if (user != op && std::exchange(other, user))
        return nullptr;
    return other;
  }

  SmallVector<Operation *> take() {
    SmallVector<Operation *> ops = found.takeVector();
    llvm::erase_if(ops, [&](Operation *op) { return erased.contains(op); });
    erased.clear();
    return ops;
  }
};

// As upstream's driver does at the start of a sweep.
void mergeConstants(Operation *scope) {
  OperationFolder folder(scope->getContext());
  scope->walk([&](Operation *op) {
    if (op->hasTrait<OpTrait::ConstantLike>())
      folder.insertKnownConstant(op);
  });
}

struct Combine : PassWrapper<Combine, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Combine)
  Combine() = default;
  Combine(const Combine &other) : PassWrapper(other) {}

  StringRef getName() const final { return "RarithCombine"; }
  StringRef getArgument() const final { return "rarith-combine"; }
  StringRef getDescription() const final { return "Run every rule, with a target's costs"; }
  void getDependentDialects(DialectRegistry &registry) const final { insertDialects(registry); }

  void runOnOperation() final {
    MlirOperation op = wrap(getOperation());
    MlirStringRef chosen = wrap(StringRef(target));
    if (!hooks.load()->chooseTarget(op, &chosen) || !rustOptCombine(op, chosen, nullptr, nullptr))
      signalPassFailure();
  }

  Option<std::string> target{*this, "target",
                             desc("The machine; by default, the one that the module names")};
};

struct Codegen : PassWrapper<Codegen, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Codegen)
  Codegen() = default;
  Codegen(const Codegen &other) : PassWrapper(other) {}

  StringRef getName() const final { return "RustCodegen"; }
  StringRef getArgument() const final { return "rust-codegen"; }
  StringRef getDescription() const final { return "Compile the module to machine code"; }

  void runOnOperation() final {
    RustOptCodegenOptions options = {wrap(StringRef(target)), wrap(StringRef(emit)),
                                     wrap(StringRef(output)), barePointers,
                                     verifyBackend,           printBackend,
                                     lineTables};
    if (!hooks.load()->codegen(wrap(getOperation().getOperation()), &options))
      signalPassFailure();
  }

  Option<std::string> target{*this, "target",
                             desc("The machine; by default, the one that the module names")};
  Option<std::string> emit{*this, "emit", desc("asm, obj or hsaco")};
  Option<std::string> output{*this, "output",
                             desc("The file to write; by default the result stays in the IR")};
  Option<bool> barePointers{*this, "bare-pointers", desc("Pass static memrefs as plain pointers")};
  Option<bool> lineTables{*this, "g", desc("Add line tables for debuggers and profilers")};
  Option<bool> verifyBackend{*this, "verify-backend", desc("Check each stage of the back end")};
  Option<bool> printBackend{*this, "print-backend", desc("Print each stage of the back end")};
};

} // namespace

bool rustOptCombine(MlirOperation op, MlirStringRef target, RustOptRule rule, void *data) {
  const RustOptHooks &rust = *hooks;
  Operation *scope = unwrap(op);
  MLIRContext *context = scope->getContext();
  RewritePatternSet patterns(context);
  for (OperationName name : context->getRegisteredOperations())
    if (isOurs(name) || rust.isUpstreamRoot(wrap(name.getStringRef())))
      patterns.add<HookPattern>(context, name.getStringRef(), rust.rewrite, unwrap(target));
  if (rule)
    patterns.add<HostPattern>(context, rule, data);

  GreedyRewriteConfig config;
  // Upstream's folders do not keep the floating-point contract.
  config.enableFolding(false).setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  SoleUsers soleUsers;
  config.setUseTopDownTraversal().setMaxIterations(1).setListener(&soleUsers);
  FrozenRewritePatternSet frozen(std::move(patterns));
  // It calls a sweep that changed anything a failure.
  (void)applyPatternsGreedily(scope, frozen, config);
  for (auto ops = soleUsers.take(); !ops.empty(); ops = soleUsers.take())
    (void)applyOpPatternsGreedily(ops, frozen, config);
  if (soleUsers.hasNewConstants)
    mergeConstants(scope);

  rust.explainNearMisses(op, target);
  return rust.splitChains(op, target);
}

void rustOptRegisterPasses(const RustOptHooks *table) {
  hooks = table;
  PassRegistration<ConvertToRarith>();
  PassRegistration<ConvertToArith>();
  PassRegistration<Combine>();
  PassRegistration<Codegen>();
  registerLlvmConversionPass();
}
