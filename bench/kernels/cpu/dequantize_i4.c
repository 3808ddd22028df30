#include "driver.h"

void _mlir_ciface_dequantize_i4(MemRef2 *, MemRef1 *, MemRef2 *);

int main(void) {
  enum { BLOCKS = 100 };
  uint8_t *packed = RANDOM(uint8_t, BLOCKS * 16, 0, 256);
  uint16_t *scales = RANDOM(uint16_t, BLOCKS, 0x3b00, 0x3f80);
  uint16_t *out = OUTPUT(uint16_t, BLOCKS * 32);
  _mlir_ciface_dequantize_i4(VIEW2(packed, BLOCKS, 16), VIEW1(scales, BLOCKS),
                             VIEW2(out, BLOCKS, 32));
  PRINT(out, BLOCKS * 32);
}
