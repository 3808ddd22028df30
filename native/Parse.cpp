#include "Parse.h"
#include "Threads.hpp"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

MlirOperation rustOptParseMlir(MlirContext context, MlirStringRef name, MlirStringRef source) {
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(unwrap(source), unwrap(name)),
                              llvm::SMLoc());
  mlir::ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  return wrap(mlir::parseSourceFile<mlir::ModuleOp>(sources, config).release().getOperation());
}

void rustOptDropLocks(MlirContext context) { rust_opt::dropLocks(*unwrap(context)); }
