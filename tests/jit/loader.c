// Without arguments, prints where its symbols are. With an image's file, its address and the offset
// of its entry, runs that. Linked with the module instead, it runs the module's own entry.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

long counter = 11;
long outside(long x) { return x * counter++; }
long entry(void) __attribute__((weak));

int main(int argc, char **argv) {
  if (entry)
    return printf("%ld\n", entry()) < 0;
  if (argc == 1)
    return printf("%lu %lu", (unsigned long)outside, (unsigned long)&counter) < 0;
  char *image = mmap((void *)atol(argv[2]), 1 << 20, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  FILE *file = fopen(argv[1], "rb");
  if (image == MAP_FAILED || !file || !fread(image, 1, 1 << 20, file))
    return 1;
  return printf("%ld\n", ((long (*)(void))(image + atol(argv[3])))()) < 0;
}
