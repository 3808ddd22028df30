// compare: exact
// Centres each column, and multiplies each pair of them.
void covariance(int n, int m, double x[n][m], double *mean, double out[m][m])
#ifdef KERNEL
{
  for (int j = 0; j < m; j++) {
    mean[j] = 0;
    for (int i = 0; i < n; i++)
      mean[j] += x[i][j];
    mean[j] /= n;
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      x[i][j] -= mean[j];
  for (int i = 0; i < m; i++)
    for (int j = i; j < m; j++) {
      out[i][j] = 0;
      for (int k = 0; k < n; k++)
        out[i][j] += x[k][i] * x[k][j];
      out[i][j] /= n - 1;
    }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  double *x = RANDOM(double, 60 * 38, -1, 1);
  double *mean = RANDOM(double, 38, -1, 1);
  double *out = RANDOM(double, 38 * 38, -1, 1);
  covariance(60, 38, (void *)x, mean, (void *)out);
  PRINT(out, 38 * 38);
}
#endif
