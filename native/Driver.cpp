#include "Driver.h"
#include "Glue.hpp"
#include "LlvmIr.h"
#include "Threads.hpp"
#include "Timing.hpp"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Verifier.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/ParseUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

#include <atomic>
#include <signal.h>
#include <unistd.h>

using namespace mlir;
namespace cl = llvm::cl;

// The static constructors that `start-up.ld` holds back. Without that script there are none.
using Constructor = void (*)();
extern "C" [[gnu::weak]] const Constructor rustOptLateConstructors[], rustOptLateEnd[];

namespace {

// Starting threads takes longer than compiling less than this.
constexpr size_t fewestBytesForThreads = 32 << 10;

struct Options {
  cl::OptionCategory ours{"Compiling"};
  cl::opt<std::string> input{cl::Positional, cl::desc("[INPUT]"), cl::init("-"), cl::cat(ours)};
  cl::opt<std::string> output{"o", cl::desc("The output file"), cl::value_desc("file"),
                              cl::cat(ours)};
  cl::opt<std::string> target{"target", cl::desc("The machine; by default, the module's own"),
                              cl::value_desc("name"), cl::cat(ours)};
  cl::opt<std::string> emit{"emit", cl::desc("mlir (default), bytecode, llvm, asm, obj or hsaco"),
                            cl::value_desc("kind"), cl::cat(ours)};
  cl::opt<bool> barePointers{"bare-pointers", cl::desc("Pass static memrefs as plain pointers"),
                             cl::cat(ours)};
  cl::opt<bool> lineTables{"g", cl::desc("Add line tables for debuggers and profilers"),
                           cl::cat(ours)};
  cl::opt<bool> explain{"explain", cl::desc("Say which rules fire, and what stops others"),
                        cl::cat(ours)};
  cl::opt<bool> verifyBackend{"verify-backend", cl::desc("Check each stage of the back end"),
                              cl::cat(ours)};
  cl::opt<bool> printBackend{"print-backend", cl::desc("Print each stage of the back end"),
                             cl::cat(ours)};
  cl::opt<bool> listTargets{"list-targets", cl::desc("List the values of --target"), cl::cat(ours)};

  cl::OptionCategory llc{"As llc spells them"};
  cl::opt<std::string> triple{"mtriple", cl::desc("The machine"), cl::cat(llc)};
  cl::opt<std::string> architecture{"march", cl::desc("Its architecture"), cl::cat(llc)};
  cl::opt<std::string> cpu{"mcpu", cl::desc("Its processor, or native"), cl::cat(llc)};
  cl::list<std::string> features{"mattr", cl::desc("Its features, as in +lse,-i8mm"), cl::cat(llc)};
  cl::opt<std::string> fileType{"filetype", cl::desc("asm or obj"), cl::cat(llc)};
  cl::opt<std::string> relocationModel{"relocation-model", cl::desc("pic or static"), cl::cat(llc)};
  cl::opt<std::string> codeModel{"code-model", cl::desc("small"), cl::cat(llc)};
  cl::opt<std::string> floatAbi{"float-abi", cl::desc("hard"), cl::Hidden, cl::cat(llc)};
  cl::opt<std::string> framePointer{"frame-pointer", cl::desc("none; functions ask for others"),
                                    cl::Hidden, cl::cat(llc)};
  cl::opt<std::string> level{"O", cl::desc("0 to 3; all give the same code"), cl::Prefix,
                             cl::cat(llc)};
  cl::opt<bool> functionSections{"function-sections", cl::desc("A section for each function"),
                                 cl::cat(llc)};
  cl::opt<bool> dataSections{"data-sections", cl::desc("A section for each global"), cl::cat(llc)};

  cl::opt<bool> run{"run", cl::desc("Compile in memory, and call a function"), cl::cat(ours)};
  cl::opt<std::string> entry{"e", cl::desc("For --run: the function; by default, main"),
                             cl::value_desc("name"), cl::cat(ours)};
  cl::opt<std::string> result{"entry-point-result", cl::desc("For --run: f32, i32, i64 or void"),
                              cl::value_desc("type"), cl::cat(ours)};
  cl::list<std::string> libraries{"shared-libs", cl::desc("For --run: libraries of symbols"),
                                  cl::value_desc("a,b"), cl::cat(ours)};

  bool has(const cl::Option &option) const {
    return llvm::is_contained(option.Categories, &ours) ||
           llvm::is_contained(option.Categories, &llc);
  }

