// Inline functions, templates and their statics exist once, and are initialized once.
// link: twice
// exit: 0
inline int starts;
inline int start() { return ++starts; }
inline int inline_variable = start();
template <class T> struct Counter {
  static inline int member = start();
  static int next() { static int count = start(); return ++count; }
  virtual int kind() { return sizeof(T); }
};
inline thread_local int per_thread = 5;

__attribute__((constructor)) static void use() {
  Counter<long> counter, *volatile some = &counter;
  per_thread += some->kind() + 0 * (Counter<long>::member + Counter<long>::next());
}

extern "C" __attribute__((weak)) int main() { return starts != 3 || per_thread != 21; }
