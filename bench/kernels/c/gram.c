// compare: exact
// The lower triangle of a matrix times its transpose.
void gram(int n, int m, float *out, const float *a)
#ifdef KERNEL
{
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      float sum = 0;
      for (int k = 0; k < m; k++)
        sum += a[i * m + k] * a[j * m + k];
      out[i * n + j] = sum;
    }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  float *out = RANDOM(float, 40 * 40, -1, 1);
  float *a = RANDOM(float, 40 * 90, -1, 1);
  gram(40, 90, out, a);
  PRINT(out, 40 * 40);
}
#endif
