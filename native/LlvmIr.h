// LLVM IR, in and out.
#ifndef RUST_OPT_LLVM_IR_H
#define RUST_OPT_LLVM_IR_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// Reads text, which a zero byte must follow, or bitcode. Null after an error diagnostic.
// With `findLines`, code is placed by its debug information, or else at its line of the text.
MlirOperation rustOptImportLlvm(MlirContext context, MlirStringRef name, MlirStringRef source,
                                bool findLines);
// Writes text. False after an error diagnostic.
bool rustOptExportLlvm(MlirOperation module, MlirStringCallback write, void *data);

// Teaches a context to write the dialects that lowering leaves. Further calls change nothing.
void rustOptRegisterLlvmExport(MlirContext context);

#ifdef __cplusplus
}
#endif
#endif
