// compare: exact
// Sorts records by an introsort and a merge sort that take a comparison, and keys by radix.
#include <stddef.h>
#include <stdint.h>

typedef struct {
  int32_t score;
  uint16_t group, age;
  uint64_t id;
} Record;

void sort_by_score(Record *records, int count);
void sort_by_group(Record *records, Record *scratch, int count);
void sort_keys(uint32_t *keys, uint32_t *scratch, int count);

#ifdef KERNEL
#include <string.h>

typedef int (*Order)(const Record *, const Record *);

static int by_score(const Record *a, const Record *b) {
  if (a->score != b->score) return a->score < b->score ? -1 : 1;
  return (a->id > b->id) - (a->id < b->id);
}

static int by_group(const Record *a, const Record *b) {
  return a->group != b->group ? a->group - b->group : b->age - a->age;
}

static void swap(Record *a, Record *b) {
  Record held = *a;
  *a = *b;
  *b = held;
}

static void insertion_sort(Record *records, int count, Order order) {
  for (int i = 1; i < count; i++) {
    Record held = records[i];
    int j = i;
    for (; j > 0 && order(&held, &records[j - 1]) < 0; j--) records[j] = records[j - 1];
    records[j] = held;
  }
}

static void sift_down(Record *records, int at, int count, Order order) {
  for (int child; (child = 2 * at + 1) < count; at = child) {
    if (child + 1 < count && order(&records[child], &records[child + 1]) < 0) child++;
    if (order(&records[at], &records[child]) >= 0) return;
    swap(&records[at], &records[child]);
  }
}

static void heap_sort(Record *records, int count, Order order) {
  for (int i = count / 2 - 1; i >= 0; i--) sift_down(records, i, count, order);
  while (--count > 0) {
    swap(&records[0], &records[count]);
    sift_down(records, 0, count, order);
  }
}

static int partition(Record *records, int count, Order order) {
  Record *low = records, *middle = records + count / 2, *high = records + count - 1;
  if (order(middle, low) < 0) swap(middle, low);
  if (order(high, low) < 0) swap(high, low);
  if (order(high, middle) < 0) swap(high, middle);
  Record pivot = *middle;
  for (;;) {
    do low++;
    while (order(low, &pivot) < 0);
    do high--;
    while (order(&pivot, high) < 0);
    if (low >= high) return (int)(low - records);
    swap(low, high);
  }
}

static void intro_sort(Record *records, int count, int depth, Order order) {
  if (count <= 12) return insertion_sort(records, count, order);
  if (depth == 0) return heap_sort(records, count, order);
  int split = partition(records, count, order);
  intro_sort(records, split, depth - 1, order);
  intro_sort(records + split, count - split, depth - 1, order);
}

static void merge(const Record *from, Record *to, int middle, int count, Order order) {
  int left = 0, right = middle, out = 0;
  while (left < middle && right < count) to[out++] = order(&from[right], &from[left]) < 0 ? from[right++] : from[left++];
  while (left < middle) to[out++] = from[left++];
  while (right < count) to[out++] = from[right++];
}

static int least(int a, int b) { return a < b ? a : b; }

void sort_by_score(Record *records, int count) {
  int depth = 0;
  for (int left = count; left > 8; left /= 2) depth++;
  intro_sort(records, count, depth, by_score);
}

void sort_by_group(Record *records, Record *scratch, int count) {
  Record *from = records, *to = scratch;
  for (int at = 0; at < count; at += 8) insertion_sort(records + at, least(8, count - at), by_group);
  for (int width = 8; width < count; width *= 2) {
    for (int at = 0; at < count; at += 2 * width)
      merge(from + at, to + at, least(width, count - at), least(2 * width, count - at), by_group);
    Record *filled = to;
    to = from;
    from = filled;
  }
  if (from != records) memcpy(records, from, count * sizeof *records);
}

static void radix_pass(const uint32_t *from, uint32_t *to, int count, int shift) {
  int starts[257] = {0};
  for (int i = 0; i < count; i++) starts[(from[i] >> shift & 255) + 1]++;
  for (int digit = 0; digit < 256; digit++) starts[digit + 1] += starts[digit];
  for (int i = 0; i < count; i++) to[starts[from[i] >> shift & 255]++] = from[i];
}

void sort_keys(uint32_t *keys, uint32_t *scratch, int count) {
  for (int shift = 0; shift < 32; shift += 16) {
    radix_pass(keys, scratch, count, shift);
    radix_pass(scratch, keys, count, shift + 8);
  }
}
#else
#include "text.h"

int main(void) {
  enum { COUNT = 5000, KEYS = 20000 };
  Record *records = OUTPUT(Record, COUNT);
  uint32_t *keys = RANDOM(uint32_t, KEYS, 0, 4e9);
  for (int i = 0; i < COUNT; i++) {
    records[i] = (Record){.score = pick(4000) - 2000, .id = i};
    records[i].group = pick(200);
    records[i].age = pick(90);
  }
  long long results[3];
  sort_by_score(records, COUNT);
  results[0] = digest(records, COUNT * sizeof *records);
  sort_by_group(records, OUTPUT(Record, COUNT), COUNT);
  results[1] = digest(records, COUNT * sizeof *records);
  sort_keys(keys, OUTPUT(uint32_t, KEYS), KEYS);
  results[2] = digest(keys, KEYS * sizeof *keys);
  PRINT(results, 3);
}
#endif
