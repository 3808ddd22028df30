; A widened scalar, splatted outside a loop and multiplied inside it.

; The loop holds smull and no sshll or mul on aarch64; the dup stays outside the loop.
; run: @scale_signed(i32[_ x 8] => [98304, -98301, 3, 0, -3, -6, -9, -12],
;   i16[-32768, 32767, -1..5], -3, 8)
; mlir @scale_signed: has rarith.mul_wide
; asm aarch64 @scale_signed loop: has smull, no sshll*, no mul, no dup
; asm ppc64le @scale_signed loop: has vmulos*|vmules*, no vupk*, no vmuluwm, no vsplt*|xxsplt*
define void @scale_signed(ptr %out, ptr %in, i16 %k, i64 %n) {
entry:
  %wide = sext i16 %k to i32
  %lane = insertelement <4 x i32> poison, i32 %wide, i32 0
  %splat = shufflevector <4 x i32> %lane, <4 x i32> poison, <4 x i32> zeroinitializer
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr inbounds i16, ptr %in, i64 %i
  %narrow = load <4 x i16>, ptr %from, align 2
  %x = sext <4 x i16> %narrow to <4 x i32>
  %product = mul nsw <4 x i32> %splat, %x
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store <4 x i32> %product, ptr %to, align 4
  %next = add i64 %i, 4
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; umull, with both operands splats.
; run: @both_splats(255, 254) -> 64770
; mlir @both_splats: has rarith.mul_wide
; asm aarch64 @both_splats: has umull, no mul
; asm ppc64le @both_splats: has vmulou*, no vmuluwm
define <8 x i16> @both_splats(i8 %a, i8 %b) {
  %wa = zext i8 %a to i16
  %wb = zext i8 %b to i16
  %la = insertelement <8 x i16> poison, i16 %wa, i32 0
  %sa = shufflevector <8 x i16> %la, <8 x i16> poison, <8 x i32> zeroinitializer
  %lb = insertelement <8 x i16> poison, i16 %wb, i32 0
  %sb = shufflevector <8 x i16> %lb, <8 x i16> poison, <8 x i32> zeroinitializer
  %r = mul <8 x i16> %sa, %sb
  ret <8 x i16> %r
}

; smull on 2d. The wide scalar is defined in another block and has a second user:
; the shape that could not be selected and got the original change reverted.
; run: @wide_scalar_elsewhere(-3, <0x7fffffff, -2>, 1, i64[_] => [-3]) -> <-6442450941, 6>
; run: @wide_scalar_elsewhere(-3, <1, 2>, 0, i64[_] => [-3]) -> 0
; mlir @wide_scalar_elsewhere: has rarith.mul_wide
; asm aarch64 @wide_scalar_elsewhere: has smull .2d
; asm ppc64le @wide_scalar_elsewhere: has vmulosw, no mulld
define <2 x i64> @wide_scalar_elsewhere(i32 %k, <2 x i32> %v, i1 %go, ptr %out) {
entry:
  %wide = sext i32 %k to i64
  store i64 %wide, ptr %out
  %lane = insertelement <2 x i64> poison, i64 %wide, i32 0
  %splat = shufflevector <2 x i64> %lane, <2 x i64> poison, <2 x i32> zeroinitializer
  br i1 %go, label %multiply, label %skip
multiply:
  %x = sext <2 x i32> %v to <2 x i64>
  %r = mul <2 x i64> %splat, %x
  ret <2 x i64> %r
skip:
  ret <2 x i64> zeroinitializer
}

; Not a splat: lanes 1 and 3 come from %rest. k = -2, rest = (9, 70000, 9, 5), v = (1, 1, 1, 1)
; returns (-2, 70000, -2, 5).
; run: @not_a_splat(-2, <9, 70000, 9, 5>, 1) -> <-2, 70000, -2, 5>
; mlir @not_a_splat: no rarith.mul_wide
define <4 x i32> @not_a_splat(i16 %k, <4 x i32> %rest, <4 x i16> %v) {
  %wide = sext i16 %k to i32
  %lane = insertelement <4 x i32> %rest, i32 %wide, i32 0
  %mixed = shufflevector <4 x i32> %lane, <4 x i32> poison, <4 x i32> <i32 0, i32 1, i32 0, i32 3>
  %x = sext <4 x i16> %v to <4 x i32>
  %r = mul <4 x i32> %mixed, %x
  ret <4 x i32> %r
}

; Mixed signedness: neither smull nor umull on 4h is right. k = -1, v = 65535 returns -65535.
; run: @mixed_signs(-1, 65535) -> -65535
; mlir @mixed_signs: no rarith.mul_wide
define <4 x i32> @mixed_signs(i16 %k, <4 x i16> %v) {
  %wide = sext i16 %k to i32
  %lane = insertelement <4 x i32> poison, i32 %wide, i32 0
  %splat = shufflevector <4 x i32> %lane, <4 x i32> poison, <4 x i32> zeroinitializer
  %x = zext <4 x i16> %v to <4 x i32>
  %r = mul <4 x i32> %splat, %x
  ret <4 x i32> %r
}
