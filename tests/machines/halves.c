// Exits with 0 if arithmetic on halves is right, as scalars and as vectors.
typedef _Float16 half;
typedef half half8 __attribute__((ext_vector_type(8)));

volatile half a = 2049, b = -1.5;
volatile half8 v = {1, 2, 3, 4, 5, 6, 7, 8};

int main(void) {
  half8 w = v * b + v;
  half smaller = a < b ? a : b;
  return !(a + b == 2046 && smaller == b && (int)(b * b * 4) == 9 && w[2] == b &&
           __builtin_reduce_max(w) == (half)-0.5 && __builtin_fabsf16(b) / 3 == (half)0.5);
}
