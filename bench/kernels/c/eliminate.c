// compare: exact
// Gaussian elimination without pivots, in place.
void eliminate(int n, double a[n][n])
#ifdef KERNEL
{
  for (int k = 0; k < n; k++) {
    a[k][k] += n;
    for (int i = k + 1; i < n; i++) {
      a[i][k] /= a[k][k];
      for (int j = k + 1; j < n; j++)
        a[i][j] -= a[i][k] * a[k][j];
    }
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  double *a = RANDOM(double, 56 * 56, -1, 1);
  eliminate(56, (void *)a);
  PRINT(a, 56 * 56);
}
#endif
