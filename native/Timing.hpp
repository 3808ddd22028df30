#ifndef RUST_OPT_TIMING_HPP
#define RUST_OPT_TIMING_HPP

#include "mlir/Support/Timing.h"

#include <string>
#include <vector>

// The report of one run, which is printed when this ends.
struct RustOptTiming {
  // MLIR's timers cannot be told a time, so these rows are added as the report is printed.
  struct Share {
    std::string parent, name;
    double share;
  };

  RustOptTiming();

  std::vector<Share> shares;
  std::string lastName;
  mlir::DefaultTimingManager manager;
  mlir::TimingScope root, row;
};

#endif
