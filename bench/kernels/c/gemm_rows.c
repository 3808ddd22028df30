// compare: exact
// A scaled matrix product, whose innermost loop runs along a row.
void gemm_rows(int n, double alpha, double beta, double c[n][n], double a[n][n], double b[n][n])
#ifdef KERNEL
{
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] *= beta;
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        c[i][j] += alpha * a[i][k] * b[k][j];
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  double *c = RANDOM(double, 45 * 45, -1, 1);
  double *a = RANDOM(double, 45 * 45, -1, 1);
  double *b = RANDOM(double, 45 * 45, -1, 1);
  gemm_rows(45, 1.5, 0.5, (void *)c, (void *)a, (void *)b);
  PRINT(c, 45 * 45);
}
#endif
