// Calls the host function, and stands in for MLIR's GPU runtime on a machine without a GPU.
#include <stdint.h>
#include <stdio.h>

void *mgpuModuleLoad(const void *code, size_t size) {
  FILE *file = fopen("loaded.hsaco", "wb");
  fwrite(code, 1, size, file);
  fclose(file);
  return NULL;
}

const void *mgpuModuleGetFunction(void *module, const char *name) { return name; }

void mgpuLaunchKernel(const char *name, intptr_t grid_x, intptr_t grid_y, intptr_t grid_z,
                      intptr_t block_x, intptr_t block_y, intptr_t block_z, int32_t lds_bytes,
                      void *stream, void **arguments, void **extra, size_t count) {
  printf("The host passes %s %zu arguments, for %ld blocks of %ld threads.\n", name, count,
         grid_x * grid_y * grid_z, block_x * block_y * block_z);
}

void mgpuModuleUnload(void *module) {}
void *mgpuStreamCreate(void) { return NULL; }
void mgpuStreamSynchronize(void *stream) {}
void mgpuStreamDestroy(void *stream) {}

// The host function takes each memref as its allocation, data, offset, size and stride.
void saxpy(float a, float *, float *, long, long, long, float *, float *, long, long, long);

int main(void) {
  static float x[256], y[256];
  saxpy(2, x, x, 0, 256, 1, y, y, 0, 256, 1);
}
