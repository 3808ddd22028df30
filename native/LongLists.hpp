// MLIR searches a phi's operands and a table's comdats one by one, for each of them in turn.
// These keep both lists short, and change nothing that the module means.
#ifndef RUST_OPT_LONG_LISTS_HPP
#define RUST_OPT_LONG_LISTS_HPP

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Module;
}

namespace rust_opt {

// Before the import: leads the edges of each wide join through a few blocks. Says if it did.
bool addFunnels(llvm::Module &module);
// After it: takes those blocks out again.
void removeFunnels(mlir::ModuleOp module);

// Spreads the importer's one table of comdats over several.
void splitComdatTable(mlir::ModuleOp module);

} // namespace rust_opt

#endif
