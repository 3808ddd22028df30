// Calls `tosa.mlir` or `sparse.mlir`.
#include "counted.h"

void _mlir_ciface_product(Row *, Matrix *, Row *);

int main(void) {
  float a[] = {1, 0, 2, 0, 3, 0}, x[] = {10, 20, 30};
  Row y;
  _mlir_ciface_product(&y, &(Matrix){a, a, 0, {2, 3}, {3, 1}}, &(Row){x, x, 0, 3, 1});
  assert(y.data[0] == 71 && y.data[1] == 61);
  free(y.allocated);
  assert(allocated == freed);
}
