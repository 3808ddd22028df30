// compare: exact
// An adaptive binary range coder, after a move-to-front transform.
#include <stddef.h>
#include <stdint.h>

size_t range_encode(const uint8_t *input, size_t size, uint8_t *output);
void range_decode(const uint8_t *input, uint8_t *output, size_t size);

#ifdef KERNEL
enum { PRECISION = 11, ADAPTATION = 5, CONTEXTS = 4 };

typedef struct {
  uint8_t recent[256];
  uint16_t is_small[CONTEXTS], small[CONTEXTS][8], large[256];
  int context;
} Model;

typedef struct {
  uint64_t low;
  uint32_t range, pending;
  uint8_t held, *next;
} Encoder;

typedef struct {
  uint32_t range, code;
  const uint8_t *next;
} Decoder;

static Model model;

static void fill(uint16_t *odds, size_t count) {
  while (count--) *odds++ = 1 << (PRECISION - 1);
}

static void reset(Model *m) {
  for (int i = 0; i < 256; i++) m->recent[i] = i;
  fill(m->is_small, CONTEXTS);
  for (int context = 0; context < CONTEXTS; context++) fill(m->small[context], 8);
  fill(m->large, 256);
  m->context = 0;
}

static uint8_t bring_to_front(Model *m, int rank) {
  uint8_t byte = m->recent[rank];
  m->context = rank == 0 ? 0 : rank < 4 ? 1 : rank < 12 ? 2 : 3;
  for (; rank > 0; rank--) m->recent[rank] = m->recent[rank - 1];
  return m->recent[0] = byte;
}

static void adapt(uint16_t *odds, int bit) {
  if (bit)
    *odds -= *odds >> ADAPTATION;
  else
    *odds += ((1 << PRECISION) - *odds) >> ADAPTATION;
}

static void shift_out(Encoder *e) {
  if ((uint32_t)e->low < 0xff000000u || e->low >> 32) {
    uint8_t carry = (uint8_t)(e->low >> 32);
    *e->next++ = e->held + carry;
    for (; e->pending; e->pending--) *e->next++ = 0xff + carry;
    e->held = (uint8_t)(e->low >> 24);
  } else {
    e->pending++;
  }
  e->low = (e->low & 0xffffff) << 8;
}

static void encode_bit(Encoder *e, uint16_t *odds, int bit) {
  uint32_t bound = (e->range >> PRECISION) * *odds;
  if (bit) {
    e->low += bound;
    e->range -= bound;
  } else {
    e->range = bound;
  }
  adapt(odds, bit);
  for (; e->range < 1 << 24; e->range <<= 8) shift_out(e);
}

static int decode_bit(Decoder *d, uint16_t *odds) {
  uint32_t bound = (d->range >> PRECISION) * *odds;
  int bit = d->code >= bound;
  if (bit) {
    d->code -= bound;
    d->range -= bound;
  } else {
    d->range = bound;
  }
  adapt(odds, bit);
  for (; d->range < 1 << 24; d->range <<= 8) d->code = d->code << 8 | *d->next++;
  return bit;
}

static void encode_tree(Encoder *e, uint16_t *tree, int bits, int value) {
  for (int node = 1; bits--;) {
    int bit = value >> bits & 1;
    encode_bit(e, &tree[node], bit);
    node = 2 * node + bit;
  }
}

static int decode_tree(Decoder *d, uint16_t *tree, int bits) {
  int node = 1;
  for (int i = 0; i < bits; i++) node = 2 * node + decode_bit(d, &tree[node]);
  return node - (1 << bits);
}

size_t range_encode(const uint8_t *input, size_t size, uint8_t *output) {
  Encoder encoder = {.range = UINT32_MAX, .next = output};
  reset(&model);
  for (size_t i = 0; i < size; i++) {
    int rank = 0;
    while (model.recent[rank] != input[i]) rank++;
    encode_bit(&encoder, &model.is_small[model.context], rank < 8);
    if (rank < 8)
      encode_tree(&encoder, model.small[model.context], 3, rank);
    else
      encode_tree(&encoder, model.large, 8, rank);
    bring_to_front(&model, rank);
  }
  for (int i = 0; i < 5; i++) shift_out(&encoder);
  return encoder.next - output;
}

void range_decode(const uint8_t *input, uint8_t *output, size_t size) {
  Decoder decoder = {UINT32_MAX, 0, input};
  reset(&model);
  for (int i = 0; i < 5; i++) decoder.code = decoder.code << 8 | *decoder.next++;
  for (size_t i = 0; i < size; i++) {
    int is_small = decode_bit(&decoder, &model.is_small[model.context]);
    int rank = is_small ? decode_tree(&decoder, model.small[model.context], 3) : decode_tree(&decoder, model.large, 8);
    output[i] = bring_to_front(&model, rank);
  }
}
#else
#include "text.h"

int main(void) {
  enum { SIZE = 10000 };
  uint8_t *text = (uint8_t *)prose(SIZE), *packed = OUTPUT(uint8_t, SIZE), *copy = OUTPUT(uint8_t, SIZE);
  long size = range_encode(text, SIZE, packed);
  range_decode(packed, copy, SIZE);
  long long results[] = {size, digest(packed, size), digest(text, SIZE), digest(copy, SIZE)};
  PRINT(results, 4);
}
#endif
