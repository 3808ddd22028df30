#include "LongLists.hpp"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace mlir;

static constexpr unsigned longestList = 256;

static void addFunnelsTo(llvm::BasicBlock &join) {
  auto &first = cast<llvm::PHINode>(join.front());
  llvm::SetVector<llvm::BasicBlock *> sources(first.block_begin(), first.block_end());
  SmallVector<llvm::BasicBlock *> funnels;
  for (auto [index, source] : llvm::enumerate(sources)) {
    if (index % longestList == 0) {
      funnels.push_back(llvm::BasicBlock::Create(join.getContext(), "", join.getParent(), &join));
      llvm::BranchInst::Create(&join, funnels.back());
    }
    source->getTerminator()->replaceSuccessorWith(&join, funnels.back());
  }
  for (llvm::PHINode &phi : llvm::make_early_inc_range(join.phis())) {
    llvm::DenseMap<llvm::BasicBlock *, llvm::Value *> incoming;
    for (auto [source, value] : llvm::zip(phi.blocks(), phi.incoming_values()))
      incoming[source] = value;
    auto *whole = llvm::PHINode::Create(phi.getType(), funnels.size(), "", phi.getIterator());
    llvm::PHINode *part = nullptr;
    for (auto [index, source] : llvm::enumerate(sources)) {
      if (index % longestList == 0) {
        llvm::BasicBlock *funnel = funnels[index / longestList];
        part = llvm::PHINode::Create(phi.getType(), longestList, "", std::prev(funnel->end()));
        whole->addIncoming(part, funnel);
      }
      part->addIncoming(incoming[source], source);
    }
    whole->setDebugLoc(phi.getDebugLoc());
    phi.replaceAllUsesWith(whole);
    phi.eraseFromParent();
  }
}

bool rust_opt::addFunnels(llvm::Module &module) {
  bool added = false;
  for (llvm::Function &function : module)
    for (llvm::BasicBlock &block : function) {
      auto *phi = dyn_cast<llvm::PHINode>(&block.front());
      if (phi && phi->getNumIncomingValues() > 4 * longestList && !block.hasAddressTaken() &&
          !block.isEHPad()) {
        addFunnelsTo(block);
        added = true;
      }
    }
  return added;
}

// Whether a block only passes its arguments on, and so may be left out.
static bool isFunnel(Block &block) {
  auto jump = dyn_cast<LLVM::BrOp>(block.front());
  return jump && !block.isEntryBlock() && jump.getDest() != &block && !block.args_empty() &&
         jump->getAttrs().empty() && llvm::equal(jump.getDestOperands(), block.getArguments()) &&
         llvm::all_of(block.getArguments(), [](Value each) { return each.hasOneUse(); });
}

void rust_opt::removeFunnels(ModuleOp module) {
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    for (Block &block : llvm::make_early_inc_range(function.getBody()))
      if (isFunnel(block)) {
        block.replaceAllUsesWith(block.getSuccessor(0));
        block.erase();
      }
}

void rust_opt::splitComdatTable(ModuleOp module) {
  auto tables = module.getOps<LLVM::ComdatOp>();
  if (tables.empty())
    return;
  LLVM::ComdatOp first = *tables.begin(), table = first;
  OpBuilder builder(first);
  llvm::DenseMap<StringAttr, SymbolRefAttr> moved;
  unsigned count = 0;
  for (auto selector : llvm::make_early_inc_range(first.getOps<LLVM::ComdatSelectorOp>())) {
    if (++count % longestList == 0) {
      std::string name = (first.getSymName() + "." + Twine(count / longestList)).str();
      table = LLVM::ComdatOp::create(builder, first.getLoc(), name);
    }
    if (table == first)
      continue;
    selector->moveBefore(&table.getBody().front(), table.getBody().front().end());
    moved[selector.getSymNameAttr()] =
        SymbolRefAttr::get(table.getSymNameAttr(), FlatSymbolRefAttr::get(selector));
  }
  auto update = [&](auto member) {
    if (SymbolRefAttr old = member.getComdatAttr())
      member.setComdatAttr(moved.lookup_or(old.getLeafReference(), old));
  };
  llvm::for_each(module.getOps<LLVM::LLVMFuncOp>(), update);
  llvm::for_each(module.getOps<LLVM::GlobalOp>(), update);
}
