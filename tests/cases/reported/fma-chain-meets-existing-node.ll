; Source: https://github.com/llvm/llvm-project/pull/67818
; Fault: crash: rewriting a chain in place makes it identical to a node that already exists.
; Expect: arguments 1, 2, 3, 4, 5 (a..e) -> 0x43b48000 (19 * 19); the compiler must not crash.
;   llc 22.1.8 -O2 adds %e twice and returns 0x43e40000 (24 * 19).

; run: @f(1, 2, 3, 4, 5) -> 361
; llvm-wrong all: LLVM 22 returns 456.
; mlir @f: no rarith.addf
define float @f(float %a, float %b, float %c, float %d, float %e) {
  %cd = fmul reassoc contract float %c, %d
  %u = call reassoc contract float @llvm.fma.f32(float %a, float %b, float %cd)
  %left = fadd reassoc contract float %u, %e
  %v = call reassoc contract float @llvm.fma.f32(float %c, float %d, float %e)
  %right = call reassoc contract float @llvm.fma.f32(float %a, float %b, float %v)
  %r = fmul float %left, %right
  ret float %r
}
