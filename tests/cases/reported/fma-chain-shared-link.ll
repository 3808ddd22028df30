; Source: no report found; the loop in the D132837 diff checks uses only on the outermost fma
; Fault: an inner fma with a second user must keep its value.
; Expect: arguments 1, 2, 3, 4, 5, 6, 100 (a..g) -> 0x45bd0000 (144 * 42). Changing the inner fma gives 144 * 142.

; run: @f(1, 2, 3, 4, 5, 6, 100) -> 0x45bd0000
; mlir @f: has rarith.fma
define float @f(float %a, float %b, float %c, float %d, float %e, float %f, float %g) {
  %ef = fmul reassoc contract float %e, %f
  %inner = call reassoc contract float @llvm.fma.f32(float %c, float %d, float %ef)
  %outer = call reassoc contract float @llvm.fma.f32(float %a, float %b, float %inner)
  %sum = fadd reassoc contract float %outer, %g
  %r = fmul float %sum, %inner
  ret float %r
}
