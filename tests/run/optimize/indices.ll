; Counters as indices, and loops that shift an array.
; skip amdgpu: these are a CPU's choices

; A negative start is extended by its sign, and the counter is read after either exit.
; run: @find(i32[4, 5, 6, 7], -2, 2, 4) -> -2
; run: @find(i32[4, 5, 6, 7], -2, 2, 7) -> 1
; run: @find(i32[4, 5, 6, 7], -1, 2, 4) -> 102
; asm x86_64 @find loop: 1 of add*|lea*, no movs*
define i32 @find(ptr %p, i32 %from, i32 %to, i32 %wanted) {
  %middle = getelementptr i32, ptr %p, i64 2
  br label %loop
loop:
  %i = phi i32 [ %from, %0 ], [ %next, %latch ]
  %wide = sext i32 %i to i64
  %at = getelementptr i32, ptr %middle, i64 %wide
  %x = load i32, ptr %at
  %is_it = icmp eq i32 %x, %wanted
  br i1 %is_it, label %found, label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %to
  br i1 %more, label %loop, label %missing
found:
  ret i32 %i
missing:
  %code = add i32 %next, 100
  ret i32 %code
}

; The counter falls below zero, where its two extensions differ.
; run: @last_nonzero(i8[0, 3, 0, 0], 3) -> 1
; run: @last_nonzero(i8[0, 0, 0, 0], 3) -> 4294967295
define i64 @last_nonzero(ptr %p, i32 %from) {
  br label %loop
loop:
  %i = phi i32 [ %from, %0 ], [ %next, %latch ]
  %wide = sext i32 %i to i64
  %at = getelementptr i8, ptr %p, i64 %wide
  %x = load i8, ptr %at
  %is_it = icmp ne i8 %x, 0
  br i1 %is_it, label %found, label %latch
latch:
  %next = add nsw i32 %i, -1
  %unsigned = zext i32 %next to i64
  %more = icmp sge i32 %next, 0
  br i1 %more, label %loop, label %missing
found:
  ret i64 %wide
missing:
  ret i64 %unsigned
}

; An unsigned counter passes the sign bit.
; run: @past_the_sign(i8[1, 1, 1, 0], 2147483646) -> 2147483649
define i64 @past_the_sign(ptr %p, i32 %from) {
  %origin = getelementptr i8, ptr %p, i64 -2147483646
  br label %loop
loop:
  %i = phi i32 [ %from, %0 ], [ %next, %loop ]
  %wide = zext i32 %i to i64
  %at = getelementptr i8, ptr %origin, i64 %wide
  %x = load i8, ptr %at
  %next = add nuw i32 %i, 1
  %more = icmp ne i8 %x, 0
  br i1 %more, label %loop, label %out
out:
  ret i64 %wide
}

; run: @make_room(i16[1, 2, 3, 4, 5] => [1, 1, 2, 3, 5], 3)
; run: @make_room(i16[1, 2, 3] => [1, 1, 3], 1)
; ssa all @make_room: has MemoryMove*
define void @make_room(ptr %p, i64 %count) {
  br label %loop
loop:
  %i = phi i64 [ %count, %0 ], [ %less, %loop ]
  %less = add nsw i64 %i, -1
  %from = getelementptr i16, ptr %p, i64 %less
  %x = load i16, ptr %from
  %to = getelementptr i16, ptr %p, i64 %i
  store i16 %x, ptr %to
  %more = icmp sgt i64 %less, 0
  br i1 %more, label %loop, label %out
out:
  ret void
}

; run: @close_gap(i16[1, 2, 3, 4, 5] => [3, 4, 5, 4, 5], 3)
; ssa all @close_gap: has MemoryMove*
define void @close_gap(ptr %p, i64 %count) {
  %rest = getelementptr i16, ptr %p, i64 2
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %next, %loop ]
  %from = getelementptr i16, ptr %rest, i64 %i
  %x = load i16, ptr %from
  %to = getelementptr i16, ptr %p, i64 %i
  store i16 %x, ptr %to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %out
out:
  ret void
}

; It reads what it has just written, which no `memmove` does.
; run: @repeat_pair(i16[1, 2, 3, 4, 5] => [1, 2, 1, 2, 1], 3)
define void @repeat_pair(ptr %p, i64 %count) {
  %rest = getelementptr i16, ptr %p, i64 2
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %next, %loop ]
  %from = getelementptr i16, ptr %p, i64 %i
  %x = load i16, ptr %from
  %to = getelementptr i16, ptr %rest, i64 %i
  store i16 %x, ptr %to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %out
