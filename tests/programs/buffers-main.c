#include <stdint.h>
#include <stdlib.h>

typedef struct {
  void *allocated, *aligned;
  int64_t offset, size, stride;
} Row;
typedef struct {
  int64_t rank, *descriptor;
} Unranked;

int many_rounds(int64_t rounds, int64_t size);
void _mlir_ciface_grown(Row *result, int64_t size, void *spare);
int64_t _mlir_ciface_unranked(Row *elements, Row *shape);

void _mlir_ciface_fill(Row *row) {
  for (int i = 0; i < 2; i++)
    ((int *)row->aligned)[row->offset + i] = i;
}

// The two strides of a matrix.
void _mlir_ciface_halves(int result[2], Unranked *matrix) {
  result[0] = matrix->descriptor[6];
  result[1] = matrix->descriptor[5];
}

int main(void) {
  if (many_rounds(100000, 256) != 200000)
    return 1;

  Row grown;
  _mlir_ciface_grown(&grown, 1000, malloc(4));
  if (grown.size != 1000 || (uintptr_t)grown.aligned % 256 || ((int *)grown.aligned)[1] != 1)
    return 2;
  free(grown.allocated);

  int numbers[6] = {0, 1, 2, 3, 4, 5};
  int64_t sizes[2] = {2, 3};
  Row elements = {numbers, numbers, 0, 6, 1}, shape = {sizes, sizes, 0, 2, 1};
  return _mlir_ciface_unranked(&elements, &shape) == 2343 ? 0 : 3;
}
