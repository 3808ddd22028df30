; Source: https://github.com/llvm/llvm-project/pull/203567
; Fault: legacy multiply relaxed to fmul without nsz; the sign of a zero changes.
; Expect: %x = 0x00000000 (+0.0) -> 0x00000000. A plain fmul gives 0x80000000.

; run: @f(0.0) -> 0.0
; run: @f(2) -> -14.5
; mlir @f: no rarith.mulf
define float @f(float %x) {
  %r = call float @llvm.amdgcn.fmul.legacy(float %x, float -7.25)
  ret float %r
}
