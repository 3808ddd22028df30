; Source: https://github.com/llvm/llvm-project/pull/122274 (issue 122074)
; Fault: infinite loop: sinking moves a mask to the multiply and load narrowing moves it back.
; Expect: must terminate and select umull. *%scale = 0x1234ffff, src lanes 0xffff, %n = 1 -> dst lanes 0xfffe0001.

; run: @f(i32[_ x 4] => 0xfffe0001, i16[0xffff x 4], i32[0x1234ffff], 1)
; mlir @f: has rarith.mul_wide
; asm aarch64 @f loop: has umull, no mul
define void @f(ptr %dst, ptr %src, ptr %scale, i64 %n) {
entry:
  %word = load i32, ptr %scale
  %wide = and i32 %word, 65535
  %one = insertelement <4 x i32> poison, i32 %wide, i64 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %in = getelementptr <4 x i16>, ptr %src, i64 %i
  %v = load <4 x i16>, ptr %in
  %vw = zext <4 x i16> %v to <4 x i32>
  %p = mul <4 x i32> %vw, %all
  %out = getelementptr <4 x i32>, ptr %dst, i64 %i
  store <4 x i32> %p, ptr %out
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}
