// compare: exact
// An LZSS codec that finds matches through hash chains, and defers one if the next is longer.
#include <stddef.h>
#include <stdint.h>

long lzss_pack(const uint8_t *input, size_t size, uint8_t *output, size_t room);
long lzss_unpack(const uint8_t *input, size_t size, uint8_t *output, size_t room);

#ifdef KERNEL
#include <string.h>

enum { WINDOW = 4096, SHORTEST = 3, LONGEST = 18, HASH_BITS = 12, MOST_PROBES = 16 };

typedef struct {
  const uint8_t *data;
  size_t size;
  int32_t head[1 << HASH_BITS];
  int32_t previous[WINDOW];
} Finder;

typedef struct {
  unsigned length, distance;
} Match;

typedef struct {
  uint8_t *start, *at, *end, *flags;
  int flag_count, overflowed;
} Writer;

static Finder finder;

static unsigned hash3(const uint8_t *p) {
  uint32_t bytes = p[0] | p[1] << 8 | p[2] << 16;
  return bytes * 2654435761u >> (32 - HASH_BITS);
}

static void remember(Finder *f, size_t position) {
  if (position + SHORTEST > f->size) return;
  unsigned hash = hash3(f->data + position);
  f->previous[position % WINDOW] = f->head[hash];
  f->head[hash] = (int32_t)position;
}

static unsigned common_length(const uint8_t *a, const uint8_t *b, unsigned limit) {
  unsigned length = 0;
  while (length < limit && a[length] == b[length]) length++;
  return length;
}

static Match longest_match(const Finder *f, size_t position) {
  Match best = {0, 0};
  size_t left = f->size - position;
  if (left < SHORTEST) return best;
  unsigned limit = left < LONGEST ? (unsigned)left : LONGEST;
  int32_t candidate = f->head[hash3(f->data + position)];
  for (int probes = 0; candidate >= 0 && probes < MOST_PROBES; probes++) {
    size_t distance = position - candidate;
    if (distance >= WINDOW) break;
    if (f->data[candidate + best.length] == f->data[position + best.length]) {
      unsigned length = common_length(f->data + candidate, f->data + position, limit);
      if (length > best.length) {
        best.length = length;
        best.distance = (unsigned)distance;
        if (length == limit) break;
      }
    }
    candidate = f->previous[candidate % WINDOW];
  }
  return best;
}

static void put_byte(Writer *w, uint8_t byte) {
  if (w->at == w->end)
    w->overflowed = 1;
  else
    *w->at++ = byte;
}

static void put_flag(Writer *w, int is_match) {
  if (w->flag_count == 8) {
    w->flags = w->at;
    w->flag_count = 0;
    put_byte(w, 0);
  }
  if (!w->overflowed) *w->flags |= is_match << w->flag_count;
  w->flag_count++;
}

static void put_literal(Writer *w, uint8_t byte) {
  put_flag(w, 0);
  put_byte(w, byte);
}

static void put_match(Writer *w, Match match) {
  put_flag(w, 1);
  put_byte(w, match.distance & 0xff);
  put_byte(w, (match.distance >> 8) << 4 | (match.length - SHORTEST));
}

long lzss_pack(const uint8_t *input, size_t size, uint8_t *output, size_t room) {
  Writer writer = {output, output, output + room, NULL, 8, 0};
  finder.data = input;
  finder.size = size;
  memset(finder.head, -1, sizeof finder.head);
  size_t position = 0;
  while (position < size) {
    Match match = longest_match(&finder, position);
    remember(&finder, position);
    if (match.length < SHORTEST ||
        (match.length < 8 && longest_match(&finder, position + 1).length > match.length)) {
      put_literal(&writer, input[position++]);
      continue;
    }
    put_match(&writer, match);
    for (unsigned i = 1; i < match.length; i++) remember(&finder, position + i);
    position += match.length;
  }
  return writer.overflowed ? -1 : writer.at - writer.start;
}

long lzss_unpack(const uint8_t *input, size_t size, uint8_t *output, size_t room) {
  size_t in = 0, out = 0;
  unsigned flags = 1;
  while (in < size) {
    if (flags == 1) {
      flags = input[in++] | 0x100;
      continue;
    }
    if (flags & 1) {
      if (in + 2 > size) return -1;
      size_t distance = input[in] | (input[in + 1] >> 4) << 8;
      size_t length = (input[in + 1] & 15) + SHORTEST;
      in += 2;
      if (distance > out || out + length > room) return -1;
      for (; length > 0; length--, out++) output[out] = output[out - distance];
    } else {
      if (out == room) return -1;
      output[out++] = input[in++];
    }
    flags >>= 1;
  }
  return (long)out;
}
#else
#include "text.h"

int main(void) {
  enum { SIZE = 40000 };
  uint8_t *text = (uint8_t *)prose(SIZE), *packed = OUTPUT(uint8_t, SIZE), *copy = OUTPUT(uint8_t, SIZE);
  long size = lzss_pack(text, SIZE, packed, SIZE);
  long long results[] = {size, digest(packed, size), lzss_unpack(packed, size, copy, SIZE), digest(copy, SIZE)};
  PRINT(results, 4);
}
#endif
