// A C host's use of the API. The argument names a check; a failure names its line and exits with 1.
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mlir-c/Diagnostics.h"
#include "mlir-c/Pass.h"
#include "rust-opt.h"

#define CHECK(condition)                                                                           \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define TEXT mlirStringRefCreateFromCString

static const char *const LOWERED = "llvm.func @f(%a: f32) -> f32 {\n"
                                   "  %0 = rarith.mulf %a, %a : f32\n"
                                   "  llvm.return %0 : f32\n"
                                   "}";
static const char *const UPSTREAM = "func.func @g(%m: memref<8xf32>, %a: f32) {\n"
                                    "  affine.for %i = 0 to 8 {\n"
                                    "    %0 = amdgcn.fract %a : f32\n"
                                    "    affine.store %0, %m[%i] : memref<8xf32>\n"
                                    "  }\n"
                                    "  return\n"
                                    "}\n"
                                    "func.func @h(%a: f32) -> f32 { return %a : f32 }";
static const char *const REFUSED = "llvm.func @f() {\n"
                                   "  llvm.inline_asm \"nop\", \"\" : () -> ()\n"
                                   "  llvm.return\n"
                                   "}";

static MlirContext new_context(bool has_threads) {
  MlirContext context = mlirContextCreateWithThreading(has_threads);
  mlirRustOptRegister(context);
  return context;
}

// Empty after a failure.
static MlirRustOptBuffer compile(MlirContext context, const char *source, const char *target,
                                 MlirRustOptEmit emit) {
  MlirModule module = mlirModuleCreateParse(context, TEXT(source));
  CHECK(!mlirModuleIsNull(module));
  MlirRustOptOptions options = {.target = TEXT(target), .emit = emit};
  MlirRustOptBuffer result;
  bool failed = mlirLogicalResultIsFailure(mlirRustOptCompile(module, &options, &result));
  CHECK(failed == (result.data == NULL));
  mlirModuleDestroy(module);
  return result;
}

static bool holds(MlirRustOptBuffer buffer, const char *text) {
  bool found = buffer.data && memmem(buffer.data, buffer.length, text, strlen(text));
  mlirRustOptBufferDestroy(buffer);
  return found;
}

static MlirLogicalResult note_line(MlirDiagnostic diagnostic, void *line) {
  *(int *)line = mlirLocationFileLineColRangeGetStartLine(mlirDiagnosticGetLocation(diagnostic));
  return mlirLogicalResultSuccess();
}

static void check_results(void) {
  MlirContext context = new_context(false);
  CHECK(holds(compile(context, UPSTREAM, "aarch64", MlirRustOptEmitObject), "\177ELF"));
  CHECK(holds(compile(context, LOWERED, "aarch64", MlirRustOptEmitAssembly), "fmul"));
  CHECK(holds(compile(context, UPSTREAM, "", MlirRustOptEmitLlvmIr), "define float @h"));
  CHECK(holds(compile(context, LOWERED, "gfx1100", MlirRustOptEmitHsaco), ".dynsym"));

  int line = -1;
  mlirContextAttachDiagnosticHandler(context, note_line, &line, NULL);
  CHECK(!compile(context, REFUSED, "aarch64", MlirRustOptEmitObject).data && line == 2);
  line = -1;
  CHECK(!compile(context, LOWERED, "z80", MlirRustOptEmitObject).data && line != -1);
  line = -1;
  CHECK(!compile(context, LOWERED, "aarch64", (MlirRustOptEmit)4).data && line != -1);
  mlirContextDestroy(context);

  CHECK(mlirStringRefEqual(mlirRustOptGetTargetName(0), TEXT("aarch64")));
  CHECK(mlirRustOptGetTargetName(mlirRustOptGetNumTargets() - 1).length != 0);
  CHECK(mlirRustOptGetTargetName(mlirRustOptGetNumTargets()).length == 0);
  CHECK(mlirStringRefEqual(mlirRustOptGetVersion(), TEXT(VERSION)));
}

static void check_handles(void) {
  MlirDialectHandle amdgcn = mlirGetDialectHandle__amdgcn__();
  CHECK(mlirStringRefEqual(mlirDialectHandleGetNamespace(amdgcn), TEXT("amdgcn")));
  MlirContext context = mlirContextCreate();
  mlirDialectHandleRegisterDialect(mlirGetDialectHandle__rarith__(), context);
  mlirContextGetOrLoadDialect(context, TEXT("rarith"));
  MlirModule module = mlirModuleCreateParse(context, TEXT(LOWERED));
  CHECK(!mlirModuleIsNull(module));

  mlirRustOptRegisterPasses();
  MlirPassManager passes = mlirPassManagerCreate(context);
  MlirStringRef pipeline = TEXT("builtin.module(rarith-combine,rust-codegen{target=aarch64})");
  CHECK(mlirLogicalResultIsSuccess(
      mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(passes), pipeline, NULL, NULL)));
  MlirOperation operation = mlirModuleGetOperation(module);
  CHECK(mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, operation)));
  CHECK(mlirOperationGetAttributeByName(operation, TEXT("rust_opt.binary")).ptr);
}

enum { THREADS = 4, ROUNDS = 10 };

