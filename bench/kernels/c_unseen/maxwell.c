// compare: exact
// Steps of an electromagnetic field on a staggered grid.
void maxwell(int steps, int n, int m, double ex[n][m], double ey[n][m], double hz[n][m])
#ifdef KERNEL
{
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n; i++)
      for (int j = 0; j < m; j++)
        ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
    for (int i = 0; i < n; i++)
      for (int j = 1; j < m; j++)
        ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
    for (int i = 0; i < n - 1; i++)
      for (int j = 0; j < m - 1; j++)
        hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  double *ex = RANDOM(double, 30 * 50, -1, 1);
  double *ey = RANDOM(double, 30 * 50, -1, 1);
  double *hz = RANDOM(double, 30 * 50, -1, 1);
  maxwell(3, 30, 50, (void *)ex, (void *)ey, (void *)hz);
  PRINT(hz, 30 * 50);
}
#endif
