; Source: https://github.com/llvm/llvm-project/pull/203567
; Fault: legacy fma relaxed to llvm.fma without nsz.
; Expect: %x = 0x00000000, %z = 0x80000000 -> 0x00000000 (a +0 product, then the add); llvm.fma gives 0x80000000.

; run: @f(0.0, -0.0) -> 0.0
; run: @f(2, 1) -> -13.5
; mlir @f: no rarith.mulf
define float @f(float %x, float %z) {
  %r = call float @llvm.amdgcn.fma.legacy(float %x, float -7.25, float %z)
  ret float %r
}
