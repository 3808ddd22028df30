// compare: exact
// A canonical Huffman codec: a heap builds the tree, and a table decodes the short codes.
#include <stddef.h>
#include <stdint.h>

size_t huffman_encode(const uint8_t *input, size_t size, uint8_t *output);
int huffman_decode(const uint8_t *input, size_t size, uint8_t *output, size_t count);

#ifdef KERNEL
#include <string.h>

#define SYMBOLS 256
#define LONGEST_CODE 24
#define TABLE_BITS 6

struct node {
  uint32_t weight;
  int16_t parent;
};

struct heap {
  const struct node *nodes;
  int16_t items[SYMBOLS];
  int count;
};

struct bit_writer {
  uint8_t *next;
  uint64_t bits;
  int count;
};

struct bit_reader {
  const uint8_t *next, *end;
  uint64_t bits;
  int count;
};

struct decoder {
  struct { uint8_t symbol, length; } table[1 << TABLE_BITS];
  uint32_t first_code[LONGEST_CODE + 1];
  uint16_t first_index[LONGEST_CODE + 1], counts[LONGEST_CODE + 1];
  uint8_t sorted[SYMBOLS];
};

static int is_lighter(const struct heap *heap, int a, int b) {
  return heap->nodes[heap->items[a]].weight < heap->nodes[heap->items[b]].weight;
}

static void exchange(struct heap *heap, int a, int b) {
  int16_t item = heap->items[a];
  heap->items[a] = heap->items[b];
  heap->items[b] = item;
}

static void heap_push(struct heap *heap, int item) {
  int at = heap->count++;
  heap->items[at] = item;
  for (; at > 0 && is_lighter(heap, at, (at - 1) / 2); at = (at - 1) / 2) exchange(heap, at, (at - 1) / 2);
}

static int heap_pop(struct heap *heap) {
  int top = heap->items[0];
  heap->items[0] = heap->items[--heap->count];
  for (int at = 0, child; (child = 2 * at + 1) < heap->count; at = child) {
    if (child + 1 < heap->count && is_lighter(heap, child + 1, child)) child++;
    if (!is_lighter(heap, child, at)) break;
    exchange(heap, at, child);
  }
  return top;
}

static void find_lengths(const uint8_t *input, size_t size, uint8_t *lengths) {
  struct node nodes[2 * SYMBOLS];
  struct heap heap = {.nodes = nodes};
  for (int i = 0; i < 2 * SYMBOLS; i++) nodes[i] = (struct node){0, -1};
  for (size_t i = 0; i < size; i++) nodes[input[i]].weight++;
  for (int i = 0; i < SYMBOLS; i++)
    if (nodes[i].weight) heap_push(&heap, i);
  for (int fresh = SYMBOLS; heap.count > 1; fresh++) {
    int a = heap_pop(&heap), b = heap_pop(&heap);
    nodes[fresh].weight = nodes[a].weight + nodes[b].weight;
    nodes[a].parent = nodes[b].parent = fresh;
    heap_push(&heap, fresh);
  }
  for (int i = 0; i < SYMBOLS; i++) {
    lengths[i] = 0;
    for (int at = i; nodes[at].parent >= 0; at = nodes[at].parent) lengths[i]++;
  }
}

static void assign_codes(const uint8_t *lengths, uint32_t *codes) {
  uint32_t counts[LONGEST_CODE + 1] = {0}, next[LONGEST_CODE + 1], code = 0;
  for (int i = 0; i < SYMBOLS; i++) counts[lengths[i]]++;
  counts[0] = 0;
  for (int length = 1; length <= LONGEST_CODE; length++) next[length] = code = (code + counts[length - 1]) << 1;
  for (int i = 0; i < SYMBOLS; i++)
    if (lengths[i]) codes[i] = next[lengths[i]]++;
}

static void write_bits(struct bit_writer *writer, uint32_t value, int count) {
  writer->bits = writer->bits << count | value;
  writer->count += count;
  while (writer->count >= 8) {
    writer->count -= 8;
    *writer->next++ = (uint8_t)(writer->bits >> writer->count);
  }
}

