; Source: https://github.com/llvm/llvm-project/pull/214544
; Fault: a multiply selected as an fma with +0.0 as the addend loses -0.0.
; Expect: %gain = 0xc0a00000 (-5), %v = 0x00000000 -> 0x8000.

; run: @f(-5, 0.0) -> 0x8000
; llvm-wrong amdgpu: LLVM 22 has this fault, and returns +0.0.
define half @f(float %gain, float %v) {
  %p = fmul float %gain, %v
  %r = fptrunc float %p to half
  ret half %r
}
