// Each shape of frame, compiled by us. All call `leaf`, which throws or walks the stack.

typedef double Pair __attribute__((vector_size(16)));

void leaf(volatile void *);
void leaf_with_many(volatile void *, long, long, long, long, long, long, long, long, long, long);

// The driver finds their code by this section.
#define OURS __attribute__((section("ours"), noinline))
#define TEN(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9)
#define TWENTY(DO) TEN(DO) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15) DO(16) DO(17) DO(18) DO(19)

static volatile long longs[20];
static volatile double doubles[20];
static volatile Pair pairs[20];

#define LOAD(i) long l##i = longs[i]; double d##i = doubles[i]; Pair p##i = pairs[i];
#define STORE(i) longs[i] = l##i; doubles[i] = d##i; pairs[i] = p##i;

OURS long small(long n) {
  leaf(0);
  leaf(0);
  return n;
}

OURS long saves_everything(long n) {
  TWENTY(LOAD)
  leaf(0);
  TWENTY(STORE)
  return n;
}

OURS long saves_without_calling(long n) {
  TWENTY(LOAD)
  TWENTY(STORE)
  return n;
}

OURS long large(long n) {
  volatile char bytes[70000];
  leaf_with_many(bytes, n, 1, 2, 3, 4, 5, 6, 7, 8, 9);
  return n;
}

OURS long huge(long n) {
  volatile char bytes[17 << 20];
  leaf(bytes);
  return n;
}

OURS long over_aligned(long n) {
  _Alignas(256) volatile char bytes[300];
  leaf(bytes);
  return n;
}

OURS long dynamic(long n) {
  TEN(LOAD)
  for (long size = 40; size < 90 + n; size += 40) {
    volatile char bytes[size];
    leaf_with_many(bytes, n, 1, 2, 3, 4, 5, 6, 7, 8, 9);
  }
  TEN(STORE)
  return n;
}

OURS long leaves_midway(long n) {
  TEN(LOAD)
  leaf(0);
  TEN(STORE)
  if (n == 1)
    return saves_without_calling(n);
  if (n == 2)
    return over_aligned(n);
  leaf(0);
  return n;
}

// Ways with a frame and ways without one follow each other in memory.
OURS long builds_frame_late(long n) {
  if (n == 1)
    return n;
  if (n & 1) {
    leaf(0);
    leaf(0);
    return n;
  }
  if (n == 2)
    return longs[2] - 100;
  TEN(LOAD)
  leaf(0);
  TEN(STORE)
  return n;
}
