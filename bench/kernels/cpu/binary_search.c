#include "driver.h"

void _mlir_ciface_binary_search(MemRef1 *, MemRef1 *, MemRef1 *);

int main(void) {
  enum { SIZE = 500, KEYS = 300 };
  int64_t *table = RANDOM(int64_t, SIZE, 0, 1e9);
  table[0] = -1e11;
  for (int i = 1; i < SIZE; i++) table[i] += table[i - 1];
  int64_t *keys = RANDOM(int64_t, KEYS, -1.2e11, 1.8e11);
  int32_t *places = OUTPUT(int32_t, KEYS);
  _mlir_ciface_binary_search(VIEW1(table, SIZE), VIEW1(keys, KEYS), VIEW1(places, KEYS));
  PRINT(places, KEYS);
}
