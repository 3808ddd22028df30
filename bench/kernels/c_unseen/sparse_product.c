// compare: exact
// A matrix in compressed rows, times a vector.
void sparse_product(int n, const int *starts, const int *columns, const double *values,
                    const double *x, double *y)
#ifdef KERNEL
{
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int at = starts[i]; at < starts[i + 1]; at++)
      sum += values[at] * x[columns[at]];
    y[i] = sum;
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  int *starts = RANDOM(int, 301, 2, 14);
  for (int i = 0; i < 300; i++) starts[i + 1] += starts[i];
  int *columns = RANDOM(int, 4200, 0, 300);
  double *values = RANDOM(double, 4200, -1, 1);
  double *x = RANDOM(double, 300, -1, 1);
  double *y = RANDOM(double, 300, -1, 1);
  sparse_product(300, starts, columns, values, x, y);
  PRINT(y, 300);
}
#endif
