; Source: https://github.com/llvm/llvm-project/pull/201896
; Fault: constant folding of fmed3 treats the two zeros as equal.
; Expect: no inputs -> 0x80000000 (the order is -6 < -0 < +0).

; run: @f() -> -0.0
; mlir @f: 0 instructions
define float @f() {
  %r = call float @llvm.amdgcn.fmed3.f32(float -6.0, float -0.0, float 0.0)
  ret float %r
}
