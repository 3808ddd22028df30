// compare: exact
// SHA-256 behind a streaming interface, and an HMAC of each line of a text.
#include <stddef.h>
#include <stdint.h>

void hash_text(const char *text, size_t size, uint8_t digest[32]);
void sign_lines(const char *text, const uint8_t key[32], uint8_t digest[32]);

#ifdef KERNEL
#include <string.h>

typedef struct {
  uint32_t state[8];
  uint64_t length;
  uint8_t block[64];
  unsigned used;
} Sha256;

static const uint32_t first_state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate_right(uint32_t x, unsigned by) { return x >> by | x << (32 - by); }
static uint32_t choose(uint32_t x, uint32_t y, uint32_t z) { return (x & y) ^ (~x & z); }
static uint32_t majority(uint32_t x, uint32_t y, uint32_t z) { return (x & y) ^ (x & z) ^ (y & z); }

static uint32_t load_big(const uint8_t *p) {
  return (uint32_t)p[0] << 24 | (uint32_t)p[1] << 16 | (uint32_t)p[2] << 8 | p[3];
}

static void store_big(uint8_t *p, uint32_t x) {
  p[0] = x >> 24;
  p[1] = x >> 16;
  p[2] = x >> 8;
  p[3] = x;
}

static void compress(Sha256 *sha, const uint8_t *block) {
  uint32_t w[64], v[8];
  for (int i = 0; i < 16; i++) w[i] = load_big(block + 4 * i);
  for (int i = 16; i < 64; i++) {
    uint32_t s0 = rotate_right(w[i - 15], 7) ^ rotate_right(w[i - 15], 18) ^ w[i - 15] >> 3;
    uint32_t s1 = rotate_right(w[i - 2], 17) ^ rotate_right(w[i - 2], 19) ^ w[i - 2] >> 10;
    w[i] = w[i - 16] + s0 + w[i - 7] + s1;
  }
  for (int i = 0; i < 8; i++) v[i] = sha->state[i];
  for (int i = 0; i < 64; i++) {
    uint32_t s1 = rotate_right(v[4], 6) ^ rotate_right(v[4], 11) ^ rotate_right(v[4], 25);
    uint32_t s0 = rotate_right(v[0], 2) ^ rotate_right(v[0], 13) ^ rotate_right(v[0], 22);
    uint32_t t1 = v[7] + s1 + choose(v[4], v[5], v[6]) + round_constants[i] + w[i];
    uint32_t t2 = s0 + majority(v[0], v[1], v[2]);
    for (int j = 7; j > 0; j--) v[j] = v[j - 1];
    v[4] += t1;
    v[0] = t1 + t2;
  }
  for (int i = 0; i < 8; i++) sha->state[i] += v[i];
}

static void begin(Sha256 *sha) {
  memcpy(sha->state, first_state, sizeof first_state);
  sha->length = 0;
  sha->used = 0;
}

static void push(Sha256 *sha, uint8_t byte) {
  sha->block[sha->used++] = byte;
  if (sha->used == sizeof sha->block) {
    compress(sha, sha->block);
    sha->used = 0;
  }
}

static void update(Sha256 *sha, const void *data, size_t size) {
  const uint8_t *bytes = data;
  sha->length += size;
  for (; sha->used == 0 && size >= 64; bytes += 64, size -= 64) compress(sha, bytes);
  while (size--) push(sha, *bytes++);
}

static void finish(Sha256 *sha, uint8_t *digest) {
  uint64_t bits = sha->length * 8;
  push(sha, 0x80);
  while (sha->used != 56) push(sha, 0);
  store_big(sha->block + 56, (uint32_t)(bits >> 32));
  store_big(sha->block + 60, (uint32_t)bits);
  compress(sha, sha->block);
  for (int i = 0; i < 8; i++) store_big(digest + 4 * i, sha->state[i]);
}

static void keyed_hash(const uint8_t *key, uint8_t filler, const void *data, size_t size, uint8_t *digest) {
  Sha256 sha;
  uint8_t pad[64];
  for (int i = 0; i < 64; i++) pad[i] = (i < 32 ? key[i] : 0) ^ filler;
  begin(&sha);
  update(&sha, pad, sizeof pad);
  update(&sha, data, size);
  finish(&sha, digest);
}

void hash_text(const char *text, size_t size, uint8_t digest[32]) {
  Sha256 sha;
  begin(&sha);
  update(&sha, text, size);
  finish(&sha, digest);
}

void sign_lines(const char *text, const uint8_t key[32], uint8_t digest[32]) {
  memset(digest, 0, 32);
  while (*text) {
    size_t length = 0;
    uint8_t inner[32], outer[32];
    while (text[length] && text[length++] != '\n') {}
    keyed_hash(key, 0x36, text, length, inner);
    keyed_hash(key, 0x5c, inner, sizeof inner, outer);
    for (int i = 0; i < 32; i++) digest[i] ^= outer[i];
    text += length;
  }
}
#else
#include "text.h"

int main(void) {
  enum { SIZE = 6000 };
  char *text = prose(SIZE);
  uint8_t *key = OUTPUT(uint8_t, 32), *signature = OUTPUT(uint8_t, 32);
  hash_text(text, SIZE, key);
  sign_lines(text, key, signature);
  PRINT(key, 32);
  PRINT(signature, 32);
}
#endif
