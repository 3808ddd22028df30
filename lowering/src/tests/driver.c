// Makes the calls that the file in the first argument lists, and prints their buffers afterwards.
//
// The file is made of 64-bit words. A call is the number of its function, the number of its
// arguments, and then for each of those either 0 and a value, or 1, a size and so many bytes.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MOST_ARGUMENTS = 7, ROOM = 1 << 20 };
static FILE *calls;

static long next_word(void) {
  long word;
  if (fread(&word, sizeof word, 1, calls) != 1)
    exit(0);
  return word;
}

int main(int count, char **words) {
  calls = fopen(words[1], "rb");
  // Each buffer ends at a page that cannot be touched.
  char *ends[MOST_ARGUMENTS];
  for (int i = 0; i < MOST_ARGUMENTS; i++) {
    char *room = mmap(NULL, 2 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(room, ROOM, PROT_READ | PROT_WRITE);
    ends[i] = room + ROOM;
  }
  for (;;) {
    char name[32];
    sprintf(name, "entry%ld", next_word());
    long a[MOST_ARGUMENTS] = {0}, sizes[MOST_ARGUMENTS] = {0}, count = next_word();
    for (int i = 0; i < count; i++) {
      long is_buffer = next_word();
      a[i] = next_word();
      if (is_buffer) {
        sizes[i] = a[i];
        a[i] = (long)(ends[i] - sizes[i]);
        fread((void *)a[i], 1, sizes[i], calls);
      }
    }
    void (*entry)(long, long, long, long, long, long, long) = dlsym(RTLD_DEFAULT, name);
    entry(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    for (int i = 0; i < count; i++)
      fwrite((void *)a[i], 1, sizes[i], stdout);
    fflush(stdout);
  }
}