  // Whether the argument is a file, a value, or an option that can name no pass.
  bool suffices(StringRef argument) const {
    if (!argument.starts_with("-") || argument == "-")
      return !argument.starts_with("@");
    StringRef name = argument.ltrim('-').split('=').first;
    cl::Option *option = cl::getRegisteredOptions().lookup(name.starts_with("O") ? "O" : name);
    return option ? has(*option) : name == "mlir-timing" || name == "mlir-disable-threading";
  }
};

// `--help-hidden` still shows everything, which `cl::HideUnrelatedOptions` would prevent.
void shortenHelp(Options &options) {
  const StringRef common[] = {"help", "help-hidden", "version", "pass-pipeline", "list-passes",
                              "split-input-file", "mlir-timing", "mlir-disable-threading",
                              "mlir-print-ir-after-all", "allow-unregistered-dialect"};
  for (auto &entry : cl::getRegisteredOptions()) {
    cl::Option &option = *entry.second;
    if (option.getOptionHiddenFlag() == cl::NotHidden && !options.has(option) &&
        !llvm::is_contained(common, option.ArgStr))
      option.setHiddenFlag(cl::Hidden);
  }
}

// The options that linking LLVM has registered. They steer passes that never run here.
std::vector<cl::Option *> hideLlvmOptions(const Options &own) {
  const StringRef general[] = {"h", "help", "help-hidden", "help-list", "help-list-hidden",
                               "version", "color", "print-options", "print-all-options"};
  std::vector<cl::Option *> options;
  for (auto &entry : cl::getRegisteredOptions())
    if (!own.has(*entry.second) && !llvm::is_contained(general, entry.second->ArgStr)) {
      entry.second->setHiddenFlag(cl::ReallyHidden);
      options.push_back(entry.second);
    }
  return options;
}

bool refuseIfGiven(ArrayRef<cl::Option *> options, StringRef reason) {
  auto given = llvm::find_if(options, [](cl::Option *each) { return each->getNumOccurrences(); });
  if (given != options.end())
    llvm::errs() << "error: --" << (*given)->ArgStr << " " << reason << "\n";
  return given != options.end();
}

// Upstream's driver implements these, and it writes nothing but MLIR.
std::vector<cl::Option *> optionsOfMlirOptAlone() {
  std::vector<cl::Option *> options;
  for (StringRef name : {"irdl-file", "run-reproducer", "verify-roundtrip", "remarks-output-file",
                         "mlir-generate-reproducer", "log-actions-to", "profile-actions-to"})
    if (cl::Option *option = cl::getRegisteredOptions().lookup(name))
      options.push_back(option);
  return options;
}

std::atomic<bool> isReading, isInProgram;

// Allocates nothing, and speaks once however many threads fail.
[[noreturn]] void exitWith(StringRef message, int status) {
  static std::atomic<bool> isExiting;
  while (isExiting.exchange(true))
    pause();
  (void)!write(STDERR_FILENO, message.data(), message.size());
  std::_Exit(status);
}

// Upstream prints its lists here, and the tool exits without the destructor that would check them.
void flushStandardOutput() {
  llvm::outs().flush();
  if (llvm::outs().has_error())
    llvm::report_fatal_error(Twine("cannot write to standard output: ") + llvm::outs().error().message());
}

// Upstream's readers recurse without a limit in places that no bracket marks, and trust bytecode.
void turnCrashesIntoErrors() {
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    if (llvm::outs().error() == std::errc::broken_pipe)
      std::_Exit(0);
    llvm::errs() << "error: " << reason << "\n";
    std::_Exit(1);
  });
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    exitWith("error: out of memory\n", 1);
  });
  struct sigaction action = {};
  // Each thread has a second stack for handlers.
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int number) {
    if (isInProgram) {
      signal(number, SIG_DFL);
      return (void)raise(number);
    }
    if (isReading)
      exitWith("error: the input is corrupt, too deeply nested or too large for memory\n", 1);
    exitWith("error: rust-opt crashed. Unless the input is corrupt, too deeply nested or too large "
             "for memory, this is a bug.\n", RustOptBugStatus);
  };
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT})
    sigaction(signal, &action, nullptr);
}

