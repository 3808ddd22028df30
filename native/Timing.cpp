#include "Timing.h"
#include "Timing.hpp"

#include "mlir/CAPI/Support.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;

namespace {
struct OutputWithShares final : OutputStrategy {
  std::unique_ptr<OutputStrategy> plain;
  const std::vector<RustOptTiming::Share> &shares;

  OutputWithShares(std::unique_ptr<OutputStrategy> plain,
                   const std::vector<RustOptTiming::Share> &shares)
      : OutputStrategy(plain->os), plain(std::move(plain)), shares(shares) {}

  void printHeader(const TimeRecord &total) final { plain->printHeader(total); }
  void printFooter() final { plain->printFooter(); }
  void printTime(const TimeRecord &time, const TimeRecord &total) final {
    plain->printTime(time, total);
  }
  void printTreeEntryEnd(unsigned indent, bool isLast) final {
    plain->printTreeEntryEnd(indent, isLast);
  }

  void printListEntry(StringRef name, const TimeRecord &time, const TimeRecord &total,
                      bool isLast) final {
    plain->printListEntry(name, time, total, isLast);
    for (const auto &row : shares)
      if (row.parent == name)
        plain->printListEntry(row.name, {time.wall * row.share, time.user * row.share}, total);
  }

  void printTreeEntry(unsigned indent, StringRef name, const TimeRecord &time,
                      const TimeRecord &total) final {
    plain->printTreeEntry(indent, name, time, total);
    for (const auto &row : shares)
      if (row.parent == name) {
        TimeRecord part(time.wall * row.share, time.user * row.share);
        plain->printTreeEntry(indent + 2, row.name, part, total);
        plain->printTreeEntryEnd(indent + 2);
      }
  }
};
} // namespace

RustOptTiming::RustOptTiming() {
  using Format = DefaultTimingManager::OutputFormat;
  applyDefaultTimingManagerCLOptions(manager);
  auto *format = llvm::cl::getRegisteredOptions().lookup("mlir-output-format");
  auto plain = createOutputStrategy(*static_cast<llvm::cl::opt<Format> *>(format), llvm::errs());
  manager.setOutput(std::make_unique<OutputWithShares>(std::move(plain), shares));
  root = manager.getRootScope();
}

void rustOptStartTiming(RustOptTiming *timing, MlirStringRef name) {
  timing->lastName = unwrap(name);
  timing->row = timing->root.nest(unwrap(name));
}

void rustOptStopTiming(RustOptTiming *timing) { timing->row.stop(); }

bool rustOptIsTiming(RustOptTiming *timing) { return timing->manager.isEnabled(); }

void rustOptAddTimingShare(RustOptTiming *timing, MlirStringRef name, double share) {
  timing->shares.push_back({timing->lastName, unwrap(name).str(), share});
}
