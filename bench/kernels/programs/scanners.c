// compare: exact
// Three state machines that take a byte at a time: for CSV, for UTF-8, and for Base64 in lines.
#include <stddef.h>
#include <stdint.h>

typedef struct {
  long long rows, fields, quoted, longest, total;
} Summary;

int summarize_csv(const char *text, size_t size, Summary *summary);
long utf8_to_utf16(const uint8_t *text, size_t size, uint16_t *output);
size_t to_base64(const uint8_t *data, size_t size, char *output);
long from_base64(const char *text, size_t size, uint8_t *output);

#ifdef KERNEL
enum state { FIELD_START, PLAIN, DIGITS, QUOTED, QUOTE_SEEN, RETURN_SEEN };
enum class { OTHER, DIGIT, COMMA, QUOTE, RETURN, NEWLINE };

static enum class classify(char c) {
  switch (c) {
  case '0': case '1': case '2': case '3': case '4': case '5': case '6': case '7': case '8': case '9': return DIGIT;
  case ',': return COMMA;
  case '"': return QUOTE;
  case '\r': return RETURN;
  case '\n': return NEWLINE;
  default: return OTHER;
  }
}

static enum state end_field(Summary *summary, enum class ender, int *length) {
  summary->fields++;
  if (*length > summary->longest) summary->longest = *length;
  *length = 0;
  if (ender != COMMA) summary->rows++;
  return ender == RETURN ? RETURN_SEEN : FIELD_START;
}

static int ends_field(enum class class) { return class == COMMA || class == RETURN || class == NEWLINE; }

int summarize_csv(const char *text, size_t size, Summary *summary) {
  enum state state = FIELD_START;
  int length = 0;
  unsigned number = 0;
  *summary = (Summary){0};
  for (size_t i = 0; i < size; i++) {
    enum class class = classify(text[i]);
    switch (state) {
    case RETURN_SEEN:
      state = FIELD_START;
      if (class == NEWLINE) break;
      // fall through
    case FIELD_START:
      if (class == QUOTE) {
        summary->quoted++;
        state = QUOTED;
      } else if (ends_field(class)) {
        state = end_field(summary, class, &length);
      } else {
        number = text[i] - '0';
        length = 1;
        state = class == DIGIT ? DIGITS : PLAIN;
      }
      break;
    case DIGITS:
      if (class == DIGIT) {
        number = number * 10 + (text[i] - '0');
        length++;
        break;
      }
      if (ends_field(class)) summary->total += number;
      state = PLAIN;
      // fall through
    case PLAIN:
      if (class == QUOTE) return -1;
      if (ends_field(class))
        state = end_field(summary, class, &length);
      else
        length++;
      break;
    case QUOTED:
      if (class == QUOTE)
        state = QUOTE_SEEN;
      else
        length++;
      break;
    case QUOTE_SEEN:
      if (class == QUOTE) {
        length++;
        state = QUOTED;
      } else if (ends_field(class)) {
        state = end_field(summary, class, &length);
      } else {
        return -1;
      }
    }
  }
  return state == QUOTED ? -1 : 0;
}

typedef struct {
  uint32_t point, least;
  int missing;
} Utf8;

enum step { MORE, DONE, INVALID };

static enum step feed(Utf8 *decoder, uint8_t byte) {
  if (decoder->missing == 0) {
    if (byte < 0x80) return decoder->point = byte, DONE;
    if ((byte & 0xe0) == 0xc0) *decoder = (Utf8){byte & 0x1f, 0x80, 1};
    else if ((byte & 0xf0) == 0xe0) *decoder = (Utf8){byte & 0x0f, 0x800, 2};
    else if ((byte & 0xf8) == 0xf0) *decoder = (Utf8){byte & 0x07, 0x10000, 3};
    else return INVALID;
    return MORE;
  }
  if ((byte & 0xc0) != 0x80) return INVALID;
  decoder->point = decoder->point << 6 | (byte & 0x3f);
  if (--decoder->missing) return MORE;
  if (decoder->point < decoder->least || decoder->point > 0x10ffff) return INVALID;
  return decoder->point >= 0xd800 && decoder->point <= 0xdfff ? INVALID : DONE;
}

