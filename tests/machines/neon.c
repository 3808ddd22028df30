// NEON's intrinsics that have a plain meaning.
#include "intrinsics.h"
#include <arm_neon.h>

#define I(T, expression) SHOW(T##_t, sizeof((T##_t){0}[0]), 0, 0, expression)
#define F(T, expression) SHOW(T##_t, sizeof((T##_t){0}[0]), 1, sizeof((T##_t){0}[0]), expression)
#define FROM_F(T, expression) SHOW(T##_t, sizeof((T##_t){0}[0]), 1, 0, expression)

#define ANY_WIDTH(T, t)                                                             \
  I(T, vqaddq_##t(a, b)); I(T, vqsubq_##t(a, b)); I(T, vpaddq_##t(a, b));           \
  I(T, vshlq_##t(a, b)); I(T, vrshlq_##t(a, b)); I(T, vqshlq_##t(a, b));            \
  I(T, vqrshlq_##t(a, b)); I(T, vrshrq_n_##t(a, 3)); I(T, vqshlq_n_##t(a, 5));      \
  I(T, vsliq_n_##t(a, b, 3)); I(T, vsriq_n_##t(a, b, 8)); I(T, vaddvq_##t(a))
#define NARROW(T, t)                                                                \
  ANY_WIDTH(T, t);                                                                  \
  I(T, vminq_##t(a, b)); I(T, vmaxq_##t(a, b)); I(T, vpminq_##t(a, b));             \
  I(T, vpmax_##t(vget_low_##t(a), vget_high_##t(b))); I(T, vhaddq_##t(a, b));       \
  I(T, vrhaddq_##t(a, b)); I(T, vhsubq_##t(a, b)); I(T, vabdq_##t(a, b));           \
  I(T, vmull_high_##t(a, b)); I(T, vpaddlq_##t(a)); I(T, vaddlvq_##t(a));           \
  I(T, vpaddl_##t(vget_low_##t(a))); I(T, vminvq_##t(a)); I(T, vmaxvq_##t(a));      \
  I(T, vclsq_##t(a))
#define WIDE(T, t)                                                                  \
  I(T, vqmovn_##t(a)); I(T, vrshrn_n_##t(a, 8)); I(T, vqshrn_n_##t(a, 3));          \
  I(T, vqrshrn_n_##t(a, 1)); I(T, vraddhn_##t(a, b)); I(T, vrsubhn_##t(a, b))
#define SIGNED_WIDE(T, t)                                                           \
  WIDE(T, t);                                                                       \
  I(T, vqmovun_##t(a)); I(T, vqshrun_n_##t(a, 2)); I(T, vqrshrun_n_##t(a, 7));      \
  I(T, vabsq_##t(a)); I(T, vqabsq_##t(a)); I(T, vqnegq_##t(a)); I(T, vqshluq_n_##t(a, 4))
#define DOUBLING(T, t)                                                              \
  I(T, vqdmulhq_##t(a, b)); I(T, vqrdmulhq_##t(a, b)); I(T, vqdmull_high_##t(a, b))
#define FLOATS(T, t, s, u)                                                          \
  F(T, vminq_##t(a, b)); F(T, vmaxq_##t(a, b)); F(T, vminnmq_##t(a, b));            \
  F(T, vmaxnmq_##t(a, b)); F(T, vabdq_##t(a, b)); F(T, vpaddq_##t(a, b));           \
  F(T, vpminq_##t(a, b)); F(T, vpmaxnmq_##t(a, b)); F(T, vaddvq_##t(a));            \
  F(T, vmaxvq_##t(a)); F(T, vminnmvq_##t(a)); FROM_F(T, vcageq_##t(a, b));          \
  FROM_F(T, vcagtq_##t(a, b)); FROM_F(T, vcvtq_##s##_##t(a));                       \
  FROM_F(T, vcvtnq_##s##_##t(a)); FROM_F(T, vcvtaq_##u##_##t(a));                   \
  FROM_F(T, vcvtmq_##s##_##t(a)); FROM_F(T, vcvtpq_##u##_##t(a))

static void bytes(void) {
  NARROW(int8x16, s8);
  NARROW(uint8x16, u8);
  I(uint8x16, vqtbl1q_u8(a, b));
  I(uint8x16, vqtbl2_u8(((uint8x16x2_t){a, b}), vget_low_u8(c)));
  I(uint8x16, vqtbl4q_u8(((uint8x16x4_t){a, b, b, a}), c));
  I(uint8x16, vqtbx3q_u8(a, ((uint8x16x3_t){b, a, b}), c));
  I(uint8x16, vld3q_u8((uint8_t *)all));
  I(uint16x8, vld4_u16((uint16_t *)all));
  I(uint32x4, vld1q_u32_x2((uint32_t *)all));
  I(uint8x16, (vst3q_u8((uint8_t *)all, ((uint8x16x3_t){c, a, b})), all[0] - all[1] * all[2]));
  I(uint32x4, (vst2q_u32((uint32_t *)all, ((uint32x4x2_t){c, a})), all[0] - all[1] * all[2]));
}

static void halves(void) {
  NARROW(int16x8, s16);
  NARROW(uint16x8, u16);
  SIGNED_WIDE(int16x8, s16);
  WIDE(uint16x8, u16);
  DOUBLING(int16x8, s16);
}

static void words(void) {
  NARROW(int32x4, s32);
  NARROW(uint32x4, u32);
  SIGNED_WIDE(int32x4, s32);
  WIDE(uint32x4, u32);
  DOUBLING(int32x4, s32);
  ANY_WIDTH(int64x2, s64);
  ANY_WIDTH(uint64x2, u64);
  SIGNED_WIDE(int64x2, s64);
  WIDE(uint64x2, u64);
  I(int8x16, vuqaddq_s8(a, b));
  I(uint64x2, vsqaddq_u64(a, b));
  I(int32x4, vcvtq_n_f32_s32(a, 32));
  I(uint64x2, vcvtq_n_f64_u64(a, 5));
  FROM_F(float32x4, vcvtq_n_u32_f32(a, 7));
  FROM_F(float64x2, vcvtq_n_s64_f64(a, 40));
  I(int64x1, vqadd_s64(a, b));
  I(int32x4, vqadds_s32(a[0], b[1]));
}

int main(void) {
  bytes();
  halves();
  words();
  FLOATS(float32x4, f32, s32, u32);
  FLOATS(float64x2, f64, s64, u64);
}
