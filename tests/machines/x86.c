// x86's intrinsics that have a plain meaning.
#include "intrinsics.h"
#include <immintrin.h>

#define I(width, name, ...)                                \
  SHOW(__m128i, width, 0, 0, _mm_##name(__VA_ARGS__));     \
  SHOW(__m256i, width, 0, 0, _mm256_##name(__VA_ARGS__))
#define F(floats, name, ...)                                         \
  SHOW(__m128, 4, 1, 4 * floats, _mm_##name##_ps(__VA_ARGS__));      \
  SHOW(__m256, 4, 1, 4 * floats, _mm256_##name##_ps(__VA_ARGS__));   \
  SHOW(__m128d, 8, 1, 8 * floats, _mm_##name##_pd(__VA_ARGS__));     \
  SHOW(__m256d, 8, 1, 8 * floats, _mm256_##name##_pd(__VA_ARGS__))
#define SHIFTS(name, bits)                                                       \
  I(bits / 8, name##i_epi##bits, a, b[0] & 127);                                 \
  SHOW(__m128i, 8, 0, 0, _mm_##name##_epi##bits(a, b))

static void integers(void) {
  I(1, avg_epu8, a, b); I(2, avg_epu16, a, b); I(2, mulhi_epi16, a, b); I(2, mulhi_epu16, a, b);
  I(2, mulhrs_epi16, a, b); I(2, madd_epi16, a, b); I(1, maddubs_epi16, a, b); I(1, sad_epu8, a, b);
  I(2, packs_epi16, a, b); I(4, packs_epi32, a, b); I(2, packus_epi16, a, b);
  I(4, packus_epi32, a, b); I(2, hadd_epi16, a, b); I(4, hsub_epi32, a, b); I(2, hadds_epi16, a, b);
  I(2, hsubs_epi16, a, b); I(1, sign_epi8, a, b); I(4, sign_epi32, a, b); I(1, shuffle_epi8, a, b);
  I(1, blendv_epi8, a, b, c); I(1, movemask_epi8, a); I(4, maskload_epi32, (int *)all, b);
  I(4, sllv_epi32, a, b); I(8, srlv_epi64, a, b); I(4, srav_epi32, a, b);
  SHIFTS(sll, 16); SHIFTS(srl, 32); SHIFTS(sra, 16); SHIFTS(srl, 64);
  SHOW(__m256i, 4, 0, 0, _mm256_permutevar8x32_epi32(a, b));
  SHOW(__m256i, 8, 0, 0, (_mm256_maskstore_epi64((long long *)all, b, c), all[0]));
  SHOW(__m128i, 8, 0, 0, _mm_testz_si128(a, b) + 2 * _mm_testc_si128(a, c));
  SHOW(__m256i, 8, 0, 0, _mm256_testnzc_si256(a, b) + _mm256_lddqu_si256(all + 2));
  SHOW(__m256i, 4, 0, 0, _mm256_mask_i32gather_epi32(a, all, b & 0x700000007, c, 4));
  SHOW(__m128i, 8, 0, 0, _mm_mask_i64gather_epi32(a, all + 1, (b & 7) - 4, c, 2));
  SHOW(__m128i, 4, 0, 0, _mm_i32gather_epi64(all, b & 0x300000003, 8));
  SHOW(__m128, 4, 1, 0, _mm_comilt_ss(a, b) + 2 * _mm_ucomineq_ss(a, c) + 4 * _mm_comige_ss(b, c));
  SHOW(unsigned, 1, 0, 0, __bextr_u32(a, b));
  SHOW(unsigned long long, 8, 0, 0, _bzhi_u64(a, b));
  SHOW(unsigned long long, 8, 0, 0, _addcarry_u64(c & 1, a, b, all) + 2 * *all);
  SHOW(unsigned, 4, 0, 0, _subborrow_u32(c & 1, a, b, all) + 2 * *all);
}

int main(void) {
  integers();
  F(1, min, a, b); F(1, max, a, b); F(1, hadd, a, b); F(1, hsub, a, b); F(1, addsub, a, b);
  F(1, round, a, 8); F(1, round, a, 9); F(1, round, a, 11); F(0, blendv, a, b, c);
  F(0, movemask, a); F(0, cmp, a, b, _CMP_NLT_UQ); F(0, cmp, a, b, _CMP_NEQ_OQ);
  SHOW(__m256, 4, 0, 0, _mm256_permutevar_ps(a, (__m256i)b));
  SHOW(__m256d, 8, 0, 0, _mm256_permutevar_pd(a, (__m256i)b));
  SHOW(__m128, 4, 1, 4, _mm_max_ss(a, b));
  SHOW(__m128d, 8, 1, 8, _mm_round_sd(a, b, 10));
  SHOW(__m128, 4, 1, 0, _mm_cmplt_ss(a, b));
  SHOW(__m256, 4, 1, 0, _mm256_cvtps_epi32(a));
  SHOW(__m128, 4, 1, 0, _mm_cvttps_epi32(a));
  SHOW(__m128d, 8, 1, 0, _mm_cvtpd_epi32(a));
  SHOW(__m256d, 8, 1, 0, _mm256_cvttpd_epi32(a));
  SHOW(__m128d, 8, 1, 4, _mm_cvtpd_ps(a));
  SHOW(__m128, 4, 1, 0, _mm_cvtss_si32(a));
  SHOW(__m128d, 8, 1, 0, _mm_cvttsd_si64(a));
  SHOW(__m128, 4, 1, 0, _mm_cvtps_ph(a, 0));
  F(1, fmaddsub, a, b, c); F(1, fmsubadd, a, b, c);
  SHOW(__m128, 4, 1, 0, _mm_insert_ps(a, b, 0x9a));
  SHOW(__m128d, 8, 1, 4, _mm_cvtsd_ss((__m128)a, b));
}
