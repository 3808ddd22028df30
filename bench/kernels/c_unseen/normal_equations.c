// compare: exact
// The transpose of a matrix, times the matrix, times a vector.
void normal_equations(int n, int m, float a[n][m], const float *x, float *y, float *between)
#ifdef KERNEL
{
  for (int j = 0; j < m; j++)
    y[j] = 0;
  for (int i = 0; i < n; i++) {
    between[i] = 0;
    for (int j = 0; j < m; j++)
      between[i] += a[i][j] * x[j];
    for (int j = 0; j < m; j++)
      y[j] += a[i][j] * between[i];
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  float *a = RANDOM(float, 50 * 110, -1, 1);
  float *x = RANDOM(float, 110, -1, 1);
  float *y = RANDOM(float, 110, -1, 1);
  float *between = RANDOM(float, 50, -1, 1);
  normal_equations(50, 110, (void *)a, x, y, between);
  PRINT(y, 110);
}
#endif
