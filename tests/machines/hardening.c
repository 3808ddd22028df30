// Experiments for a function's protections. The argument names one.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static
enum { PAGE = 1 << 16, STACK = 8 * PAGE, LARGE = STACK + 3 * PAGE };

static volatile int extra, sixty_four = 64, large = LARGE;
static char *volatile escaped;

APART void write_bytes(char *to, int count) { memset(escaped = to, 'x', count + extra); }

APART void array(void) {
  char bytes[64];
  write_bytes(bytes, 64);
}

APART void dynamic(void) {
  char *bytes = __builtin_alloca(sixty_four);
  write_bytes(bytes, 64);
}

static void *deep_array(void *unused) {
  char bytes[LARGE];
  write_bytes(bytes, 1);
  return unused;
}

static void *deep_dynamic(void *unused) {
  write_bytes(__builtin_alloca(large), 1);
  return unused;
}

static void *(*deep)(void *);

static void caught(int signal) { _exit(0); }

static void *on_small_stack(void *unused) {
  static char room[1 << 17];
  sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = caught, .sa_flags = SA_ONSTACK}, 0);
  return deep(unused);
}

// Below the stack lies one guard page, and then more memory. Gives 1 if the guard was missed.
static int overflow(void *(*function)(void *)) {
  char *memory = mmap(0, 2 * STACK + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  mprotect(memory + STACK, PAGE, PROT_NONE);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory + STACK + PAGE, STACK);
  pthread_t thread;
  deep = function;
  pthread_create(&thread, &attributes, on_small_stack, 0);
  pthread_join(thread, 0);
  return 1;
}

static int ordinary(void) {
  static jmp_buf again;
  array(), dynamic(), deep_array(0), deep_dynamic(0);
  if (!setjmp(again))
    longjmp(again, 1);
  switch (sixty_four) {
  case 60: extra = 1;
  case 61: extra += 2;
  case 62: extra *= 3;
  case 63: extra -= 4;
  case 64: extra += 5; break;
  case 65: extra = 6;
  }
  return extra != 5;
}

int main(int count, char **arguments) {
  const char *name = arguments[1];
  extra = strstr(name, "overrun") ? 16 : 0;
  if (strstr(name, "deep"))
    return overflow(strstr(name, "array") ? deep_array : deep_dynamic);
  if (!extra)
    return ordinary();
  strstr(name, "array") ? array() : dynamic();
}