long utf8_to_utf16(const uint8_t *text, size_t size, uint16_t *output) {
  Utf8 decoder = {0};
  long count = 0;
  for (size_t i = 0; i < size; i++) {
    switch (feed(&decoder, text[i])) {
    case INVALID: return -1;
    case MORE: continue;
    case DONE:
      if (decoder.point >= 0x10000) {
        output[count++] = 0xd800 + ((decoder.point - 0x10000) >> 10);
        output[count++] = 0xdc00 + (decoder.point & 0x3ff);
      } else {
        output[count++] = decoder.point;
      }
    }
  }
  return decoder.missing ? -1 : count;
}

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

size_t to_base64(const uint8_t *data, size_t size, char *output) {
  size_t out = 0;
  for (size_t in = 0; in < size; in += 3) {
    size_t left = size - in;
    uint32_t group = data[in] << 16 | (left > 1 ? data[in + 1] << 8 : 0) | (left > 2 ? data[in + 2] : 0);
    for (size_t k = 0; k < 4; k++) output[out++] = k <= left ? alphabet[group >> (18 - 6 * k) & 63] : '=';
    if (in % 57 == 54) output[out++] = '\n';
  }
  return out;
}

static int sextet(char c) {
  if (c >= 'A' && c <= 'Z') return c - 'A';
  if (c >= 'a' && c <= 'z') return c - 'a' + 26;
  if (c >= '0' && c <= '9') return c - '0' + 52;
  return c == '+' ? 62 : c == '/' ? 63 : -1;
}

long from_base64(const char *text, size_t size, uint8_t *output) {
  long count = 0;
  int phase = 0, held = 0;
  for (size_t i = 0; i < size && text[i] != '='; i++) {
    if (text[i] == '\n' || text[i] == '\r' || text[i] == ' ') continue;
    int bits = sextet(text[i]);
    if (bits < 0) return -1;
    switch (phase) {
    case 0: phase = 1; break;
    case 1: output[count++] = held << 2 | bits >> 4, phase = 2; break;
    case 2: output[count++] = held << 4 | bits >> 2, phase = 3; break;
    case 3: output[count++] = held << 6 | bits, phase = 0; break;
    }
    held = bits;
  }
  return count;
}
#else
#include "text.h"

int main(void) {
  enum { SIZE = 40000, PART = 9000 };
  static const char *const signs[] = {" ", " ", "\"\"", ",", "\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x8e\xb2"};
  char *text = OUTPUT(char, SIZE + 200), *end = text;
  while (end < text + SIZE) {
    int kind = pick(4);
    if (kind == 0) {
      *end++ = '"';
      for (int words = 1 + pick(4); words--;) end = stpcpy(end + put_word(end), signs[pick(7)]);
      *end++ = '"';
    } else {
      end += kind == 1 ? sprintf(end, "%d", pick(100000)) : put_word(end);
    }
    end = stpcpy(end, pick(6) ? "," : "\r\n");
  }
  Summary summary;
  uint16_t *wide = OUTPUT(uint16_t, SIZE + 200);
  char *letters = OUTPUT(char, 2 * PART);
  uint8_t *copy = OUTPUT(uint8_t, PART);
  int status = summarize_csv(text, end - text, &summary);
  long units = utf8_to_utf16((uint8_t *)text, end - text, wide);
  long bytes = from_base64(letters, to_base64((uint8_t *)text, PART, letters), copy);
  long long results[] = {status, digest(&summary, sizeof summary), units, digest(wide, 2 * units), bytes, digest(copy, bytes)};
  PRINT(results, 6);
}
#endif
