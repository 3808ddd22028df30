// Whatever involves the linker, the loader or the C runtime. `check` prints the lines that fail.

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) if (!(condition)) printf("line %d fails\n", __LINE__)

// Linkage and visibility. `main.c` defines what is `extern`, and replaces what is weak.
extern int theirs[4];
extern int their_function(int);
extern int absent __attribute__((weak));
extern void absent_function(void) __attribute__((weak));
__attribute__((weak)) int replaced = 1;
__attribute__((weak)) int replaced_function(void) { return 1; }
__attribute__((common)) int merged;
__attribute__((visibility("hidden"))) int hidden = 3;
__attribute__((visibility("protected"))) int protected_function(void) { return hidden; }
int ours[4] = {1, 2, 3, 4};
extern int other_name[4] __attribute__((alias("ours")));
static _Alignas(4096) char page[5000];
static const struct { const char *text; int *place; int (*function)(int); int *missing; } table[] = {
    {"one", &theirs[2], their_function, &absent}, {"two" + 1, &ours[3], 0, 0}};
__attribute__((section("entries"), used)) static const int first_entry = 20, second_entry = 22;
extern const int __start_entries[], __stop_entries[];
__attribute__((section(".text.elsewhere"), noinline, aligned(256))) static int elsewhere(int x) { return x + hidden; }

static void check_symbols(volatile int zero) {
  CHECK(theirs[1] == 6 && their_function(1) == 2 && merged == 8);
  CHECK(!&absent && !absent_function && !table[zero].missing);
  CHECK(replaced == 2 && replaced_function() == 2 && protected_function() == 3);
  other_name[zero + 1] = 9;
  CHECK(*(volatile int *)&ours[1] == 9);
  CHECK((uintptr_t)(page + zero) % 4096 == 0 && page[4999 + zero] == 0);
  CHECK(*table[zero].place == 7 && table[zero].function == their_function);
  CHECK(*table[zero + 1].place == 4 && !strcmp(table[zero + 1].text, "wo"));
  CHECK(__stop_entries - __start_entries == 2 && __start_entries[0] + __start_entries[1] == 42);
  CHECK(elsewhere(zero) == 3 && ((uintptr_t)elsewhere + zero) % 256 == 0);
  size_t (*volatile length)(const char *) = strlen;
  CHECK(length("four") == 4);
}

// Constructors run by rising priority, and destructors in reverse.
static volatile int order;
__attribute__((constructor)) static void third(void) { order = 10 * order + 3; }
__attribute__((constructor(1000))) static void second(void) { order = 10 * order + 2; }
__attribute__((constructor(200))) static void first(void) { order = 10 * order + 1; }
__attribute__((destructor(200))) static void last(void) { puts("last"); }
__attribute__((destructor)) static void closing(void) { puts("closing"); }

// Threads have their own variables, and share atomic ones.
extern __thread int their_own;
__thread int own = 5;
static __thread _Alignas(64) char own_zeros[70000];
static __thread int *own_pointer = &ours[2];
static struct { atomic_char bytes[2]; atomic_short halves; atomic_long longs; _Atomic float floats; } shared;
enum { THREADS = 3, TURNS = 1000 };

static void *work(void *unused) {
  CHECK(own == 5 && their_own == 6 && *own_pointer++ == 3 && (uintptr_t)own_zeros % 64 == 0);
  double kept = their_function(1);
  for (int turn = 0; turn < TURNS; turn++) {
    own += their_function(0);
    kept += their_own++ - turn + own_zeros[70 * turn]++;
    shared.bytes[1]++, shared.halves--, shared.longs += 2, shared.floats += 1;
  }
  CHECK(own == 5 + TURNS && kept == 2 + 6 * TURNS);
  return unused;
}

static void check_threads(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  int total = THREADS * TURNS;
  CHECK(own == 5 && their_own == 6 && own_zeros[70] == 0 && own_pointer == &ours[2]);
  CHECK(shared.bytes[0] == 0 && shared.bytes[1] == (char)total && shared.halves == -total);
  CHECK(shared.longs == 2 * total && shared.floats == total);
}

// Labels as values, and as distances from one another.
static int interpret(const char *code) {
  static void *const labels[] = {&&stop, &&add, &&twice};
  int value = 0;
  goto *labels[*code++];
add:
  value++;
  goto *labels[*code++];
twice:
  value *= 2;
  static const int distances[] = {&&stop - &&add, 0, &&twice - &&add};
  goto *(&&add + distances[*code++]);
stop:
  return value;
}

// A frame is entered again by `longjmp`, with more values than the registers hold.
static jmp_buf landing;
#define EACH(do) do(0) do(1) do(2) do(3) do(4) do(5) do(6) do(7) do(8) do(9) do(10) do(11) do(12) \
  do(13) do(14) do(15) do(16) do(17) do(18) do(19) do(20) do(21) do(22) do(23)
#define EARLY(n) int early##n = their_function(n);
#define LATE(n) int late##n = their_function(100 + n);
#define ADD_EARLY(n) +their_function(early##n)
#define ADD_LATE(n) +their_function(late##n)

__attribute__((noinline)) static int leave(int status) {
  volatile char noise[500];
  for (int i = 0; i < 500; i++)
    noise[i] = 1;
  if (their_function(status))
    longjmp(landing, 1);
  return noise[0];
}

// The last call must not take this frame's place, nor the late values the early ones' slots.
#define REENTER(name, last) \
  __attribute__((noinline)) static int name(void) { \
    EACH(EARLY) \
    if (setjmp(landing)) \
      sum = EACH(ADD_EARLY); \
    if (sum) \
      return sum; \
    EACH(LATE) \
    return last(EACH(ADD_LATE)); \
  }
static volatile int sum;
REENTER(reenter, leave)
REENTER(reenter_again, 1 + leave)

void check(void) {
  check_symbols(0);
  CHECK(order == 123);
  check_threads();
  const char *volatile code = "\1\2\2\1\2";
  CHECK(interpret(code) == 10);
  CHECK(reenter() == 324);
  sum = 0;
  CHECK(reenter_again() == 324);
  puts("checked");
}
