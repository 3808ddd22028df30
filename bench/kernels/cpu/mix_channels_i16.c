#include "driver.h"

void _mlir_ciface_mix_channels_i16(MemRef2 *, MemRef2 *, MemRef1 *, MemRef1 *);

int main(void) {
  enum { FRAMES = 400, CHANNELS = 6 };
  int16_t *bus = RANDOM(int16_t, FRAMES * CHANNELS, -22000, 22000);
  int16_t *voice = RANDOM(int16_t, FRAMES * CHANNELS, -32768, 32768);
  int16_t *gains = RANDOM(int16_t, CHANNELS, -24000, 24000);
  uint16_t *peaks = OUTPUT(uint16_t, CHANNELS);
  _mlir_ciface_mix_channels_i16(VIEW2(bus, FRAMES, CHANNELS), VIEW2(voice, FRAMES, CHANNELS),
                                VIEW1(gains, CHANNELS), VIEW1(peaks, CHANNELS));
  PRINT(bus, FRAMES * CHANNELS);
  PRINT(peaks, CHANNELS);
}
