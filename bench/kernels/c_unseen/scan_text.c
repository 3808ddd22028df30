// compare: exact
// Lowers the case of a text, and counts its lines.
long scan_text(char *text, unsigned long length)
#ifdef KERNEL
{
  long lines = 0;
  for (unsigned long i = 0; i < length; i++) {
    lines += text[i] == '\n';
    text[i] = text[i] >= 'A' && text[i] <= 'Z' ? text[i] + 32 : text[i];
  }
  return lines;
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  char *text = RANDOM(char, 5001, 8, 127);
  long lines[] = {scan_text(text, 5001)};
  PRINT(text, 5001);
  PRINT(lines, 1);
}
#endif
