#include "Carried.hpp"

#include "Glue.hpp"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Target/LLVMIR/LLVMImportInterface.h"
#include "mlir/Target/LLVMIR/LLVMTranslationInterface.h"
#include "mlir/Target/LLVMIR/ModuleTranslation.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace mlir;

static constexpr StringLiteral carriedName = "rarith.carried";
// Asks for a switch's cases to be written again, in full.
static constexpr StringLiteral wideCasesName = "rarith.wide_cases";

// An entry's words are its place, its name, its value and a parameter's index. It is metadata
// until the import, since that is what the importer hands on with each instruction.
static ArrayAttr toAttribute(MLIRContext *context, ArrayRef<llvm::Metadata *> entries) {
  Builder builder(context);
  SmallVector<Attribute> list;
  for (llvm::Metadata *entry : entries) {
    SmallVector<StringRef, 4> words;
    for (const llvm::MDOperand &word : cast<llvm::MDNode>(entry)->operands())
      words.push_back(cast<llvm::MDString>(word)->getString());
    list.push_back(builder.getStrArrayAttr(words));
  }
  return builder.getArrayAttr(list);
}

namespace {
using Entries = SmallVector<llvm::Metadata *, 2>;

struct Collector {
  explicit Collector(llvm::Module &module) : module(module) {}

  llvm::Module &module;
  SmallVector<StringRef> kindNames;
  llvm::DenseMap<std::pair<void *, unsigned>, Entries> knownLists;
  llvm::DenseMap<unsigned, bool> knownKinds;

  bool wants(StringRef place, StringRef name, StringRef value = "") {
    return rust_opt::hooks.load()->isCarried(wrap(place), wrap(name), wrap(value));
  }

  void add(Entries &entries, ArrayRef<StringRef> words) {
    if (!wants(words[0], words[1], words[2]))
      return;
    SmallVector<llvm::Metadata *, 4> strings;
    for (StringRef word : words)
      strings.push_back(llvm::MDString::get(module.getContext(), word));
    entries.push_back(llvm::MDNode::get(module.getContext(), strings));
  }

  // The importer keeps a function's own attributes, and each attribute that holds a type.
  Entries ofAttributes(llvm::AttributeList list, bool isCall) {
    auto [known, isNew] = knownLists.try_emplace({list.getRawPointer(), isCall});
    for (unsigned index : list.indexes())
      for (llvm::Attribute each : isNew ? list.getAttributes(index) : llvm::AttributeSet()) {
        if (each.isTypeAttribute())
          continue;
        bool isString = each.isStringAttribute();
        StringRef name = isString ? each.getKindAsString()
                                  : llvm::Attribute::getNameFromAttrKind(each.getKindAsEnum());
        std::string value = isString                ? each.getValueAsString().str()
                            : each.isIntAttribute() ? std::to_string(each.getValueAsInt())
                                                    : "";
        if (index == llvm::AttributeList::ReturnIndex)
          add(known->second, {"parameter", name, value, "result"});
        else if (index != llvm::AttributeList::FunctionIndex)
          add(known->second, {"parameter", name, value, std::to_string(index - 1)});
        else if (isCall)
          add(known->second, {"function", name, value});
      }
    return known->second;
  }

  // A node's operands are not carried; the value only says that it had some.
  void addMetadata(Entries &entries, ArrayRef<std::pair<unsigned, llvm::MDNode *>> attached) {
    for (auto [kind, node] : attached) {
      auto [known, isNew] = knownKinds.try_emplace(kind);
      if (isNew)
        known->second = wants("metadata", kindNames[kind]);
      if (known->second)
        add(entries, {"metadata", kindNames[kind], node->getNumOperands() ? "..." : ""});
    }
  }

  // The value is the name of a new global that holds the data.
  void addData(Entries &entries, StringRef name, llvm::Constant *data) {
    auto *holder = new llvm::GlobalVariable(module, data->getType(), /*isConstant=*/true,
                                            llvm::GlobalValue::PrivateLinkage, data, "__" + name);
    add(entries, {"symbol", name, holder->getName()});
  }

  Entries ofSymbol(llvm::GlobalValue &symbol) {
    Entries entries;
    if (auto *function = dyn_cast<llvm::Function>(&symbol)) {
      entries = ofAttributes(function->getAttributes(), /*isCall=*/false);
      if (function->hasPrefixData())
        addData(entries, "prefix", function->getPrefixData());
      if (function->hasPrologueData())
        addData(entries, "prologue", function->getPrologueData());
    }
    if (symbol.hasPartition())
      add(entries, {"symbol", "partition", symbol.getPartition()});
    if (symbol.isTagged())
      add(entries, {"symbol", "sanitize_memtag", ""});
    SmallVector<std::pair<unsigned, llvm::MDNode *>> attached;
    if (auto *object = dyn_cast<llvm::GlobalObject>(&symbol))
      object->getAllMetadata(attached);
    addMetadata(entries, attached);
    return entries;
  }

