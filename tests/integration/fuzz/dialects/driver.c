// Runs each program on fresh pools, and prints a line of what it changed in them, or how it failed.
// `programs.h` defines PROGRAMS(X), POOL_SIZE, and the pools' contents in `initial`.

#include <malloc.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "programs.h"

enum { POOLS = sizeof widths / sizeof *widths, PAGE = 1 << 16 };
typedef void Program(int64_t zero, void *, void *, void *, void *, void *, void *);
#define DECLARE(name) Program name;
PROGRAMS(DECLARE)

// The linker sends the programs' allocations here. New and freed memory hold junk.
static long live;
void *__real_malloc(size_t), __real_free(void *);
void *__wrap_malloc(size_t size) {
  live++;
  return memset(__real_malloc(size), 0x7e, size);
}
void __wrap_free(void *block) {
  live -= block != NULL;
  __real_free(block ? memset(block, 0x6d, malloc_usable_size(block)) : NULL);
}

static char *pools[POOLS];
static sigjmp_buf failure;
static void fail(int signal) { siglongjmp(failure, signal); }

static void print_changes(int pool) {
  int width = widths[pool];
  for (int word = 0; word < POOL_SIZE * width; word += 8) {
    if (memcmp(pools[pool] + word, (char *)initial[pool] + word, 8) == 0) continue;
    for (int at = word; at < word + 8; at += width) {
      unsigned long bits = 0;
      memcpy(&bits, pools[pool] + at, width);
      if (memcmp(&bits, (char *)initial[pool] + at, width)) printf(" %s[%d]=%lx", names[pool], at / width, bits);
    }
  }
}

static void run(Program *program) {
  for (int pool = 0; pool < POOLS; pool++) memcpy(pools[pool], initial[pool], POOL_SIZE * widths[pool]);
  live = 0;
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {2}}, NULL);
  int signal = sigsetjmp(failure, 1);
  if (signal) {
    printf(" %s", strsignal(signal));
  } else {
    program(0, pools[0], pools[1], pools[2], pools[3], pools[4], pools[5]);
    if (live) printf(" leaks=%ld", live);
    for (int pool = 0; pool < POOLS; pool++) print_changes(pool);
  }
  putchar('\n');
}

int main(void) {
  static char stack[PAGE];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = PAGE}, NULL);
  for (int *signal = (int[]){SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGVTALRM, 0}; *signal; signal++)
    sigaction(*signal, &(struct sigaction){.sa_handler = fail, .sa_flags = SA_ONSTACK}, NULL);
  // Each pool ends at a page that faults.
  for (int pool = 0; pool < POOLS; pool++) {
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    pools[pool] = pages + PAGE - POOL_SIZE * widths[pool];
  }
#define ADDRESS(name) name,
  for (Program **program = (Program *[]){PROGRAMS(ADDRESS) NULL}; *program; program++) run(*program);
}
