// Calls the functions of `tests/run/input/dot-products.mlir`.
#include "intrinsics.h"

typedef struct {
  _Alignas(256) char bytes[256];
} Block;

#define CALL(f)                   \
  void f(void *, void *, void *); \
  SHOW(Block, 1, 0, 0, (f(&a, &b, &c), c))

int main(void) {
  CALL(dot); CALL(matvec); CALL(matmul); CALL(rows); CALL(mixed); CALL(halves); CALL(batched);
}
