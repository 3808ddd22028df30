// A load that may alias anything sees the store that a typed load of the same place may skip.
// exit: 0
typedef int __attribute__((may_alias)) Any;

int seen;
__attribute__((noinline)) void note(int x) { seen = x; }

#define READS(name, is_typed)                                        \
  __attribute__((noinline)) int name(int *p, float *q, int a, int c) { \
    if (a) {                                                         \
      note(0);                                                       \
      *p = 1;                                                        \
      *q = 2.0f;                                                     \
    } else {                                                         \
      note(1);                                                       \
      note(1);                                                       \
      *p = 2;                                                        \
    }                                                                \
    if (is_typed) {                                                  \
      note(*p + 1);                                                  \
      note(3);                                                       \
      return 0;                                                      \
    }                                                                \
    note(*(Any *)p);                                                 \
    return 1;                                                        \
  }
READS(first, !c)
READS(second, c > 5)

void *malloc(unsigned long);

int main(void) {
  void *memory = malloc(4);
  first(memory, memory, 1, 1);
  int both = seen == 0x40000000;
  second(memory, memory, 1, 1);
  return !(both && seen == 0x40000000);
}
