// compare: exact
// AES-128 in CBC mode, a byte at a time as the standard describes it.
#include <stddef.h>
#include <stdint.h>

void cbc_encrypt(const uint8_t key[16], const uint8_t iv[16], uint8_t *data, size_t size);
void cbc_decrypt(const uint8_t key[16], const uint8_t iv[16], uint8_t *data, size_t size);

#ifdef KERNEL
#include <string.h>

enum { BLOCK = 16, ROUNDS = 10 };

typedef struct {
  uint8_t round_keys[ROUNDS + 1][BLOCK];
  uint8_t chain[BLOCK];
} Cipher;

static uint8_t forward_box[256], inverse_box[256];
static int has_boxes;

static uint8_t twice(uint8_t x) { return x << 1 ^ (x >> 7) * 0x1b; }

static uint8_t times(uint8_t x, uint8_t factor) {
  uint8_t product = 0;
  for (; factor; factor >>= 1, x = twice(x))
    if (factor & 1) product ^= x;
  return product;
}

static uint8_t rotate8(uint8_t x, int by) { return x << by | x >> (8 - by); }

static void make_boxes(void) {
  uint8_t power = 1, inverse = 1;
  do {
    power = times(power, 3);
    inverse = times(inverse, 0xf6);
    forward_box[power] = 0x63 ^ inverse ^ rotate8(inverse, 1) ^ rotate8(inverse, 2) ^ rotate8(inverse, 3) ^ rotate8(inverse, 4);
  } while (power != 1);
  forward_box[0] = 0x63;
  for (int i = 0; i < 256; i++) inverse_box[forward_box[i]] = i;
  has_boxes = 1;
}

static void start(Cipher *cipher, const uint8_t *key, const uint8_t *iv) {
  if (!has_boxes) make_boxes();
  memcpy(cipher->round_keys[0], key, BLOCK);
  memcpy(cipher->chain, iv, BLOCK);
  uint8_t constant = 1;
  for (int round = 1; round <= ROUNDS; round++, constant = twice(constant)) {
    const uint8_t *last = cipher->round_keys[round - 1];
    uint8_t *next = cipher->round_keys[round];
    for (int i = 0; i < 4; i++) next[i] = last[i] ^ forward_box[last[12 + (i + 1) % 4]];
    next[0] ^= constant;
    for (int i = 4; i < BLOCK; i++) next[i] = last[i] ^ next[i - 4];
  }
}

static void mix_in(uint8_t *state, const uint8_t *other) {
  for (int i = 0; i < BLOCK; i++) state[i] ^= other[i];
}

static void substitute(uint8_t *state, const uint8_t *box) {
  for (int i = 0; i < BLOCK; i++) state[i] = box[state[i]];
}

static void shift_rows(uint8_t *state, int step) {
  uint8_t old[BLOCK];
  memcpy(old, state, BLOCK);
  for (int column = 0; column < 4; column++)
    for (int row = 1; row < 4; row++) state[4 * column + row] = old[4 * ((column + step * row) % 4) + row];
}

static void mix_columns(uint8_t *state) {
  for (uint8_t *c = state; c < state + BLOCK; c += 4) {
    uint8_t first = c[0], all = c[0] ^ c[1] ^ c[2] ^ c[3];
    c[0] ^= all ^ twice(c[0] ^ c[1]);
    c[1] ^= all ^ twice(c[1] ^ c[2]);
    c[2] ^= all ^ twice(c[2] ^ c[3]);
    c[3] ^= all ^ twice(c[3] ^ first);
  }
}

static void unmix_columns(uint8_t *state) {
  for (int column = 0; column < 4; column++) {
    uint8_t old[4], *c = state + 4 * column;
    memcpy(old, c, 4);
    for (int row = 0; row < 4; row++)
      c[row] = times(old[row], 14) ^ times(old[(row + 1) % 4], 11) ^ times(old[(row + 2) % 4], 13) ^ times(old[(row + 3) % 4], 9);
  }
}

static void encrypt_block(const Cipher *cipher, uint8_t *state) {
  mix_in(state, cipher->round_keys[0]);
  for (int round = 1; round <= ROUNDS; round++) {
    substitute(state, forward_box);
    shift_rows(state, 1);
    if (round != ROUNDS) mix_columns(state);
    mix_in(state, cipher->round_keys[round]);
  }
}

static void decrypt_block(const Cipher *cipher, uint8_t *state) {
  for (int round = ROUNDS; round >= 1; round--) {
    mix_in(state, cipher->round_keys[round]);
    if (round != ROUNDS) unmix_columns(state);
    shift_rows(state, 3);
    substitute(state, inverse_box);
  }
  mix_in(state, cipher->round_keys[0]);
}

void cbc_encrypt(const uint8_t key[16], const uint8_t iv[16], uint8_t *data, size_t size) {
  Cipher cipher;
  start(&cipher, key, iv);
  for (size_t at = 0; at + BLOCK <= size; at += BLOCK) {
    mix_in(data + at, cipher.chain);
    encrypt_block(&cipher, data + at);
    memcpy(cipher.chain, data + at, BLOCK);
  }
}

void cbc_decrypt(const uint8_t key[16], const uint8_t iv[16], uint8_t *data, size_t size) {
  Cipher cipher;
  start(&cipher, key, iv);
  for (size_t at = 0; at + BLOCK <= size; at += BLOCK) {
    uint8_t sent[BLOCK];
    memcpy(sent, data + at, BLOCK);
    decrypt_block(&cipher, data + at);
    mix_in(data + at, cipher.chain);
    memcpy(cipher.chain, sent, BLOCK);
  }
}
#else
#include "text.h"

int main(void) {
  enum { SIZE = 4096 };
  uint8_t *data = (uint8_t *)prose(SIZE), *key = RANDOM(uint8_t, 16, 0, 256), *iv = RANDOM(uint8_t, 16, 0, 256);
  long long results[3] = {digest(data, SIZE)};
  cbc_encrypt(key, iv, data, SIZE);
  results[1] = digest(data, SIZE);
  cbc_decrypt(key, iv, data, SIZE);
  results[2] = digest(data, SIZE);
  PRINT(results, 3);
}
#endif
