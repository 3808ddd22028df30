; Integers and floats that no register holds, and operations that no instruction does.
; skip llvm on x86_64: it converts to bf16 by calls that GCC 12's libgcc lacks
; skip llvm on ppc64le: it cannot select conversions to bf16

; run: @odd_average(-5, 1) -> -2
; run: @odd_average(0x7fffff, 1) -> -4194304
define i24 @odd_average(i24 %x, i24 %y) {
  %sum = add i24 %x, %y
  %half = ashr i24 %sum, 1
  ret i24 %half
}

; run: @odd_store(i8[1..8] => [2..8, 0])
define void @odd_store(ptr %p) {
  %x = load i56, ptr %p, align 1
  %y = lshr i56 %x, 8
  store i56 %y, ptr %p, align 1
  ret void
}

; The first argument leaves an odd register, which a pair skips.
; run: @long_product(0, 0x10000000000000003, -2) -> -36893488147419103238
; asm aarch64 @long_product: at most 5 instructions
define i128 @long_product(i32 %unused, i128 %x, i128 %y) {
  %p = mul i128 %x, %y
  ret i128 %p
}

; run: @long_shift(-36893488147419103232, 0) -> -36893488147419103232
; run: @long_shift(-36893488147419103232, 3) -> -4611686018427387904
; run: @long_shift(-36893488147419103232, 64) -> -2
; run: @long_shift(-36893488147419103232, 127) -> -1
define i128 @long_shift(i128 %x, i128 %amount) {
  %y = ashr i128 %x, %amount
  ret i128 %y
}

; run: @long_remainder(0x100000000000000000, 1000) -> 856
define i128 @long_remainder(i128 %x, i128 %y) {
  %r = urem i128 %x, %y
  ret i128 %r
}

; The lowest bit breaks a tie.
; run: @long_to_float(0x1000001000000000000000001) -> 0x6f800001
; run: @long_to_float(-3) -> -3.0
define float @long_to_float(i128 %x) {
  %y = sitofp i128 %x to float
  ret float %y
}

; run: @by_seven(-2147483648) -> -306783378
; run: @by_seven(20) -> 2
; run: @by_seven(-6) -> 0
; asm aarch64 @by_seven: no sdiv
define i32 @by_seven(i32 %x) {
  %q = sdiv i32 %x, 7
  ret i32 %q
}

; run: @last_digit(-1) -> 5
; asm aarch64 @last_digit: no udiv
define i64 @last_digit(i64 %x) {
  %r = urem i64 %x, 10
  ret i64 %r
}

; run: @by_each(<-1>) -> <-1, 9362, 4095, 1>
; asm aarch64 @by_each: no udiv
define <4 x i16> @by_each(<4 x i16> %x) {
  %q = udiv <4 x i16> %x, <i16 1, i16 7, i16 16, i16 -1>
  ret <4 x i16> %q
}

; Just above a tie, which rounding to a float first would make a tie.
; run: @double_to_bf16(0x3ff0100000000001) -> 0x3f81
; run: @double_to_bf16(0x3ff0100000000000) -> 0x3f80
define i16 @double_to_bf16(double %x) {
  %y = fptrunc double %x to bfloat
  %bits = bitcast bfloat %y to i16
  ret i16 %bits
}

; run: @doubles_to_halves(<0x3ff0020000000001, 0x3ff0020000000000, 65520.0, -0.0>) -> <0x3c01, 0x3c00, 0x7c00, 0x8000>
define <4 x i16> @doubles_to_halves(<4 x double> %x) {
  %y = fptrunc <4 x double> %x to <4 x half>
  %bits = bitcast <4 x half> %y to <4 x i16>
  ret <4 x i16> %bits
}

; The product is a tie, and the addend is too small for even a double to notice.
; run: @bf16_fma(0x3f88, 0x3f88, 0x0080) -> 0x3f91
; llvm-wrong all: it rounds twice
define i16 @bf16_fma(i16 %a, i16 %b, i16 %c) {
  %x = bitcast i16 %a to bfloat
  %y = bitcast i16 %b to bfloat
  %z = bitcast i16 %c to bfloat
  %r = call bfloat @llvm.fma.bf16(bfloat %x, bfloat %y, bfloat %z)
  %bits = bitcast bfloat %r to i16
  ret i16 %bits
}

; run: @shift_bytes(i8[0..24] => [0, 0..23])
; asm aarch64 @shift_bytes: no bl|b
define void @shift_bytes(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr %next, ptr %p, i64 23, i1 false)
  ret void
}

; run: @fill(i8[0 x 9] => [-3 x 7, 0, 0], -3, 7)
define void @fill(ptr %p, i8 %byte, i64 %count) {
  call void @llvm.memset.p0.i64(ptr %p, i8 %byte, i64 %count, i1 false)
  ret void
}

; run: @atomic_sum(f32[1.5] => [4.0], 2.5) -> 1.5
define float @atomic_sum(ptr %p, float %x) {
  %old = atomicrmw fadd ptr %p, float %x seq_cst
  ret float %old
}
