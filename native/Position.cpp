#include "Position.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

static LLVM::DIFileAttr fileOfScope(Attribute scope) {
  return llvm::TypeSwitch<Attribute, LLVM::DIFileAttr>(scope)
      .Case<LLVM::DISubprogramAttr, LLVM::DILexicalBlockAttr, LLVM::DILexicalBlockFileAttr>(
          [](auto known) { return known.getFile(); })
      .Default([](Attribute) { return nullptr; });
}

// MLIR's own search recurses, and also walks all the debug information that a scope leads to.
RustOptPosition rustOptFindPosition(MlirLocation location) {
  SmallVector<std::pair<Location, LLVM::DIFileAttr>> pending = {{unwrap(location), nullptr}};
  llvm::SmallDenseSet<Location> seen;
  while (!pending.empty()) {
    auto [next, file] = pending.pop_back_val();
    if (auto place = dyn_cast<FileLineColRange>(next)) {
      bool hasDirectory = file && file.getName() == place.getFilename();
      return {wrap(hasDirectory ? file.getDirectory().getValue() : ""),
              wrap(place.getFilename().getValue()), place.getStartLine(), place.getStartColumn()};
    }
    if (!seen.insert(next).second)
      continue;
    if (auto fused = dyn_cast<FusedLoc>(next)) {
      for (Location part : llvm::reverse(fused.getLocations()))
        pending.push_back({part, fused.getMetadata() ? fileOfScope(fused.getMetadata()) : file});
    } else if (auto call = dyn_cast<CallSiteLoc>(next)) {
      pending.append({{call.getCaller(), file}, {call.getCallee(), file}});
    } else if (auto named = dyn_cast<NameLoc>(next)) {
      pending.push_back({named.getChildLoc(), file});
    } else if (auto opaque = dyn_cast<OpaqueLoc>(next)) {
      pending.push_back({opaque.getFallbackLocation(), file});
    }
  }
  return {};
}
