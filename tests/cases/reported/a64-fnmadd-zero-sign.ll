; Source: https://github.com/bytecodealliance/wasmtime/pull/8588
; Fault: -(a*b + c) treated as (-a)*b - c; the review found the signed-zero difference with Alive2.
; Expect: %a = 2.0, %b = 3.0, %c = -6.0 -> 0x8000000000000000. AArch64 fnmadd gives 0x0000000000000000, so it needs nsz. PowerPC xsnmadd is exact.

; run: @f(2, 3, -6) -> -0.0
; llvm-wrong aarch64: LLVM 22 selects fnmadd, and returns +0.0.
; asm aarch64 @f: no fnmadd
; asm ppc64le @f: 1 of fnmadd|xsnmadd*
define double @f(double %a, double %b, double %c) {
  %s = call double @llvm.fma.f64(double %a, double %b, double %c)
  %r = fneg double %s
  ret double %r
}
