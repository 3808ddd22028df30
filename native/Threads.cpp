#include "Threads.hpp"

#include "mlir/Support/StorageUniquer.h"
#include "llvm/Support/ThreadPool.h"

#include <signal.h>

namespace {
// A handler cannot run on a stack that has overflowed. Rust gives its own threads a second one.
void addSignalStack() {
  constexpr size_t bytes = 64 << 10;
  // The pool's threads last as long as the process.
  static thread_local stack_t stack = {};
  if (!stack.ss_sp) {
    stack = {new char[bytes], 0, bytes};
    sigaltstack(&stack, nullptr);
  }
}

class PoolWithSignalStacks final : public llvm::ThreadPoolInterface {
  llvm::DefaultThreadPool threads;

  void asyncEnqueue(llvm::unique_function<void()> task, llvm::ThreadPoolTaskGroup *group) final {
    auto run = [task = std::move(task)]() mutable {
      addSignalStack();
      task();
    };
    group ? threads.async(*group, std::move(run)) : threads.async(std::move(run));
  }

  void wait() final { threads.wait(); }
  void wait(llvm::ThreadPoolTaskGroup &group) final { threads.wait(group); }
  unsigned getMaxConcurrency() const final { return threads.getMaxConcurrency(); }
};
} // namespace

void rust_opt::dropLocks(mlir::MLIRContext &context) {
  for (auto *uniquer :
       {&context.getAttributeUniquer(), &context.getTypeUniquer(), &context.getAffineUniquer()})
    uniquer->disableMultithreading();
}

void rust_opt::useThreads(mlir::MLIRContext &context) {
  static auto *pool = new PoolWithSignalStacks;
  context.disableMultithreading();
  context.setThreadPool(*pool);
}
