// Prints a hash of what each expression gives, on random operands and on awkward ones.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define ROUNDS 400

static uint64_t state, hash;

static uint64_t draw(void) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return state ^ state >> 29;
}

// Lanes of `width` bytes. Most are near a limit of an integer or of a float, or are small.
__attribute__((noinline)) static void fill(void *to, int bytes, int width, int is_float) {
  static const double floats[] = {0.0, -0.0, 0.5, -1.5, 2.5, 3e9, -3e9, 1e-40, 3.4e38, 2147483647.5,
                                  1e19, __builtin_inf(), -__builtin_inf(), __builtin_nan("")};
  for (int at = 0; at < bytes; at += width) {
    uint64_t bits = draw(), kind = draw() >> 61, small = bits % 141 - 70;
    double number = kind < 3 ? floats[bits % 14] : (double)(int32_t)bits / 4096;
    float single = number;
    if (is_float)
      width == 4 ? memcpy(&bits, &single, 4) : memcpy(&bits, &number, 8);
    else if (kind < 5)
      bits = kind < 2 ? small : kind == 2 ? bits % 20 : bits % 3 - 1 + (kind - 3 << 8 * width - 1);
    memcpy((char *)to + at, &bits, width);
  }
}

// All NaNs count as one, if the lanes are floats of `width` bytes.
__attribute__((noinline)) static void mix(const void *from, int bytes, int width) {
  for (int at = 0, step = width ? width : 1; at < bytes; at += step) {
    union { uint64_t bits; float single; double number; } lane = {0};
    memcpy(&lane, (const char *)from + at, step);
    int is_nan = width == 4 ? lane.single != lane.single : lane.number != lane.number;
    hash = (hash ^ hash >> 32 ^ (is_nan ? 1 : lane.bits)) * 0x100000001b3;
  }
}

// `a`, `b` and `c` have the type `T`. Unless `floats` is 0, the result has floats of that width.
#define SHOW(T, width, is_float, floats, expression)                                  \
  do {                                                                                \
    hash = state = 1;                                                                 \
    for (int round = 0; round < ROUNDS; round++) {                                    \
      T all[3];                                                                       \
      fill(all, sizeof all, width, is_float);                                         \
      T a = all[0], b = all[1], c = all[2];                                           \
      __auto_type result = expression;                                                \
      mix(&result, sizeof result, floats);                                            \
    }                                                                                 \
    printf("%d %.60s %016lx\n", __LINE__, #expression, hash);                            \
  } while (0)
