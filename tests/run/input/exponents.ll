; An exponent of any width, and a subnormal that has to be flushed.
; skip llvm: it takes only the exponents of C's `int`, and flushes as the processor does

; run: @scale_far(1, 0x100000001) -> inf
; run: @scale_far(1, -3) -> 0.125
define double @scale_far(double %x, i64 %e) {
  %r = call double @llvm.ldexp(double %x, i64 %e)
  ret double %r
}

; run: @scale_near(1, -3) -> 0.125
define float @scale_near(float %x, i8 %e) {
  %r = call float @llvm.ldexp(float %x, i8 %e)
  ret float %r
}

; run: @flushed(0x80000001) -> -0.0
define float @flushed(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = call float @llvm.canonicalize(float %x)
  ret float %r
}
