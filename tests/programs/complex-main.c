#include <complex.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

typedef double complex Z;
enum { SQRT = 0, EXP = 2, EXPM1, LOG, LOG1P, TANH = 9, DIV = 16, POW, POLAR = 19, COUNT = 22 };

void all(const Z in[2], Z out[COUNT]);
uint64_t exchanged(uint64_t bits);

static int faults;

static int is_near(double got, double want, double size) {
  return got == want || (isfinite(size) && fabs(got - want) <= 1e-13 * size);
}

static void check(int which, Z x, Z y, Z want) {
  Z in[2] = {x, y}, out[COUNT];
  all(in, out);
  Z got = out[which];
  double size = fmax(fabs(creal(want)), fabs(cimag(want)));
  if (!is_near(creal(got), creal(want), size) || !is_near(cimag(got), cimag(want), size)) {
    printf("%d of %g%+gi: %g%+gi\n", which, creal(x), cimag(x), creal(got), cimag(got));
    faults++;
  }
}

int main(void) {
  const Z points[] = {CMPLX(0.3, 0.2), CMPLX(-1.5, 2.25), CMPLX(4, -0.125), CMPLX(-0.25, -3)};
  for (int i = 0; i < 16; i++) {
    Z x = points[i / 4], y = points[i % 4];
    const Z want[COUNT] = {
        csqrt(x), 1 / csqrt(x), cexp(x), cexp(x) - 1, clog(x), clog(1 + x), csin(x), ccos(x),
        ctan(x), ctanh(x), x / cabs(x), -x, conj(x), x + y, x - y, x * y, x / y, cpow(x, y),
        -I * clog((y + I * x) / csqrt(x * x + y * y)), CMPLX(cabs(x), carg(x)), x * x * x,
        x == y ? I : y};
    for (int which = 0; which < COUNT; which++)
      check(which, x, y, want[which]);
  }

  // Where the plain formulas overflow, cancel or take the wrong side of a cut.
  const Z edges[] = {CMPLX(1e308, 1e308), CMPLX(-1e-310, 3e-310), CMPLX(-4, 0.0), CMPLX(-4, -0.0),
                     CMPLX(1, INFINITY), CMPLX(-INFINITY, 1), CMPLX(INFINITY, -1), 0};
  for (int i = 0; i < 8; i++) {
    check(SQRT, edges[i], 1, csqrt(edges[i]));
    check(LOG, edges[i], 1, clog(edges[i]));
  }
  check(POLAR, CMPLX(3e200, 4e200), 1, CMPLX(5e200, atan2(4, 3)));
  check(EXP, CMPLX(710, 0.8), 1, cexp(CMPLX(710, 0.8)));
  check(EXP, INFINITY, 1, INFINITY);
  check(EXPM1, CMPLX(1e-20, 2e-20), 1, CMPLX(1e-20, 2e-20));
  check(LOG1P, CMPLX(1e-20, 2e-20), 1, CMPLX(1e-20, 2e-20));
  check(TANH, CMPLX(-800, 1), 1, -1);
  check(DIV, CMPLX(2e300, 2e300), CMPLX(1e300, 1e300), 2);
  check(DIV, CMPLX(1, -1), 0, CMPLX(INFINITY, -INFINITY));
  check(DIV, CMPLX(1, 1), CMPLX(INFINITY, INFINITY), 0);
  check(POW, 0, 2, 0);
  check(POW, 0, 0, 1);
  return faults || exchanged(0x3f80000040000000) != 0x400000003f800000;
}
