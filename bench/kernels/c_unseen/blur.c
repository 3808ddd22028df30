// compare: exact
// A separable blur, along the rows and then down the columns.
void blur(int height, int width, int radius, const float *weights, float *image, float *scratch)
#ifdef KERNEL
{
  for (int y = 0; y < height; y++)
    for (int x = radius; x < width - radius; x++) {
      float sum = 0;
      for (int d = -radius; d <= radius; d++)
        sum += weights[d + radius] * image[y * width + x + d];
      scratch[y * width + x] = sum;
    }
  for (int y = radius; y < height - radius; y++)
    for (int x = radius; x < width - radius; x++) {
      float sum = 0;
      for (int d = -radius; d <= radius; d++)
        sum += weights[d + radius] * scratch[(y + d) * width + x];
      image[y * width + x] = sum;
    }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  float *weights = RANDOM(float, 7, 0, 0.3);
  float *image = RANDOM(float, 32 * 75, -1, 1);
  float *scratch = RANDOM(float, 32 * 75, -1, 1);
  blur(32, 75, 3, weights, image, scratch);
  PRINT(image, 32 * 75);
}
#endif