static void refill(struct bit_reader *reader) {
  while (reader->count <= 56) {
    uint64_t byte = reader->next < reader->end ? *reader->next++ : 0;
    reader->bits |= byte << (56 - reader->count);
    reader->count += 8;
  }
}

static uint32_t peek_bits(struct bit_reader *reader, int count) {
  if (reader->count < count) refill(reader);
  return (uint32_t)(reader->bits >> (64 - count));
}

static uint32_t read_bits(struct bit_reader *reader, int count) {
  uint32_t value = peek_bits(reader, count);
  reader->bits <<= count;
  reader->count -= count;
  return value;
}

static void prepare(struct decoder *decoder, const uint8_t *lengths) {
  uint32_t codes[SYMBOLS];
  assign_codes(lengths, codes);
  memset(decoder, 0, sizeof *decoder);
  int index = 0;
  for (int length = 1; length <= LONGEST_CODE; length++) {
    decoder->first_index[length] = index;
    for (int symbol = 0; symbol < SYMBOLS; symbol++) {
      if (lengths[symbol] != length) continue;
      if (decoder->counts[length]++ == 0) decoder->first_code[length] = codes[symbol];
      decoder->sorted[index++] = symbol;
      for (int rest = 0; length <= TABLE_BITS && rest < 1 << (TABLE_BITS - length); rest++) {
        decoder->table[codes[symbol] << (TABLE_BITS - length) | rest].symbol = symbol;
        decoder->table[codes[symbol] << (TABLE_BITS - length) | rest].length = length;
      }
    }
  }
}

static int read_symbol(const struct decoder *decoder, struct bit_reader *reader) {
  uint32_t prefix = peek_bits(reader, TABLE_BITS);
  if (decoder->table[prefix].length) {
    read_bits(reader, decoder->table[prefix].length);
    return decoder->table[prefix].symbol;
  }
  for (int length = TABLE_BITS + 1; length <= LONGEST_CODE; length++) {
    uint32_t offset = peek_bits(reader, length) - decoder->first_code[length];
    if (offset < decoder->counts[length]) {
      read_bits(reader, length);
      return decoder->sorted[decoder->first_index[length] + offset];
    }
  }
  return -1;
}

size_t huffman_encode(const uint8_t *input, size_t size, uint8_t *output) {
  uint8_t lengths[SYMBOLS];
  uint32_t codes[SYMBOLS];
  struct bit_writer writer = {output, 0, 0};
  find_lengths(input, size, lengths);
  assign_codes(lengths, codes);
  for (int i = 0; i < SYMBOLS; i++) write_bits(&writer, lengths[i], 5);
  for (size_t i = 0; i < size; i++) write_bits(&writer, codes[input[i]], lengths[input[i]]);
  write_bits(&writer, 0, 7);
  return writer.next - output;
}

int huffman_decode(const uint8_t *input, size_t size, uint8_t *output, size_t count) {
  uint8_t lengths[SYMBOLS];
  struct decoder decoder;
  struct bit_reader reader = {input, input + size, 0, 0};
  for (int i = 0; i < SYMBOLS; i++)
    if ((lengths[i] = read_bits(&reader, 5)) > LONGEST_CODE) return -1;
  prepare(&decoder, lengths);
  for (size_t i = 0; i < count; i++) {
    int symbol = read_symbol(&decoder, &reader);
    if (symbol < 0) return -1;
    output[i] = symbol;
  }
  return 0;
}
#else
#include "text.h"

int main(void) {
  enum { SIZE = 60000 };
  uint8_t *text = (uint8_t *)prose(SIZE), *packed = OUTPUT(uint8_t, SIZE), *copy = OUTPUT(uint8_t, SIZE);
  long size = huffman_encode(text, SIZE, packed);
  long long results[] = {size, digest(packed, size), huffman_decode(packed, size, copy, SIZE), digest(copy, SIZE)};
  PRINT(results, 4);
}
#endif
