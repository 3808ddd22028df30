// Input for the programs' drivers: prose-like text, in which some words are far more common than others.
#pragma once

#include "../cpu/driver.h"

static inline int pick(int count) { return (int)uniform(0, count); }

// Writes one of about 2,000 words at `to`, and returns its length.
static inline int put_word(char *to) {
  static const char letters[] = "eeeetttaaooiinnsshhrrdlcumwfgypb";
  double rank = uniform(0, 1);
  uint32_t state = 2654435761u * (uint32_t)(1 + 2000 * rank * rank * rank * rank);
  int length = 2 + (state >> 12) % 8;
  for (int i = 0; i < length; i++) {
    state = state * 1664525u + 1013904223u;
    to[i] = letters[state >> 27];
  }
  return length;
}

// `size` bytes of lines of words and numbers, and then a zero.
static inline char *prose(int size) {
  char *text = OUTPUT(char, size + 32);
  for (int at = 0; at < size;) {
    at += pick(12) ? put_word(text + at) : sprintf(text + at, "%d", pick(5000));
    if (!pick(9)) text[at++] = ",.;"[pick(3)];
    text[at++] = pick(11) ? ' ' : '\n';
  }
  text[size] = 0;
  return text;
}

static inline long long digest(const void *data, long size) {
  uint64_t hash = 14695981039346656037u;
  for (long i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)data)[i]) * 1099511628211u;
  return (long long)(hash >> 1);
}
