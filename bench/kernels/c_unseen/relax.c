// compare: exact
// A sweep of Gauss and Seidel's method, in which each point needs the one before.
void relax(int n, double a[n][n])
#ifdef KERNEL
{
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      a[i][j] = (a[i - 1][j] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j]) * 0.25;
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  double *a = RANDOM(double, 60 * 60, -1, 1);
  relax(60, (void *)a);
  PRINT(a, 60 * 60);
}
#endif
