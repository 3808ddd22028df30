; Jump threading, switches, sets of constants, and hints.

declare i1 @llvm.expect.i1(i1, i1)

; The number that a scope's cleanup switches on is gone.
; run: @cleanup(i32[5] => [6], 1) -> 7
; run: @cleanup(i32[5], 0) -> -1
; ssa all @cleanup: no Switch
define i32 @cleanup(ptr %p, i32 %go) {
  %stops = icmp eq i32 %go, 0
  br i1 %stops, label %leave, label %work
work:
  store i32 6, ptr %p
  br label %leave
leave:
  %way = phi i32 [ 1, %0 ], [ 0, %work ]
  switch i32 %way, label %never [ i32 0, label %on
                                  i32 1, label %out ]
on:
  ret i32 7
out:
  ret i32 -1
never:
  unreachable
}

; run: @lookup(3) -> 31
; run: @lookup(4) -> 28
; run: @lookup(5) -> 9
; run: @lookup(6) -> 30
; run: @lookup(2) -> 9
; run: @lookup(67) -> 9
; run: @lookup(-1) -> 9
; ssa all @lookup: no Switch
define i32 @lookup(i32 %x) {
  switch i32 %x, label %join [ i32 3, label %a
                               i32 4, label %b
                               i32 6, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %days = phi i32 [ 9, %0 ], [ 31, %a ], [ 28, %b ], [ 30, %c ]
  ret i32 %days
}

; run: @is_space(32) -> 1
; run: @is_space(9) -> 1
; run: @is_space(13) -> 1
; run: @is_space(11) -> 0
; run: @is_space(73) -> 0
; run: @is_space(-55) -> 0
; asm x86_64 @is_space: has bt*, at most 1 of cmp*
define i32 @is_space(i32 %c) {
  %a = icmp eq i32 %c, 32
  br i1 %a, label %yes, label %second
second:
  %b = icmp eq i32 %c, 9
  br i1 %b, label %yes, label %third
third:
  %d = icmp eq i32 %c, 13
  br i1 %d, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

; run: @is_vowel(97) -> 1
; run: @is_vowel(117) -> 1
; run: @is_vowel(98) -> 0
; run: @is_vowel(33) -> 0
; run: @is_vowel(-95) -> 0
; asm x86_64 @is_vowel: has bt*
define i32 @is_vowel(i8 %c) {
  switch i8 %c, label %no [ i8 97, label %yes
                            i8 101, label %yes
                            i8 105, label %yes
                            i8 117, label %yes ]
yes:
  ret i32 1
no:
  ret i32 0
}

; run: @is_lower(96) -> 0
; run: @is_lower(97) -> 1
; run: @is_lower(122) -> 1
; run: @is_lower(123) -> 0
; asm x86_64 @is_lower: 1 of cmp*
define i32 @is_lower(i32 %c) {
  %above = icmp sge i32 %c, 97
  br i1 %above, label %second, label %no
second:
  %below = icmp sle i32 %c, 122
  br i1 %below, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

; The way that is expected falls through, so the branch is on the other's condition.
; run: @weighted(i32[0] => [1], 3, 4) -> 0
; run: @weighted(i32[0], 4, 3) -> 1
; asm x86_64 @weighted: has jl
define i32 @weighted(ptr %p, i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  br i1 %less, label %rare, label %usual, !prof !0
rare:
  store i32 1, ptr %p
  ret i32 0
usual:
  ret i32 1
}

; run: @expected(i32[0] => [1], 3, 4) -> 0
; asm x86_64 @expected: has jl
define i32 @expected(ptr %p, i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  %hinted = call i1 @llvm.expect.i1(i1 %less, i1 false)
  br i1 %hinted, label %rare, label %usual
rare:
  store i32 1, ptr %p
  ret i32 0
usual:
  ret i32 1
}

; run: @rolled(i32[0 x 8] => [0..8])
; ssa all @rolled: 1 of Store
define void @rolled(ptr %p) {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  store i32 %i, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 8
  br i1 %more, label %loop, label %done, !llvm.loop !1
done:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2000}
!1 = distinct !{!1, !2, !3}
!2 = !{!"llvm.loop.unroll.disable"}
!3 = !{!"llvm.loop.vectorize.enable", i1 false}

; The factor's bits show that the loop runs four times.
; run: @by_eleven(5) -> 39
; ssa x86_64 @by_eleven: no Phi
define i32 @by_eleven(i32 %x) {
  br label %loop
loop:
  %factor = phi i32 [ 11, %0 ], [ %rest, %loop ]
  %power = phi i32 [ %x, %0 ], [ %twice, %loop ]
  %product = phi i32 [ 0, %0 ], [ %next, %loop ]
  %bit = trunc i32 %factor to i1
  %term = select i1 %bit, i32 %power, i32 0
  %next = xor i32 %product, %term
  %twice = shl i32 %power, 1
  %rest = lshr i32 %factor, 1
  %more = icmp ne i32 %rest, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; The count changes only if the first test passes, which the way round the loop has shown.
; run: @chain(i32[1, 2, 3, 0], 9) -> 6
; run: @chain(i32[1, 2, 3, 0], 2) -> 0
; run: @chain(i32[0], 2) -> 2
define i32 @chain(ptr %links, i32 %most) {
  br label %loop
loop:
  %at = phi i32 [ 0, %0 ], [ %link, %loop ]
  %left = phi i32 [ %most, %0 ], [ %kept, %loop ]
  %place = getelementptr i32, ptr %links, i32 %at
  %link = load i32, ptr %place
  %goes_on = icmp ne i32 %link, 0
  %less = add i32 %left, -1
  %kept = select i1 %goes_on, i32 %less, i32 %left
  %has_more = icmp ne i32 %less, 0
  %both = and i1 %goes_on, %has_more
  br i1 %both, label %loop, label %out
out:
  ret i32 %kept
}

; The zero is set before the branch, so the load needs no jump around it.
; run: @or_zero(i32[4], 1, 5) -> 20
; run: @or_zero(i32[4], 0, 5) -> 0
; asm x86_64 @or_zero: no jmp*
define i32 @or_zero(ptr %p, i32 %has, i32 %factor) {
  %none = icmp eq i32 %has, 0
  br i1 %none, label %join, label %read
read:
  %x = load i32, ptr %p
  br label %join
join:
  %y = phi i32 [ 0, %0 ], [ %x, %read ]
  %product = mul i32 %y, %factor
  ret i32 %product
}

; Both arms update one place, and then a third store may replace that.
; run: @adjust(i32[10] => [13], 1, 3)
; run: @adjust(i32[10] => [7], 0, 3)
; run: @adjust(i32[10] => [99], 1, 300)
; ssa x86_64 @adjust: no Branch, 1 of Store*
define void @adjust(ptr %p, i32 %up, i32 %by) {
  %rises = icmp ne i32 %up, 0
  br i1 %rises, label %add, label %subtract
add:
  %a = load i32, ptr %p
  %more = add i32 %a, %by
  store i32 %more, ptr %p
  br label %limit
subtract:
  %b = load i32, ptr %p
  %less = sub i32 %b, %by
  store i32 %less, ptr %p
  br label %limit
limit:
  %now = load i32, ptr %p
  %is_high = icmp sgt i32 %now, 99
  br i1 %is_high, label %cut, label %out
cut:
  store i32 99, ptr %p
  br label %out
out:
  ret void
}

; The last store may be to the same place or to another, so the third stays behind its branch.
; run: @not_the_last(i32[0, 0] => [2, 0], 0, 0)
; run: @not_the_last(i32[0, 0] => [1, 2], 1, 0)
; run: @not_the_last(i32[0, 0] => [3, 2], 1, 1)
define void @not_the_last(ptr %p, i64 %index, i32 %again) {
  %q = getelementptr i32, ptr %p, i64 %index
  store i32 1, ptr %p
  store i32 2, ptr %q
  %does = icmp ne i32 %again, 0
  br i1 %does, label %third, label %out
third:
  store i32 3, ptr %p
  br label %out
out:
  ret void
}

; One arm swaps the register that the other sets to a constant. On x86-64 these values take every
; scratch register, so the swap has none to go through.
; run: @swapped_arm(i64[0..9] => [0, 1, 2, 3, 4, 5, 77, 2, 8], 2)
; run: @swapped_arm(i64[0..9] => [0, 1, 2, 6, 4, 5, 3, 1, 8], 1)
; asm x86_64 @swapped_arm: has xchgq
define void @swapped_arm(ptr %p, i64 %way) {
  %p1 = getelementptr i64, ptr %p, i64 1
  %p2 = getelementptr i64, ptr %p, i64 2
  %p3 = getelementptr i64, ptr %p, i64 3
  %p4 = getelementptr i64, ptr %p, i64 4
  %p5 = getelementptr i64, ptr %p, i64 5
  %p6 = getelementptr i64, ptr %p, i64 6
  %p7 = getelementptr i64, ptr %p, i64 7
  %v0 = load volatile i64, ptr %p
  %v1 = load volatile i64, ptr %p1
  %v2 = load volatile i64, ptr %p2
  %v3 = load volatile i64, ptr %p3
  %v4 = load volatile i64, ptr %p4
  %v5 = load volatile i64, ptr %p5
  %v6 = load volatile i64, ptr %p6
  %swaps = icmp slt i64 %way, 2
  br i1 %swaps, label %swap, label %set
set:
  br label %join
swap:
  fence syncscope("singlethread") seq_cst
  br label %join
join:
  %x = phi i64 [ %v3, %set ], [ %v6, %swap ]
  %y = phi i64 [ 77, %set ], [ %v3, %swap ]
  store volatile i64 %v0, ptr %p
  store volatile i64 %v1, ptr %p1
  store volatile i64 %v2, ptr %p2
  store volatile i64 %x, ptr %p3
  store volatile i64 %v4, ptr %p4
  store volatile i64 %v5, ptr %p5
  store volatile i64 %y, ptr %p6
  store volatile i64 %way, ptr %p7
  ret void
}

; One arm copies into a register that the other reads, as a later member of a list, and then sets.
; run: @listed_arm(i64[0..8] => [0, 1, 2, 3, 4, 5, 6, 7], i64[_ x 8] => [0, 2, 4, 6, 1, 3, 5, 7], 1)
; run: @listed_arm(i64[0..8] => [0, 1, 0, 1, 4, 5, 6, 7], i64[0..8] => [0, 1, 2, 3, 4, 5, 6, 7], 2)
; asm aarch64 @listed_arm: has st4
define void @listed_arm(ptr %p, ptr %out, i32 %way) {
  %p1 = getelementptr <2 x i64>, ptr %p, i64 1
  %p2 = getelementptr <2 x i64>, ptr %p, i64 2
  %p3 = getelementptr <2 x i64>, ptr %p, i64 3
  %v0 = load volatile <2 x i64>, ptr %p, align 8
  %v1 = load volatile <2 x i64>, ptr %p1, align 8
  %v2 = load volatile <2 x i64>, ptr %p2, align 8
  %v3 = load volatile <2 x i64>, ptr %p3, align 8
  %skips = icmp sgt i32 %way, 1
  br i1 %skips, label %join, label %store
store:
  %low = shufflevector <2 x i64> %v0, <2 x i64> %v1, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %high = shufflevector <2 x i64> %v2, <2 x i64> %v3, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %records = shufflevector <4 x i64> %low, <4 x i64> %high,
                           <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 1, i32 3, i32 5, i32 7>
  store <8 x i64> %records, ptr %out, align 8
  %w0 = load volatile <2 x i64>, ptr %p, align 8
  %w1 = load volatile <2 x i64>, ptr %p1, align 8
  br label %join
join:
  %x = phi <2 x i64> [ %v0, %0 ], [ %w0, %store ]
  %y = phi <2 x i64> [ %v0, %0 ], [ %w1, %store ]
  store volatile <2 x i64> %x, ptr %p, align 8
  store volatile <2 x i64> %y, ptr %p1, align 8
  ret void
}
