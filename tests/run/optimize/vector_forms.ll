; Records, scatters, chains amid vectors, reductions in straight-line code, and saturating conversions.
; skip amdgpu: its lanes are threads

; run: @rotate2(i32[_ x 74] => [? x 74], i32[0..74], 37)
; asm aarch64 @rotate2 loop: has ld2, has st2
define void @rotate2(ptr %out, ptr %in, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %first = mul nsw i64 %i, 2
  %at0 = add nsw i64 %first, 0
  %x0.at = getelementptr i32, ptr %in, i64 %at0
  %x0 = load i32, ptr %x0.at
  %at1 = add nsw i64 %first, 1
  %x1.at = getelementptr i32, ptr %in, i64 %at1
  %x1 = load i32, ptr %x1.at
  %y0 = add i32 %x1, 1
  %y0.to = getelementptr i32, ptr %out, i64 %at0
  store i32 %y0, ptr %y0.to
  %y1 = add i32 %x0, 2
  %y1.to = getelementptr i32, ptr %out, i64 %at1
  store i32 %y1, ptr %y1.to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; run: @rotate3(i8[_ x 150] => [? x 150], i8[0..150], 50)
; asm aarch64 @rotate3 loop: has ld3, has st3
define void @rotate3(ptr %out, ptr %in, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %first = mul nsw i64 %i, 3
  %at0 = add nsw i64 %first, 0
  %x0.at = getelementptr i8, ptr %in, i64 %at0
  %x0 = load i8, ptr %x0.at
  %at1 = add nsw i64 %first, 1
  %x1.at = getelementptr i8, ptr %in, i64 %at1
  %x1 = load i8, ptr %x1.at
  %at2 = add nsw i64 %first, 2
  %x2.at = getelementptr i8, ptr %in, i64 %at2
  %x2 = load i8, ptr %x2.at
  %y0 = add i8 %x1, 1
  %y0.to = getelementptr i8, ptr %out, i64 %at0
  store i8 %y0, ptr %y0.to
  %y1 = add i8 %x2, 2
  %y1.to = getelementptr i8, ptr %out, i64 %at1
  store i8 %y1, ptr %y1.to
  %y2 = add i8 %x0, 3
  %y2.to = getelementptr i8, ptr %out, i64 %at2
  store i8 %y2, ptr %y2.to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; run: @rotate4(i16[_ x 76] => [? x 76], i16[0..76], 19)
; asm aarch64 @rotate4 loop: has ld4, has st4
define void @rotate4(ptr %out, ptr %in, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %first = mul nsw i64 %i, 4
  %at0 = add nsw i64 %first, 0
  %x0.at = getelementptr i16, ptr %in, i64 %at0
  %x0 = load i16, ptr %x0.at
  %at1 = add nsw i64 %first, 1
  %x1.at = getelementptr i16, ptr %in, i64 %at1
  %x1 = load i16, ptr %x1.at
  %at2 = add nsw i64 %first, 2
  %x2.at = getelementptr i16, ptr %in, i64 %at2
  %x2 = load i16, ptr %x2.at
  %at3 = add nsw i64 %first, 3
  %x3.at = getelementptr i16, ptr %in, i64 %at3
  %x3 = load i16, ptr %x3.at
  %y0 = add i16 %x1, 1
  %y0.to = getelementptr i16, ptr %out, i64 %at0
  store i16 %y0, ptr %y0.to
  %y1 = add i16 %x2, 2
  %y1.to = getelementptr i16, ptr %out, i64 %at1
  store i16 %y1, ptr %y1.to
  %y2 = add i16 %x3, 3
  %y2.to = getelementptr i16, ptr %out, i64 %at2
  store i16 %y2, ptr %y2.to
  %y3 = add i16 %x0, 4
  %y3.to = getelementptr i16, ptr %out, i64 %at3
  store i16 %y3, ptr %y3.to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Of the lanes that meet, the last must win.
; run: @scatter(f32[_ x 5] => [2.0, 1.0, 1.0, 2.0, 3.0],
;   f32[1.0, 16.0, 81.0, 1.0, 16.0, 81.0, 1.0, 16.0, 1.0, 81.0], i32[0, 1, 1, 2, 0, 3, 3, 3, 1, 4], 10)
; ssa all @scatter: has Scatter
define void @scatter(ptr noalias %out, ptr %in, ptr %places, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %x.at = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %x.at
  %a = call float @llvm.sqrt.f32(float %x)
  %b = call float @llvm.sqrt.f32(float %a)
  %k.at = getelementptr i32, ptr %places, i64 %i
  %k = load i32, ptr %k.at
  %place = zext i32 %k to i64
  %b.to = getelementptr float, ptr %out, i64 %place
  store float %b, ptr %b.to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; run: @histogram(f32[0.0 x 5] => [3.0, 6.0, 1.0, 6.0, 3.0],
;   f32[1.0, 16.0, 81.0, 1.0, 16.0, 81.0, 1.0, 16.0, 1.0, 81.0], i32[0, 1, 1, 2, 0, 3, 3, 3, 1, 4], 10)
; asm x86_64 @histogram loop: has vsqrtps
; asm aarch64 @histogram loop: has fsqrt .4s
define void @histogram(ptr noalias %out, ptr %in, ptr %places, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %x.at = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %x.at
  %a = call float @llvm.sqrt.f32(float %x)
  %b = call float @llvm.sqrt.f32(float %a)
  %k.at = getelementptr i32, ptr %places, i64 %i
  %k = load i32, ptr %k.at
  %place = zext i32 %k to i64
  %old.at = getelementptr float, ptr %out, i64 %place
  %old = load float, ptr %old.at
  %new = fadd float %old, %b
  store float %new, ptr %old.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The running sum is in order, and its roots are vectors again.
; run: @roots_of_sums(f32[_ x 11] => [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0],
;   f32[1.0, 3.0, 5.0, 7.0, 9.0, 11.0, 13.0, 15.0, 17.0, 19.0, 21.0], 11)
; asm x86_64 @roots_of_sums loop: has vsqrtps
; asm ppc64le @roots_of_sums loop: has xvsqrtsp
define void @roots_of_sums(ptr %out, ptr %in, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi float [0.0, %entry], [%total, %loop]
  %x.at = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %x.at
  %total = fadd float %sum, %x
  %root = call float @llvm.sqrt.f32(float %total)
  %root.to = getelementptr float, ptr %out, i64 %i
  store float %root, ptr %root.to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; run: @dot(f32[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], f32[2.0 x 7, 3.0], 0.5) -> 63.5
; ssa all @dot: 1 of ReduceFAdd, at most 4 of Load
define float @dot(ptr %a, ptr %b, float %s0) {
  %a0.at = getelementptr float, ptr %a, i64 0
  %a0 = load float, ptr %a0.at
  %b0.at = getelementptr float, ptr %b, i64 0
  %b0 = load float, ptr %b0.at
  %p0 = fmul reassoc contract float %a0, %b0
  %s1 = fadd reassoc contract float %s0, %p0
  %a1.at = getelementptr float, ptr %a, i64 1
  %a1 = load float, ptr %a1.at
  %b1.at = getelementptr float, ptr %b, i64 1
  %b1 = load float, ptr %b1.at
  %p1 = fmul reassoc contract float %a1, %b1
  %s2 = fadd reassoc contract float %s1, %p1
  %a2.at = getelementptr float, ptr %a, i64 2
  %a2 = load float, ptr %a2.at
  %b2.at = getelementptr float, ptr %b, i64 2
  %b2 = load float, ptr %b2.at
  %p2 = fmul reassoc contract float %a2, %b2
  %s3 = fadd reassoc contract float %s2, %p2
  %a3.at = getelementptr float, ptr %a, i64 3
  %a3 = load float, ptr %a3.at
  %b3.at = getelementptr float, ptr %b, i64 3
  %b3 = load float, ptr %b3.at
  %p3 = fmul reassoc contract float %a3, %b3
  %s4 = fadd reassoc contract float %s3, %p3
  %a4.at = getelementptr float, ptr %a, i64 4
  %a4 = load float, ptr %a4.at
  %b4.at = getelementptr float, ptr %b, i64 4
  %b4 = load float, ptr %b4.at
  %p4 = fmul reassoc contract float %a4, %b4
  %s5 = fadd reassoc contract float %s4, %p4
  %a5.at = getelementptr float, ptr %a, i64 5
  %a5 = load float, ptr %a5.at
  %b5.at = getelementptr float, ptr %b, i64 5
  %b5 = load float, ptr %b5.at
  %p5 = fmul reassoc contract float %a5, %b5
  %s6 = fadd reassoc contract float %s5, %p5
  %a6.at = getelementptr float, ptr %a, i64 6
  %a6 = load float, ptr %a6.at
  %b6.at = getelementptr float, ptr %b, i64 6
  %b6 = load float, ptr %b6.at
  %p6 = fmul reassoc contract float %a6, %b6
  %s7 = fadd reassoc contract float %s6, %p6
  %a7.at = getelementptr float, ptr %a, i64 7
  %a7 = load float, ptr %a7.at
  %b7.at = getelementptr float, ptr %b, i64 7
  %b7 = load float, ptr %b7.at
  %p7 = fmul reassoc contract float %a7, %b7
  %s8 = fadd reassoc contract float %s7, %p7
  ret float %s8
}

; run: @strict(f32[1.0 x 4], 16777216.0) -> 16777216.0
; ssa all @strict: no ReduceFAdd
define float @strict(ptr %a, float %s0) {
  %x0.at = getelementptr float, ptr %a, i64 0
  %x0 = load float, ptr %x0.at
  %s1 = fadd float %s0, %x0
  %x1.at = getelementptr float, ptr %a, i64 1
  %x1 = load float, ptr %x1.at
  %s2 = fadd float %s1, %x1
  %x2.at = getelementptr float, ptr %a, i64 2
  %x2 = load float, ptr %x2.at
  %s3 = fadd float %s2, %x2
  %x3.at = getelementptr float, ptr %a, i64 3
  %x3 = load float, ptr %x3.at
  %s4 = fadd float %s3, %x3
  ret float %s4
}

; run: @saturate(i8[_ x 8] => [-128, -128, -127, 0, 126, 127, 127, 0],
;   f32[-inf, -128.5, -127.9, 0.9, 126.9, 127.5, 3.0e10, nan], 8)
; ssa all @saturate: has FPToSISat, no FPToSI
define void @saturate(ptr noalias %out, ptr %in, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %x.at = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %x.at
  %whole = fptosi float %x to i8
  %is_low = fcmp ole float %x, -128.0
  %floor = select i1 %is_low, i8 -128, i8 %whole
  %is_high = fcmp oge float %x, 127.0
  %within = select i1 %is_high, i8 127, i8 %floor
  %is_nan = fcmp uno float %x, %x
  %y = select i1 %is_nan, i8 0, i8 %within
  %y.to = getelementptr i8, ptr %out, i64 %i
  store i8 %y, ptr %y.to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A search's scalar loop must break ties between zeros as its lanes do.
; run: @greater(0.0, -0.0) -> -0.0
; llvm-wrong ppc64le: it uses `xsmaxcdp`, which under qemu 7.2 takes the first zero
define double @greater(double %a, double %b) {
  %is_greater = fcmp ogt double %a, %b
  %greater = select i1 %is_greater, double %a, double %b
  ret double %greater
}

; A load from one place, which the next iteration gets too.
; run: @delayed(i32[_ x 19] => [103, 6 x 18], i32[3], 19)
define void @delayed(ptr %out, ptr %in, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %before = phi i32 [100, %entry], [%x, %loop]
  %x = load i32, ptr %in
  %sum = add i32 %x, %before
  %to = getelementptr i32, ptr %out, i64 %i
  store i32 %sum, ptr %to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A load that only leaves the loop must still precede its store.
; run: @last_old(<1.0>, f32[7.0 x 8] => [1.0 x 8], f32[0.0 x 32], 8) -> 7.0
define float @last_old(<4 x float> %k, ptr noalias %out, ptr noalias %in, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr <4 x float>, ptr %in, i64 %i
  %x = load <4 x float>, ptr %from
  %to = getelementptr float, ptr %out, i64 %i
  %old = load float, ptr %to
  %sum = fadd <4 x float> %x, %k
  %new = extractelement <4 x float> %sum, i32 1
  store float %new, ptr %to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret float %old
}
