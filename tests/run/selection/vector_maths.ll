; Maths functions of vectors, at widths and types that are not a register's.
; skip llvm: it has no maths library for AMDGPU, and cannot widen a bfloat on POWER

; run: @halves(<0, 1, -inf, 12, nan>) -> <1, 2.719, 0, inf, nan> within 1 ulp
; asm aarch64 @halves: no bl
define <5 x half> @halves(<5 x half> %x) {
  %r = call <5 x half> @llvm.exp.v5f16(<5 x half> %x)
  ret <5 x half> %r
}

; run: @brain_floats(<0x3f80, 0x4100, 0>) -> <0, 0x4040, 0xff80>
define <3 x i16> @brain_floats(<3 x i16> %bits) {
  %x = bitcast <3 x i16> %bits to <3 x bfloat>
  %y = call <3 x bfloat> @llvm.log2.v3bf16(<3 x bfloat> %x)
  %r = bitcast <3 x bfloat> %y to <3 x i16>
  ret <3 x i16> %r
}

; run: @powers(<-2, -0.0, -1>, <3, -1, 0.5>) -> <-8, -inf, nan>
; asm aarch64 @powers: no bl
define <3 x double> @powers(<3 x double> %x, <3 x double> %y) {
  %r = call <3 x double> @llvm.pow.v3f64(<3 x double> %x, <3 x double> %y)
  ret <3 x double> %r
}