// Compiles in the shared context if there is one, and else in a new context each time.
static void *compile_rounds(void *shared) {
  MlirRustOptBuffer *results = calloc(ROUNDS, sizeof *results);
  for (int round = 0; round < ROUNDS; round++) {
    MlirContext context = shared ? *(MlirContext *)shared : new_context(round % 2);
    results[round] = compile(context, UPSTREAM, "aarch64", round % 3);
    if (!shared)
      mlirContextDestroy(context);
  }
  return results;
}

static void run_threads(MlirContext *shared) {
  pthread_t threads[THREADS];
  void *results[THREADS];
  for (int i = 0; i < THREADS; i++)
    CHECK(pthread_create(&threads[i], NULL, compile_rounds, shared) == 0);
  for (int i = 0; i < THREADS; i++)
    CHECK(pthread_join(threads[i], &results[i]) == 0);
  MlirRustOptBuffer *alone = compile_rounds(NULL);
  for (int i = 0; i < THREADS; i++)
    for (int round = 0; round < ROUNDS; round++) {
      MlirRustOptBuffer found = ((MlirRustOptBuffer *)results[i])[round];
      CHECK(found.length != 0 && found.length == alone[round].length);
      CHECK(memcmp(found.data, alone[round].data, found.length) == 0);
    }
}

static void check_threads(void) {
  // These come first, so that they also race to register the passes.
  run_threads(NULL);
  MlirContext shared = new_context(true);
  run_threads(&shared);
}

// The bytes in use after `count` more compiles, of which some lower, fail or have a new context.
static size_t heap_after(MlirContext context, int count) {
  for (int i = 0; i < count; i++) {
    MlirContext own = i % 100 == 0 ? new_context(false) : context;
    const char *source = i % 25 == 0 ? UPSTREAM : i % 5 == 1 ? REFUSED : LOWERED;
    MlirRustOptBuffer result = compile(own, source, "aarch64", i % 25 == 0 ? i % 3 : i % 2);
    CHECK((result.data == NULL) == (source == REFUSED));
    mlirRustOptBufferDestroy(result);
    if (i % 100 == 0)
      mlirContextDestroy(own);
  }
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

static void check_growth(void) {
  MlirContext context = new_context(false);
  int line;
  mlirContextAttachDiagnosticHandler(context, note_line, &line, NULL);
  size_t before = heap_after(context, 1000), after = heap_after(context, 10000);
  fprintf(stderr, "%zu bytes, then %zu\n", before, after);
  // The smallest leak in one compile of a hundred is 3,200 bytes.
  CHECK(after < before + 2048);
}

static const char *const CALLER =
    "func.func private @twice(i32) -> i32\n"
    "func.func @f(%a: i32, %holds: i1) -> i32 attributes {llvm.emit_c_interface} {\n"
    "  cf.assert %holds, \"it does not hold\"\n"
    "  %b = call @twice(%a) : (i32) -> i32\n"
    "  return %b : i32\n"
    "}";

static int twice(int number) { return 2 * number; }

static void note_failure(MlirStringRef message, void *seen) {
  *(bool *)seen = memmem(message.data, message.length, "does not hold", 13) != NULL;
}

static size_t heap_after_jits(MlirModule module, int count) {
  MlirRustOptSymbol symbol = {TEXT("twice"), twice};
  MlirRustOptJitOptions options = {.numSymbols = 1, .symbols = &symbol};
  for (int i = 0; i < count; i++) {
    MlirRustOptJit jit = mlirRustOptJitCreate(module, &options);
    CHECK(jit.ptr && !mlirRustOptJitLookup(jit, TEXT("g")));
    CHECK(((int (*)(int, bool))mlirRustOptJitLookup(jit, TEXT("f")))(i, true) == 2 * i);
    int result = 0;
    bool holds = true, seen = false;
    void *arguments[] = {&i, &holds, &result};
    ((void (*)(void **))mlirRustOptJitLookupPacked(jit, TEXT("f")))(arguments);
    CHECK(result == 2 * i);
    CHECK(mlirRustOptJitInvokePacked(jit, TEXT("f"), arguments, NULL, NULL).value);
    holds = false;
    CHECK(!mlirRustOptJitInvokePacked(jit, TEXT("f"), arguments, note_failure, &seen).value && seen);
    mlirRustOptJitDestroy(jit);
  }
  return mallinfo2().uordblks;
}

static void check_jit(void) {
  MlirContext context = new_context(false);
  int line = 0;
  mlirContextAttachDiagnosticHandler(context, note_line, &line, NULL);
  MlirModule module = mlirModuleCreateParse(context, TEXT(CALLER));
  CHECK(!mlirRustOptJitCreate(module, NULL).ptr && line == 1);
  size_t before = heap_after_jits(module, 100), after = heap_after_jits(module, 1000);
  fprintf(stderr, "%zu bytes, then %zu\n", before, after);
  CHECK(after < before + 8192);
}

int main(int argc, char **argv) {
  const struct {
    const char *name;
    void (*run)(void);
  } checks[] = {{"results", check_results},
                {"handles", check_handles},
                {"threads", check_threads},
                {"jit", check_jit},
                {"growth", check_growth}};
  for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
    if (argc == 2 && strcmp(argv[1], checks[i].name) == 0)
      return checks[i].run(), 0;
  return 2;
}
