// Calls `functions.mlir`. Most arguments are in read-only memory.
#include "counted.h"

#include <math.h>

float *set_first(const float *, float), set_first_in_place(float *, float), *scaled(const float *, int);
float *fused(const float *, const float *), corner_of_square(const float *), *tiled(const float *);
float *not_folded(const float *), *read_before_write(float *);
int32_t *repacked(const float *);
void _mlir_ciface_four_results(Row[4], Row *), _mlir_ciface_repeated(Row *, Row *, int64_t);
void _mlir_ciface_corner(Matrix *, Matrix *, int64_t, int64_t);

float *doubled_in_c(const float *row) {
  float *result = malloc(4 * sizeof *row);
  for (int i = 0; i < 4; i++) result[i] = 2 * row[i];
  return result;
}

// Checks that a statement allocates so many buffers, and leaks none.
#define ALLOCATES(count, statement)                   \
  do {                                                \
    allocated = freed = 0;                            \
    statement;                                        \
    assert(allocated == (count) && freed == (count)); \
  } while (0)

static const float numbers[4096] = {1, 2, 3, 4, 5, 6};

int main(void) {
  float *data = (float *)numbers, own[] = {1, 2, 3, 4};
  ALLOCATES(1, EXPECT(set_first(numbers, 9), 9, 2, 3, 4));
  ALLOCATES(0, assert(set_first_in_place(own, 2) == 2 && own[0] == 2));
  ALLOCATES(1, EXPECT(fused(numbers, numbers), 12, 48, 108));
  ALLOCATES(0, assert(corner_of_square(numbers) == 22));
  ALLOCATES(1, EXPECT(tiled(numbers), -1, -2, -3));
  ALLOCATES(1, EXPECT(scaled(numbers, 0), 1, 2, 3, 4));

  Row rows[4];
  _mlir_ciface_four_results(rows, &(Row){data, data, 0, 4, 1});
  EXPECT(rows[0].data, 1, 2, 3, 4);
  EXPECT(rows[1].data, 5, 6, 7, 8);
  assert(rows[2].data != rows[3].data);
  EXPECT(rows[2].data, 6, 8, 10, 12);
  EXPECT(rows[3].data, 6, 8, 10, 12);

  Matrix corner;
  _mlir_ciface_corner(&corner, &(Matrix){data, data, 0, {2, 3}, {3, 1}}, 2, 2);
  assert(corner.offset == 0 && corner.strides[0] == 2 && corner.data == corner.allocated);
  EXPECT(corner.data, -1, -2, -4, -5);

  for (int trips = 0; trips <= 2; trips += 2) {
    _mlir_ciface_repeated(rows, &(Row){data, data, 0, 2, 1}, trips);
    assert(rows[0].size == 2 * trips + 2 && rows[0].data[2 * trips + 1] == 2);
    EXPECT(rows[0].data, 1, 2);
  }
  EXPECT(scaled(numbers, 3), 8, 16, 24, 32);
  EXPECT(not_folded((float[]){NAN, 1, 2, 3}), -INFINITY, 1, 2, 3);
  EXPECT(read_before_write(own), -4, -4, -9, -16);
  EXPECT(repacked(numbers), 0x3f800000, 0x40000001, 0x40400000, 0x40000001);
  assert(allocated == freed);
}
