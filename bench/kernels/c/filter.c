// compare: exact
// A finite impulse response, with a count of taps that is not constant.
void filter(int n, int taps, float *out, const float *x, const float *h)
#ifdef KERNEL
{
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int t = 0; t < taps; t++)
      sum += h[t] * x[i + t];
    out[i] = sum;
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  float *out = RANDOM(float, 1001, -1, 1);
  float *x = RANDOM(float, 1020, -1, 1);
  float *h = RANDOM(float, 19, -1, 1);
  filter(1001, 19, out, x, h);
  PRINT(out, 1001);
}
#endif
