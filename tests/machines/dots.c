// Dot products and products of matrices, for each feature that brings some.
#include "intrinsics.h"
#include <arm_neon.h>

#define BYTES(T, expression) SHOW(T##_t, 1, 0, 0, expression)
// Random halves reach every exponent, and the top halves of floats are often alike.
#define BFLOATS(expression)                 \
  SHOW(float32x4_t, 2, 0, 0, expression);   \
  SHOW(float32x4_t, 4, 1, 0, expression)

int main(void) {
#if defined dotprod
  BYTES(int32x4, vdotq_s32(a, b, c));
  BYTES(uint32x4, vdotq_u32(a, b, c));
  BYTES(int32x2, vdot_s32(a, b, c));
  BYTES(uint32x4, vdotq_laneq_u32(a, b, c, 3));
#elif defined i8mm
  BYTES(int32x4, vusdotq_s32(a, b, c));
  BYTES(int32x4, vusdotq_laneq_s32(a, b, c, 1));
  BYTES(int32x4, vsudotq_laneq_s32(a, b, c, 2));
  BYTES(int32x4, vmmlaq_s32(a, b, c));
  BYTES(uint32x4, vmmlaq_u32(a, b, c));
  BYTES(int32x4, vusmmlaq_s32(a, b, c));
#else
  BFLOATS(vbfdotq_f32(a, (bfloat16x8_t)b, (bfloat16x8_t)c));
  BFLOATS(vbfdotq_laneq_f32(a, (bfloat16x8_t)b, (bfloat16x8_t)c, 1));
  BFLOATS(vbfmmlaq_f32(a, (bfloat16x8_t)b, (bfloat16x8_t)c));
#endif
}
