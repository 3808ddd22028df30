; Loops that become vectors. `optimize::tests::nests` tries many more, at random.
; skip amdgpu: its lanes are threads

; run: @add(i32[_ x 19] => [1..20], i32[0..19], 19)
; run: @add(i32[_ x 3] => [1..4], i32[0..3], 3)
; asm x86_64 @add loop: has vpaddd|vpsubd ymm
; asm aarch64 @add loop: has add|sub .4s
; asm ppc64le @add loop: has vadduwm|vsubuwm
define void @add(ptr %out, ptr %in, i64 %count) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i32, ptr %in, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  %to = getelementptr i32, ptr %out, i64 %i
  store i32 %y, ptr %to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Each iteration reads what the one before wrote, which only the test at run time can tell.
; run: @add_to_itself(i32[0 x 41] => [0..41])
define void @add_to_itself(ptr %array) {
  %second = getelementptr i32, ptr %array, i64 1
  call void @add(ptr %second, ptr %array, i64 40)
  ret void
}

; In order, each one is lost beside 2^24. Partial sums would keep most of them.
; run: @strict_sum(f32[16777216.0, 1.0 x 63]) -> 16777216.0
define float @strict_sum(ptr %in) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi float [0.0, %entry], [%total, %loop]
  %from = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %from
  %total = fadd float %sum, %x
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 64
  br i1 %more, label %loop, label %done
done:
  ret float %total
}

; The same sums down 11 columns share vectors, and keep their order.
; run: @column_sums(f32[16777216.0 x 10, 0.0] => [16777216.0 x 10, 9.0], f32[1.0 x 99], 9, 11)
; asm x86_64 @column_sums loop: has vaddps ymm
; asm aarch64 @column_sums loop: has fadd .4s
define void @column_sums(ptr %sums, ptr %in, i64 %rows, i64 %columns) {
entry:
  br label %column
column:
  %j = phi i64 [0, %entry], [%next_j, %column_done]
  %place = getelementptr float, ptr %sums, i64 %j
  br label %row
row:
  %i = phi i64 [0, %column], [%next_i, %row]
  %start = mul i64 %i, %columns
  %index = add i64 %start, %j
  %from = getelementptr float, ptr %in, i64 %index
  %x = load float, ptr %from
  %sum = load float, ptr %place
  %total = fadd float %sum, %x
  store float %total, ptr %place
  %next_i = add nsw i64 %i, 1
  %more_rows = icmp slt i64 %next_i, %rows
  br i1 %more_rows, label %row, label %column_done
column_done:
  %next_j = add nsw i64 %j, 1
  %more_columns = icmp slt i64 %next_j, %columns
  br i1 %more_columns, label %column, label %done
done:
  ret void
}

; An iterator over a range, whose negative indices would count from the end.
; run: @iterate(i32[1..41] => [2..42], 40)
; ssa all @iterate: no Select
; asm x86_64 @iterate loop: has vpaddd|vpsubd ymm
define void @iterate(ptr %array, i64 %count) {
entry:
  br label %fetch
fetch:
  %left = phi i64 [%count, %entry], [%fewer, %body]
  %coming = phi i64 [0, %entry], [%later, %body]
  %is_valid = icmp sgt i64 %left, 0
  br i1 %is_valid, label %body, label %done
body:
  %fewer = add nsw i64 %left, -1
  %later = add i64 %coming, 1
  %is_negative = icmp slt i64 %coming, 0
  %wrapped = add i64 %coming, %count
  %index = select i1 %is_negative, i64 %wrapped, i64 %coming
  %place = getelementptr i32, ptr %array, i64 %index
  %x = load i32, ptr %place
  %y = add i32 %x, 1
  store i32 %y, ptr %place
  br label %fetch
done:
  ret void
}