// `canonicalize` is upstream's, so it cannot say itself that the rules have finished.
struct ExplainAfterCanonicalize : PassInstrumentation {
  void runAfterPass(Pass *pass, Operation *op) final {
    if (pass->getArgument() == "canonicalize")
      rust_opt::hooks.load()->explainNearMisses(wrap(op), {});
  }
};

MlirOptMainConfig readConfig() {
  auto config = MlirOptMainConfig::createFromCLOptions();
  config.setPassPipelineSetupFn([given = config](PassManager &passes) {
    isReading = false;
    if (passes.getContext()->isMultithreadingEnabled())
      rust_opt::useThreads(*passes.getContext());
    passes.addInstrumentation(std::make_unique<ExplainAfterCanonicalize>());
    return given.setupPassPipeline(passes);
  });
  return config;
}

std::unique_ptr<llvm::MemoryBuffer> borrowSource(const RustOptJob &job) {
  return llvm::MemoryBuffer::getMemBuffer(unwrap(job.source), unwrap(job.name));
}

// One module's way from its source to `finish`.
struct Run {
  const RustOptJob &job;
  const MlirOptMainConfig &config;
  RustOptFinish finish;
  void *data;

  OwningOpRef<Operation *> read(const std::shared_ptr<llvm::SourceMgr> &sources,
                                MLIRContext &context) const {
    StringRef source = sources->getMemoryBuffer(sources->getMainFileID())->getBuffer();
    OwningOpRef<Operation *> module =
        job.isLlvm
            ? unwrap(rustOptImportLlvm(wrap(&context), job.name, wrap(source), !job.isSilent))
            : parseSourceFileForTool(sources, ParserConfig(&context, /*verify=*/false),
                                     /*insertImplicitModule=*/true);
    if (source.size() >= fewestBytesForThreads)
      rust_opt::useThreads(context);
    if (module && config.shouldVerifyOnParsing() && failed(verify(*module)))
      return nullptr;
    return module;
  }

  LogicalResult process(const std::shared_ptr<llvm::SourceMgr> &sources, MLIRContext &context,
                        RustOptTiming &timing) const {
    TimingScope parsing = timing.root.nest("Parser");
    isReading = true;
    OwningOpRef<Operation *> module = read(sources, context);
    parsing.stop();
    if (!module)
      return failure();

    PassManager passes(module.get()->getName(), PassManager::Nesting::Implicit);
    passes.enableVerifier(config.shouldVerifyPasses());
    if (failed(applyPassManagerCLOptions(passes)))
      return failure();
    passes.enableTiming(timing.root);
    if (failed(config.setupPassPipeline(passes)) ||
        (!passes.empty() && failed(passes.run(*module))))
      return failure();
    flushStandardOutput();
    return success(finish(wrap(isOnlyPart() ? module.release() : *module), &timing, data));
  }

  // Then nothing is freed: for a large module that takes longer than compiling it.
  bool isOnlyPart() const { return config.inputSplitMarker().empty(); }

  LogicalResult operator()(std::unique_ptr<llvm::MemoryBuffer> part) const {
    auto sources = std::make_shared<llvm::SourceMgr>();
    sources->AddNewSourceBuffer(std::move(part), SMLoc());
    auto owner = std::make_unique<MLIRContext>(*unwrap(job.registry), MLIRContext::Threading::DISABLED);
    MLIRContext &context = isOnlyPart() ? *owner.release() : *owner;
    rust_opt::dropLocks(context);
    context.allowUnregisteredDialects(config.shouldAllowUnregisteredDialects());
    context.printOpOnDiagnostic(false);
    RustOptTiming timing;
    if (job.isSilent) {
      bool hasMessage = false;
      ScopedDiagnosticHandler handler(&context, [&](Diagnostic &) { hasMessage = true; });
      if (succeeded(process(sources, context, timing)) && !hasMessage)
        return success();
      timing.manager.setEnabled(false);
      return failure();
    }
    if (!config.shouldVerifyDiagnostics()) {
      SourceMgrDiagnosticHandler handler(*sources, &context);
      return process(sources, context, timing);
    }
    SourceMgrDiagnosticVerifierHandler handler(*sources, &context, config.verifyDiagnosticsLevel());
    (void)process(sources, context, timing);
    return handler.verify();
  }
};

} // namespace

void rustOptLoadUpstreamPasses() {
  static bool isLoaded;
  if (std::exchange(isLoaded, true))
    return;
  for (auto *constructor = rustOptLateConstructors; constructor != rustOptLateEnd; ++constructor)
    (*constructor)();
  registerAllPasses();
}

