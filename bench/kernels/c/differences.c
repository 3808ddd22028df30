// compare: exact
// The sum of absolute differences between two blocks of bytes.
int differences(int rows, int width, const unsigned char *a, const unsigned char *b)
#ifdef KERNEL
{
  int sum = 0;
  for (int y = 0; y < rows; y++, a += width, b += width)
    for (int x = 0; x < width; x++)
      sum += __builtin_abs(a[x] - b[x]);
  return sum;
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  uint8_t *a = RANDOM(uint8_t, 24 * 200, 0, 256);
  uint8_t *b = RANDOM(uint8_t, 24 * 200, 0, 256);
  int sum[] = {differences(24, 200, a, b)};
  PRINT(sum, 1);
}
#endif
