; Float arithmetic and conversions, on scalars and vectors.

; run: @negated_product(2, 3, 7) -> 1
; run: @negated_product(2, 3, 6) -> 0.0
; asm aarch64 @negated_product: 1 instruction, has fmsub
define float @negated_product(float %a, float %b, float %c) {
  %n = fneg float %a
  %r = call float @llvm.fma.f32(float %n, float %b, float %c)
  ret float %r
}

; run: @negated_addend(2, 3, 7) -> -1
; asm aarch64 @negated_addend: 1 instruction, has fnmsub
define half @negated_addend(half %a, half %b, half %c) {
  %n = fneg half %c
  %r = call half @llvm.fma.f16(half %a, half %b, half %n)
  ret half %r
}

; run: @negated_multiply(0.0, 3) -> -0.0
; asm aarch64 @negated_multiply: 1 instruction, has fnmul
define double @negated_multiply(double %a, double %b) {
  %p = fmul double %a, %b
  %r = fneg double %p
  ret double %r
}

; run: @subtract_by_element(<100>, <1..5>, <7..11>) -> <90, 80, 70, 60>
; asm aarch64 @subtract_by_element: 1 instruction, has fmls [3]
define <4 x float> @subtract_by_element(<4 x float> %sum, <4 x float> %a, <4 x float> %b) {
  %lane = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> splat (i32 3)
  %n = fneg <4 x float> %a
  %r = call <4 x float> @llvm.fma.v4f32(<4 x float> %n, <4 x float> %lane, <4 x float> %sum)
  ret <4 x float> %r
}

; run: @scale_halves(<0..8>, 0.5) -> <0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5>
; asm aarch64 @scale_halves: 1 instruction, has fmul [0]
define <8 x half> @scale_halves(<8 x half> %a, half %k) {
  %one = insertelement <8 x half> poison, half %k, i32 0
  %all = shufflevector <8 x half> %one, <8 x half> poison, <8 x i32> zeroinitializer
  %r = fmul <8 x half> %a, %all
  ret <8 x half> %r
}

; run: @distance(1, 4) -> 3
; asm aarch64 @distance: 1 instruction, has fabd
define float @distance(float %a, float %b) {
  %d = fsub float %a, %b
  %r = call float @llvm.fabs.f32(float %d)
  ret float %r
}

; run: @copy_sign(3, -0.0) -> -3
; run: @copy_sign(-3, 1) -> 3
; asm aarch64 @copy_sign: 2 instructions
define float @copy_sign(float %a, float %b) {
  %r = call float @llvm.copysign.f32(float %a, float %b)
  ret float %r
}

; run: @floor_to_integer(-2.5) -> -3
; asm aarch64 @floor_to_integer: 1 instruction, has fcvtms
define i64 @floor_to_integer(float %a) {
  %f = call float @llvm.floor.f32(float %a)
  %r = fptosi float %f to i64
  ret i64 %r
}

; run: @convert_loaded_byte(i8[200]) -> 200
; asm aarch64 @convert_loaded_byte: 2 instructions, no ldrb
define float @convert_loaded_byte(ptr %p) {
  %x = load i8, ptr %p
  %r = uitofp i8 %x to float
  ret float %r
}

; run: @widen_high_half(<0..4>) -> <2, 3>
; asm aarch64 @widen_high_half: 1 instruction, has fcvtl2
define <2 x double> @widen_high_half(<4 x float> %a) {
  %high = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 2, i32 3>
  %r = fpext <2 x float> %high to <2 x double>
  ret <2 x double> %r
}

; run: @choose_unordered(<9>, <1, 2, 3, nan>, <2>) -> <9, 9, 2, 9>
; asm aarch64 @choose_unordered: 2 instructions
define <4 x float> @choose_unordered(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %m = fcmp ule <4 x float> %b, %c
  %r = select <4 x i1> %m, <4 x float> %a, <4 x float> %c
  ret <4 x float> %r
}

; run: @sum_lanes(<1..5>) -> 10
; asm aarch64 @sum_lanes: 2 instructions
define float @sum_lanes(<4 x float> %a) {
  %r = call reassoc float @llvm.vector.reduce.fadd.v4f32(float -0.0, <4 x float> %a)
  ret float %r
}

; run: @constant_small() -> -0.375
; asm aarch64 @constant_small: 1 instruction
define double @constant_small() {
  ret double -0.375
}

; run: @constant_sign() -> -0.0
; asm aarch64 @constant_sign: 1 instruction
define float @constant_sign() {
  ret float -0.0
}

; run: @constant_pooled() -> 0.1
; asm aarch64 @constant_pooled: 2 instructions
define double @constant_pooled() {
  ret double 0.1
}

; run: @constant_splat() -> <31>
; asm aarch64 @constant_splat: 1 instruction
define <4 x float> @constant_splat() {
  ret <4 x float> splat (float 31.0)
}
