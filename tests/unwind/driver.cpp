// Unwinds the functions of frames.c: by an exception, and then from each of their instructions.

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>
#include <vector>

using Function = long(long);
typedef double Pair __attribute__((vector_size(16)));

extern "C" {
Function small, saves_everything, saves_without_calling, large, huge, over_aligned, dynamic,
    leaves_midway, builds_frame_late;
extern uint32_t __start_ours[], __stop_ours[];
}

static bool throws;
extern "C" void leaf(volatile void *) {
  if (throws)
    throw 7;
}
extern "C" void leaf_with_many(volatile void *, long, long, long, long, long, long, long, long,
                               long, long) {
  leaf(nullptr);
}

static void require(bool holds, const char *what, long detail) {
  if (!holds) {
    fprintf(stderr, "%s: %#lx\n", what, detail);
    _Exit(1);
  }
}

#define TEN(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9)
#define TWENTY(DO) TEN(DO) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15) DO(16) DO(17) DO(18) DO(19)
#define LOAD(i) long l##i = longs[i]; double d##i = doubles[i]; Pair p##i = pairs[i];
#define CHECK(i)                                                                                   \
  seen_long = l##i, seen_double = d##i, seen_pair = p##i;                                          \
  require(seen_long == longs[i] && seen_double == doubles[i] && seen_pair[0] == pairs[i][0] &&     \
          seen_pair[1] == pairs[i][1], "a value is lost", i);

static volatile long longs[20], seen_long;
static volatile double doubles[20], seen_double;
static volatile Pair pairs[20], seen_pair;

// Calls with a value of its own in every callee-saved register. Returns whether it caught.
__attribute__((noipa)) static bool call(Function *function, long argument) {
  TWENTY(LOAD)
  bool caught = false;
  try {
    function(argument);
  } catch (int) {
    caught = true;
  }
  TWENTY(CHECK)
  return caught;
}

#ifdef __aarch64__
static const int preserved[][2] = {{19, 29}, {72, 79}};
#define PC(context) (context)->uc_mcontext.pc
#elif defined(__x86_64__)
static const int preserved[][2] = {{3, 3}, {6, 6}, {12, 15}};
#define PC(context) (context)->uc_mcontext.gregs[REG_RIP]
#else
static const int preserved[][2] = {{14, 31}, {46, 63}};
#define PC(context) (context)->uc_mcontext.gp_regs[32]

// Under qemu, libgcc cannot pass a signal frame. So this function's unwind table says that its
// caller is the interrupted code, whose registers are the words at `r31`. CTR stands for the PC.
extern "C" void backtrace_from(_Unwind_Trace_Fn visit, void *data, void *registers);
asm(R"(
  .macro in_word register, word
  .cfi_escape 0x10, \register, 3, 0x8f, ((8 * (\word)) & 127) | 128, (8 * (\word)) >> 7
  .endm
  .pushsection .text
  .p2align 2
backtrace_from:
  .cfi_startproc
  .cfi_signal_frame
  .cfi_return_column 66
  .cfi_escape 0x0f, 3, 0x8f, 8, 0x06
  in_word 0, 0
  in_word 2, 2
  in_word 65, 36
  in_word 66, 32
  .irp n, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  in_word \n, \n
  in_word 32+\n, 48+\n
  .endr
  mflr 0
  std 0, 16(1)
  std 31, -8(1)
  stdu 1, -48(1)
  mr 31, 5
  bl _Unwind_Backtrace
  nop
  addi 1, 1, 48
  ld 31, -8(1)
  ld 0, 16(1)
  mtlr 0
  blr
  .cfi_endproc
  .popsection
)");
#endif

// What the unwinder finds in the frame of `call`.
using State = std::vector<uintptr_t>;
static State at_entry;
static std::vector<uint32_t> code;
static long stops;

static _Unwind_Reason_Code visit(_Unwind_Context *frame, void *found) {
  if (_Unwind_GetRegionStart(frame) != (uintptr_t)call)
    return _URC_NO_REASON;
  State &state = *static_cast<State *>(found);
  state = {_Unwind_GetIP(frame), _Unwind_GetCFA(frame)};
  for (auto [first, last] : preserved)
    for (int number = first; number <= last; ++number)
      state.push_back(_Unwind_GetGR(frame, number));
  return _URC_END_OF_STACK;
}

#ifdef __x86_64__
static const int STOP = SIGTRAP;

// Instructions differ in length, so the trap flag stops at each. The pushes stay off the red zone.
static void stop_everywhere(bool stops) {
  asm volatile("sub $128, %%rsp; pushf; andq $~256, (%%rsp); or %0, (%%rsp); popf; add $128, %%rsp"
               : : "r"(256L * stops) : "cc", "memory");
}
#else
static const int STOP = SIGILL;

static void patch(uint32_t *at, uint32_t word) {
  *at = word;
  __builtin___clear_cache((char *)at, (char *)(at + 1));
}

// Each instruction is illegal until it has stopped once.
static void stop_everywhere(bool stops) {
  for (uint32_t *at = __start_ours; stops && at < __stop_ours; ++at)
    patch(at, 0);
}
#endif

static void stop(int, siginfo_t *, void *context) {
  auto *at = (uint32_t *)PC(static_cast<ucontext_t *>(context));
  long offset = (char *)at - (char *)__start_ours;
  if (at < __start_ours || at >= __stop_ours)
    return require(STOP == SIGTRAP, "an illegal instruction", offset);
  State state;
#ifdef __powerpc64__
  backtrace_from(visit, &state, static_cast<ucontext_t *>(context)->uc_mcontext.gp_regs);
#else
  _Unwind_Backtrace(visit, &state);
#endif
  require(!state.empty(), "the caller is not found", offset);
  if (at_entry.empty())
    at_entry = state;
  require(state == at_entry, "the caller's registers are wrong", offset);
#ifndef __x86_64__
  patch(at, code[offset / 4]);
#endif
  ++stops;
}

static void *run(void *) {
  Function *functions[] = {small, saves_everything, saves_without_calling, large,
                           huge,  over_aligned,     dynamic,               leaves_midway,
                           builds_frame_late};
  throws = true;
  for (Function *function : functions)
    require(call(function, 0) == (function != saves_without_calling), "nothing is caught", 0);
  puts("caught");

  throws = false;
  for (Function *function : functions)
    for (long argument : {0, 1, 2}) {
      at_entry.clear();
      stop_everywhere(true);
      call(function, argument);
      stop_everywhere(false);
    }
  require(stops > (long)code.size(), "too few stops", stops);
  puts("walked");
  return nullptr;
}

int main() {
  for (int i = 0; i < 20; ++i)
    longs[i] = 100 + i, doubles[i] = 200 + i, pairs[i] = Pair{300. + i, 400. + i};
  code.assign(__start_ours, __stop_ours);
  auto page = (uintptr_t)__start_ours & -(uintptr_t)getpagesize();
  int all = PROT_READ | PROT_WRITE | PROT_EXEC;
  require(!mprotect((void *)page, (uintptr_t)__stop_ours - page, all), "mprotect", 0);
  struct sigaction action = {};
  action.sa_sigaction = stop;
  action.sa_flags = SA_SIGINFO;
  sigaction(STOP, &action, nullptr);

  // The main thread's stack is too small for `huge`.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 32 << 20);
  pthread_t thread;
  require(!pthread_create(&thread, &attributes, run, nullptr), "pthread_create", 0);
  return pthread_join(thread, nullptr);
}
