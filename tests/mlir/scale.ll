; A product and a sum that may be fused.
define float @scale(float %a, float %x, float %y) {
  %product = fmul contract float %a, %x
  %sum = fadd contract float %product, %y
  ret float %sum
}
