; Comparisons, and what reads their flags.

; run: @choose_incremented(4096, 1, 7) -> 2
; run: @choose_incremented(4097, 1, 7) -> 7
; asm aarch64 @choose_incremented: 2 instructions, has csinc
define i32 @choose_incremented(i32 %a, i32 %b, i32 %c) {
  %less = icmp slt i32 %a, 4097
  %next = add i32 %b, 1
  %r = select i1 %less, i32 %next, i32 %c
  ret i32 %r
}

; run: @count_if(5, -3) -> 6
; run: @count_if(5, 3) -> 5
; asm aarch64 @count_if: 2 instructions
define i64 @count_if(i64 %a, i64 %b) {
  %same = icmp eq i64 %b, -3
  %one = zext i1 %same to i64
  %r = add i64 %a, %one
  ret i64 %r
}

; run: @narrow_compare(1, -1) -> 1
; run: @narrow_compare(-128, 127) -> 0
; asm aarch64 @narrow_compare: 3 instructions
define i1 @narrow_compare(i8 %a, i8 %b) {
  %r = icmp sgt i8 %a, %b
  ret i1 %r
}

; run: @in_range_or_flagged(3, 4, 1) -> 3
; run: @in_range_or_flagged(2, 4, 1) -> 0
; run: @in_range_or_flagged(4, 4, 1) -> 0
; run: @in_range_or_flagged(2, 4, nan) -> 2
; asm aarch64 @in_range_or_flagged: 4 instructions, has ccmp, has fccmp
define i32 @in_range_or_flagged(i32 %a, i32 %b, float %x) {
  %low = icmp sge i32 %a, 3
  %high = icmp ult i32 %a, %b
  %inside = and i1 %low, %high
  %odd = fcmp uno float %x, %x
  %any = or i1 %inside, %odd
  %r = select i1 %any, i32 %a, i32 0
  ret i32 %r
}

; run: @ordered_and_unequal(1, 2) -> 1
; run: @ordered_and_unequal(2, 1) -> 1
; run: @ordered_and_unequal(1, 1) -> 0
; run: @ordered_and_unequal(nan, 1) -> 0
; asm aarch64 @ordered_and_unequal: 3 instructions
define i1 @ordered_and_unequal(double %a, double %b) {
  %r = fcmp one double %a, %b
  ret i1 %r
}

; run: @two_choices(1, 2, 4) -> 6
; run: @two_choices(2, 1, 8) -> 10
; asm aarch64 @two_choices: 1 of cmp
define i64 @two_choices(i64 %a, i64 %b, i64 %c) {
  %less = icmp ult i64 %a, %b
  %x = select i1 %less, i64 %c, i64 %a
  %y = select i1 %less, i64 %b, i64 %c
  %r = xor i64 %x, %y
  ret i64 %r
}

; run: @subtract_if_fits(5, 3, 9) -> 2
; run: @subtract_if_fits(3, 5, 9) -> 9
; asm aarch64 @subtract_if_fits: 2 instructions, has subs
define i64 @subtract_if_fits(i64 %a, i64 %b, i64 %c) {
  %d = sub i64 %a, %b
  %fits = icmp sge i64 %a, %b
  %r = select i1 %fits, i64 %d, i64 %c
  ret i64 %r
}

; run: @branch_on_bit(i8[0] => [1], 0x10000000000)
; run: @branch_on_bit(i8[0], 0xffffffffff)
; asm aarch64 @branch_on_bit: has tbz|tbnz, no tst|cmp
define void @branch_on_bit(ptr %out, i64 %a) {
  %bit = and i64 %a, 1099511627776
  %go = icmp ne i64 %bit, 0
  br i1 %go, label %yes, label %no
yes:
  store volatile i8 1, ptr %out
  ret void
no:
  ret void
}

; run: @branch_on_sign(i8[0] => [1], -1)
; run: @branch_on_sign(i8[0], 1)
; asm aarch64 @branch_on_sign: has tbz|tbnz, no sxth
define void @branch_on_sign(ptr %out, i16 %a) {
  %go = icmp slt i16 %a, 0
  br i1 %go, label %yes, label %no
yes:
  store volatile i8 1, ptr %out
  ret void
no:
  ret void
}

; run: @branch_on_zero(i8[0] => [1], 0)
; run: @branch_on_zero(i8[0], 2)
; asm aarch64 @branch_on_zero: has cbz|cbnz, no cmp
define void @branch_on_zero(ptr %out, i32 %a) {
  %go = icmp eq i32 %a, 0
  br i1 %go, label %yes, label %no
yes:
  store volatile i8 1, ptr %out
  ret void
no:
  ret void
}

; run: @tree_and_table(-2147483648, i32[9] => [0]) -> 0
; run: @tree_and_table(-7, i32[9] => [1]) -> 1
; run: @tree_and_table(10, i32[9] => [0]) -> 0
; run: @tree_and_table(14, i32[9] => [3]) -> 9
; run: @tree_and_table(15, i32[9] => [3]) -> 9
; run: @tree_and_table(18, i32[9] => [1]) -> 1
; run: @tree_and_table(1000, i32[9] => [2]) -> 4
; run: @tree_and_table(1001, i32[9] => [2]) -> 4
; run: @tree_and_table(1002, i32[9] => [2]) -> 4
; run: @tree_and_table(2147483647, i32[9] => [3]) -> 9
; run: @tree_and_table(9, i32[9]) -> -1
; run: @tree_and_table(13, i32[9]) -> -1
; run: @tree_and_table(19, i32[9]) -> -1
; run: @tree_and_table(999, i32[9]) -> -1
; run: @tree_and_table(1003, i32[9]) -> -1
; asm aarch64 @tree_and_table: has br
define i32 @tree_and_table(i32 %a, ptr %out) {
entry:
  switch i32 %a, label %done [
    i32 -2147483648, label %case0
    i32 -7, label %case1
    i32 10, label %case0
    i32 11, label %case1
    i32 12, label %case2
    i32 14, label %case3
    i32 15, label %case3
    i32 16, label %case0
    i32 17, label %case2
    i32 18, label %case1
    i32 1000, label %case2
    i32 1001, label %case2
    i32 1002, label %case2
    i32 2147483647, label %case3
  ]
case0:
  store volatile i32 0, ptr %out
  br label %done
case1:
  store volatile i32 1, ptr %out
  br label %done
case2:
  store volatile i32 2, ptr %out
  br label %done
case3:
  store volatile i32 3, ptr %out
  br label %done
done:
  %r = phi i32 [-1, %entry], [0, %case0], [1, %case1], [4, %case2], [9, %case3]
  ret i32 %r
}

; asm aarch64 @endless: at most 1 instruction, has b
define void @endless() {
entry:
  br label %loop
loop:
  br label %again
again:
  br label %loop
}
