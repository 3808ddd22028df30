; Scalar integer arithmetic that one instruction can do with its neighbours.

; run: @add_large_immediate(5) -> -8187
; asm aarch64 @add_large_immediate: 1 instruction
define i64 @add_large_immediate(i64 %a) {
  %r = add i64 %a, -8192
  ret i64 %r
}

; run: @add_shifted(1280, 1) -> 11
; run: @add_shifted(?, ?) -> ?
; asm aarch64 @add_shifted: 1 instruction
define i64 @add_shifted(i64 %a, i64 %b) {
  %s = lshr i64 %a, 7
  %r = add i64 %s, %b
  ret i64 %r
}

; run: @subtract_extended(1, -3) -> 13
; asm aarch64 @subtract_extended: 1 instruction, has sub sxth
define i64 @subtract_extended(i64 %a, i16 %b) {
  %w = sext i16 %b to i64
  %s = shl i64 %w, 2
  %r = sub i64 %a, %s
  ret i64 %r
}

; run: @multiply_subtract(3, 4, 5) -> -7
; asm aarch64 @multiply_subtract: 1 instruction, has msub
define i32 @multiply_subtract(i32 %a, i32 %b, i32 %c) {
  %p = mul i32 %a, %b
  %r = sub i32 %c, %p
  ret i32 %r
}

; run: @multiply_wide_add(-65536, 65536, 1) -> -4294967295
; asm aarch64 @multiply_wide_add: 1 instruction, has smaddl
define i64 @multiply_wide_add(i32 %a, i32 %b, i64 %c) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %p = mul i64 %x, %y
  %r = add i64 %p, %c
  ret i64 %r
}

; run: @multiply_high(-1, -1) -> -2
; asm aarch64 @multiply_high: 1 instruction, has umulh
define i64 @multiply_high(i64 %a, i64 %b) {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %p = mul i128 %x, %y
  %h = lshr i128 %p, 64
  %r = trunc i128 %h to i64
  ret i64 %r
}

; run: @times_nine(-5) -> -45
; asm aarch64 @times_nine: at most 2 instructions, no mul
define i64 @times_nine(i64 %a) {
  %r = mul i64 %a, 9
  ret i64 %r
}

; run: @times_fourteen(-5) -> -70
; asm aarch64 @times_fourteen: at most 2 instructions, no mul
define i64 @times_fourteen(i64 %a) {
  %r = mul i64 %a, 14
  ret i64 %r
}

; run: @times_minus_six(-5) -> 30
; asm aarch64 @times_minus_six: at most 2 instructions, no mul
define i64 @times_minus_six(i64 %a) {
  %r = mul i64 %a, -6
  ret i64 %r
}

; run: @and_not_rotated(-1, 0x12345678) -> 0xcba987ed
; asm aarch64 @and_not_rotated: 1 instruction, has bic ror
define i32 @and_not_rotated(i32 %a, i32 %b) {
  %s = call i32 @llvm.fshl.i32(i32 %b, i32 %b, i32 8)
  %n = xor i32 %s, -1
  %r = and i32 %n, %a
  ret i32 %r
}

; run: @extract_field(0x123456789abcdef0) -> 0x167
; asm aarch64 @extract_field: 1 instruction, has ubfx
define i64 @extract_field(i64 %a) {
  %s = lshr i64 %a, 36
  %r = and i64 %s, 1023
  ret i64 %r
}

; run: @extract_signed_field(0x0f800000) -> -128
; asm aarch64 @extract_signed_field: 1 instruction, has sbfx
define i32 @extract_signed_field(i32 %a) {
  %s = shl i32 %a, 4
  %r = ashr i32 %s, 20
  ret i32 %r
}

; run: @insert_field(-1, 0x312) -> 0xfffff12f
; asm aarch64 @insert_field: 1 instruction, has bfi
define i32 @insert_field(i32 %a, i32 %b) {
  %kept = and i32 %a, -4081
  %low = and i32 %b, 255
  %moved = shl i32 %low, 4
  %r = or i32 %kept, %moved
  ret i32 %r
}

; run: @insert_narrow_field(-1, 2) -> 250
define i32 @insert_narrow_field(i32 %a, i32 %b) {
  %x = trunc i32 %a to i8
  %y = trunc i32 %b to i8
  %kept = and i8 %x, -8
  %low = and i8 %y, 7
  %both = or i8 %kept, %low
  %r = zext i8 %both to i32
  ret i32 %r
}

; run: @shift_masked_amount(3, 66) -> 12
; asm aarch64 @shift_masked_amount: 1 instruction
define i64 @shift_masked_amount(i64 %a, i64 %b) {
  %n = and i64 %b, 63
  %r = shl i64 %a, %n
  ret i64 %r
}

; run: @funnel(1, 2, 0) -> 2
; run: @funnel(1, 2, 33) -> 0x80000001
define i32 @funnel(i32 %a, i32 %b, i32 %n) {
  %r = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 %n)
  ret i32 %r
}

; run: @extend_word_result(-1, -1) -> 0xfffffffe
; asm aarch64 @extend_word_result: 1 instruction
define i64 @extend_word_result(i32 %a, i32 %b) {
  %s = add i32 %a, %b
  %r = zext i32 %s to i64
  ret i64 %r
}

; run: @extend_truncated(-1) -> 0xffffffff
; asm aarch64 @extend_truncated: 1 instruction
define i64 @extend_truncated(i64 %a) {
  %low = trunc i64 %a to i32
  %r = zext i32 %low to i64
  ret i64 %r
}

; run: @constant_mask() -> 0xff00ff00ff00ff
; asm aarch64 @constant_mask: 1 instruction
define i64 @constant_mask() {
  ret i64 u0xff00ff00ff00ff
}

; run: @constant_inverted() -> 0xffffffff1234ffff
; asm aarch64 @constant_inverted: 1 instruction
define i64 @constant_inverted() {
  ret i64 u0xffffffff1234ffff
}

; run: @constant_nearly_mask() -> 0x5555123455555555
; asm aarch64 @constant_nearly_mask: 2 instructions
define i64 @constant_nearly_mask() {
  ret i64 u0x5555123455555555
}

; run: @constant_any() -> 0x123456789abcdef1
; asm aarch64 @constant_any: 4 instructions
define i64 @constant_any() {
  ret i64 u0x123456789abcdef1
}
