// compare: exact
// Solves a lower triangular system.
void substitute(int n, double l[n][n], double *x, const double *b)
#ifdef KERNEL
{
  for (int i = 0; i < n; i++) {
    x[i] = b[i];
    for (int j = 0; j < i; j++)
      x[i] -= l[i][j] * x[j];
    x[i] /= l[i][i] + n;
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  double *l = RANDOM(double, 90 * 90, -1, 1);
  double *x = RANDOM(double, 90, -1, 1);
  double *b = RANDOM(double, 90, -1, 1);
  substitute(90, (void *)l, x, b);
  PRINT(x, 90);
}
#endif
