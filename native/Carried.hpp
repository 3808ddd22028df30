// Takes what the `llvm` dialect has no place for from LLVM IR into MLIR, and back.
//
// It travels as the attribute `rarith.carried`. `src/langref` says what is worth carrying.
#ifndef RUST_OPT_CARRIED_HPP
#define RUST_OPT_CARRIED_HPP

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringSet.h"

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace rust_opt {

// What was found before the import, and is put on the symbols and the module after it.
class Carried {
public:
  // Also names what has no name, and marks instructions for the importer to pass on.
  Carried(llvm::Module &module, mlir::MLIRContext *context);
  void attach(mlir::ModuleOp module) const;

private:
  llvm::StringMap<mlir::ArrayAttr> onSymbols;
  llvm::StringSet<> externallyInitialized;
  mlir::ArrayAttr onModule;
};

// Translates a module with all that it carries. Null after an error diagnostic.
std::unique_ptr<llvm::Module> translateWithCarried(mlir::Operation *module,
                                                   llvm::LLVMContext &context);

} // namespace rust_opt

#endif
