// The other side of `library.c`, which gcc compiles.

int theirs[4] = {5, 6, 7, 8};
int their_function(int x) { return x + 1; }
int replaced = 2;
int replaced_function(void) { return 2; }
int merged = 8;
__thread int their_own = 6;

void check(void);
int main(void) { check(); }
