// How the command's contexts use threads.
#ifndef RUST_OPT_THREADS_HPP
#define RUST_OPT_THREADS_HPP

#include "mlir/IR/MLIRContext.h"

namespace rust_opt {

// A context that starts without threads still locks, and caches each attribute for its thread.
void dropLocks(mlir::MLIRContext &context);

// Moves the context to a pool whose threads can report an overflow of their stacks.
// `--mlir-disable-threading` overrules it.
void useThreads(mlir::MLIRContext &context);

} // namespace rust_opt

#endif