  Entries ofInstruction(llvm::Instruction &instruction) {
    Entries entries;
    if (auto *call = dyn_cast<llvm::CallBase>(&instruction))
      entries = ofAttributes(call->getAttributes(), /*isCall=*/true);
    SmallVector<std::pair<unsigned, llvm::MDNode *>, 4> attached;
    instruction.getAllMetadataOtherThanDebugLoc(attached);
    addMetadata(entries, attached);
    return entries;
  }

  // The importer keeps the flags that are numbers or strings.
  Entries ofModule() {
    Entries entries;
    for (llvm::NamedMDNode &named : module.named_metadata())
      add(entries, {"metadata", named.getName(), "..."});
    SmallVector<llvm::Module::ModuleFlagEntry> flags;
    module.getModuleFlagsMetadata(flags);
    for (auto &flag : flags)
      if (isa_and_nonnull<llvm::MDNode>(flag.Val))
        add(entries, {"module flag", flag.Key->getString(), "..."});
    return entries;
  }
};

struct ImportCarried final : LLVMImportDialectInterface {
  using LLVMImportDialectInterface::LLVMImportDialectInterface;
  SmallVector<unsigned> getSupportedMetadata(llvm::LLVMContext &context) const final {
    return {context.getMDKindID(carriedName)};
  }

  LogicalResult setMetadataAttrs(OpBuilder &, unsigned, llvm::MDNode *node, Operation *op,
                                 LLVM::ModuleImport &) const final {
    op->setDiscardableAttr(carriedName, toAttribute(op->getContext(), Entries(node->operands())));
    return success();
  }
};
} // namespace

rust_opt::Carried::Carried(llvm::Module &module, MLIRContext *context) {
  context->getOrLoadDialect<BuiltinDialect>()->addInterfaces<ImportCarried>();
  Collector collector(module);
  unsigned kind = module.getContext().getMDKindID(carriedName), unnamed = 0;
  module.getMDKindNames(collector.kindNames);
  // The loop adds globals.
  auto symbols = llvm::to_vector(llvm::make_pointer_range(module.global_values()));
  for (llvm::GlobalValue *symbol : symbols) {
    if (!symbol->hasName())
      symbol->setName("__unnamed_" + Twine(++unnamed));
    if (Entries entries = collector.ofSymbol(*symbol); !entries.empty())
      onSymbols[symbol->getName()] = toAttribute(context, entries);
    auto *global = dyn_cast<llvm::GlobalVariable>(symbol);
    if (global && global->isExternallyInitialized())
      externallyInitialized.insert(symbol->getName());
  }
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      Entries entries = collector.ofInstruction(instruction);
      instruction.setMetadata(
          kind, entries.empty() ? nullptr : llvm::MDNode::get(module.getContext(), entries));
    }
  if (Entries entries = collector.ofModule(); !entries.empty())
    onModule = toAttribute(context, entries);
}

static StringRef nameOf(Operation &symbol) {
  auto name = symbol.getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
  return name ? name.getValue() : "";
}

void rust_opt::Carried::attach(ModuleOp module) const {
  if (onModule)
    module->setDiscardableAttr(carriedName, onModule);
  if (onSymbols.empty() && externallyInitialized.empty())
    return;
  for (Operation &symbol : *module.getBody()) {
    if (ArrayAttr entries = onSymbols.lookup(nameOf(symbol)))
      symbol.setDiscardableAttr(carriedName, entries);
    if (auto global = dyn_cast<LLVM::GlobalOp>(symbol))
      global.setExternallyInitialized(externallyInitialized.contains(global.getSymName()));
  }
}

template <typename Owner>
static bool restoreAttribute(Owner *owner, StringRef name, StringRef value, StringRef index) {
  if (!owner)
    return false;
  llvm::LLVMContext &context = owner->getContext();
  auto kind = llvm::Attribute::getAttrKindFromName(name);
  uint64_t number = 0;
  llvm::Attribute attribute;
  if (kind == llvm::Attribute::None)
    attribute = llvm::Attribute::get(context, name, value);
  else if (llvm::Attribute::isEnumAttrKind(kind) ||
           (llvm::Attribute::isIntAttrKind(kind) && !value.getAsInteger(10, number)))
    attribute = llvm::Attribute::get(context, kind, number);
  else
    return false;
  uint16_t parameter = 0;
  unsigned at = index.empty()                       ? llvm::AttributeList::FunctionIndex
                : index.getAsInteger(10, parameter) ? llvm::AttributeList::ReturnIndex
                                                    : parameter + 1u;
  owner->addAttributeAtIndex(at, attribute);
  return true;
}

static bool restoreOnSymbol(llvm::GlobalValue &symbol, StringRef name, StringRef value) {
  if (name == "partition") {
    symbol.setPartition(value);
    return true;
  }
  auto *function = dyn_cast<llvm::Function>(&symbol);
  llvm::GlobalVariable *holder = symbol.getParent()->getNamedGlobal(value);
  if (!function || !holder || !holder->hasInitializer() || !holder->use_empty())
    return false;
  if (name == "prefix")
    function->setPrefixData(holder->getInitializer());
  else
    function->setPrologueData(holder->getInitializer());
  holder->eraseFromParent();
  return true;
}

