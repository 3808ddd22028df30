#include "driver.h"

void _mlir_ciface_max_pool_padded(MemRef2 *, MemRef2 *);

int main(void) {
  enum { ROWS = 12, COLUMNS = 37 };
  float *in = RANDOM(float, (ROWS + 2) * COLUMNS, -5, 5);
  float *out = OUTPUT(float, ROWS * COLUMNS);
  _mlir_ciface_max_pool_padded(VIEW2(in, ROWS + 2, COLUMNS), VIEW2(out, ROWS, COLUMNS));
  PRINT(out, ROWS * COLUMNS);
}
