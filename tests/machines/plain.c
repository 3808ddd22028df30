// A function that any machine can run.
int remainder_of(int a, int b) { return a % b; }
