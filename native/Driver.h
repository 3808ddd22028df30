// The parts of the command-line tool that share `mlir-opt`'s options.
#ifndef RUST_OPT_DRIVER_H
#define RUST_OPT_DRIVER_H

#include "Hooks.h"
#include "Timing.h"

#ifdef __cplusplus
extern "C" {
#endif

// The exit status after a panic or a crash, as rustc's. Bad input gives 1.
enum RustOptStatus { RustOptBugStatus = 101 };

// The options that are spelled as `llc` has them.
typedef struct {
  MlirStringRef triple, architecture, cpu, features, fileType, relocationModel, codeModel;
  MlirStringRef floatAbi, framePointer, level;
  bool functionSections, dataSections;
} RustOptLlcOptions;

// The options that are spelled as `mlir-runner` has them. Commas separate the libraries.
typedef struct {
  bool isAsked;
  MlirStringRef entry, result, libraries;
} RustOptRunOptions;

// The strings live as long as the process.
typedef struct {
  MlirStringRef input;
  RustOptLlcOptions llc;
  RustOptRunOptions run;
  RustOptCodegenOptions codegen;
  bool emitBytecode, listTargets, listsOnly, explain, mayNamePasses;
} RustOptCommandLine;

// Registers upstream's passes, and starts the parts of LLVM that some of them run. That takes as
// long as a small compile, which needs none of them. Further calls do nothing.
void rustOptLoadUpstreamPasses(void);

// Call it once, with our passes registered. It loads upstream's if the line may name one.
// It exits after `--help`, and is false after an error.
bool rustOptParseCommandLine(int argc, const char *const *argv, MlirDialectRegistry registry,
                             const char *overview, const char *examples,
                             RustOptCommandLine *parsed);

typedef struct {
  MlirDialectRegistry registry;
  // A zero byte follows the source.
  MlirStringRef name, source;
  bool isLlvm;
  // It leaves out the lines of LLVM IR, and fails where it would have shown a diagnostic.
  bool isSilent;
  MlirStringCallback write;
  void *writeData;
} RustOptJob;

// Does what `mlir-opt` does.
bool rustOptRunMlirOpt(const RustOptJob *job, bool emitBytecode);

// Whether a job has begun, and has yet to get past reading its input.
bool rustOptIsReading(void);

// From now on, a crash is that of the program under `--run`.
void rustOptStartProgram(void);

typedef bool (*RustOptFinish)(MlirOperation module, RustOptTiming *timing, void *data);

// Reads each part of the input, runs the user's pipeline, and leaves the output to `finish`.
bool rustOptRunPipeline(const RustOptJob *job, RustOptFinish finish, void *data);

// Writes the module as `mlir-opt` would.
bool rustOptWriteModule(MlirOperation module, bool bytecode, MlirStringCallback write, void *data);

#ifdef __cplusplus
}
#endif
#endif
