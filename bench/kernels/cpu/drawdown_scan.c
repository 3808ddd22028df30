#include "driver.h"

void _mlir_ciface_drawdown_scan(MemRef2 *, MemRef2 *);

int main(void) {
  enum { DAYS = 1200 };
  double *prices = RANDOM(double, 2 * DAYS, 0.97, 1.032);
  for (int i = 2; i < 2 * DAYS; i++) prices[i] *= prices[i - 2];
  double *falls = OUTPUT(double, 2 * DAYS);
  _mlir_ciface_drawdown_scan(VIEW2(prices, DAYS, 2), VIEW2(falls, DAYS, 2));
  PRINT(falls, 2 * DAYS);
}
