// Compiled twice, by gcc and by us. Each copy calls the other's functions, and prints what fails.

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#ifdef __clang__
#define OWN(name) ours_##name
#define OTHER(name) gcc_##name
#else
#define OWN(name) gcc_##name
#define OTHER(name) ours_##name
#endif

#define DEFINE(result, name, ...) result OTHER(name)(__VA_ARGS__); result OWN(name)(__VA_ARGS__)
#define CHECK(condition) if (!(condition)) printf("%s: line %d fails\n", __func__, __LINE__)

typedef struct { float x, y, z; } Point;
typedef struct { long low, high; } Range;
typedef struct { char tag; double weight; } Mixed;
typedef struct { int cells[100]; } Row;
typedef struct { float x[8]; } Octet;
typedef struct { char text[75]; } Name;
typedef struct { _Alignas(16) long low; long high; } Aligned;
typedef int Lanes __attribute__((vector_size(16)));

__thread int OWN(per_thread) = 5;
extern __thread int OTHER(per_thread);

DEFINE(long, integers, signed char a, unsigned short b, int c, long d, bool e, long f, long g,
       long h, signed char i, short j, long k) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k;
}

DEFINE(double, floats, float a, double b, double c, double d, double e, double f, Point p, float g,
       Lanes v) {
  return a + b + c + d + e + f + 10 * p.x + 100 * p.y + 1000 * p.z + 10000 * g + v[3];
}

DEFINE(__int128, wide, int a, __int128 b, long c, long d, long e, __int128 f, long g) {
  return a + b + c + d + e - f + g;
}

// ELFv2 runs out of float registers within `b`, and passes the rest of it in general ones.
DEFINE(float, crowded, Octet a, Octet b, float c, int d) {
  return a.x[7] + 10 * b.x[4] + 100 * b.x[5] + 1000 * b.x[6] + 10000 * c + 100000 * d;
}

// ELFv2 skips a register for `pair`, and splits `name` between registers and the stack.
DEFINE(long, straddling, int a, Aligned pair, Name name, short b) {
  return a + 10 * pair.high + 100 * name.text[a] + 1000 * name.text[74] + 10000 * b;
}

DEFINE(int, last_lane, int count, ...) {
  va_list list;
  va_start(list, count);
  int sum = 0;
  while (count--)
    sum = 10 * sum + va_arg(list, Lanes)[3];
  va_end(list);
  return sum;
}

DEFINE(Point, rotate, Point p) { return (Point){p.y, p.z, p.x}; }

DEFINE(Mixed, weigh, Range range, Mixed mixed) {
  return (Mixed){mixed.tag + 1, mixed.weight * (range.high - range.low)};
}

DEFINE(Row, bump, int at, Row row) {
  row.cells[at]++;
  return row;
}

DEFINE(double, total, double start, const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  for (; *kinds; kinds++)
    start = 2 * start + (*kinds == 'i'   ? va_arg(copy, int)
                         : *kinds == 'd' ? va_arg(copy, double)
                                         : va_arg(copy, Range).high);
  va_end(copy);
  va_end(list);
  return start;
}

DEFINE(int, twice, int (*step)(int), int x) { return step(step(x)); }

DEFINE(int, count, int step) { return OTHER(per_thread) += step; }

// Keeps values of both banks alive across calls, in a frame that grows.
DEFINE(double, survive, int n, double x) {
  double sum = 0, product = 1;
  for (int size = 1; size <= n; size++) {
    char text[size * 40];
    memset(text, size, sizeof text);
    sum += x * OTHER(integers)(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, text[0]) + strnlen(text, sizeof text);
    product *= x;
  }
  return sum + product;
}

DEFINE(void, check, void) {
  CHECK(OTHER(integers)(-1, 65535, -3, 4, true, 6, 7, 8, -9, -10, 11) == 131170);
  CHECK(OTHER(floats)(1, 1, 1, 1, 1, 1, (Point){1, 2, 3}, 4, (Lanes){0, 0, 0, 500000}) == 543216);
  __int128 big = (__int128)3 << 64;
  CHECK(OTHER(wide)(1, 3 * big, 2, 3, 4, big, 5) == 2 * big + 15);
  CHECK(OTHER(crowded)((Octet){.x[7] = 1}, (Octet){.x[4] = 2, 3, 4}, 5, 6) == 654321);
  CHECK(OTHER(straddling)(1, (Aligned){0, 2}, (Name){{0, 3, [74] = 4}}, 5) == 54321);
  Lanes lanes = {0, 0, 0, 1};
  CHECK(OTHER(last_lane)(4, lanes, 2 * lanes, 3 * lanes, 4 * lanes) == 1234);
  Point point = OTHER(rotate)((Point){1, 2, 3});
  CHECK(point.x == 2 && point.y == 3 && point.z == 1);
  Mixed mixed = OTHER(weigh)((Range){3, 7}, (Mixed){'a', 0.5});
  CHECK(mixed.tag == 'b' && mixed.weight == 2);
  Row row = {.cells[99] = 8}, bumped = OTHER(bump)(99, row);
  CHECK(row.cells[99] == 8 && bumped.cells[99] == 9);
  CHECK(OTHER(total)(1, "idiiiiirddddddddi", 1, 0.0, 1, 0, 1, 0, 1, (Range){9, 0}, 1.0, 0.0, 1.0,
                     0.0, 1.0, 0.0, 1.0, 0.0, 1) == 0x35555);
  CHECK(OTHER(twice)(OTHER(count), 1) == 12 && OWN(per_thread) == 12);
  CHECK(OTHER(survive)(3, 2) == 380);
  puts(__func__);
}

#ifndef __clang__
int main(void) {
  OWN(check)();
  OTHER(check)();
}
#endif
