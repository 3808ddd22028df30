// The shells that give each Rust pass a name and options.
#include "Glue.hpp"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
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

struct Combine : PassWrapper<Combine, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Combine)
  Combine() = default;
  Combine(const Combine &other) : PassWrapper(other) {}

  StringRef getName() const final { return "RarithCombine"; }
  StringRef getArgument() const final { return "rarith-combine"; }
  StringRef getDescription() const final { return "Run every rule, with a target's costs"; }
  void getDependentDialects(DialectRegistry &registry) const final { insertDialects(registry); }

  void runOnOperation() final {
    const RustOptHooks &rust = *hooks;
    MlirOperation op = wrap(getOperation());
    MlirStringRef chosen = wrap(StringRef(target));
    if (!rust.chooseTarget(op, &chosen))
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    for (OperationName name : getContext().getRegisteredOperations())
      if (isOurs(name) || rust.isUpstreamRoot(wrap(name.getStringRef())))
        patterns.add<HookPattern>(&getContext(), name.getStringRef(), rust.rewrite, unwrap(chosen));

    GreedyRewriteConfig config;
    // Upstream's folders do not keep the floating-point contract.
    config.enableFolding(false).setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
    config.setUseTopDownTraversal().setMaxIterations(GreedyRewriteConfig::kNoLimit);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns), config)))
      return signalPassFailure();

    rust.explainNearMisses(op, chosen);
    if (!rust.splitChains(op, chosen))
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
                                     verifyBackend,           printBackend};
    if (!hooks.load()->codegen(wrap(getOperation().getOperation()), &options))
      signalPassFailure();
  }

  Option<std::string> target{*this, "target",
                             desc("The machine; by default, the one that the module names")};
  Option<std::string> emit{*this, "emit", desc("asm, obj or hsaco")};
  Option<std::string> output{*this, "output",
                             desc("The file to write; by default the result stays in the IR")};
  Option<bool> barePointers{*this, "bare-pointers", desc("Pass static memrefs as plain pointers")};
  Option<bool> verifyBackend{*this, "verify-backend", desc("Check each stage of the back end")};
  Option<bool> printBackend{*this, "print-backend", desc("Print each stage of the back end")};
};

} // namespace

void rustOptRegisterPasses(const RustOptHooks *table) {
  hooks = table;
  PassRegistration<ConvertToRarith>();
  PassRegistration<ConvertToArith>();
  PassRegistration<Combine>();
  PassRegistration<Codegen>();
  registerLlvmConversionPass();
}
