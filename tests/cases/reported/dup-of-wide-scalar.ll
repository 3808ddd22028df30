; Source: https://reviews.llvm.org/D91271#2497380
; Fault: "Cannot select": a 2 x i32 DUP was built from an i64 register.
; Expect: select smull (v.2d, v.2s, v.2s). %s = 0xfffffffd (-3), src lanes 0x7fffffff, %n = 1 -> dst lanes 0xfffffffe80000003.

; run: @f(i64[_ x 2] => 0xfffffffe80000003, i32[0x7fffffff x 2], 0xfffffffd, 1)
; mlir @f: has rarith.mul_wide
; asm aarch64 @f loop: has smull .2d .2s
define void @f(ptr %dst, ptr %src, i64 %s, i64 %n) {
entry:
  %low = trunc i64 %s to i32
  %wide = sext i32 %low to i64
  %one = insertelement <2 x i64> poison, i64 %wide, i64 0
  %all = shufflevector <2 x i64> %one, <2 x i64> poison, <2 x i32> zeroinitializer
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %in = getelementptr <2 x i32>, ptr %src, i64 %i
  %v = load <2 x i32>, ptr %in
  %vw = sext <2 x i32> %v to <2 x i64>
  %p = mul <2 x i64> %vw, %all
  %out = getelementptr <2 x i64>, ptr %dst, i64 %i
  store <2 x i64> %p, ptr %out
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}
