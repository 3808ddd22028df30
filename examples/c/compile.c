// Usage: compile TARGET <INPUT.mlir >OUTPUT.o
#include <stdio.h>

#include "rust-opt.h"

static bool compile(const char *source, const char *target) {
  MlirContext context = mlirContextCreate();
  mlirRustOptRegister(context);
  MlirModule module = mlirModuleCreateParse(context, mlirStringRefCreateFromCString(source));

  MlirRustOptOptions options = {.target = mlirStringRefCreateFromCString(target)};
  MlirRustOptBuffer object;
  bool compiled = mlirLogicalResultIsSuccess(mlirRustOptCompile(module, &options, &object));
  bool written = compiled && fwrite(object.data, 1, object.length, stdout) == object.length;

  mlirRustOptBufferDestroy(object);
  if (!mlirModuleIsNull(module))
    mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return written;
}

int main(int argc, char **argv) {
  char *source = NULL;
  size_t capacity = 0;
  if (argc != 2 || getdelim(&source, &capacity, '\0', stdin) < 0) {
    fputs("usage: compile TARGET <INPUT.mlir >OUTPUT.o\n", stderr);
    return 1;
  }
  return !compile(source, argv[1]);
}
