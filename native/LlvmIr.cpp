#include "LlvmIr.h"

#include "Carried.hpp"
#include "LongLists.hpp"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMIRToLLVMTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Import.h"
#include "llvm/AsmParser/AsmParserContext.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace mlir;

// The importer takes locations from debug information alone, so this makes some for it.
static void attachLines(llvm::Module &module, StringRef name, const llvm::AsmParserContext &text) {
  llvm::DIBuilder builder(module);
  llvm::DIFile *file = builder.createFile(name, "");
  auto *type = builder.createSubroutineType(builder.getOrCreateTypeArray({}));
  llvm::DISubprogram *scope = builder.createFunction(file, name, "", file, 0, type, 0);
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (auto range = text.getInstructionLocation(&instruction))
        instruction.setDebugLoc(llvm::DILocation::get(module.getContext(), range->Start.Line + 1,
                                                      range->Start.Col + 1, scope));
}

// Drops the scope that `attachLines` made up. What has no line is placed at its symbol.
static void settleLocations(ModuleOp module, const llvm::StringMap<unsigned> &functionLines,
                            StringAttr file) {
  module->setLoc(FileLineColLoc::get(file, 0, 0));
  for (Operation &symbol : *module.getBody()) {
    auto name = symbol.getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
    unsigned line = name ? functionLines.lookup(name) : 0;
    Location fallback = FileLineColLoc::get(file, line, line ? 1 : 0);
    if (name && !line)
      fallback = NameLoc::get(name, fallback);
    auto settle = [&](Location location) {
      auto fused = dyn_cast<FusedLoc>(location);
      return fused && fused.getLocations().size() == 1 ? fused.getLocations()[0] : fallback;
    };
    symbol.walk([&](Operation *op) { op->setLoc(settle(op->getLoc())); });
    symbol.walk([&](Block *block) {
      for (BlockArgument argument : block->getArguments())
        argument.setLoc(settle(argument.getLoc()));
    });
  }
}

namespace {
// The importer spends memory on each element of a `zeroinitializer`, and none on `poison`. So large
// zeros pass through it as poison, and come out as zero, which any other poison may become too.
struct LargeZeros final : llvm::ValueMaterializer {
  static constexpr uint64_t fewestElements = 1 << 8;
  bool areInGlobals = false, areInFunctions = false;

  // LLVM's types do not contain themselves, but the same one may recur many times.
  llvm::DenseMap<llvm::Type *, bool> known;
  bool isLarge(llvm::Type *type) {
    if (auto *vector = dyn_cast<llvm::FixedVectorType>(type))
      return vector->getNumElements() >= fewestElements;
    if (!type->isAggregateType())
      return false;
    if (auto found = known.find(type); found != known.end())
      return found->second;
    bool large = (type->isArrayTy() && type->getArrayNumElements() >= fewestElements) ||
                 llvm::any_of(type->subtypes(), [&](llvm::Type *part) { return isLarge(part); });
    return known[type] = large;
  }

  llvm::Value *materialize(llvm::Value *value) final {
    if (!isa<llvm::ConstantAggregateZero>(value) || !isLarge(value->getType()))
      return nullptr;
    return llvm::PoisonValue::get(value->getType());
  }

  void hide(llvm::Module &module) {
    llvm::ValueToValueMapTy mapped;
    llvm::ValueMapper mapper(mapped, llvm::RF_None, nullptr, this);
    auto hideIn = [&](llvm::User &user, bool &changed) {
      for (llvm::Use &operand : user.operands())
        if (isa<llvm::Constant>(operand) && isLarge(operand->getType())) {
          llvm::Value *hidden = mapper.mapValue(*operand);
          changed |= hidden != operand;
          operand.set(hidden);
        }
    };
    for (llvm::GlobalVariable &global : module.globals())
      hideIn(global, areInGlobals);
    for (llvm::Function &function : module)
      for (llvm::Instruction &instruction : llvm::instructions(function))
        hideIn(instruction, areInFunctions);
  }

  void reveal(ModuleOp module) const {
    for (Operation &symbol : *module.getBody())
      if (isa<LLVM::GlobalOp>(symbol) ? areInGlobals : areInFunctions)
        symbol.walk([](LLVM::PoisonOp poison) {
          OpBuilder builder(poison);
          poison.replaceAllUsesWith(
              LLVM::ZeroOp::create(builder, poison.getLoc(), poison.getType()).getResult());
          poison.erase();
        });
  }
};
} // namespace

// Whether LLVM allows more in a call of this intrinsic than MLIR's operation for it does.
static bool isNarrowed(const llvm::Function &function) {
  switch (function.getIntrinsicID()) {
  case llvm::Intrinsic::expect:
  case llvm::Intrinsic::ldexp:
  case llvm::Intrinsic::lrint:
  case llvm::Intrinsic::llrint:
  case llvm::Intrinsic::lround:
  case llvm::Intrinsic::llround:
    return function.getReturnType()->isVectorTy();
  case llvm::Intrinsic::memcpy_inline:
  case llvm::Intrinsic::memset_inline:
    return llvm::any_of(function.users(), [](const llvm::User *call) {
      return !isa<llvm::ConstantInt>(call->getOperand(2));
    });
  default:
    return false;
  }
}

