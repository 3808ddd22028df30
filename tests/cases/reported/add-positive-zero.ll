; Source: https://github.com/llvm/llvm-project/pull/212751
; Fault: MLIR folded x + (+0.0) to x (complex dialect).
; Expect: %x = 0x80000000 -> 0x00000000.

; run: @f(-0.0) -> 0.0
; mlir @f: has rarith.addf
define float @f(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}
