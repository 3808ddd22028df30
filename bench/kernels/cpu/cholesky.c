#include "driver.h"

void _mlir_ciface_cholesky(MemRef2 *, MemRef1 *);

int main(void) {
  enum { SYSTEMS = 15, N = 7 };
  double *matrices = RANDOM(double, SYSTEMS * N * N, -1, 1);
  double *x = RANDOM(double, SYSTEMS * N, -10, 10);
  for (int s = 0; s < SYSTEMS; s++) {
    double *matrix = matrices + s * N * N;
    for (int i = 0; i < N; i++) matrix[i * N + i] += N + 1;
    _mlir_ciface_cholesky(VIEW2(matrix, N, N), VIEW1(x + s * N, N));
  }
  PRINT(x, SYSTEMS * N);
}
