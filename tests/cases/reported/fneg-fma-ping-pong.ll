; Source: https://reviews.llvm.org/D73939
; Fault: infinite loop: one combine pushes fneg into an fma and another pulls it out.
; Expect: must terminate. %a = <2, 2>, %b = <3, 3>, %c = <1, 1> -> both lanes 0xc0e00000 (-7).

; run: @f(2, 3, 1) -> -7
; mlir @f: 1 of rarith.fma
define <2 x float> @f(<2 x float> %a, <2 x float> %b, <2 x float> %c) {
  %nb = fneg nsz <2 x float> %b
  %nc = fneg nsz <2 x float> %c
  %r = call nsz <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> %nb, <2 x float> %nc)
  ret <2 x float> %r
}
