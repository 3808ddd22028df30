// compare: exact
// Parses JSON into a tree by recursive descent, and writes it out again without the spaces.
#include <stddef.h>
#include <stdint.h>

long json_minify(const char *text, size_t size, char *output);

#ifdef KERNEL
#include <stdbool.h>
#include <string.h>

typedef enum { NOTHING, BOOLEAN, NUMBER, STRING, ARRAY, OBJECT } Kind;

typedef struct {
  const char *start;
  size_t length;
} Text;

typedef struct Value {
  Kind kind;
  Text key;
  union {
    bool truth;
    struct { int64_t digits; int exponent; } number;
    Text string;
    struct Value *first;
  };
  struct Value *next;
} Value;

typedef struct {
  const char *at, *end, *error;
  int line, depth;
  size_t value_count, character_count;
} Parser;

static Value values[20000];
static char characters[100000];

static int peek(const Parser *p) { return p->at < p->end ? (unsigned char)*p->at : -1; }
static bool is_digit(int c) { return c >= '0' && c <= '9'; }
static bool is_space(int c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

static bool fail(Parser *p, const char *why) {
  if (!p->error) p->error = why;
  return false;
}

static void skip_spaces(Parser *p) {
  for (; is_space(peek(p)); p->at++)
    if (*p->at == '\n') p->line++;
}

static bool accept(Parser *p, char c) {
  if (peek(p) != c) return false;
  p->at++;
  return true;
}

static bool accept_word(Parser *p, const char *word) {
  size_t length = strlen(word);
  if ((size_t)(p->end - p->at) < length || memcmp(p->at, word, length) != 0) return fail(p, "an unknown word");
  p->at += length;
  return true;
}

static int escaped(int c) {
  switch (c) {
  case 'n': return '\n';
  case 't': return '\t';
  case 'r': return '\r';
  case 'b': return '\b';
  case 'f': return '\f';
  case '"': case '\\': case '/': return c;
  default: return -1;
  }
}

static bool parse_string(Parser *p, Text *text) {
  if (!accept(p, '"')) return fail(p, "no string");
  text->start = characters + p->character_count;
  while (!accept(p, '"')) {
    int c = accept(p, '\\') ? escaped(peek(p)) : peek(p);
    if (c < 0) return fail(p, "a broken string");
    if (p->character_count == sizeof characters) return fail(p, "too much text");
    characters[p->character_count++] = (char)c;
    p->at++;
  }
  text->length = characters + p->character_count - text->start;
  return true;
}

static int parse_digits(Parser *p, int64_t *number) {
  int count = 0;
  for (; is_digit(peek(p)) && *number < INT64_MAX / 16; count++) *number = *number * 10 + (*p->at++ - '0');
  return count;
}

static bool parse_number(Parser *p, Value *value) {
  bool is_negative = accept(p, '-');
  int64_t digits = 0;
  if (!parse_digits(p, &digits)) return fail(p, "no digits");
  value->number.exponent = accept(p, '.') ? -parse_digits(p, &digits) : 0;
  value->number.digits = is_negative ? -digits : digits;
  return true;
}

static Value *parse_value(Parser *p);

static bool parse_members(Parser *p, Value *parent, char closer) {
  Value **link = &parent->first;
  *link = NULL;
  if (++p->depth > 64) return fail(p, "too deep");
  p->at++;
  skip_spaces(p);
  if (peek(p) != closer) do {
    Text key = {NULL, 0};
    if (parent->kind == OBJECT) {
      skip_spaces(p);
      if (!parse_string(p, &key)) return false;
      skip_spaces(p);
      if (!accept(p, ':')) return fail(p, "no colon");
    }
    if (!(*link = parse_value(p))) return false;
    (*link)->key = key;
    link = &(*link)->next;
  } while (accept(p, ','));
  p->depth--;
  return accept(p, closer) || fail(p, "not closed");
}

static Value *parse_value(Parser *p) {
  if (p->value_count == sizeof values / sizeof *values) return fail(p, "too many values"), NULL;
  Value *value = &values[p->value_count++];
  memset(value, 0, sizeof *value);
  bool is_good;
  skip_spaces(p);
  switch (peek(p)) {
  case '{': value->kind = OBJECT, is_good = parse_members(p, value, '}'); break;
  case '[': value->kind = ARRAY, is_good = parse_members(p, value, ']'); break;
  case '"': value->kind = STRING, is_good = parse_string(p, &value->string); break;
  case 't': value->kind = BOOLEAN, value->truth = true, is_good = accept_word(p, "true"); break;
  case 'f': value->kind = BOOLEAN, is_good = accept_word(p, "false"); break;
  case 'n': is_good = accept_word(p, "null"); break;
  default: value->kind = NUMBER, is_good = parse_number(p, value);
  }
  skip_spaces(p);
  return is_good ? value : NULL;
}

static char *write_word(char *to, const char *word) {
  while (*word) *to++ = *word++;
  return to;
}

static char *write_integer(char *to, int64_t number) {
  char digits[20];
  int count = 0;
  if (number < 0) *to++ = '-', number = -number;
  do digits[count++] = '0' + number % 10;
  while (number /= 10);
  while (count) *to++ = digits[--count];
  return to;
}

static char *write_string(char *to, Text text) {
  *to++ = '"';
  for (size_t i = 0; i < text.length; i++) {
    char c = text.start[i];
    if (c == '"' || c == '\\' || c == '\n' || c == '\t') *to++ = '\\';
    *to++ = c == '\n' ? 'n' : c == '\t' ? 't' : c;
  }
  *to++ = '"';
  return to;
}

static char *write_value(char *to, const Value *value) {
  switch (value->kind) {
  case NOTHING: return write_word(to, "null");
  case BOOLEAN: return write_word(to, value->truth ? "true" : "false");
  case STRING: return write_string(to, value->string);
  case NUMBER:
    to = write_integer(to, value->number.digits);
    return value->number.exponent ? write_integer(write_word(to, "e"), value->number.exponent) : to;
  default:
    *to++ = value->kind == ARRAY ? '[' : '{';
    for (const Value *member = value->first; member; member = member->next) {
      if (value->kind == OBJECT) to = write_word(write_string(to, member->key), ":");
      to = write_value(to, member);
      if (member->next) *to++ = ',';
    }
    *to++ = value->kind == ARRAY ? ']' : '}';
    return to;
  }
}

long json_minify(const char *text, size_t size, char *output) {
  Parser parser = {.at = text, .end = text + size, .line = 1};
  Value *root = parse_value(&parser);
  return root && parser.at == parser.end ? write_value(output, root) - output : -parser.line;
}
#else
#include "text.h"

static char *put_string(char *to, int words) {
  *to++ = '"';
  while (to += put_word(to), --words) to += sprintf(to, pick(8) ? " " : "\\n");
  *to++ = '"';
  return to;
}

static char *put_value(char *to, int depth) {
  int kind = depth == 0 ? 0 : pick(12) + (depth < 4 ? 0 : 3);
  if (kind >= 11) return to + sprintf(to, "%s", (const char *[]){"true", "false", "null"}[pick(3)]);
  if (kind >= 7) return to + sprintf(to, pick(3) ? "%d" : "%d.25", pick(1 << pick(24)) - 9);
  if (kind >= 3) return put_string(to, 1 + pick(4));
  *to++ = kind ? '{' : '[';
  for (int left = depth ? 1 + pick(6) : 1200; left--;) {
    to += sprintf(to, "\n%*s", 2 * depth + 2, "");
    if (kind) to = stpcpy(put_string(to, 1), ": ");
    to = stpcpy(put_value(to, depth + 1), left ? "," : "");
  }
  *to++ = kind ? '}' : ']';
  return to;
}

int main(void) {
  char *text = OUTPUT(char, 200000), *output = OUTPUT(char, 200000);
  long size = put_value(text, 0) - text, written = json_minify(text, size, output);
  long long results[] = {size, written, digest(output, written)};
  PRINT(results, 3);
}
#endif
