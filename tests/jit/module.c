// Uses each way to reach a symbol: calls, addresses and data, inside the module and outside it.
extern long outside(long);
extern long counter;
extern long absent(void) __attribute__((weak));

long common;
long zeros[3000];
__attribute__((aligned(8192))) long aligned = 5;
static volatile short narrow = 7;
static volatile double real = 1.5;

__attribute__((noinline)) static long inside(long x) { return x + narrow; }
__attribute__((noinline)) long in_tail(long x) { return outside(x); }
long (*table[])(long) = {inside, outside};

__attribute__((noinline)) long choose(long x) {
  switch (x) {
  case 0: return outside(1) + 1;
  case 1: return inside(2) * 3;
  case 2: return counter;
  case 3: return table[0](4) + table[1](5);
  case 4: return real * 123.456;
  case 5: return absent ? absent() : 9;
  case 6: return in_tail(6) + narrow;
  default: return aligned + (zeros[2999] += 3) + (common += 4);
  }
}

long entry(void) {
  long hash = 0;
  for (long x = 0; x < 8; x++)
    hash = hash * 31 + choose(x);
  return hash;
}