// Under this prefix such an intrinsic passes through the importer as a plain function.
static constexpr StringLiteral hiddenPrefix = "rarith.hidden.";

static bool hideNarrowedIntrinsics(llvm::Module &module) {
  bool found = false;
  for (llvm::Function &function : module)
    if (isNarrowed(function)) {
      function.setName(hiddenPrefix + function.getName().str());
      found = true;
    }
  return found;
}

static void callNarrowedIntrinsics(ModuleOp module) {
  module.walk([](LLVM::CallOp call) {
    StringRef name = call.getCallee().value_or("");
    if (!name.consume_front(hiddenPrefix))
      return;
    OpBuilder builder(call);
    auto intrinsic = LLVM::CallIntrinsicOp::create(
        builder, call.getLoc(), call.getResultTypes(), builder.getStringAttr(name),
        call.getArgOperands(), call.getFastmathFlagsAttr());
    intrinsic.setArgAttrsAttr(call.getArgAttrsAttr());
    call.replaceAllUsesWith(intrinsic);
    call.erase();
  });
  for (auto function : llvm::make_early_inc_range(module.getOps<LLVM::LLVMFuncOp>()))
    if (function.getName().starts_with(hiddenPrefix))
      function.erase();
}

MlirOperation rustOptImportLlvm(MlirContext wrapped, MlirStringRef name, MlirStringRef source,
                                bool findLines) {
  MLIRContext *context = unwrap(wrapped);
  StringAttr file = StringAttr::get(context, unwrap(name));
  llvm::LLVMContext llvmContext;
  llvm::SMDiagnostic error;
  llvm::AsmParserContext text;
  auto module = llvm::parseIR({unwrap(source), unwrap(name)}, error, llvmContext, {},
                              findLines ? &text : nullptr);
  if (!module) {
    emitError(FileLineColLoc::get(file, std::max(error.getLineNo(), 0), error.getColumnNo() + 1),
              error.getMessage() + "; this build reads the IR of LLVM 22 and earlier");
    return {};
  }
  std::string problems;
  llvm::raw_string_ostream problemStream(problems);
  if (llvm::verifyModule(*module, &problemStream)) {
    emitError(FileLineColLoc::get(file, 0, 0), "invalid LLVM IR: ") << StringRef(problems).trim();
    return {};
  }

  bool hasDebugInfo = !module->debug_compile_units().empty();
  if (hasDebugInfo && !findLines)
    llvm::StripDebugInfo(*module);
  rust_opt::Carried carried(*module, context);
  bool makesUpLines = findLines && !hasDebugInfo;
  llvm::StringMap<unsigned> functionLines;
  if (makesUpLines) {
    attachLines(*module, file, text);
    for (llvm::Function &function : *module)
      if (auto range = text.getFunctionLocation(&function))
        functionLines[function.getName()] = range->Start.Line + 1;
  }

  LargeZeros zeros;
  zeros.hide(*module);
  bool hasNarrowedIntrinsics = hideNarrowedIntrinsics(*module);
  bool hasFunnels = rust_opt::addFunnels(*module);

  registerLLVMDialectImport(*context);
  context->loadDialect<DLTIDialect>();
  context->getOrLoadDialect("llvm");
  // Nothing depends on the layout tokens and loop hints that MLIR lacks, and flags are carried.
  ScopedDiagnosticHandler quiet(context, [](Diagnostic &diagnostic) {
    std::string text = diagnostic.str();
    return success(diagnostic.getSeverity() == DiagnosticSeverity::Warning &&
                   (StringRef(text).contains("data layout token") ||
                    StringRef(text).contains("unsupported module flag") ||
                    StringRef(text).contains("unknown loop annotation")));
  });
  OwningOpRef<ModuleOp> imported =
      translateLLVMIRToModule(std::move(module), context, /*emitExpensiveWarnings=*/false,
                              /*dropDICompositeTypeElements=*/false, /*loadAllDialects=*/false);
  if (!imported)
    return {};
  zeros.reveal(*imported);
  carried.attach(*imported);
  rust_opt::splitComdatTable(*imported);
  if (hasFunnels)
    rust_opt::removeFunnels(*imported);
  if (hasNarrowedIntrinsics)
    callNarrowedIntrinsics(*imported);
  if (makesUpLines)
    settleLocations(*imported, functionLines, file);
  return wrap(imported.release().getOperation());
}

void rustOptRegisterLlvmExport(MlirContext context) {
  DialectRegistry registry;
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerROCDLDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  gpu::registerOffloadingLLVMTranslationInterfaceExternalModels(registry);
  unwrap(context)->appendDialectRegistry(registry);
}

bool rustOptExportLlvm(MlirOperation module, MlirStringCallback write, void *data) {
  llvm::LLVMContext llvmContext;
  auto translated = rust_opt::translateWithCarried(unwrap(module), llvmContext);
  if (!translated)
    return false;
  detail::CallbackOstream stream(write, data);
  stream.SetBuffered();
  translated->print(stream, nullptr);
  stream.flush();
  return true;
}
