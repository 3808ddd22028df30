; Sums of products. "insts" counts instructions without the return and the entry wait.

; 2 fused multiply-adds. 2 insts on every target (llc: 3 on gfx1010 and ppc64le, with a move).
; run: @two_products(1, 2, 3, 4, 5) -> 19
; mlir @two_products: 2 instructions, 2 of rarith.fma
; ssa all @two_products: 2 instructions, 2 of Fma
; asm all @two_products: 2 instructions
define float @two_products(float %a, float %b, float %c, float %d, float %e) #0 {
  %ab = fmul fast float %a, %b
  %cd = fmul fast float %c, %d
  %sum = fadd fast float %ab, %cd
  %r = fadd fast float %sum, %e
  ret float %r
}

; The addend sinks through two FMAs. 3 insts on every target (llc: 4 on gfx1010 and ppc64le).
; run: @three_products(1, 2, 3, 4, 5, 6, 7) -> 51
; mlir @three_products: 3 instructions, 3 of rarith.fma
; ssa all @three_products: 3 instructions, 3 of Fma
; asm all @three_products: 3 instructions
define float @three_products(float %a, float %b, float %c, float %d, float %e, float %f, float %g) #0 {
  %ab = fmul fast float %a, %b
  %cd = fmul fast float %c, %d
  %ef = fmul fast float %e, %f
  %s1 = fadd fast float %ab, %cd
  %s2 = fadd fast float %s1, %ef
  %r = fadd fast float %s2, %g
  ret float %r
}

; The same with the last add's operands swapped: 3 insts.
; run: @three_products_swapped(1, 2, 3, 4, 5, 6, 7) -> 51
; mlir @three_products_swapped: 3 instructions, 3 of rarith.fma
; ssa all @three_products_swapped: 3 instructions, 3 of Fma
; asm all @three_products_swapped: 3 instructions
define float @three_products_swapped(float %a, float %b, float %c, float %d, float %e, float %f, float %g) #0 {
  %ab = fmul fast float %a, %b
  %cd = fmul fast float %c, %d
  %ef = fmul fast float %e, %f
  %s1 = fadd fast float %ab, %cd
  %s2 = fadd fast float %s1, %ef
  %r = fadd fast float %g, %s2
  ret float %r
}

; %s1 has a second user, which must still see a*b + c*d.
; (1, 2, 3, 4, 5, 6, 7) stores 14 and returns 51.
; run: @shared_link(1, 2, 3, 4, 5, 6, 7, f32[_] => [14]) -> 51
define float @shared_link(float %a, float %b, float %c, float %d, float %e, float %f, float %g, ptr %out) #0 {
  %ab = fmul fast float %a, %b
  %cd = fmul fast float %c, %d
  %ef = fmul fast float %e, %f
  %s1 = fadd fast float %ab, %cd
  store float %s1, ptr %out
  %s2 = fadd fast float %s1, %ef
  %r = fadd fast float %s2, %g
  ret float %r
}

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
