// MLIR's parser with a file name, which its C API offers only for a single operation.
#ifndef RUST_OPT_PARSE_H
#define RUST_OPT_PARSE_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// Reads text or bytecode as a module, and does not verify it. Null after an error diagnostic.
MlirOperation rustOptParseMlir(MlirContext context, MlirStringRef name, MlirStringRef source);

/// For a context without threads, which only one thread at a time will use.
void rustOptDropLocks(MlirContext context);

#ifdef __cplusplus
}
#endif
#endif
