; Only the last add is relaxed, so the strict FMA keeps its own rounding.
; (4096, 4096, -4096, 4096, 0.25) returns 0.25; sinking the addend would return 0.
; run: @strict_link(4096, 4096, -4096, 4096, 0.25) -> 0.25
; llvm-wrong all: LLVM 22 asks for flags on the last add alone, and returns 0.
define float @strict_link(float %a, float %b, float %c, float %d, float %e) #0 {
  %cd = fmul float %c, %d
  %sum = call float @llvm.fma.f32(float %a, float %b, float %cd)
  %r = fadd fast float %sum, %e
  ret float %r
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign" }
