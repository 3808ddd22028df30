extern int level;
int ask(void);
int main(void) {
  level = 42;
  return ask();
}
