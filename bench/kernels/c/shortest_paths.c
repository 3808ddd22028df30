// compare: exact
// Floyd and Warshall's algorithm.
void shortest_paths(int n, int d[n][n])
#ifdef KERNEL
{
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        d[i][j] = d[i][j] < d[i][k] + d[k][j] ? d[i][j] : d[i][k] + d[k][j];
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  int *d = RANDOM(int, 40 * 40, 1, 1000);
  shortest_paths(40, (void *)d);
  PRINT(d, 40 * 40);
}
#endif
