// compare: exact
// Gives each point the number of the centre that is closest.
void nearest_centre(int n, int k, const float *x, const float *y, const float *centres, int *owner)
#ifdef KERNEL
{
  for (int i = 0; i < n; i++) {
    float least = 1e30f;
    int best = 0;
    for (int c = 0; c < k; c++) {
      float dx = x[i] - centres[2 * c], dy = y[i] - centres[2 * c + 1];
      float distance = dx * dx + dy * dy;
      if (distance < least) {
        least = distance;
        best = c;
      }
    }
    owner[i] = best;
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  float *x = RANDOM(float, 500, -1, 1);
  float *y = RANDOM(float, 500, -1, 1);
  float *centres = RANDOM(float, 24, -1, 1);
  int *owner = RANDOM(int, 500, -1, 1);
  nearest_centre(500, 12, x, y, centres, owner);
  PRINT(owner, 500);
}
#endif