// `value` is what `op` became, and null for the module.
static LogicalResult restore(Operation *op, llvm::Value *value) {
  auto entries = dyn_cast_or_null<ArrayAttr>(op->getDiscardableAttr(carriedName));
  for (Attribute entry : entries ? entries.getValue() : ArrayRef<Attribute>()) {
    auto word = [words = dyn_cast<ArrayAttr>(entry)](unsigned index) {
      auto text = words && index < words.size() ? dyn_cast<StringAttr>(words[index]) : nullptr;
      return text ? text.getValue() : "";
    };
    StringRef place = word(0), name = word(1);
    auto *instruction = dyn_cast_or_null<llvm::Instruction>(value);
    auto *object = dyn_cast_or_null<llvm::GlobalObject>(value);
    bool done = false;
    if (place == "function" || place == "parameter") {
      done = restoreAttribute(dyn_cast_or_null<llvm::CallBase>(value), name, word(2), word(3)) ||
             restoreAttribute(dyn_cast_or_null<llvm::Function>(value), name, word(2), word(3));
    } else if (place == "symbol" && isa_and_nonnull<llvm::GlobalValue>(value)) {
      done = restoreOnSymbol(*cast<llvm::GlobalValue>(value), name, word(2));
    } else if (place == "metadata" && word(2).empty() && !name.empty() && (instruction || object)) {
      llvm::MDNode *empty = llvm::MDNode::get(value->getContext(), {});
      instruction ? instruction->setMetadata(name, empty) : object->setMetadata(name, empty);
      done = true;
    }
    if (!done)
      return emitError(op->getLoc()) << "`" << name << "` cannot pass through MLIR to LLVM IR";
  }
  return success();
}

namespace {
struct ExportCarried final : LLVMTranslationDialectInterface {
  using LLVMTranslationDialectInterface::LLVMTranslationDialectInterface;
  LogicalResult amendOperation(Operation *op, ArrayRef<llvm::Instruction *> instructions,
                               NamedAttribute attribute,
                               LLVM::ModuleTranslation &translation) const final {
    auto branch = dyn_cast<LLVM::SwitchOp>(op);
    if (branch && attribute.getName() == wideCasesName) {
      auto *written = cast<llvm::SwitchInst>(translation.lookupBranch(op));
      for (auto [each, bits] : llvm::zip(written->cases(), *branch.getCaseValues()))
        each.setValue(llvm::ConstantInt::get(written->getContext(), bits));
    }
    bool isCarried = attribute.getName() == carriedName && !instructions.empty();
    return isCarried ? restore(op, instructions.back()) : success();
  }
};
} // namespace

// MLIR's translation writes null for the key of each constructor and destructor.
template <typename List>
static void restoreKeys(Block &symbols, llvm::Module &module, StringRef tableName) {
  llvm::GlobalVariable *table = module.getNamedGlobal(tableName);
  auto *old = table ? dyn_cast<llvm::ConstantArray>(table->getInitializer()) : nullptr;
  if (!old)
    return;
  SmallVector<llvm::Constant *> entries;
  for (List list : symbols.getOps<List>())
    for (Attribute data : list.getData()) {
      llvm::Constant *entry = old->getOperand(entries.size());
      auto name = dyn_cast<FlatSymbolRefAttr>(data);
      if (llvm::GlobalValue *key = name ? module.getNamedValue(name.getValue()) : nullptr)
        entry = llvm::ConstantStruct::get(
            cast<llvm::StructType>(entry->getType()), entry->getAggregateElement(0u),
            entry->getAggregateElement(1),
            llvm::ConstantExpr::getPointerCast(key, entry->getAggregateElement(2)->getType()));
      entries.push_back(entry);
    }
  if (entries.size() == old->getNumOperands())
    table->setInitializer(llvm::ConstantArray::get(old->getType(), entries));
}

std::unique_ptr<llvm::Module> rust_opt::translateWithCarried(Operation *module,
                                                             llvm::LLVMContext &llvmContext) {
  MLIRContext *context = module->getContext();
  if (Dialect *ours = context->getOrLoadDialect("rarith"))
    ours->addInterfaces<ExportCarried>();
  // MLIR's translation keeps only 64 bits of each case.
  module->walk([&](LLVM::SwitchOp branch) {
    if (branch.getValue().getType().getWidth() > 64 && branch.getCaseValues())
      branch->setDiscardableAttr(wideCasesName, UnitAttr::get(context));
  });
  auto translated = translateModuleToLLVMIR(module, llvmContext);
  if (!translated || failed(restore(module, nullptr)))
    return nullptr;
  Block &symbols = module->getRegion(0).front();
  restoreKeys<LLVM::GlobalCtorsOp>(symbols, *translated, "llvm.global_ctors");
  restoreKeys<LLVM::GlobalDtorsOp>(symbols, *translated, "llvm.global_dtors");
  for (Operation &symbol : symbols)
    if (symbol.getDiscardableAttr(carriedName) &&
        failed(restore(&symbol, translated->getNamedValue(nameOf(symbol)))))
      return nullptr;
  return translated;
}
