#include "driver.h"

void _mlir_ciface_rotary_embedding(MemRef2 *, float);

int main(void) {
  enum { TOKENS = 30, WIDTH = 32 };
  float *x = RANDOM(float, TOKENS * WIDTH, -1, 1);
  _mlir_ciface_rotary_embedding(VIEW2(x, TOKENS, WIDTH), 10000);
  PRINT(x, TOKENS * WIDTH);
}
