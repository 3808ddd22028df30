// compare: exact
// Sobel's operator on an image of bytes.
void edges(int height, int width, const unsigned char *in, unsigned char *out)
#ifdef KERNEL
{
  for (int y = 1; y < height - 1; y++)
    for (int x = 1; x < width - 1; x++) {
      const unsigned char *p = in + y * width + x, *up = p - width, *down = p + width;
      int across = up[1] + 2 * p[1] + down[1] - up[-1] - 2 * p[-1] - down[-1];
      int along = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
      int sum = __builtin_abs(across) + __builtin_abs(along);
      out[y * width + x] = sum > 255 ? 255 : sum;
    }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  uint8_t *in = RANDOM(uint8_t, 30 * 160, 0, 80);
  uint8_t *out = RANDOM(uint8_t, 30 * 160, 0, 1);
  edges(30, 160, in, out);
  PRINT(out, 30 * 160);
}
#endif