out:
  ret void
}

; The end of a row is past its start, so the count is known.
; run: @row_sum(i32[1, 2, 3, 4]) -> 10
; ssa all @row_sum: no Branch
define i32 @row_sum(ptr %p) {
  %end = getelementptr inbounds i8, ptr %p, i64 16
  br label %test
test:
  %at = phi ptr [ %p, %0 ], [ %next, %body ]
  %sum = phi i32 [ 0, %0 ], [ %total, %body ]
  %more = icmp ult ptr %at, %end
  br i1 %more, label %body, label %out
body:
  %x = load i32, ptr %at
  %total = add i32 %sum, %x
  %next = getelementptr inbounds i8, ptr %at, i64 4
  br label %test
out:
  ret i32 %sum
}

; A ring's index wraps at most once, and never falls below zero.
; run: @ring(0) -> 1
; run: @ring(5) -> 6
; run: @ring(6) -> 0
; run: @ring(20) -> 0
; ssa all @ring: no SRem, no URem
define i32 @ring(i32 %steps) {
  br label %loop
loop:
  %left = phi i32 [ %steps, %0 ], [ %less, %loop ]
  %at = phi i32 [ 0, %0 ], [ %wrapped, %loop ]
  %next = add nsw i32 %at, 1
  %wrapped = srem i32 %next, 7
  %less = add i32 %left, -1
  %more = icmp sgt i32 %left, 0
  br i1 %more, label %loop, label %out
out:
  ret i32 %wrapped
}

; One starts anywhere, and the other's step can pass the end twice.
; run: @other_rings(-20, 0) -> -499
; run: @other_rings(-20, 6) -> 100
define i32 @other_rings(i32 %start, i32 %steps) {
  br label %loop
loop:
  %left = phi i32 [ %steps, %0 ], [ %less, %loop ]
  %a = phi i32 [ %start, %0 ], [ %a_wrapped, %loop ]
  %b = phi i32 [ 0, %0 ], [ %b_wrapped, %loop ]
  %a_next = add nsw i32 %a, 1
  %a_wrapped = srem i32 %a_next, 7
  %b_next = add nsw i32 %b, 8
  %b_wrapped = srem i32 %b_next, 7
  %less = add i32 %left, -1
  %more = icmp sgt i32 %left, 0
  br i1 %more, label %loop, label %out
out:
  %hundreds = mul i32 %a_wrapped, 100
  %both = add i32 %hundreds, %b_wrapped
  ret i32 %both
}

; An index of one byte cannot reach the field after 256 elements, but does reach the last of them.
; run: @field_after(i8[0 x 257] => [0 x 255, 9, 5], 255) -> 14
; run: @field_after(i8[0 x 257] => [9, 0 x 254, 3, 5], 0) -> 8
; ssa all @field_after: 1 of Load*
define i8 @field_after(ptr %p, i8 %index) {
  %last = getelementptr i8, ptr %p, i64 255
  %field = getelementptr i8, ptr %p, i64 256
  store i8 3, ptr %last
  store i8 5, ptr %field
  %wide = zext i8 %index to i64
  %element = getelementptr i8, ptr %p, i64 %wide
  store i8 9, ptr %element
  %a = load i8, ptr %last
  %b = load i8, ptr %field
  %sum = add i8 %a, %b
  ret i8 %sum
}

; The first counter starts anywhere, so it is no index until its start is fixed.
; run: @undefined_counter(i64[1, 2, 3, 4, 5, 0], i64[0] => [_]) -> 15
define i64 @undefined_counter(ptr %p, ptr %junk) {
  br label %loop
loop:
  %n = phi i64 [ undef, %0 ], [ %n_next, %loop ]
  %i = phi i64 [ 0, %0 ], [ %i_next, %loop ]
  %sum = phi i64 [ 0, %0 ], [ %total, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %x = load i64, ptr %at
  %total = add i64 %sum, %x
  %n_next = add i64 %n, 1
  store volatile i64 %n_next, ptr %junk
  %i_next = add i64 %i, 1
  %done = icmp eq i64 %x, 0
  br i1 %done, label %out, label %loop
out:
  ret i64 %total
}
