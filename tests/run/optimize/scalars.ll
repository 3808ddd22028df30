; What ordinary C leaves to the optimizer: comparators, scopes, state machines and recurrences.
; skip amdgpu: these passes are for the CPUs

; run: @is_before(-1, 1) -> 1
; run: @is_before(1, 1) -> 0
; run: @is_before(2147483647, -2147483648) -> 0
; ssa all @is_before: 1 of ICmp*, no Sub
define zeroext i1 @is_before(i32 %x, i32 %y) {
  %above = icmp sgt i32 %x, %y
  %below = icmp sgt i32 %y, %x
  %one = zext i1 %above to i32
  %other = zext i1 %below to i32
  %order = sub i32 %one, %other
  %test = icmp slt i32 %order, 0
  ret i1 %test
}

; run: @is_not_after(-1, 1) -> 0
; run: @is_not_after(1, 1) -> 1
; run: @is_not_after(0, -1) -> 1
; ssa all @is_not_after: 1 of ICmp*, no Select
define zeroext i1 @is_not_after(i32 %x, i32 %y) {
  %below = icmp ult i32 %x, %y
  %differs = icmp ne i32 %x, %y
  %rest = zext i1 %differs to i32
  %order = select i1 %below, i32 -1, i32 %rest
  %test = icmp sle i32 %order, 0
  ret i1 %test
}

; The signed order says nothing of the unsigned one.
; run: @mixes_orders(-1, 1) -> 1
; run: @mixes_orders(0, 1) -> 0
; run: @mixes_orders(1, 1) -> 1
define zeroext i1 @mixes_orders(i32 %x, i32 %y) {
  %above = icmp ugt i32 %x, %y
  %below = icmp slt i32 %x, %y
  %one = zext i1 %above to i32
  %other = zext i1 %below to i32
  %order = sub i32 %one, %other
  %test = icmp eq i32 %order, 0
  ret i1 %test
}

; run: @row_and_column(-47, 10, i32[_] => [-7]) -> -4
; run: @row_and_column(47, -10, i32[_] => [7]) -> -4
; run: @row_and_column(40, 10, i32[_] => [0]) -> 0
; asm x86_64 @row_and_column: 1 of idiv*
; asm ppc64le @row_and_column: 1 of div*|mod*
define i32 @row_and_column(i32 %at, i32 %width, ptr %out) {
  %column = srem i32 %at, %width
  store i32 %column, ptr %out
  %is_first = icmp eq i32 %column, 0
  br i1 %is_first, label %first, label %later
first:
  ret i32 0
later:
  %row = sdiv i32 %at, %width
  ret i32 %row
}

; Neither division may move to where the divisor can be zero.
; run: @guarded_divisions(47, 0, 0) -> 0
; run: @guarded_divisions(47, 10, 1) -> 4
; run: @guarded_divisions(47, 10, 2) -> 7
define i32 @guarded_divisions(i32 %a, i32 %b, i32 %way) {
  switch i32 %way, label %none [ i32 1, label %divide
                                 i32 2, label %rest ]
divide:
  %quotient = udiv i32 %a, %b
  ret i32 %quotient
rest:
  %remainder = urem i32 %a, %b
  ret i32 %remainder
none:
  ret i32 0
}

; clang leaves two scopes through their cleanups, with a code that says where to go on.
; run: @find_end(i8[-1, -1, 5, -1], 4) -> 2
; run: @find_end(i8[-1, -1, -1, -1], 4) -> -1
; ssa all @find_end: no Select
define i64 @find_end(ptr %bytes, i64 %count) {
entry:
  br label %test
test:
  %at = phi i64 [ 0, %entry ], [ %next, %step ]
  %held = phi i64 [ undef, %entry ], [ %kept, %step ]
  %is_inside = icmp slt i64 %at, %count
  br i1 %is_inside, label %body, label %outer
body:
  %address = getelementptr i8, ptr %bytes, i64 %at
  %byte = load i8, ptr %address
  %goes_on = icmp slt i8 %byte, 0
  br i1 %goes_on, label %inner, label %found
found:
  br label %inner
inner:
  %code = phi i32 [ 0, %body ], [ 1, %found ]
  %kept = phi i64 [ %held, %body ], [ %at, %found ]
  switch i32 %code, label %outer [ i32 0, label %step ]
step:
  %next = add i64 %at, 1
  br label %test
outer:
  %why = phi i32 [ 2, %test ], [ %code, %inner ]
  %value = phi i64 [ %held, %test ], [ %kept, %inner ]
  switch i32 %why, label %return [ i32 2, label %missing ]
missing:
  br label %return
return:
  %result = phi i64 [ %value, %outer ], [ -1, %missing ]
  ret i64 %result
}

