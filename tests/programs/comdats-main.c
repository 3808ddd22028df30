extern char __start_merged[], __stop_merged[], __start_apart[], __stop_apart[];
int strong(void);
int main(void) {
  return strong() != 3 ? 0 : 10 * (__stop_apart - __start_apart) + (__stop_merged - __start_merged);
}
