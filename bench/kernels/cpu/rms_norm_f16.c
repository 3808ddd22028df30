#include "driver.h"

void _mlir_ciface_rms_norm_f16(MemRef2 *, MemRef1 *, MemRef2 *);

// Not every C compiler has a half type, so the values are their bits.
int main(void) {
  enum { ROWS = 40, WIDTH = 64 };
  uint16_t *x = RANDOM(uint16_t, ROWS * WIDTH, 0x2c00, 0x4800);
  for (int i = 0; i < ROWS * WIDTH; i += 3) x[i] |= 0x8000;
  uint16_t *gain = RANDOM(uint16_t, WIDTH, 0x3800, 0x4000);
  uint16_t *y = OUTPUT(uint16_t, ROWS * WIDTH);
  _mlir_ciface_rms_norm_f16(VIEW2(x, ROWS, WIDTH), VIEW1(gain, WIDTH), VIEW2(y, ROWS, WIDTH));
  PRINT(y, ROWS * WIDTH);
}