; Every state is a case, so the default goes.
; run: @cycle(i32[1, 0, 1, 1, 1, 1, 1] => [1, 0, 1, 10, 20, 1, 1], 7) -> 1
; ssa all @cycle: has Unreachable, 2 of Store
define i32 @cycle(ptr %words, i64 %count) {
entry:
  br label %head
head:
  %at = phi i64 [ 0, %entry ], [ %next, %latch ]
  %state = phi i32 [ 0, %entry ], [ %new, %latch ]
  %address = getelementptr i32, ptr %words, i64 %at
  switch i32 %state, label %stray [ i32 0, label %start
                                    i32 1, label %wait
                                    i32 2, label %third
                                    i32 3, label %fourth ]
start:
  br label %latch
wait:
  %word = load i32, ptr %address
  %is_set = icmp ne i32 %word, 0
  %chosen = select i1 %is_set, i32 2, i32 %state
  br label %latch
third:
  store i32 10, ptr %address
  br label %latch
fourth:
  store i32 20, ptr %address
  br label %latch
stray:
  store i32 99, ptr %address
  br label %latch
latch:
  %new = phi i32 [ 1, %start ], [ %chosen, %wait ], [ 3, %third ], [ 0, %fourth ], [ 0, %stray ]
  %next = add i64 %at, 1
  %is_done = icmp eq i64 %next, %count
  br i1 %is_done, label %exit, label %head
exit:
  %last = sub i32 %new, 1
  ret i32 %last
}

; One state is no case, so the default stays.
; run: @stray_cycle(i32[0 x 5] => [0, 10, 20, 99, 0], 5)
define void @stray_cycle(ptr %words, i64 %count) {
entry:
  br label %head
head:
  %at = phi i64 [ 0, %entry ], [ %next, %latch ]
  %state = phi i32 [ 0, %entry ], [ %new, %latch ]
  %address = getelementptr i32, ptr %words, i64 %at
  switch i32 %state, label %stray [ i32 0, label %latch
                                    i32 2, label %third
                                    i32 3, label %fourth ]
third:
  store i32 10, ptr %address
  br label %latch
fourth:
  store i32 20, ptr %address
  br label %latch
stray:
  store i32 99, ptr %address
  br label %latch
latch:
  %new = phi i32 [ 2, %head ], [ 3, %third ], [ 1, %fourth ], [ 0, %stray ]
  %next = add i64 %at, 1
  %is_done = icmp eq i64 %next, %count
  br i1 %is_done, label %exit, label %head
exit:
  ret void
}

; The terms are added to each other first, and that sum may wrap where the first did not.
; run: @carried_sum(i32[2000000000, 2000000000, 7, 5], 2, -1000000000) -> -397483636
; run: @carried_sum(i32[1, 2, 3, 4], 2, 64) -> 24
; ssa all @carried_sum: no Add nsw
define i32 @carried_sum(ptr %pairs, i64 %count, i32 %start) {
entry:
  br label %body
body:
  %at = phi i64 [ 0, %entry ], [ %next, %body ]
  %carried = phi i32 [ %start, %entry ], [ %sum, %body ]
  %first = getelementptr [2 x i32], ptr %pairs, i64 %at, i64 0
  %second = getelementptr [2 x i32], ptr %pairs, i64 %at, i64 1
  %a = load volatile i32, ptr %first
  %b = load volatile i32, ptr %second
  %half = ashr i32 %carried, 1
  %part = add nsw i32 %half, %a
  %sum = add i32 %part, %b
  %next = add i64 %at, 1
  %is_done = icmp eq i64 %next, %count
  br i1 %is_done, label %exit, label %body
exit:
  ret i32 %sum
}

; Where the state was just found to be zero, the next load does not wait for it.
; run: @matches(i8[1, 1, 2, 1, 2, 2], 6, i8[1, 2, 0], i64[0, 0, 0]) -> 0
; run: @matches(i8[2, 1, 1, 2], 4, i8[1, 2, 0], i64[0, 0, 0]) -> 2
; ssa all @matches: 3 of Phi 0
define i64 @matches(ptr %text, i64 %count, ptr %pattern, ptr %fallbacks) {
entry:
  br label %head
head:
  %at = phi i64 [ 0, %entry ], [ %next, %join ]
  %state = phi i64 [ 0, %entry ], [ %new, %join ]
  %place = getelementptr i8, ptr %text, i64 %at
  %byte = load i8, ptr %place
  %is_first = icmp eq i64 %state, 0
  br i1 %is_first, label %join, label %check
check:
  %wanted_at = getelementptr i8, ptr %pattern, i64 %state
  %wanted = load i8, ptr %wanted_at
  %fits = icmp eq i8 %wanted, %byte
  br i1 %fits, label %join, label %back
back:
  %fallback_at = getelementptr i64, ptr %fallbacks, i64 %state
  %fallback = load i64, ptr %fallback_at
  br label %join
join:
  %from = phi i64 [ %state, %head ], [ %state, %check ], [ %fallback, %back ]
  %expected_at = getelementptr i8, ptr %pattern, i64 %from
  %expected = load i8, ptr %expected_at
  %is_hit = icmp eq i8 %expected, %byte
  %step = zext i1 %is_hit to i64
  %new = add i64 %from, %step
  %next = add i64 %at, 1
  %is_done = icmp eq i64 %next, %count
  br i1 %is_done, label %exit, label %head
exit:
  ret i64 %new
}

