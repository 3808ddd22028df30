; Source: https://github.com/JuliaLang/julia/issues/55785
; Fault: a multiply that never had contract is fused with a neighbouring add.
; Expect: %a = 0x3f800800 (1 + 2^-12), %c = 0xbf801000 -> 0x00000000. Fusing gives 0x33800000.

; run: @f(0x3f800800, 0xbf801000) -> 0.0
; llvm-wrong aarch64: LLVM 22 fuses them.
; mlir @f: no rarith.fma
define float @f(float %a, float %c) {
  %sq = fmul float %a, %a
  %r = fadd contract float %sq, %c
  ret float %r
}
