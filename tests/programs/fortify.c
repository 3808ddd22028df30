// `__builtin_object_size` sees through inlined functions, as `_FORTIFY_SOURCE` needs.
// skip llc: the sizes are found by `opt`
// exit: 0
#include <stdlib.h>

#define INLINE extern inline __attribute__((always_inline, gnu_inline))
INLINE size_t most(void *p) { return __builtin_object_size(p, 0); }
INLINE size_t least(void *p) { return __builtin_object_size(p, 2); }
INLINE size_t exact(void *p) { return __builtin_dynamic_object_size(p, 0); }

char table[20];
__attribute__((weak)) char replaceable[4];
void *volatile unknown = table;

int main(int one, char **arguments) {
  char small[8], large[16], sized[one + 2];
  char *either = one > 1 ? small : large;
  size_t seen[] = {most(small),   most(table + 5),     most(malloc(7)), most(calloc(3, 4)),
                   most(either),  least(either),       most(unknown),   least(unknown),
                   exact(sized),  exact(large + one),  most(replaceable)};
  size_t wanted[] = {8, 15, 7, 12, 16, 8, -1, 0, 3, 15, -1};
  for (unsigned i = 0; i < sizeof seen / sizeof *seen; i++)
    if (seen[i] != wanted[i])
      return 1 + i;
  return 0;
}
