// compare: exact
// Moves particles whose arrays are fields of a struct, and reflects them off a wall.
struct cloud {
  int count;
  float *height, *speed;
};

void particles(struct cloud *cloud, float dt)
#ifdef KERNEL
{
  for (int i = 0; i < cloud->count; i++) {
    cloud->speed[i] -= 9.8f * dt;
    cloud->height[i] += cloud->speed[i] * dt;
    if (cloud->height[i] < 0)
      cloud->speed[i] = -cloud->speed[i];
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  float *height = RANDOM(float, 2003, -0.2, 1);
  float *speed = RANDOM(float, 2003, -1, 1);
  particles(&(struct cloud){2003, height, speed}, 0.01f);
  PRINT(height, 2003);
  PRINT(speed, 2003);
}
#endif
