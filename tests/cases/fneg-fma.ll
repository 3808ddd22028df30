; Negations around an FMA. Each function must reach a fixed point, on every target.

; 1 inst on every target.
; run: @negated_result_nsz(2, 3, 1) -> -7
; mlir @negated_result_nsz: 1 of rarith.fma
; asm all @negated_result_nsz: 1 instruction
define float @negated_result_nsz(float %a, float %b, float %c) {
  %fma = call nsz float @llvm.fma.f32(float %a, float %b, float %c)
  %r = fneg nsz float %fma
  ret float %r
}

; (1, 1, -1) returns -0.0. fma(a, -b, -c) would return +0.0, so the negation may not move in.
; run: @negated_result(1, 1, -1) -> -0.0
; llvm-wrong aarch64: LLVM 22 selects fnmadd, and returns +0.0.
; run: @negated_result(2, 3, 1) -> -7
define float @negated_result(float %a, float %b, float %c) {
  %fma = call float @llvm.fma.f32(float %a, float %b, float %c)
  %r = fneg float %fma
  ret float %r
}

; (1, 1, -1) returns +0.0. -fma(a, b, c) would return -0.0, so the negations may not move out.
; run: @negated_operands(1, 1, -1) -> 0.0
; run: @negated_operands(2, 3, 1) -> -7
define float @negated_operands(float %a, float %b, float %c) {
  %nb = fneg float %b
  %nc = fneg float %c
  %r = call float @llvm.fma.f32(float %a, float %nb, float %nc)
  ret float %r
}

; One user takes a source modifier and one does not: the shape that made two opposite rules loop.
; run: @mixed_users(2, 3, 1, 5, f32[_] => [-7]) -> 35
; mlir @mixed_users: 1 of rarith.fma
define float @mixed_users(float %a, float %b, float %c, float %d, ptr %out) {
  %nb = fneg nsz float %b
  %nc = fneg nsz float %c
  %fma = call nsz float @llvm.fma.f32(float %a, float %nb, float %nc)
  store float %fma, ptr %out
  %negated = fneg nsz float %fma
  %r = fmul nsz float %negated, %d
  ret float %r
}
