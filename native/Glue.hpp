// What the C++ files share. It names no operation class, so an edit to ODS rebuilds one file.
#ifndef RUST_OPT_GLUE_HPP
#define RUST_OPT_GLUE_HPP

#include "Hooks.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Rewrite.h"
#include "mlir/CAPI/Support.h"

#include <atomic>

namespace rust_opt {

inline std::atomic<const RustOptHooks *> hooks;

// Adds our dialects, and with them those that the rules build in.
void insertDialects(mlir::DialectRegistry &registry);

inline bool isOurs(mlir::OperationName name) {
  return name.getDialectNamespace() == "rarith" || name.getDialectNamespace() == "amdgcn";
}

// Replaces an operation with what a hook makes of it.
class HookPattern : public mlir::RewritePattern {
public:
  using Hook = MlirValue (*)(MlirOperation, MlirRewriterBase, MlirStringRef);

  HookPattern(mlir::MLIRContext *context, llvm::StringRef root, Hook hook, llvm::StringRef target)
      : RewritePattern(root, 1, context), hook(hook), target(target) {}

  llvm::LogicalResult matchAndRewrite(mlir::Operation *op,
                                      mlir::PatternRewriter &rewriter) const override {
    mlir::RewriterBase *base = &rewriter;
    mlir::Value replacement = unwrap(hook(wrap(op), wrap(base), wrap(llvm::StringRef(target))));
    if (!replacement)
      return llvm::failure();
    rewriter.replaceOp(op, replacement);
    return llvm::success();
  }

private:
  Hook hook;
  std::string target;
};

void addLlvmConversionInterface(mlir::Dialect &dialect);
void registerLlvmConversionPass();

} // namespace rust_opt

#endif
