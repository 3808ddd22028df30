// Measures the kernels that `kernels.h` lists against libm in a higher precision. For each it
// prints a name, the worst error in units in the last place, where that was, and a digest of all
// the results.
//
//   driver sample FIRST COUNT    special values, and COUNT batches of seeded operands
//   driver NAME PART             one function of a sixteenth of all singles

#define _GNU_SOURCE
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

enum { LANES = 16, BLOCK = 256 };

typedef void Code(const void *x, const void *y, void *result);

typedef struct {
  const char *name;
  int is_single, arity;
  Code *vector, *scalar, *finite;
  void *wide, *widest;
} Kernel;

#include "kernels.h"

static double worst, worst_x, worst_y;
static uint64_t digest, state;

static uint64_t bits_of(double x) {
  uint64_t bits;
  memcpy(&bits, &x, 8);
  return isnan(x) ? 1 : bits;
}

static long double reference(const Kernel *k, double x, double y) {
  if (k->is_single)
    return k->arity == 1 ? ((double (*)(double))k->wide)(x)
                         : ((double (*)(double, double))k->wide)(x, y);
  return k->arity == 1 ? ((long double (*)(long double))k->widest)(x)
                       : ((long double (*)(long double, long double))k->widest)(x, y);
}

// A wrong sign, NaN, infinity or exact zero is infinitely wrong.
static double error_of(const Kernel *k, double got, long double wanted) {
  if (isnan(got) || isnan(wanted))
    return isnan(got) && isnan(wanted) ? 0 : INFINITY;
  if (!signbit(got) != !signbit(wanted))
    return INFINITY;
  double rounded = k->is_single ? (float)wanted : (double)wanted;
  if (isinf(got) || isinf(rounded) || wanted == 0)
    return got == rounded ? 0 : INFINITY;
  int lowest = k->is_single ? -126 : -1022, exponent = ilogbl(wanted);
  exponent = exponent < lowest ? lowest : exponent;
  return ldexpl(fabsl(got - wanted), (k->is_single ? 23 : 52) - exponent);
}

static void note(double error, double x, double y) {
  if (error > worst)
    worst = error, worst_x = x, worst_y = y;
}

static void judge(const Kernel *k, double x, double y, double got) {
  // PowerPC's long double is no better than a double near the ends of the range. There the digest
  // is the test.
  if (k->is_single || LDBL_MIN_EXP < DBL_MIN_EXP)
    note(error_of(k, got, reference(k, x, y)), x, y);
}

__attribute__((noipa))
static void run(const Kernel *k, Code *code, const double *x, const double *y, double *results) {
  float singles[3][LANES];
  for (int i = 0; i < LANES; i++)
    singles[0][i] = x[i], singles[1][i] = y[i];
  for (int i = 0; i < LANES; i += code == k->scalar ? 1 : LANES)
    k->is_single ? code(singles[0] + i, singles[1] + i, singles[2] + i)
                 : code(x + i, y + i, results + i);
  for (int i = 0; k->is_single && i < LANES; i++)
    results[i] = singles[2][i];
}

// A processor that flushes subnormals must still get normal results from normal operands.
static void check_flushed(const Kernel *k, const double *x, const double *y, const double *got) {
#ifdef __SSE__
  double flushed[LANES], least = k->is_single ? FLT_MIN : DBL_MIN;
  unsigned mode = _mm_getcsr();
  _mm_setcsr(mode | 0x8040);
  run(k, k->vector, x, y, flushed);
  _mm_setcsr(mode);
  for (int i = 0; i < LANES; i++) {
    int is_normal = fabs(x[i]) >= least && (k->arity == 1 || fabs(y[i]) >= least);
    if (is_normal && !(fabs(got[i]) <= least) && flushed[i] != got[i])
      judge(k, x[i], y[i], flushed[i]);
  }
#endif
}

