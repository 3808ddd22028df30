// compare: exact
// A matrix and its transpose, each times a vector.
void two_products(int n, double *x, double *y, double *u, double *v, double a[n][n])
#ifdef KERNEL
{
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      x[i] += a[i][j] * u[j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      y[i] += a[j][i] * v[j];
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  double *x = RANDOM(double, 70, -1, 1);
  double *y = RANDOM(double, 70, -1, 1);
  double *u = RANDOM(double, 70, -1, 1);
  double *v = RANDOM(double, 70, -1, 1);
  double *a = RANDOM(double, 70 * 70, -1, 1);
  two_products(70, x, y, u, v, (void *)a);
  PRINT(x, 70);
  PRINT(y, 70);
}
#endif
