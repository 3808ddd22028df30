// compare: exact
// Cuts a message into packets, each enciphered by ChaCha20 and closed by a CRC-32 and a SipHash.
#include <stddef.h>
#include <stdint.h>

size_t seal_packets(const uint8_t key[32], const uint8_t *message, size_t size, uint8_t *output);

#ifdef KERNEL
#include <string.h>

#define ROTATE32(x, n) ((x) << (n) | (x) >> (32 - (n)))
#define ROTATE64(x, n) ((x) << (n) | (x) >> (64 - (n)))

struct stream {
  uint32_t input[16];
  uint8_t bytes[64];
  size_t position;
};

struct sip {
  uint64_t v0, v1, v2, v3;
};

static uint32_t crc_table[256];

static uint32_t get32(const uint8_t *p) { return p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24; }
static uint64_t get64(const uint8_t *p) { return get32(p) | (uint64_t)get32(p + 4) << 32; }

static uint8_t *put(uint8_t *p, uint64_t value, int bytes) {
  for (int i = 0; i < bytes; i++) *p++ = (uint8_t)(value >> 8 * i);
  return p;
}

static void quarter_round(uint32_t *x, int a, int b, int c, int d) {
  x[a] += x[b], x[d] = ROTATE32(x[d] ^ x[a], 16);
  x[c] += x[d], x[b] = ROTATE32(x[b] ^ x[c], 12);
  x[a] += x[b], x[d] = ROTATE32(x[d] ^ x[a], 8);
  x[c] += x[d], x[b] = ROTATE32(x[b] ^ x[c], 7);
}

static void next_block(struct stream *stream) {
  uint32_t x[16];
  memcpy(x, stream->input, sizeof x);
  for (int round = 0; round < 20; round += 2) {
    for (int i = 0; i < 4; i++) quarter_round(x, i, 4 + i, 8 + i, 12 + i);
    quarter_round(x, 0, 5, 10, 15);
    quarter_round(x, 1, 6, 11, 12);
    quarter_round(x, 2, 7, 8, 13);
    quarter_round(x, 3, 4, 9, 14);
  }
  for (int i = 0; i < 16; i++) put(stream->bytes + 4 * i, x[i] + stream->input[i], 4);
  stream->input[12]++;
  stream->position = 0;
}

static void open_stream(struct stream *stream, const uint8_t *key, uint32_t nonce) {
  memset(stream, 0, sizeof *stream);
  for (int i = 0; i < 4; i++) stream->input[i] = get32((const uint8_t *)"expand 32-byte k" + 4 * i);
  for (int i = 0; i < 8; i++) stream->input[4 + i] = get32(key + 4 * i);
  stream->input[15] = nonce;
  stream->position = sizeof stream->bytes;
}

static void encipher(struct stream *stream, const uint8_t *from, uint8_t *to, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if (stream->position == sizeof stream->bytes) next_block(stream);
    to[i] = from[i] ^ stream->bytes[stream->position++];
  }
}

static uint32_t crc32(const uint8_t *data, size_t size) {
  if (!crc_table[1])
    for (uint32_t byte = 0; byte < 256; byte++) {
      uint32_t crc = byte;
      for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
      crc_table[byte] = crc;
    }
  uint32_t crc = ~0u;
  while (size--) crc = crc_table[(crc ^ *data++) & 0xff] ^ crc >> 8;
  return ~crc;
}

static void sip_rounds(struct sip *s, int count) {
  while (count--) {
    s->v0 += s->v1, s->v1 = ROTATE64(s->v1, 13) ^ s->v0, s->v0 = ROTATE64(s->v0, 32);
    s->v2 += s->v3, s->v3 = ROTATE64(s->v3, 16) ^ s->v2;
    s->v0 += s->v3, s->v3 = ROTATE64(s->v3, 21) ^ s->v0;
    s->v2 += s->v1, s->v1 = ROTATE64(s->v1, 17) ^ s->v2, s->v2 = ROTATE64(s->v2, 32);
  }
}

static void absorb(struct sip *s, uint64_t word) {
  s->v3 ^= word;
  sip_rounds(s, 2);
  s->v0 ^= word;
}

static uint64_t siphash(const uint8_t *key, const uint8_t *data, size_t size) {
  uint64_t k0 = get64(key), k1 = get64(key + 8), last = (uint64_t)size << 56;
  struct sip s = {k0 ^ 0x736f6d6570736575, k1 ^ 0x646f72616e646f6d, k0 ^ 0x6c7967656e657261, k1 ^ 0x7465646279746573};
  for (; size >= 8; size -= 8, data += 8) absorb(&s, get64(data));
  for (size_t i = 0; i < size; i++) last |= (uint64_t)data[i] << 8 * i;
  absorb(&s, last);
  s.v2 ^= 0xff;
  sip_rounds(&s, 4);
  return s.v0 ^ s.v1 ^ s.v2 ^ s.v3;
}

size_t seal_packets(const uint8_t key[32], const uint8_t *message, size_t size, uint8_t *output) {
  uint8_t *to = output;
  for (uint32_t number = 0; size > 0; number++) {
    struct stream stream;
    size_t length = 100 + number * 37 % 400;
    if (length > size) length = size;
    uint8_t *packet = to;
    to = put(put(to, number, 4), length, 2);
    open_stream(&stream, key, number);
    encipher(&stream, message, to, length);
    to = put(to + length, crc32(message, length), 4);
    to = put(to, siphash(key + 16, packet, to - packet), 8);
    message += length;
    size -= length;
  }
  return to - output;
}
#else
#include "text.h"

int main(void) {
  enum { SIZE = 30000 };
  uint8_t *key = RANDOM(uint8_t, 32, 0, 256), *output = OUTPUT(uint8_t, 2 * SIZE);
  long size = seal_packets(key, (uint8_t *)prose(SIZE), SIZE, output);
  long long results[] = {size, digest(output, size)};
  PRINT(results, 2);
}
#endif