static void check(const Kernel *k, double *x, double *y) {
  double got[LANES], scalar[LANES], finite[LANES];
  for (int i = 0; k->is_single && i < LANES; i++)
    x[i] = (float)x[i], y[i] = (float)y[i];
  run(k, k->vector, x, y, got);
  run(k, k->scalar, x, y, scalar);
  run(k, k->finite, x, y, finite);
  check_flushed(k, x, y, got);
  for (int i = 0; i < LANES; i++) {
    judge(k, x[i], y[i], got[i]);
    if (bits_of(got[i]) != bits_of(scalar[i]))
      note(INFINITY, x[i], y[i]);
    if (isfinite(x[i]) && isfinite(y[i]) && isfinite(got[i]) && finite[i] != got[i])
      judge(k, x[i], y[i], finite[i]);
    digest = (digest ^ bits_of(got[i])) * 0x9e3779b97f4a7c15, digest ^= digest >> 32;
  }
}

static uint64_t next(void) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 11;
}

static int between(int low, int high) { return low + (next() >> 20) % (high - low + 1); }

// Of any size, of a usual size, near one, or up to where exponentials overflow.
static double operand(const Kernel *k) {
  double significand = 1 + (next() >> 1) * 0x1p-52, sign = between(0, 1) ? 1 : -1;
  switch (between(0, 5)) {
  case 0:
    return sign * ldexp(significand, k->is_single ? between(-149, 127) : between(-1074, 1023));
  case 1:
    return sign * ldexp(significand, between(k->is_single ? -26 : -55, 10));
  case 2:
    return 1 + sign * ldexp(significand, between(k->is_single ? -24 : -53, -1));
  case 3:
    return sign * (significand - 1) * (k->is_single ? 150 : 1075);
  default:
    return sign * ldexp(significand, between(-3, 1));
  }
}

// Often one that takes a power of `x` anywhere in the range.
static double second_operand(const Kernel *k, double x) {
  double y = operand(k), size = fabs(x);
  if (between(0, 1) || size == 1 || size == 0 || isinf(size))
    return between(0, 3) ? y : rint(y);
  double logarithm = size > 0.5 && size < 2 ? 3 * (size - 1) / (size + 1) : ilogb(size);
  return (next() * 0x1p-52 - 1) * (k->is_single ? 155 : 1100) / logarithm;
}

// The last four are where a single's angle is hardest to reduce.
static const double SPECIAL[2 * LANES] = {
    0, 0x1p-1074, 0x1.ffffffffffffep-1023, DBL_MIN, 0x1p-149, 0x1.fffffcp-127, FLT_MIN, 0.5,
    0x1.fffffep-1, 0x1.fffffffffffffp-1, 1, 0x1.0000000000001p0, 0x1.000002p0, 2, 3, 10,
    0x1.62e42ep6, 0x1.62e43p6, 0x1.62e42fefa39efp9, 0x1.62e42fefa39fp9, 0x1.fffffep23, 0x1p24,
    0x1.fffffffffffffp52, 0x1p53, FLT_MAX, DBL_MAX, INFINITY, NAN,
    0x1.f37c8ap95, 0x1.f37c8ap96, 0x1.fffffep75, 0x1p76};

static void sample(const Kernel *k, long first, long count) {
  double x[LANES], y[LANES] = {0};
  int specials = 4 * LANES;
  for (int pair = 0; pair < specials * (k->arity == 1 ? 1 : specials); pair++) {
    x[pair % LANES] = SPECIAL[pair % specials / 2] * (pair % 2 ? -1 : 1);
    y[pair % LANES] = SPECIAL[pair / specials / 2] * (pair / specials % 2 ? -1 : 1);
    if (pair % LANES == LANES - 1)
      check(k, x, y);
  }
  for (long seed = first; seed < first + count; seed++) {
    if (!k->is_single && (k->wide == sin || k->wide == cos || k->wide == tan)) {
      // The doubles next to a multiple of a quarter turn, and the nearest of them all.
      state = seed;
      x[0] = 0x1.6ac5b262ca1ffp849;
      for (int i = 1; i < LANES; i++) {
        // Each CPU has its own long double, and would round that product differently.
        int shift = between(0, 52);
        double quarters = next() >> shift;
        x[i] = fma(quarters, M_PI_2, quarters * 0x1.1a62633145c07p-54);
      }
      check(k, x, y);
    }
    state = seed * 0x9e3779b97f4a7c15;
    for (int i = 0; i < LANES; i++) {
      x[i] = operand(k);
      y[i] = k->arity == 1 ? 0 : second_operand(k, x[i]);
    }
    check(k, x, y);
  }
}

