// Counts the allocations of all that is linked with `--wrap=malloc,--wrap=free`.
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int allocated, freed;
void *__real_malloc(size_t), __real_free(void *);
void *__wrap_malloc(size_t size) {
  allocated++;
  return memset(__real_malloc(size), 0x7e, size);
}
void __wrap_free(void *block) {
  freed++;
  __real_free(block);
}

typedef struct { float *allocated, *data; int64_t offset, size, stride; } Row;
typedef struct { float *allocated, *data; int64_t offset, sizes[2], strides[2]; } Matrix;

// Checks a result, and frees it.
#define EXPECT(result, ...)                                  \
  do {                                                       \
    __auto_type actual = (result);                           \
    __typeof__(*actual) expected[] = {__VA_ARGS__};          \
    assert(memcmp(actual, expected, sizeof expected) == 0);  \
    free(actual);                                            \
  } while (0)