; A store to one field of any record leaves the other field of every record.
; run: @other_field(i32[1, 2, 3, 4] => [1, 2, 3, 9], 1, 1) -> 6
; ssa all @other_field: 1 of Load
define i32 @other_field(ptr %records, i64 %i, i64 %j) {
  %key = getelementptr [2 x i32], ptr %records, i64 %i, i64 0
  %value = getelementptr [2 x i32], ptr %records, i64 %j, i64 1
  %before = load i32, ptr %key
  store i32 9, ptr %value
  %after = load i32, ptr %key
  %sum = add i32 %before, %after
  ret i32 %sum
}

; A wider store reaches the next record.
; run: @straddled_field(i32[1, 2, 3, 4] => [1, 9, 0, 4], 1, 0) -> 3
define i32 @straddled_field(ptr %records, i64 %i, i64 %j) {
  %key = getelementptr [2 x i32], ptr %records, i64 %i, i64 0
  %value = getelementptr [2 x i32], ptr %records, i64 %j, i64 1
  %before = load i32, ptr %key
  store i64 9, ptr %value, align 4
  %after = load i32, ptr %key
  %sum = add i32 %before, %after
  ret i32 %sum
}

; The sum has no flag, but its bits show that it cannot wrap.
; run: @next_bucket(i32[0..5], -1) -> 4
; ssa all @next_bucket: no Add
define i32 @next_bucket(ptr %counts, i32 %key) {
  %digit = and i32 %key, 3
  %next = add i32 %digit, 1
  %index = zext i32 %next to i64
  %address = getelementptr i32, ptr %counts, i64 %index
  %count = load i32, ptr %address
  ret i32 %count
}

; As C++'s max gives a reference to one of its arguments.
; run: @larger(i32[-5] => [0]) -> 7
; run: @larger(i32[9] => [9]) -> 9
; ssa all @larger: 1 of Load, 1 of Store
define i32 @larger(ptr %p) {
  %zero = alloca i32
  %seven = alloca i32
  store i32 0, ptr %zero
  store i32 7, ptr %seven
  %x = load i32, ptr %p
  %is_negative = icmp slt i32 %x, 0
  %first = select i1 %is_negative, ptr %zero, ptr %p
  %y = load i32, ptr %first
  %is_small = icmp slt i32 %y, 7
  %second = select i1 %is_small, ptr %seven, ptr %first
  %z = load i32, ptr %second
  store i32 %y, ptr %p
  ret i32 %z
}

; The store may have changed either, so the choice is read again.
; run: @chosen_after_store(i32[1, 2] => [1, 8], 1, 1) -> 8
; run: @chosen_after_store(i32[1, 2] => [8, 2], 1, 0) -> 2
define i32 @chosen_after_store(ptr %p, i64 %i, i64 %j) {
  %other = getelementptr i32, ptr %p, i64 %i
  %written = getelementptr i32, ptr %p, i64 %j
  %x = load i32, ptr %p
  %y = load i32, ptr %other
  %is_less = icmp slt i32 %x, %y
  %chosen = select i1 %is_less, ptr %other, ptr %p
  store i32 8, ptr %written
  %z = load i32, ptr %chosen
  ret i32 %z
}

; The width is read for the test and for the row, and is the same each time.
; run: @fill_row(f32[1 x 40] => [1 x 20, 0.5 x 20], i32[20], 1)
; ssa all @fill_row: 1 of Load
; asm x86_64 @fill_row loop: has vmovups
define void @fill_row(ptr noalias %cells, ptr %shape, i32 %row) {
entry:
  br label %test
test:
  %column = phi i32 [ 0, %entry ], [ %next, %body ]
  %width = load i32, ptr %shape
  %is_inside = icmp slt i32 %column, %width
  br i1 %is_inside, label %body, label %exit
body:
  %start = mul nsw i32 %row, %width
  %index = add nsw i32 %start, %column
  %cell = getelementptr float, ptr %cells, i32 %index
  store float 0.5, ptr %cell
  %next = add nsw i32 %column, 1
  br label %test
exit:
  ret void
}
