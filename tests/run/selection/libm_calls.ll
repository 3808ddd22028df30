; Calls of libm that are merged, skipped or written out.
; skip llvm on amdgpu: it has no maths library

; run: @rotation(<0, 0.5, -2>) -> <1, 0.39815703, 0.49315056> within 2 ulp
; asm aarch64 @rotation: no bl
define <3 x float> @rotation(<3 x float> %angles) {
  %cos = call <3 x float> @llvm.cos.v3f32(<3 x float> %angles)
  %sin = call <3 x float> @llvm.sin.v3f32(<3 x float> %angles)
  %r = fsub <3 x float> %cos, %sin
  ret <3 x float> %r
}

; run: @double_rotation(<0, 0.5, -2>) -> <1, 0.39815702328616975, 0.4931505902785393> within 2 ulp
; asm aarch64 @double_rotation: no bl
define <3 x double> @double_rotation(<3 x double> %angles) {
  %cos = call <3 x double> @llvm.cos.v3f64(<3 x double> %angles)
  %sin = call <3 x double> @llvm.sin.v3f64(<3 x double> %angles)
  %r = fsub <3 x double> %cos, %sin
  ret <3 x double> %r
}

; run: @tangent(0.5) -> 0.5463024898437905 within 2 ulp
define double @tangent(double %angle) {
  %sin = call double @llvm.sin.f64(double %angle)
  %cos = call double @llvm.cos.f64(double %angle)
  %r = fdiv double %sin, %cos
  ret double %r
}

; run: @exponential_linear(2) -> 2
; run: @exponential_linear(-1) -> -0.63212056 within 2 ulp
; run: @exponential_linear(nan) -> nan
; asm aarch64 @exponential_linear: no fcsel
define float @exponential_linear(float %x) {
  %power = call float @llvm.exp.f32(float %x)
  %below = fsub float %power, 1.0
  %is_positive = fcmp ogt float %x, 0.0
  %r = select i1 %is_positive, float %x, float %below
  ret float %r
}

; run: @either_function(1, 0) -> 1
; run: @either_function(0, 1) -> 0
define double @either_function(i1 %grows, double %x) {
  %power = call double @llvm.exp.f64(double %x)
  %logarithm = call double @llvm.log.f64(double %x)
  %r = select i1 %grows, double %power, double %logarithm
  ret double %r
}
