// compare: exact
// Mixes two stereo tracks, with saturation.
void mix_audio(short *out, const short *a, const short *b, const short *end, int gain)
#ifdef KERNEL
{
  while (a != end) {
    int sum = *a++ + (*b++ * gain >> 8);
    *out++ = sum > 32767 ? 32767 : sum < -32768 ? -32768 : sum;
  }
}
#else
;
#include "../cpu/driver.h"

int main(void) {
  short *out = RANDOM(short, 4006, -1, 1);
  short *a = RANDOM(short, 4006, -30000, 30000);
  short *b = RANDOM(short, 4006, -30000, 30000);
  mix_audio(out, a, b, a + 4006, 200);
  PRINT(out, 4006);
}
#endif
