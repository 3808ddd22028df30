; Source: https://reviews.llvm.org/D67434; https://github.com/JuliaLang/julia/issues/41450
; Fault: an inexact constant product inside fma is rounded by the folder.
; Expect: %c = 0xbf801000 (-(1 + 2^-11)) -> 0x33800000 (2^-24). Rounding the product first gives 0x00000000, which only fmuladd may return.

; run: @f(0xbf801000) -> 0x33800000
; mlir @f: has rarith.fma
define float @f(float %c) {
  %r = call float @llvm.fma.f32(float 0x3FF0010000000000, float 0x3FF0010000000000, float %c)
  ret float %r
}