bool rustOptParseCommandLine(int argc, const char *const *argv, MlirDialectRegistry registry,
                             const char *overview, const char *examples,
                             RustOptCommandLine *parsed) {
  turnCrashesIntoErrors();
  // As in `mlir-opt`, for the passes that serialize a `gpu.module`.
  registerAllGPUToLLVMIRTranslations(*unwrap(registry));
  static Options options;
  bool mayNamePasses =
      !std::all_of(argv + 1, argv + argc, [](StringRef each) { return options.suffices(each); });
  if (mayNamePasses)
    rustOptLoadUpstreamPasses();
  std::vector<cl::Option *> llvmOptions = hideLlvmOptions(options);
  static cl::extrahelp extraHelp(examples);
  registerCLIOptions("rust-opt", *unwrap(registry));
  shortenHelp(options);

  std::string problems;
  llvm::raw_string_ostream problemStream(problems);
  if (!cl::ParseCommandLineOptions(argc, argv, overview, &problemStream)) {
    // An option that rejects its value has printed why.
    llvm::errs() << "error: " << (problems.empty() ? "invalid command line\n" : problems);
    return false;
  }
  if (refuseIfGiven(llvmOptions, "is for LLVM's optimizer or back end, which rust-opt does not run"))
    return false;
  static std::string features = llvm::join(options.features, ",");
  static std::string libraries = llvm::join(options.libraries, ",");
  auto text = [](const std::string &option) { return wrap(StringRef(option)); };
  auto config = MlirOptMainConfig::createFromCLOptions();
  *parsed = {text(options.input),
             {text(options.triple), text(options.architecture), text(options.cpu), text(features),
              text(options.fileType), text(options.relocationModel), text(options.codeModel),
              text(options.floatAbi), text(options.framePointer),
              text(options.level), options.functionSections, options.dataSections},
             {options.run, text(options.entry), text(options.result), text(libraries)},
             {text(options.target), text(options.emit), text(options.output), options.barePointers,
              options.verifyBackend, options.printBackend, options.lineTables},
             config.shouldEmitBytecode(),
             options.listTargets,
             config.shouldShowDialects() || config.shouldListPasses(),
             options.explain,
             mayNamePasses};
  return true;
}

void rustOptStartProgram() { isInProgram = true; }

bool rustOptRunMlirOpt(const RustOptJob *job, bool emitBytecode) {
  auto config = readConfig();
  config.emitBytecode(emitBytecode);
  detail::CallbackOstream stream(job->write, job->writeData);
  stream.SetBuffered();
  isReading = true;
  LogicalResult result = MlirOptMain(stream, borrowSource(*job), *unwrap(job->registry), config);
  stream.flush();
  flushStandardOutput();
  return succeeded(result);
}

bool rustOptRunPipeline(const RustOptJob *job, RustOptFinish finish, void *data) {
  if (refuseIfGiven(optionsOfMlirOptAlone(), "works only from MLIR to MLIR"))
    return false;
  const auto config = readConfig();
  Run run{*job, config, finish, data};
  auto runPart = [&](std::unique_ptr<llvm::MemoryBuffer> part, raw_ostream &) {
    // A part is a slice of the input, and the lexers need a zero byte at its end.
    return run(llvm::MemoryBuffer::getMemBufferCopy(part->getBuffer(), part->getBufferIdentifier()));
  };
  if (run.isOnlyPart())
    return succeeded(run(borrowSource(*job)));
  detail::CallbackOstream stream(job->write, job->writeData);
  return succeeded(splitAndProcessBuffer(borrowSource(*job), runPart, stream,
                                         config.inputSplitMarker(), config.outputSplitMarker()));
}

bool rustOptIsReading() { return isReading; }

bool rustOptWriteModule(MlirOperation module, bool bytecode, MlirStringCallback write, void *data) {
  detail::CallbackOstream stream(write, data);
  stream.SetBuffered();
  LogicalResult result = success();
  if (bytecode) {
    BytecodeWriterConfig config;
    if (auto version = MlirOptMainConfig::createFromCLOptions().bytecodeVersionToEmit())
      config.setDesiredBytecodeVersion(*version);
    result = writeBytecodeToFile(unwrap(module), stream, config);
  } else {
    unwrap(module)->print(stream);
    stream << '\n';
  }
  stream.flush();
  return succeeded(result);
}
