#include <stdio.h>

// A memref is passed as its allocation, data, offset, size and stride.
float dot(float *, float *, long, long, long, float *, float *, long, long, long);

int main(void) {
  float x[] = {1, 2, 3, 4, 5, 6, 7, 8};
  float y[] = {8, 7, 6, 5, 4, 3, 2, 1};
  float result = dot(x, x, 0, 8, 1, y, y, 0, 8, 1);
  printf("1*8 + 2*7 + ... + 8*1 = %g\n", result);
  return result != 120;
}
