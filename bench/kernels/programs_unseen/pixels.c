// compare: exact
// A lossless image codec: each pixel is a run, a recent colour, a small difference or a literal.
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint8_t red, green, blue, alpha;
} Pixel;

size_t pack_image(const Pixel *pixels, size_t count, uint8_t *output);
int unpack_image(const uint8_t *input, size_t size, Pixel *pixels, size_t count);

#ifdef KERNEL
#include <stdbool.h>

enum { RECENT = 0x00, NEAR = 0x40, SHADE = 0x80, RUN = 0xc0, LITERAL = 0xff, LONGEST_RUN = 60 };

static bool same(Pixel a, Pixel b) { return a.red == b.red && a.green == b.green && a.blue == b.blue && a.alpha == b.alpha; }
static unsigned slot_of(Pixel p) { return (p.red * 7 + p.green * 13 + p.blue * 3 + p.alpha) % 64; }
static bool within(int difference, int reach) { return difference >= -reach && difference < reach; }

static uint8_t *put_change(uint8_t *to, Pixel last, Pixel pixel) {
  int8_t red = pixel.red - last.red, green = pixel.green - last.green, blue = pixel.blue - last.blue;
  if (pixel.alpha == last.alpha && within(red, 2) && within(green, 2) && within(blue, 2)) {
    *to++ = NEAR | (red + 2) << 4 | (green + 2) << 2 | (blue + 2);
  } else if (pixel.alpha == last.alpha && within(green, 32) && within(red - green, 8) && within(blue - green, 8)) {
    *to++ = SHADE | (green + 32);
    *to++ = (red - green + 8) << 4 | (blue - green + 8);
  } else {
    *to++ = LITERAL;
    *to++ = pixel.red;
    *to++ = pixel.green;
    *to++ = pixel.blue;
    *to++ = pixel.alpha;
  }
  return to;
}

size_t pack_image(const Pixel *pixels, size_t count, uint8_t *output) {
  Pixel recent[64] = {{0}}, last = {0, 0, 0, 255};
  uint8_t *to = output;
  int run = 0;
  for (size_t i = 0; i < count; i++) {
    Pixel pixel = pixels[i];
    if (same(pixel, last) && run < LONGEST_RUN) {
      run++;
      continue;
    }
    if (run > 0) *to++ = RUN | (run - 1);
    run = 0;
    unsigned slot = slot_of(pixel);
    if (same(recent[slot], pixel))
      *to++ = RECENT | slot;
    else
      to = put_change(to, last, pixel);
    last = recent[slot] = pixel;
  }
  if (run > 0) *to++ = RUN | (run - 1);
  return to - output;
}

int unpack_image(const uint8_t *input, size_t size, Pixel *pixels, size_t count) {
  Pixel recent[64] = {{0}}, pixel = {0, 0, 0, 255};
  size_t at = 0, done = 0;
  while (at < size && done < count) {
    uint8_t code = input[at++];
    if (code == LITERAL) {
      if (size - at < 4) return -1;
      pixel = (Pixel){input[at], input[at + 1], input[at + 2], input[at + 3]};
      at += 4;
    } else if ((code & 0xc0) == RUN) {
      for (int left = (code & 0x3f) + 1; left > 0 && done < count; left--) pixels[done++] = pixel;
      continue;
    } else if ((code & 0xc0) == NEAR) {
      pixel.red += (code >> 4 & 3) - 2;
      pixel.green += (code >> 2 & 3) - 2;
      pixel.blue += (code & 3) - 2;
    } else if ((code & 0xc0) == SHADE) {
      if (at == size) return -1;
      int green = (code & 0x3f) - 32, rest = input[at++];
      pixel.red += green + (rest >> 4) - 8;
      pixel.green += green;
      pixel.blue += green + (rest & 15) - 8;
    } else {
      pixel = recent[code];
    }
    pixels[done++] = recent[slot_of(pixel)] = pixel;
  }
  return done == count ? 0 : -1;
}
#else
#include "../programs/text.h"

int main(void) {
  enum { COUNT = 30000 };
  Pixel *image = OUTPUT(Pixel, COUNT), *copy = OUTPUT(Pixel, COUNT), pen = {90, 120, 60, 255};
  for (int i = 0; i < COUNT; i++) {
    int kind = pick(20), step = kind < 6 ? 0 : kind < 14 ? 1 : kind < 19 ? 5 : 90;
    pen.red += pick(2 * step + 1) - step;
    pen.green += pick(2 * step + 1) - step;
    pen.blue += pick(2 * step + 1) - step;
    image[i] = i > 9 && kind == 7 ? image[i - 9] : pen;
  }
  uint8_t *packed = OUTPUT(uint8_t, 5 * COUNT);
  long size = pack_image(image, COUNT, packed);
  long long results[] = {size, digest(packed, size), unpack_image(packed, size, copy, COUNT), digest(copy, 4 * COUNT)};
  PRINT(results, 4);
}
#endif