// Estimates the function at evenly spaced operands, far more quickly than libm. Returns whether
// that agrees with libm to 2^-32 at an operand that it was not made from.
static int estimate(const Kernel *k, const float *x, double *estimates) {
  double (*f)(double) = k->wide;
  if (f == sin || f == cos || f == tan) {
    static double step, sines[BLOCK], cosines[BLOCK];
    if (step != x[1] - x[0]) {
      step = x[1] - x[0];
      for (int i = 0; i < BLOCK; i++)
        sincos(i * step, &sines[i], &cosines[i]);
    }
    double s = sin(x[0]), c = cos(x[0]);
    int has_sine = f != cos, has_cosine = f != sin;
    for (int i = 0; i < BLOCK; i++) {
      double sine = s * cosines[i] + c * sines[i], cosine = c * cosines[i] - s * sines[i];
      estimates[i] = !has_cosine ? sine : !has_sine ? cosine : sine / cosine;
    }
  } else {
    double start = f(x[0]), slope = (f(x[128]) - start) / 128;
    double bend = ((f(x[255]) - start) / 255 - slope) / 127;
    for (int i = 0; i < BLOCK; i++)
      estimates[i] = start + i * (slope + (i - 128) * bend);
  }
  double probe = f(x[54]);
  return fabs(estimates[54] - probe) <= fabs(probe) * 0x1p-32;
}

// Whether no result of a block can be the worst so far.
static int is_unremarkable(const Kernel *k, const float *x, const float *got) {
  int is_constant = 1, suspects = 0;
  for (int i = 0; i < BLOCK; i++)
    is_constant &= (got[i] == got[0]) | ((got[i] != got[i]) & (got[0] != got[0]));
  // Each function is infinite, or has no value, on whole intervals.
  if (is_constant && !isfinite(got[0]))
    return !error_of(k, got[0], reference(k, x[0], 0)) &&
           !error_of(k, got[0], reference(k, x[BLOCK - 1], 0));
  double estimates[BLOCK], limit = worst * 0x1p-23;
  if (!estimate(k, x, estimates))
    return 0;
  for (int i = 0; i < BLOCK; i++) {
    union { double number; uint64_t bits; } binade = {estimates[i]};
    binade.bits &= 0x7ffull << 52;
    double scale = binade.number < FLT_MIN ? FLT_MIN : binade.number;
    suspects |= !(fabs(got[i] - estimates[i]) <= limit * scale) |
                (copysign(1, got[i]) != copysign(1, estimates[i]));
  }
  return !suspects;
}

static void try_all(const Kernel *k, uint64_t part) {
  // The sample makes the worst so far a useful bar.
  sample(k, 0, 10000);
  for (uint64_t start = part << 28; start < (part + 1) << 28; start += BLOCK) {
    union { uint32_t bits[BLOCK]; float numbers[BLOCK]; } x;
    float got[BLOCK];
    for (int i = 0; i < BLOCK; i++)
      x.bits[i] = start + i;
    for (int i = 0; i < BLOCK; i += LANES)
      k->vector(x.numbers + i, x.numbers + i, got + i);
    if (!is_unremarkable(k, x.numbers, got))
      for (int i = 0; i < BLOCK; i++)
        judge(k, x.numbers[i], 0, got[i]);
  }
}

int main(int count, char **words) {
  for (const Kernel *k = KERNELS; k < KERNELS + sizeof KERNELS / sizeof *k; k++) {
    worst = worst_x = worst_y = digest = 0;
    if (count == 4)
      sample(k, atol(words[2]), atol(words[3]));
    else if (!strcmp(k->name, words[1]))
      try_all(k, atol(words[2]));
    else
      continue;
    printf("%s %.4f %a,%a %lx\n", k->name, worst, worst_x, worst_y, digest);
  }
}
