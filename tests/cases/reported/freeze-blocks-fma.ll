; Source: https://github.com/llvm/llvm-project/issues/141622
; Fault: missed fma: a freeze sits between the multiply and the add.
; Expect: select one fused instruction. %a = 2.0, %b = 3.0, %c = 1.0 -> 0x40e00000.

; run: @f(2, 3, 1) -> 7
; mlir @f: has rarith.fma
; asm all @f: 1 instruction
define float @f(float %a, float %b, float %c) {
  %p = fmul contract float %a, %b
  %held = freeze float %p
  %r = fadd contract float %held, %c
  ret float %r
}
