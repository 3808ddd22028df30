// Exits with 0 if each atomic update works at each width, and two threads lose none.
#include <pthread.h>
#include <stdint.h>

#define CHECK(condition) \
  if (!(condition))      \
  return __LINE__

#define UPDATES(T, order, weaker)                                                    \
  {                                                                                  \
    static T cells[3] = {1, (T)-3, 1};                                               \
    T *p = &cells[1], expected = 7;                                                  \
    CHECK(__atomic_fetch_add(p, 5, order) == (T)-3 && *p == 2);                      \
    CHECK(__atomic_fetch_sub(p, 4, order) == 2 && *p == (T)-2);                      \
    CHECK(__atomic_fetch_and(p, 29, order) == (T)-2 && *p == 28);                    \
    CHECK(__atomic_fetch_or(p, 5, order) == 28 && *p == 29);                         \
    CHECK(__atomic_fetch_xor(p, 3, order) == 29 && *p == 30);                        \
    CHECK(__atomic_fetch_max(p, 40, order) == 30 && *p == 40);                       \
    CHECK(__atomic_fetch_nand(p, 8, order) == 40 && *p == (T)~8);                    \
    CHECK(__atomic_exchange_n(p, (T)-1, order) == (T)~8);                            \
    CHECK(!__atomic_compare_exchange_n(p, &expected, 9, 0, order, weaker));          \
    CHECK(__atomic_compare_exchange_n(p, &expected, 9, 0, order, weaker) && *p == 9); \
    CHECK(expected == (T)-1 && cells[0] == 1 && cells[2] == 1);                      \
  }

static long total;

static void *count(void *unused) {
  for (int i = 0; i < 100000; i++)
    __atomic_fetch_add(&total, 1, __ATOMIC_RELAXED);
  return unused;
}

int main(void) {
  UPDATES(int8_t, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
  UPDATES(uint16_t, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)
  UPDATES(int32_t, __ATOMIC_RELEASE, __ATOMIC_RELAXED)
  UPDATES(uint64_t, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
  pthread_t other;
  pthread_create(&other, 0, count, 0);
  count(0);
  pthread_join(other, 0);
  return total != 200000;
}
