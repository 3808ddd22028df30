; Loads and stores that go, or that become wider.

; run: @big_endian(i8[1, 2, 3, 4]) -> 0x01020304
; asm x86_64 @big_endian: at most 2 instructions
define i32 @big_endian(ptr %p) {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p3 = getelementptr i8, ptr %p, i64 3
  %b0 = load i8, ptr %p
  %b1 = load i8, ptr %p1
  %b2 = load i8, ptr %p2
  %b3 = load i8, ptr %p3
  %w0 = zext i8 %b0 to i32
  %w1 = zext i8 %b1 to i32
  %w2 = zext i8 %b2 to i32
  %w3 = zext i8 %b3 to i32
  %s0 = shl i32 %w0, 24
  %s1 = shl i32 %w1, 16
  %s2 = shl i32 %w2, 8
  %a = or i32 %s0, %s1
  %b = or i32 %a, %s2
  %c = or i32 %b, %w3
  ret i32 %c
}

; The first byte changes before the second is read.
; run: @disturbed(i8[1, 2] => [9, 2]) -> 0x0201
define i16 @disturbed(ptr %p) {
  %p1 = getelementptr i8, ptr %p, i64 1
  %b0 = load i8, ptr %p
  store i8 9, ptr %p
  %b1 = load i8, ptr %p1
  %w0 = zext i8 %b0 to i16
  %w1 = zext i8 %b1 to i16
  %s1 = shl i16 %w1, 8
  %a = or i16 %w0, %s1
  ret i16 %a
}

; run: @put_big_endian(i8[_ x 4] => [1, 2, 3, 4], 0x01020304)
; asm x86_64 @put_big_endian: at most 2 instructions
define void @put_big_endian(ptr %p, i32 %x) {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p3 = getelementptr i8, ptr %p, i64 3
  %s0 = lshr i32 %x, 24
  %s1 = lshr i32 %x, 16
  %s2 = lshr i32 %x, 8
  %b0 = trunc i32 %s0 to i8
  %b1 = trunc i32 %s1 to i8
  %b2 = trunc i32 %s2 to i8
  %b3 = trunc i32 %x to i8
  store i8 %b0, ptr %p
  store i8 %b1, ptr %p1
  store i8 %b2, ptr %p2
  store i8 %b3, ptr %p3
  ret void
}

; Both ways overwrite the first store.
; run: @overwritten(i32[0, 4] => [4, 4], 1) -> 1
; run: @overwritten(i32[0, 4] => [3, 4], 0) -> 2
; asm x86_64 @overwritten: no movl $77
define i32 @overwritten(ptr %p, i1 %c) {
  store i32 77, ptr %p
  br i1 %c, label %a, label %b
a:
  %q = getelementptr i32, ptr %p, i64 1
  %v = load i32, ptr %q
  store i32 %v, ptr %p
  ret i32 1
b:
  store i32 3, ptr %p
  ret i32 2
}

; Here one way may read it first.
; run: @read_first(i32[0] => [1], 0, 1) -> 77
define i32 @read_first(ptr %p, i64 %at, i1 %c) {
  store i32 77, ptr %p
  br i1 %c, label %a, label %b
a:
  %q = getelementptr i32, ptr %p, i64 %at
  %v = load i32, ptr %q
  store i32 1, ptr %p
  ret i32 %v
b:
  store i32 3, ptr %p
  ret i32 2
}

; The count stays in a register, though the bytes that are written may overlap it.
; run: @carried(i32[0] => [3], i8[9 x 4] => [0, 0, 0, 9], 3)
; asm aarch64 @carried loop: no ldr*
define void @carried(ptr %count, ptr %bytes, i32 %limit) {
  br label %loop
loop:
  %old = load i32, ptr %count
  %at = getelementptr i8, ptr %bytes, i32 %old
  store i8 0, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  %more = icmp slt i32 %new, %limit
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A store in one arm does not hide what the other arm knows, nor is it seen there.
; run: @known_in_both_arms(i32[5] => [6], 1) -> 10
; run: @known_in_both_arms(i32[5] => [15], 0) -> 8
; ssa all @known_in_both_arms: 1 of Load*
define i32 @known_in_both_arms(ptr %p, i32 %way) {
  %first = load i32, ptr %p
  %left = icmp ne i32 %way, 0
  br i1 %left, label %one, label %two
one:
  %a = load i32, ptr %p
  %more = add i32 %a, 1
  store i32 %more, ptr %p
  %twice = add i32 %first, %a
  ret i32 %twice
two:
  %b = load i32, ptr %p
  %thrice = mul i32 %b, 3
  store i32 %thrice, ptr %p
  %sum = add i32 %first, 3
  ret i32 %sum
}
