; Bytes that C widens before it computes or compares.

; run: @twice(3) -> 6
; run: @twice(128) -> 27
; run: @twice(255) -> 229
; ssa all @twice: no ZExt, no Mul
define i8 @twice(i8 %x) {
  %wide = zext i8 %x to i32
  %up = shl i32 %wide, 1
  %top = ashr i32 %wide, 7
  %rest = mul i32 %top, 27
  %both = xor i32 %up, %rest
  %low = trunc i32 %both to i8
  ret i8 %low
}

; The carry is shifted into the byte, and the other shifts pass its end.
; run: @mean(200, 250) -> 225
define i8 @mean(i8 %x, i8 %y) {
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  %sum = add i32 %a, %b
  %half = lshr i32 %sum, 1
  %gone = shl i32 %a, 9
  %both = xor i32 %half, %gone
  %low = trunc i32 %both to i8
  ret i8 %low
}

; run: @is_high(i8[200]) -> 1
; run: @is_high(i8[199]) -> 0
; run: @is_high(i8[7]) -> 0
; asm x86_64 @is_high: no movz*
define i32 @is_high(ptr %p) {
  %x = load i8, ptr %p
  %wide = zext i8 %x to i32
  %high = icmp sgt i32 %wide, 199
  %result = zext i1 %high to i32
  ret i32 %result
}

; run: @signed_below(i16[-1]) -> 0
; run: @signed_below(i16[-3]) -> 1
; run: @signed_below(i16[9]) -> 1
define i32 @signed_below(ptr %p) {
  %x = load i16, ptr %p
  %wide = sext i16 %x to i32
  %below = icmp ult i32 %wide, -2
  %result = zext i1 %below to i32
  ret i32 %result
}

; run: @precedes(i8[5], i8[200]) -> 1
; run: @precedes(i8[200], i8[5]) -> 0
; asm x86_64 @precedes: 1 of movz*
define i32 @precedes(ptr %p, ptr %q) {
  %x = load i8, ptr %p
  %y = load i8, ptr %q
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  %less = icmp slt i32 %a, %b
  %result = zext i1 %less to i32
  ret i32 %result
}

; run: @same_number(i8[200], i8[200]) -> 0
; run: @same_number(i8[100], i8[100]) -> 1
define i32 @same_number(ptr %p, ptr %q) {
  %x = load i8, ptr %p
  %y = load i8, ptr %q
  %a = zext i8 %x to i32
  %b = sext i8 %y to i32
  %same = icmp eq i32 %a, %b
  %result = zext i1 %same to i32
  ret i32 %result
}

; run: @swapped(0x11223344) -> 0x44332211
; ssa x86_64 @swapped: 1 of ByteSwap, no Or
define i32 @swapped(i32 %x) {
  %a = lshr i32 %x, 24
  %down = lshr i32 %x, 8
  %b = and i32 %down, 65280
  %second = and i32 %x, 65280
  %c = shl i32 %second, 8
  %d = shl i32 %x, 24
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  %all = or i32 %abc, %d
  ret i32 %all
}

; One mask loses a bit.
; run: @nearly_swapped(0x11ff3344) -> 0x44337f11
define i32 @nearly_swapped(i32 %x) {
  %a = lshr i32 %x, 24
  %down = lshr i32 %x, 8
  %b = and i32 %down, 32512
  %second = and i32 %x, 65280
  %c = shl i32 %second, 8
  %d = shl i32 %x, 24
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  %all = or i32 %abc, %d
  ret i32 %all
}

; run: @rotate_left(0x80000001, 0) -> 0x80000001
; run: @rotate_left(0x80000001, 36) -> 0x18
; ssa all @rotate_left: has FunnelShl
define i32 @rotate_left(i32 %x, i32 %by) {
  %left = and i32 %by, 31
  %back = sub i32 0, %by
  %right = and i32 %back, 31
  %high = shl i32 %x, %left
  %low = lshr i32 %x, %right
  %both = or i32 %high, %low
  ret i32 %both
}

; run: @rotate_right(0x8000000000000003, 1) -> 0xc000000000000001
; run: @rotate_right(0x8000000000000003, 63) -> 7
; ssa all @rotate_right: has FunnelShr
define i64 @rotate_right(i64 %x, i32 %by) {
  %right = zext i32 %by to i64
  %rest = sub i32 64, %by
  %left = zext i32 %rest to i64
  %low = lshr i64 %x, %right
  %high = shl i64 %x, %left
  %both = or i64 %low, %high
  ret i64 %both
}

; Each loop runs once for zero.
; run: @ones(0) -> 13
; run: @ones(0x80000101) -> 19
; run: @ones(-1) -> 106
; ssa all @ones: no Branch
define i8 @ones(i32 %start) {
  br label %loop
loop:
  %x = phi i32 [ %start, %0 ], [ %rest, %loop ]
  %count = phi i8 [ 10, %0 ], [ %next, %loop ]
  %next = add i8 %count, 3
  %less = add i32 %x, -1
  %rest = and i32 %x, %less
  %done = icmp eq i32 %rest, 0
  br i1 %done, label %out, label %loop
out:
  ret i8 %next
}

; run: @width(0) -> 1
; run: @width(1) -> 1
; run: @width(1000) -> 10
; run: @width(-1) -> 64
; ssa all @width: no Branch
define i32 @width(i64 %start) {
  br label %loop
loop:
  %x = phi i64 [ %start, %0 ], [ %rest, %loop ]
  %count = phi i32 [ 0, %0 ], [ %next, %loop ]
  %next = add i32 %count, 1
  %rest = lshr i64 %x, 1
  %more = icmp ne i64 %rest, 0
  br i1 %more, label %loop, label %out
out:
  ret i32 %next
}
