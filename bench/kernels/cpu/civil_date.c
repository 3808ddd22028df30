#include "driver.h"

void _mlir_ciface_civil_date(MemRef1 *, int32_t, MemRef2 *);

int main(void) {
  enum { N = 300 };
  int64_t *seconds = RANDOM(int64_t, N, -2e10, 2e10);
  int32_t *dates = OUTPUT(int32_t, 4 * N);
  _mlir_ciface_civil_date(VIEW1(seconds, N), 900, VIEW2(dates, N, 4));
  PRINT(dates, 4 * N);
}
