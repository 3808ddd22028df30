; A module's own `sincos` is not libm's.
; skip llvm: it makes the function call itself

; run: @sincos(0) -> 1
define double @sincos(double %angle) {
  %sin = call double @llvm.sin.f64(double %angle)
  %cos = call double @llvm.cos.f64(double %angle)
  %r = fadd double %sin, %cos
  ret double %r
}
