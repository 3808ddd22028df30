#include "driver.h"

int32_t _mlir_ciface_block_match_u8(MemRef2 *, MemRef2 *, MemRef2 *);

int main(void) {
  enum { SIDE = 24 };
  uint8_t *block = RANDOM(uint8_t, 16 * 16, 0, 256);
  uint8_t *frame = RANDOM(uint8_t, SIDE * SIDE, 0, 256);
  int32_t *costs = OUTPUT(int32_t, 8 * 8);
  int32_t best[] = {_mlir_ciface_block_match_u8(VIEW2(block, 16, 16), VIEW2(frame, SIDE, SIDE),
                                                VIEW2(costs, 8, 8))};
  PRINT(costs, 8 * 8);
  PRINT(best, 1);
}
