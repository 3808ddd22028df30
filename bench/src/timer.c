// Runs a kernel's driver many times on x86-64, and prints the fewest ticks that a run spent in the
// kernel. The linker wraps `main`, and each function that FUNCTIONS(X) lists.
#include <stdint.h>
#include <stdio.h>

enum { RUNS = 30 };

uint64_t ticks, return_address;
int __real_main(void);
void driver_reset(void);

// Applies an instruction to the counter and `ticks`, and keeps the registers of arguments and results.
#define TALLY(instruction)                                          \
  "mov %rax, %r10; mov %rdx, %r11; lfence; rdtsc; lfence\n"         \
  "shl $32, %rdx; or %rdx, %rax; " instruction " %rax, ticks(%rip)\n" \
  "mov %r10, %rax; mov %r11, %rdx\n"

// The function finds the stack as its caller left it, so any signature works.
#define WRAP(name)                                                      \
  __asm__(".text; .globl __wrap_" #name "; __wrap_" #name ":\n"         \
          "pop return_address(%rip)\n" TALLY("sub")                     \
          "call __real_" #name "\n" TALLY("add")                        \
          "push return_address(%rip); ret\n");
FUNCTIONS(WRAP)

int __wrap_main(void) {
  uint64_t fewest = UINT64_MAX;
  for (int run = 0; run < RUNS; run++) {
    ticks = 0;
    __real_main();
    driver_reset();
    if (ticks < fewest) fewest = ticks;
  }
  printf("\n%lu\n", fewest);
  return 0;
}
