// compare: exact
// Compiles a regular expression to an automaton, and counts the lines in which it finds a match.
int count_matching_lines(const char *pattern, const char *text);

#ifdef KERNEL
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define MOST_STATES 128

enum kind { LITERAL, ANY, SET, SPLIT, EMPTY, LINE_START, ACCEPT };

struct state {
  enum kind kind;
  unsigned char literal;
  uint32_t set[8];
  struct state *next, *other;
  unsigned seen;
};

struct fragment {
  struct state *first, *last;
};

struct list {
  struct state *states[MOST_STATES];
  int count;
};

static struct state states[MOST_STATES];
static int state_count;
static unsigned generation;
static const char *cursor;

static struct state *new_state(enum kind kind, struct state *next, struct state *other) {
  struct state *state = &states[state_count < MOST_STATES - 1 ? state_count++ : state_count];
  *state = (struct state){.kind = kind, .next = next, .other = other};
  return state;
}

static void parse_set(struct state *state) {
  bool is_negated = *cursor == '^';
  for (cursor += is_negated; *cursor && *cursor != ']'; cursor++) {
    unsigned char low = *cursor, high = low;
    if (cursor[1] == '-' && cursor[2]) high = *(cursor += 2);
    for (unsigned c = low; c <= high; c++) state->set[c / 32] |= 1u << c % 32;
  }
  if (*cursor) cursor++;
  for (int i = 0; is_negated && i < 8; i++) state->set[i] = ~state->set[i];
}

static struct fragment parse_choice(void);

static struct fragment parse_atom(void) {
  char c = *cursor++;
  if (c == '(') {
    struct fragment inner = parse_choice();
    if (*cursor == ')') cursor++;
    return inner;
  }
  struct state *state = new_state(c == '.' ? ANY : c == '[' ? SET : c == '^' ? LINE_START : LITERAL, NULL, NULL);
  if (c == '[') parse_set(state);
  state->literal = c == '\\' && *cursor ? *cursor++ : c;
  return (struct fragment){state, state};
}

static struct fragment parse_repeat(void) {
  struct fragment body = parse_atom();
  while (*cursor == '*' || *cursor == '+' || *cursor == '?') {
    struct state *end = new_state(EMPTY, NULL, NULL), *split = new_state(SPLIT, body.first, end);
    body.last->next = *cursor == '?' ? end : split;
    body = (struct fragment){*cursor++ == '+' ? body.first : split, end};
  }
  return body;
}

static struct fragment parse_choice(void) {
  struct fragment all;
  all.first = all.last = new_state(EMPTY, NULL, NULL);
  while (*cursor && *cursor != '|' && *cursor != ')') {
    struct fragment part = parse_repeat();
    all.last->next = part.first;
    all.last = part.last;
  }
  if (*cursor != '|') return all;
  cursor++;
  struct fragment rest = parse_choice();
  all.last->next = rest.last->next = new_state(EMPTY, NULL, NULL);
  return (struct fragment){new_state(SPLIT, all.first, rest.first), all.last->next};
}

static void add_state(struct list *list, struct state *state, bool is_at_start) {
  if (state->seen == generation) return;
  state->seen = generation;
  switch (state->kind) {
  case SPLIT:
    add_state(list, state->next, is_at_start);
    add_state(list, state->other, is_at_start);
    break;
  case LINE_START:
    if (!is_at_start) break;
    // fall through
  case EMPTY:
    add_state(list, state->next, is_at_start);
    break;
  default:
    list->states[list->count++] = state;
  }
}

static bool takes(const struct state *state, unsigned char c) {
  switch (state->kind) {
  case LITERAL: return state->literal == c;
  case SET: return state->set[c / 32] >> c % 32 & 1;
  case ANY: return true;
  default: return false;
  }
}

static bool search(struct state *start, const struct state *accept, const char *line, const char *end) {
  struct list lists[2], *now = &lists[0], *next = &lists[1];
  generation++;
  now->count = 0;
  add_state(now, start, true);
  for (; line < end && accept->seen != generation; line++) {
    generation++;
    next->count = 0;
    for (int i = 0; i < now->count; i++)
      if (takes(now->states[i], *line)) add_state(next, now->states[i]->next, false);
    add_state(next, start, false);
    struct list *done = now;
    now = next;
    next = done;
  }
  return accept->seen == generation;
}

int count_matching_lines(const char *pattern, const char *text) {
  state_count = generation = 0;
  cursor = pattern;
  struct fragment whole = parse_choice();
  whole.last->next = new_state(ACCEPT, NULL, NULL);
  int count = 0;
  for (const char *end; (end = strchr(text, '\n')); text = end + 1) count += search(whole.first, whole.last->next, text, end);
  return count;
}
#else
#include "text.h"

int main(void) {
  static const char *const patterns[] = {"t[aeiou]+n.*s,", "^[a-m]+ (th|sh|e)", "[0-9][0-9]?5\\.", "(a|e)(n|r)[^ ]*(d|l);"};
  char *text = prose(5000);
  int counts[4];
  for (int i = 0; i < 4; i++) counts[i] = count_matching_lines(patterns[i], text);
  PRINT(counts, 4);
}
#endif
