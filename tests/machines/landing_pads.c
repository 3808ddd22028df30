// Makes an indirect call and a jump through a table, and exits with 42.
void leave(int status);

static volatile int which = 3, seen;

static int choose(int key) {
  switch (key) {
  case 0: seen = 7;
  case 1: seen += 2;
  case 2: seen *= 5;
  case 3: seen += 40;
  case 4: seen ^= 2; break;
  case 5: seen -= 1;
  }
  return seen;
}

static int (*volatile chooser)(int) = choose;

void _start(void) { leave(chooser(which)); }
