// compare: exact
// Two steps of a seven-point stencil, back and forth between two grids.
void heat3d(int n, float a[n][n][n], float b[n][n][n])
#ifdef KERNEL
{
  for (int step = 0; step < 2; step++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < n - 1; k++)
          b[i][j][k] = 0.25f * a[i][j][k] +
                       0.125f * (a[i - 1][j][k] + a[i + 1][j][k] + a[i][j - 1][k] +
                                 a[i][j + 1][k] + a[i][j][k - 1] + a[i][j][k + 1]);
    float (*other)[n][n] = a;
    a = b;
    b = other;
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  float *a = RANDOM(float, 23 * 23 * 23, -1, 1);
  float *b = RANDOM(float, 23 * 23 * 23, -1, 1);
  heat3d(23, (void *)a, (void *)b);
  PRINT(a, 23 * 23 * 23);
}
#endif
