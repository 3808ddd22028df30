// Times `product`, which is C += A * B on squares, beside OpenBLAS. Prints a line for each size that
// the arguments give: the fewest nanoseconds of OpenBLAS, and of ours.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROW_MAJOR = 101, AS_IT_IS = 111, TURNS = 15, WORK_IN_A_TURN = 1 << 25 };

typedef struct {
  float *allocated, *aligned;
  int64_t offset, sizes[2], strides[2];
} Matrix;

void _mlir_ciface_product(Matrix *, Matrix *, Matrix *);
void cblas_sgemm(int, int, int, int, int, int, float, const float *, int, const float *, int, float,
                 float *, int);
char *openblas_get_corename(void);

// Small whole numbers, so that both sides are exact.
static Matrix square(int n, int spread) {
  float *data = aligned_alloc(64, (sizeof(float) * n * n + 63) / 64 * 64);
  for (int i = 0; i < n * n; i++) data[i] = spread ? rand() % (2 * spread + 1) - spread : 0;
  return (Matrix){data, data, 0, {n, n}, {n, 1}};
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **arguments) {
  puts(openblas_get_corename());
  for (int index = 1; index < count; index++) {
    int n = atoi(arguments[index]), calls = 1 + WORK_IN_A_TURN / n / n / (n + 32);
    Matrix a = square(n, 1), b = square(n, 1), c[2] = {square(n, 0), square(n, 0)};
    double fewest[2] = {INFINITY, INFINITY};
    for (int turn = 0; turn < 2 * TURNS; turn++) {
      double start = now();
      for (int call = 0; call < calls; call++)
        if (turn % 2)
          _mlir_ciface_product(&a, &b, &c[1]);
        else
          cblas_sgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, n, n, 1, a.aligned, n, b.aligned, n, 1,
                      c[0].aligned, n);
      fewest[turn % 2] = fmin(fewest[turn % 2], (now() - start) / calls);
    }
    for (int i = 0; i < n * n; i++)
      if (c[0].aligned[i] != c[1].aligned[i]) {
        fprintf(stderr, "element %d of %dx%d differs\n", i, n, n);
        return 1;
      }
    printf("%f %f\n", fewest[0], fewest[1]);
  }
}
