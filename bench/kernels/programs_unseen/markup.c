// compare: exact
// Turns lightly marked-up text into HTML: headings, lists, emphasis, code and escapes.
#include <stddef.h>

size_t to_html(const char *text, size_t size, char *output, size_t room);

#ifdef KERNEL
#include <stdbool.h>
#include <string.h>

typedef struct {
  char *bytes;
  size_t length, room;
} Buffer;

typedef enum { NO_BLOCK, PARAGRAPH, LIST, QUOTE } Block;

static const char *const block_tags[] = {"", "p", "ul", "blockquote"};

static void add_char(Buffer *buffer, char c) {
  if (buffer->length < buffer->room) buffer->bytes[buffer->length++] = c;
}

static void add_text(Buffer *buffer, const char *text) {
  for (; *text; text++) add_char(buffer, *text);
}

static void add_tag(Buffer *buffer, const char *name, bool closes) {
  add_text(buffer, closes ? "</" : "<");
  add_text(buffer, name);
  add_char(buffer, '>');
}

static void add_escaped(Buffer *buffer, char c) {
  switch (c) {
  case '<': add_text(buffer, "&lt;"); break;
  case '>': add_text(buffer, "&gt;"); break;
  case '&': add_text(buffer, "&amp;"); break;
  case '"': add_text(buffer, "&quot;"); break;
  default: add_char(buffer, c);
  }
}

static void add_inline(Buffer *buffer, const char *at, const char *end) {
  bool is_code = false, is_strong = false, is_slanted = false;
  for (; at < end; at++) {
    if (*at == '`') {
      add_tag(buffer, "code", is_code);
      is_code = !is_code;
    } else if (is_code) {
      add_escaped(buffer, *at);
    } else if (*at == '\\' && at + 1 < end) {
      add_escaped(buffer, *++at);
    } else if (*at == '*') {
      add_tag(buffer, "strong", is_strong);
      is_strong = !is_strong;
    } else if (*at == '_') {
      add_tag(buffer, "em", is_slanted);
      is_slanted = !is_slanted;
    } else {
      add_escaped(buffer, *at);
    }
  }
  if (is_code) add_tag(buffer, "code", true);
  if (is_slanted) add_tag(buffer, "em", true);
  if (is_strong) add_tag(buffer, "strong", true);
}

static void enter(Buffer *buffer, Block *open, Block wanted) {
  if (*open == wanted) return;
  if (*open != NO_BLOCK) add_tag(buffer, block_tags[*open], true);
  if (wanted != NO_BLOCK) add_tag(buffer, block_tags[wanted], false);
  *open = wanted;
}

static void add_line(Buffer *buffer, Block *open, const char *line, const char *end) {
  int level = 0;
  while (line + level < end && line[level] == '#' && level < 6) level++;
  if (line == end) {
    enter(buffer, open, NO_BLOCK);
  } else if (level > 0) {
    char name[] = {'h', '0' + level, 0};
    enter(buffer, open, NO_BLOCK);
    add_tag(buffer, name, false);
    add_inline(buffer, line + level, end);
    add_tag(buffer, name, true);
  } else if (end - line >= 2 && strncmp(line, "- ", 2) == 0) {
    enter(buffer, open, LIST);
    add_tag(buffer, "li", false);
    add_inline(buffer, line + 2, end);
    add_tag(buffer, "li", true);
  } else {
    enter(buffer, open, *line == '>' ? QUOTE : PARAGRAPH);
    add_inline(buffer, line + (*line == '>'), end);
  }
  add_char(buffer, '\n');
}

size_t to_html(const char *text, size_t size, char *output, size_t room) {
  Buffer buffer = {output, 0, room};
  Block open = NO_BLOCK;
  for (const char *end = text + size; text < end;) {
    const char *stop = memchr(text, '\n', end - text);
    if (!stop) stop = end;
    add_line(&buffer, &open, text, stop);
    text = stop + 1;
  }
  enter(&buffer, &open, NO_BLOCK);
  return buffer.length;
}
#else
#include "../programs/text.h"

int main(void) {
  enum { SIZE = 50000 };
  static const char *const openers[] = {"", "", "", "\n", "- ", "- ", "## ", ">"};
  char *text = OUTPUT(char, SIZE + 300), *end = text, *html = OUTPUT(char, 3 * SIZE);
  while (end < text + SIZE) {
    end = stpcpy(end, openers[pick(8)]);
    for (int words = 1 + pick(14); words--;) {
      end += put_word(end);
      *end++ = pick(7) ? ' ' : "*_`<&\"\\"[pick(7)];
    }
    *end++ = '\n';
  }
  long size = to_html(text, end - text, html, 3 * SIZE);
  long long results[] = {size, digest(html, size)};
  PRINT(results, 2);
}
#endif
