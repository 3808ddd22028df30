; Rules whose gain shows only in the final code.

; run: @one_division(3, 5, 7, 2, f32[_] => [1.5]) -> 6
; asm aarch64 @one_division: 1 of fdiv
define float @one_division(float %x, float %y, float %z, float %d, ptr %out) {
  %p = fdiv arcp float %x, %d
  %q = fdiv arcp float %y, %d
  %r = fdiv arcp float %z, %d
  store float %p, ptr %out
  %sum = fadd float %q, %r
  ret float %sum
}

; run: @splat_divisor(<1, 2, 3, 4>, 4) -> <0.25, 0.5, 0.75, 1>
; asm aarch64 @splat_divisor: no fdiv .4s
define <4 x float> @splat_divisor(<4 x float> %x, float %d) {
  %one = insertelement <4 x float> poison, float %d, i32 0
  %all = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  %r = fdiv arcp <4 x float> %x, %all
  ret <4 x float> %r
}

; Both users fuse the product, so it goes away.
; run: @butterfly(2, 3, 10, f32[_] => [16]) -> 4
; asm aarch64 @butterfly: no fmul, 2 of fmadd|fmsub
define float @butterfly(float %a, float %b, float %x, ptr %out) {
  %t = fmul contract float %a, %b
  %sum = fadd contract float %x, %t
  %difference = fsub contract float %x, %t
  store float %sum, ptr %out
  ret float %difference
}

; The rebuilt chain begins with fma(c, d, e), which the block also computes, but later.
; run: @twin_comes_later(1, 2, 3, 4, 5) -> 323
define float @twin_comes_later(float %a, float %b, float %c, float %d, float %e) {
  %cd = fmul reassoc contract float %c, %d
  %u = call reassoc contract float @llvm.fma.f32(float %a, float %b, float %cd)
  %twin = call reassoc contract float @llvm.fma.f32(float %c, float %d, float %e)
  %sum = fadd reassoc contract float %u, %e
  %r = fmul float %sum, %twin
  ret float %r
}
