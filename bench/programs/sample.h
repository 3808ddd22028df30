// Data to compress, and ways to report on it.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d fails\n", __LINE__), exit(1)))

enum { SIZE = 150000, ROOM = 2 * SIZE };
static char plain[SIZE], packed[ROOM], unpacked[SIZE];

static uint32_t random_below(uint32_t limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 33) % limit;
}

// Stretches of noise, of letters, of one byte, and of what came before.
static void make_sample(void) {
  for (int at = 0; at < SIZE;) {
    int kind = at ? random_below(8) : 0, length = 1 + random_below(random_below(9) ? 20 : 400);
    int back = at ? 1 + random_below(random_below(3) || at < 9 ? at : 9) : 0;
    for (; length-- && at < SIZE; at++)
      plain[at] = kind == 0  ? random_below(256)
                  : kind < 3 ? 'a' + random_below(1 + random_below(26))
                             : plain[at - (kind == 3 ? 1 : back)];
  }
}

// Prints a digest of the packed bytes, and checks that they were unpacked.
static void report(const char *method, int level, size_t size) {
  uint64_t hash = 0;
  for (size_t at = 0; at < size; at++)
    hash = hash * 1000003 + (unsigned char)packed[at];
  printf("%s %d: %zu bytes, %016lx\n", method, level, size, hash);
  CHECK(memcmp(plain, unpacked, SIZE) == 0);
  memset(unpacked, 0, SIZE);
}
