; The integers of more than 128 bits that LLVM's optimizer makes of vectors and masks.

; run: @window(i32[0..8]) -> 0x0500000004000000
define i64 @window(ptr %p) {
  %v = load <8 x i32>, ptr %p
  %w = bitcast <8 x i32> %v to i256
  %s = lshr i256 %w, 104
  %r = trunc i256 %s to i64
  ret i64 %r
}

; run: @shift_lanes(f32[1, 2, 3, 4, 5] => [0, 1, 2, 3, 4])
define void @shift_lanes(ptr %p) {
  %v = load <5 x float>, ptr %p, align 4
  %w = bitcast <5 x float> %v to i160
  %s = shl i160 %w, 32
  %r = bitcast i160 %s to <5 x float>
  store <5 x float> %r, ptr %p, align 4
  ret void
}

; run: @count(i8[0 x 70, 1, 0 x 59, 1, 1, 0 x 4]) -> 3, 70, 4
; run: @count(i8[0 x 136]) -> 0, 136, 136
define {i32, i32, i32} @count(ptr %p) {
  %v = load <136 x i8>, ptr %p, align 1
  %mask = icmp ne <136 x i8> %v, zeroinitializer
  %bits = bitcast <136 x i1> %mask to i136
  %ones = call i136 @llvm.ctpop(i136 %bits)
  %below = call i136 @llvm.cttz(i136 %bits, i1 false)
  %above = call i136 @llvm.ctlz(i136 %bits, i1 false)
  %a = trunc i136 %ones to i32
  %b = trunc i136 %below to i32
  %c = trunc i136 %above to i32
  %r0 = insertvalue {i32, i32, i32} poison, i32 %a, 0
  %r1 = insertvalue {i32, i32, i32} %r0, i32 %b, 1
  %r2 = insertvalue {i32, i32, i32} %r1, i32 %c, 2
  ret {i32, i32, i32} %r2
}

; run: @square(i64[-1, -1, 0, 0] => [1, 0, -2, -1])
; run: @square(i64[? x 4] => [? x 4])
define void @square(ptr %p) {
  %x = load i256, ptr %p
  %r = mul i256 %x, %x
  store i256 %r, ptr %p
  ret void
}
