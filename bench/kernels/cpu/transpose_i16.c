#include "driver.h"

void _mlir_ciface_transpose_i16(MemRef2 *, MemRef2 *);

int main(void) {
  enum { ROWS = 48, COLUMNS = 72 };
  int16_t *in = RANDOM(int16_t, ROWS * COLUMNS, -32768, 32768);
  int16_t *out = OUTPUT(int16_t, ROWS * COLUMNS);
  _mlir_ciface_transpose_i16(VIEW2(in, ROWS, COLUMNS), VIEW2(out, COLUMNS, ROWS));
  PRINT(out, ROWS * COLUMNS);
}