; run: @clamp(<-40000, -5, 32767, 32768>) -> <-32768, -5, 32767, 32767>
; ssa all @clamp: no Select
define <4 x i32> @clamp(<4 x i32> %x) {
  %is_high = icmp sgt <4 x i32> %x, splat (i32 32767)
  %raised = call <4 x i32> @llvm.smax(<4 x i32> %x, <4 x i32> splat (i32 -32768))
  %clamped = select <4 x i1> %is_high, <4 x i32> splat (i32 32767), <4 x i32> %raised
  ret <4 x i32> %clamped
}

; Only the low 16 bits of the sum are needed.
; run: @weigh(<0, 1, 100, 255, 255, 7, 8, 9>, <0, 1, 200, 255, 0, 7, 8, 9>) -> <0, 0, 147, 226, 76, 6, 7, 7>
; asm x86_64 @weigh: no vpaddd
define <8 x i8> @weigh(<8 x i8> %a, <8 x i8> %b) {
  %x = zext <8 x i8> %a to <8 x i32>
  %y = zext <8 x i8> %b to <8 x i32>
  %p = mul <8 x i32> %x, splat (i32 77)
  %q = mul <8 x i32> %y, splat (i32 150)
  %sum = add <8 x i32> %p, %q
  %high = lshr <8 x i32> %sum, splat (i32 8)
  %byte = trunc <8 x i32> %high to <8 x i8>
  ret <8 x i8> %byte
}

; C's `for (int i = first; i < end; i++)` with a `long` end. The array's third element has index 0.
; run: @wide_bound(i32[0..19] => [1..20], -2, 17) -> 17
; run: @wide_bound(i32[5, 6, 7, 8] => [5, 7, 8, 8], -1, 1) -> 1
; run: @wide_bound(i32[5, 6, 7, 8] => [5, 6, 7, 8], 0, -4294967295) -> 0
; asm x86_64 @wide_bound loop: has vpaddd|vpsubd ymm
define i32 @wide_bound(ptr %array, i32 %first, i64 %end) {
entry:
  %middle = getelementptr i32, ptr %array, i64 2
  br label %test
test:
  %i = phi i32 [%first, %entry], [%next, %body]
  %wide = sext i32 %i to i64
  %goes_on = icmp slt i64 %wide, %end
  br i1 %goes_on, label %body, label %done
body:
  %place = getelementptr inbounds i32, ptr %middle, i64 %wide
  %x = load i32, ptr %place
  %y = add i32 %x, 1
  store i32 %y, ptr %place
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret i32 %i
}

; The chain's store comes first in each iteration, so the load of that element may not go ahead of it.
; run: @reads_its_chain(i16[9 x 40] => [1, 9, 3, 9, 7, 9, 15, 9, 31, 9, 63, 9, 127, 9, 255, 9, 9 x 24],
;   i16[_ x 8] => [1, 9, 49, 225, 961, 3969, 16129, -511], i64[0 x 8], 2, 8)
define void @reads_its_chain(ptr noalias %column, ptr noalias %out, ptr noalias %extra, i64 %stride, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carried = phi i16 [ 0, %entry ], [ %chain, %loop ]
  %doubled = shl i16 %carried, 1
  %chain = or i16 %doubled, 1
  %row = mul i64 %i, %stride
  %written = getelementptr i16, ptr %column, i64 %row
  store i16 %chain, ptr %written
  %twice = shl i64 %i, 1
  %offset = mul i64 %twice, %stride
  %read = getelementptr i8, ptr %column, i64 %offset
  %x = load i16, ptr %read
  %square = mul i16 %x, %x
  %source = getelementptr i64, ptr %extra, i64 %i
  %wide = load i64, ptr %source
  %narrow = trunc i64 %wide to i16
  %a = mul i16 %narrow, %square
  %b = xor i16 %a, %narrow
  %c = mul i16 %b, %a
  %d = sub i16 %c, %b
  %e = mul i16 %d, %c
  %sum = add i16 %square, %e
  %target = getelementptr i16, ptr %out, i64 %i
  store i16 %sum, ptr %target
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
