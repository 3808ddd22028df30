// compare: exact
// Counts words in a Robin Hood hash table that grows, and then removes the rare ones.
#include <stddef.h>
#include <stdint.h>

void count_words(const char *text, long long report[4]);

#ifdef KERNEL
#include <stdlib.h>

#define unlikely(condition) __builtin_expect(!!(condition), 0)

typedef struct {
  const char *start;
  uint32_t length, hash;
} Word;

typedef struct {
  Word word;
  uint32_t count;
} Entry;

typedef struct {
  Entry *entries;
  uint32_t mask, used;
} Table;

static unsigned long probes;

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (unlikely(!memory)) abort();
  return memory;
}

static int is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_'; }
static char lower(char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }

static int next_word(const char **cursor, Word *word) {
  while (**cursor && !is_letter(**cursor)) ++*cursor;
  word->start = *cursor;
  word->hash = 2166136261u;
  for (; is_letter(**cursor); ++*cursor) word->hash = (word->hash ^ (uint8_t)lower(**cursor)) * 16777619u;
  word->length = (uint32_t)(*cursor - word->start);
  return word->length != 0;
}

static int is_same(const Word *a, const Word *b) {
  if (a->hash != b->hash || a->length != b->length) return 0;
  for (uint32_t i = 0; i < a->length; i++)
    if (lower(a->start[i]) != lower(b->start[i])) return 0;
  return 1;
}

static uint32_t displacement(const Table *table, uint32_t at) { return (at - table->entries[at].word.hash) & table->mask; }

static Entry *find(const Table *table, const Word *word) {
  for (uint32_t at = word->hash & table->mask, distance = 0;; at = (at + 1) & table->mask, distance++) {
    probes++;
    if (!table->entries[at].count || displacement(table, at) < distance) return NULL;
    if (is_same(&table->entries[at].word, word)) return &table->entries[at];
  }
}

static void place(Table *table, Entry entry) {
  uint32_t at = entry.word.hash & table->mask;
  for (uint32_t distance = 0; table->entries[at].count; at = (at + 1) & table->mask, distance++) {
    if (displacement(table, at) < distance) {
      Entry richer = table->entries[at];
      distance = displacement(table, at);
      table->entries[at] = entry;
      entry = richer;
    }
  }
  table->entries[at] = entry;
  table->used++;
}

static void resize(Table *table, uint32_t capacity) {
  Table old = *table;
  *table = (Table){allocate(capacity, sizeof(Entry)), capacity - 1, 0};
  for (uint32_t at = 0; old.entries && at <= old.mask; at++)
    if (old.entries[at].count) place(table, old.entries[at]);
  free(old.entries);
}

static void add(Table *table, const Word *word) {
  Entry *entry = find(table, word);
  if (entry) {
    entry->count++;
    return;
  }
  if (unlikely(table->used * 8 >= table->mask * 7)) resize(table, 2 * (table->mask + 1));
  place(table, (Entry){*word, 1});
}

static void erase(Table *table, Entry *entry) {
  uint32_t at = (uint32_t)(entry - table->entries);
  for (uint32_t next; next = (at + 1) & table->mask, table->entries[next].count && displacement(table, next); at = next)
    table->entries[at] = table->entries[next];
  table->entries[at].count = 0;
  table->used--;
}

void count_words(const char *text, long long report[4]) {
  Table table = {0};
  Word word;
  probes = 0;
  resize(&table, 16);
  for (const char *cursor = text; next_word(&cursor, &word);) add(&table, &word);
  report[0] = table.used;
  report[1] = 0;
  for (const char *cursor = text; next_word(&cursor, &word);) {
    Entry *entry = find(&table, &word);
    if (entry && entry->count < 3)
      erase(&table, entry);
    else if (entry)
      report[1] += entry->count;
  }
  report[2] = table.used;
  report[3] = probes;
  free(table.entries);
}
#else
#include "text.h"

int main(void) {
  long long report[4];
  count_words(prose(50000), report);
  PRINT(report, 4);
}
#endif
