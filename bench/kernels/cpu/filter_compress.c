#include "driver.h"

int64_t _mlir_ciface_filter_compress(MemRef1 *, int32_t, int32_t, MemRef1 *);

int main(void) {
  enum { N = 2400 };
  int32_t *in = RANDOM(int32_t, N, -1000, 1000);
  int32_t *out = OUTPUT(int32_t, N);
  int64_t kept[] = {_mlir_ciface_filter_compress(VIEW1(in, N), -100, 250, VIEW1(out, N))};
  PRINT(kept, 1);
  PRINT(out, N);
}
