; The forms that are particular to POWER9. The values hold on every CPU.
; skip amdgpu: these are shapes for a vector unit

; run: @horner(2.0, 1.0, 3.0, 5.0) -> 33.0
; asm ppc64le @horner: 3 instructions
define double @horner(double %x, double %a, double %b, double %c) {
  %1 = call double @llvm.fma.f64(double %a, double %x, double %b)
  %2 = call double @llvm.fma.f64(double %1, double %x, double %c)
  %3 = call double @llvm.fma.f64(double %2, double %x, double %b)
  ret double %3
}

; run: @overwrites_factor(<1, 2, 3, 4>, 2.0, 1.0) -> <3, 5, 7, 9>
; asm ppc64le @overwrites_factor: 1 of xvmaddmsp, 1 instruction
define <4 x float> @overwrites_factor(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %r = call <4 x float> @llvm.fma.v4f32(<4 x float> %a, <4 x float> %b, <4 x float> %c)
  ret <4 x float> %r
}

; run: @negated_difference(2.0, 3.0, 6.0) -> -0.0
; asm ppc64le @negated_difference: 1 of fnmsubs|xsnmsub*, 1 instruction
; llvm-wrong aarch64: it moves the negation inside
define float @negated_difference(float %a, float %b, float %c) {
  %n = fneg float %c
  %f = call float @llvm.fma.f32(float %a, float %b, float %n)
  %r = fneg float %f
  ret float %r
}

; `nmsub` would give -0.0.
; run: @negated_factor(2.0, 3.0, 6.0) -> 0.0
; asm ppc64le @negated_factor: no fnmsub*|xsnmsub*
define double @negated_factor(double %a, double %b, double %c) {
  %n = fneg double %a
  %r = call double @llvm.fma.f64(double %n, double %b, double %c)
  ret double %r
}

; run: @nearest(<0.5, 1.5, -2.5, 3.25>) -> <0.0, 2.0, -2.0, 3.0>
; asm ppc64le @nearest: 1 of xvrspic, 1 instruction
define <4 x float> @nearest(<4 x float> %x) {
  %r = call <4 x float> @llvm.roundeven.v4f32(<4 x float> %x)
  ret <4 x float> %r
}

; run: @products(i32[_ x 8] => [-2, 6, 12, 20, 30, 42, 56, -72], <-1, 2, 3, 4, 5, 6, 7, 8>,
;   <2, 3, 4, 5, 6, 7, 8, -9>)
; asm ppc64le @products: 1 of vmulosh, 1 of vmulesh, 6 instructions
define void @products(ptr %out, <8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %r = mul <8 x i32> %x, %y
  store <8 x i32> %r, ptr %out
  ret void
}

; run: @packed(i32[-40000, -5, 0, 5, 32767, 32768, 1, 2]) -> <-32768, -5, 0, 5, 32767, 32767, 1, 2>
; asm ppc64le @packed: 1 of vpkswss, 3 instructions
define <8 x i16> @packed(ptr %from) {
  %x = load <8 x i32>, ptr %from
  %above = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %x, <8 x i32> splat (i32 -32768))
  %within = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %above, <8 x i32> splat (i32 32767))
  %r = trunc <8 x i32> %within to <8 x i16>
  ret <8 x i16> %r
}

; run: @average(<255, 0 x 15>, <254, 1 x 15>) -> <255, 1 x 15>
; asm ppc64le @average: 1 of vavgub, 1 instruction
define <16 x i8> @average(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %sum = add <16 x i16> %x, %y
  %up = add <16 x i16> %sum, splat (i16 1)
  %half = lshr <16 x i16> %up, splat (i16 1)
  %r = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %r
}

; run: @field(0x12345678) -> 0x158
; asm ppc64le @field: 1 of rlwinm, 1 instruction
define i64 @field(i32 %x) {
  %high = lshr i32 %x, 8
  %byte = and i32 %high, 255
  %wide = zext i32 %byte to i64
  %r = shl i64 %wide, 2
  ret i64 %r
}

; run: @between(5, 1, 9) -> 5
; run: @between(9, 1, 9) -> 0
; asm ppc64le @between: 1 of crand*, 1 of isel
define i64 @between(i64 %x, i64 %low, i64 %high) {
  %above = icmp sgt i64 %x, %low
  %below = icmp ult i64 %x, %high
  %both = and i1 %above, %below
  %r = select i1 %both, i64 %x, i64 0
  ret i64 %r
}

; run: @counted(3, 2) -> 512
; asm ppc64le @counted loop: has bdnz, no cmp*
define i64 @counted(i32 %turns, i64 %start) {
entry:
  br label %loop
loop:
  %left = phi i32 [ %turns, %entry ], [ %next, %loop ]
  %x = phi i64 [ %start, %entry ], [ %square, %loop ]
  %square = mul i64 %x, %x
  %next = add i32 %left, -1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  %r = shl i64 %square, 1
  ret i64 %r
}
