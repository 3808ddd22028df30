#include <stdio.h>

enum { M = 16, K = 32, N = 24 };

// With --bare-pointers, a static memref is a plain pointer. The result is `c`, updated in place.
float *matmul(float a[M][K], float b[K][N], float c[M][N]);

static float a[M][K], b[K][N], c[M][N], expected[M][N];

int main(void) {
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) {
      expected[i][j] = c[i][j] = i - j;
      for (int k = 0; k < K; k++) {
        a[i][k] = (3 * i + k) % 7 - 3;
        b[k][j] = (5 * k + j) % 11 - 5;
        expected[i][j] += a[i][k] * b[k][j];
      }
    }
  matmul(a, b, c);
  int right = 0;
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++)
      right += c[i][j] == expected[i][j];
  printf("%d of %d elements are right\n", right, M * N);
  return right != M * N;
}
