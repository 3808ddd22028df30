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
