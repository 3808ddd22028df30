#include "driver.h"

void _mlir_ciface_spmv_gather(MemRef1 *, MemRef1 *, MemRef1 *, MemRef1 *, MemRef1 *);

int main(void) {
  enum { ROWS = 100, COLUMNS = 70 };
  int32_t *starts = RANDOM(int32_t, ROWS + 1, 0, 30);
  starts[0] = 0;
  for (int row = 0; row < ROWS; row++) starts[row + 1] += starts[row];
  int n = starts[ROWS];
  int32_t *columns = RANDOM(int32_t, n, 0, COLUMNS);
  float *values = RANDOM(float, n, -1, 1);
  float *x = RANDOM(float, COLUMNS, -1, 1);
  float *y = OUTPUT(float, ROWS);
  _mlir_ciface_spmv_gather(VIEW1(starts, ROWS + 1), VIEW1(columns, n), VIEW1(values, n),
                           VIEW1(x, COLUMNS), VIEW1(y, ROWS));
  PRINT(y, ROWS);
}
