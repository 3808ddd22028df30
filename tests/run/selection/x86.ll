; What x86's selector and finishing pass must find, and the corners where its instructions differ
; from the IR. Every target runs the calls.
; skip amdgpu: the GPUs have tests of their own for these

; run: @indexed(i32[1, 2, 3, 4, 5], 2, 10) -> 14
; asm x86_64 @indexed: has movl|addl 4(%rdi 4), at most 2 instructions
define i32 @indexed(ptr %p, i64 %i, i32 %x) {
  %j = add i64 %i, 1
  %at = getelementptr i32, ptr %p, i64 %j
  %v = load i32, ptr %at
  %r = add i32 %v, %x
  ret i32 %r
}

; run: @scaled_sum(100, 3) -> 131
; asm x86_64 @scaled_sum: 1 instruction, has leaq 7(%rdi 8)
define i64 @scaled_sum(i64 %a, i64 %b) {
  %s = shl i64 %b, 3
  %t = add i64 %a, %s
  %r = add i64 %t, 7
  ret i64 %r
}

; The second update must not be taken for a repeat of the first.
; run: @twice_in_place(i16[5] => [11], i16[0] => [0], 3)
; asm x86_64 @twice_in_place: 2 of addw (%rdi)
define void @twice_in_place(ptr %p, ptr %q, i16 %x) {
  %a = load i16, ptr %p
  %b = add i16 %a, %x
  store i16 %b, ptr %p
  store i16 0, ptr %q
  %c = load i16, ptr %p
  %d = add i16 %c, %x
  store i16 %d, ptr %p
  ret void
}

; run: @wide_sum(0xffffffffffffffff, 1) -> 0x10000000000000000
; asm x86_64 @wide_sum: has adcq, no set*
define i128 @wide_sum(i128 %a, i128 %b) {
  %r = add i128 %a, %b
  ret i128 %r
}

; run: @smaller(-3, 2) -> -3
; asm x86_64 @smaller: has cmov*, no j*
define i32 @smaller(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, %b
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

; run: @count_down(i64[1, 2, 3], 3) -> 6
; asm x86_64 @count_down loop: no test*, no cmp*
define i64 @count_down(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i64 [0, %entry], [%more, %loop]
  %at = getelementptr i64, ptr %p, i64 %i
  %v = load volatile i64, ptr %at
  %more = add i64 %sum, %v
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %end, label %loop
end:
  ret i64 %more
}

; The result is in the register of a factor, and then in that of the addend.
; run: @horner(2.0, 3.0, 5.0, 7.0) -> 29.0
; asm x86_64 @horner: 2 instructions, no vmov*
define double @horner(double %x, double %a, double %b, double %c) {
  %t = call double @llvm.fma.f64(double %a, double %x, double %b)
  %r = call double @llvm.fma.f64(double %t, double %x, double %c)
  ret double %r
}

; run: @loaded_factor(2.0, f32[3.0], 1.0) -> -5.0
; asm x86_64 @loaded_factor: 1 instruction, has vfnmadd132ss (%rdi)
define float @loaded_factor(float %x, ptr %p, float %c) {
  %v = load float, ptr %p
  %n = fneg float %v
  %r = call float @llvm.fma.f32(float %x, float %n, float %c)
  ret float %r
}

; run: @greatest(<0.0, -0.0, nan, 1.0, -0.0, 2.0, -inf, nan>, <-0.0, 0.0, 1.0, nan, -0.0, 3.0, nan, nan>) ->
;      <0.0, 0.0, nan, nan, -0.0, 3.0, nan, nan>
define <8 x float> @greatest(<8 x float> %a, <8 x float> %b) {
  %r = call <8 x float> @llvm.maximum.v8f32(<8 x float> %a, <8 x float> %b)
  ret <8 x float> %r
}

; run: @least(<0.0, -0.0, nan, 1.0>, <-0.0, 0.0, 1.0, nan>) -> <-0.0, -0.0, nan, nan>
; asm x86_64 @least: 3 instructions
define <4 x double> @least(<4 x double> %a, <4 x double> %b) {
  %r = call <4 x double> @llvm.minimum.v4f64(<4 x double> %a, <4 x double> %b)
  ret <4 x double> %r
}

; run: @greatest_number(<nan, 1.0, nan, 2.0>, <1.0, nan, nan, 3.0>) -> <1.0, 1.0, nan, 3.0>
; run: @greatest_number(<0.0, -0.0, -0.0, 0.0>, <-0.0, 0.0, -0.0, 0.0>) -> <0.0, 0.0, -0.0, 0.0>
; llvm-wrong x86_64: it takes either zero
define <4 x float> @greatest_number(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.maxnum.v4f32(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %r
}

; run: @rectified(<-0.0, nan, -1.0, 2.0>) -> <0.0, 0.0, 0.0, 2.0>
; asm x86_64 @rectified: 1 of vmaxps, at most 2 instructions
define <4 x float> @rectified(<4 x float> %a) {
  %r = call <4 x float> @llvm.maxnum.v4f32(<4 x float> %a, <4 x float> zeroinitializer)
  ret <4 x float> %r
}

; run: @saturated(<3e9, -3e9, nan, -1.5>) -> <2147483647, -2147483648, 0, -1>
define <4 x i32> @saturated(<4 x float> %a) {
  %r = call <4 x i32> @llvm.fptosi.sat.v4i32.v4f32(<4 x float> %a)
  ret <4 x i32> %r
}

; run: @unsigned_words(<0.5, 2147483648.0, 4294967040.0, 7.9>) -> <0, 0x80000000, 0xffffff00, 7>
define <4 x i32> @unsigned_words(<4 x float> %a) {
  %r = fptoui <4 x float> %a to <4 x i32>
  ret <4 x i32> %r
}

; run: @from_unsigned(<0, 0xffffffff, 0x80000081, 16777217>) ->
;      <0.0, 4294967296.0, 2147483904.0, 16777216.0>, <0.0, 4294967295.0, 2147483777.0, 16777217.0>
; asm x86_64 @from_unsigned: has vcvtdq2pd, no vcvtsi2*
define {<4 x float>, <4 x double>} @from_unsigned(<4 x i32> %a) {
  %s = uitofp <4 x i32> %a to <4 x float>
  %d = uitofp <4 x i32> %a to <4 x double>
  %p = insertvalue {<4 x float>, <4 x double>} poison, <4 x float> %s, 0
  %r = insertvalue {<4 x float>, <4 x double>} %p, <4 x double> %d, 1
  ret {<4 x float>, <4 x double>} %r
}

; run: @bytes_shifted(<-128 x 16>, <0, 1, 2, 3, 4, 5, 6, 7, 7, 6, 5, 4, 3, 2, 1, 0>) ->
;      <-128, -64, -32, -16, -8, -4, -2, -1, -1, -2, -4, -8, -16, -32, -64, -128>
; asm x86_64 @bytes_shifted: no vpextr*
define <16 x i8> @bytes_shifted(<16 x i8> %a, <16 x i8> %n) {
  %r = ashr <16 x i8> %a, %n
  ret <16 x i8> %r
}

; run: @wide_products(<-2, 3, 0x7fffffff, -2147483648>, <5, -7, 2, -2147483648>) ->
;      <-10, -21, 0xfffffffe, 0x4000000000000000>
; asm x86_64 @wide_products: 1 of vpmuldq, 3 instructions
define <4 x i64> @wide_products(<4 x i32> %a, <4 x i32> %b) {
  %x = sext <4 x i32> %a to <4 x i64>
  %y = sext <4 x i32> %b to <4 x i64>
  %r = mul <4 x i64> %x, %y
  ret <4 x i64> %r
}

; run: @halves(<1.0, 2.0, 65504.0, 0.5, 1.0 x 4>, <0.5, 2.0, 65504.0, 0.25, 1.0 x 4>) -> <1.5, 4.0, inf, 0.75, 2.0 x 4>
; asm x86_64 @halves: 2 of vcvtph2ps, 1 of vcvtps2ph, no callq
define <8 x half> @halves(<8 x half> %a, <8 x half> %b) {
  %r = fadd <8 x half> %a, %b
  ret <8 x half> %r
}

; Three lanes take a register of four, whose last lane must be off.
; run: @masked_copy(f32[0.0 x 3] => [1.0, 0.0, 3.0], f32[1.0, 2.0, 3.0], <1, 0, 1, 1>)
; asm x86_64 @masked_copy: 2 of vmaskmovps, no j*
define void @masked_copy(ptr %to, ptr %from, <4 x i32> %on) {
  %three = shufflevector <4 x i32> %on, <4 x i32> poison, <3 x i32> <i32 0, i32 1, i32 2>
  %mask = icmp ne <3 x i32> %three, zeroinitializer
  %v = call <3 x float> @llvm.masked.load.v3f32.p0(ptr align 4 %from, <3 x i1> %mask, <3 x float> poison)
  call void @llvm.masked.store.v3f32.p0(<3 x float> %v, ptr align 4 %to, <3 x i1> %mask)
  ret void
}

; The indices are also what the lanes that are off receive, which one register cannot be for both.
; run: @gathered(i32[10, 20, 30], <2, -1, 0, -9>) -> <30, -1, 10, -9>
; asm x86_64 @gathered: has vgatherdps 4), no j*
define <4 x i32> @gathered(ptr %p, <4 x i32> %i) {
  %mask = icmp sge <4 x i32> %i, zeroinitializer
  %at = getelementptr i32, ptr %p, <4 x i32> %i
  %r = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 %at, <4 x i1> %mask, <4 x i32> %i)
  ret <4 x i32> %r
}

; run: @any_negative(<1.0 x 7, -1.0>) -> 1
; run: @any_negative(<1.0 x 8>) -> 0
; asm x86_64 @any_negative: has vmovmskps
define i1 @any_negative(<8 x float> %a) {
  %mask = fcmp olt <8 x float> %a, zeroinitializer
  %r = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %mask)
  ret i1 %r
}

; run: @interleaved(<0..8>, <8..16>) -> <0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15>
; asm x86_64 @interleaved: 2 of vpunpck*, 2 of vinsertf128|vperm2f128
define <16 x i32> @interleaved(<8 x i32> %a, <8 x i32> %b) {
  %r = shufflevector <8 x i32> %a, <8 x i32> %b, <16 x i32> <i32 0, i32 8, i32 1, i32 9, i32 2,
      i32 10, i32 3, i32 11, i32 4, i32 12, i32 5, i32 13, i32 6, i32 14, i32 7, i32 15>
  ret <16 x i32> %r
}

; The upper halves are cleared before libm runs, and not where a wide vector is returned.
; run: @first_exponential(f32[0.0 x 8] => [0.0 x 8]) -> 1.0
; asm x86_64 @first_exponential: 1 of vzeroupper
; asm x86_64 @greatest: no vzeroupper
define float @first_exponential(ptr %p) {
  %v = load <8 x float>, ptr %p
  %w = fadd <8 x float> %v, %v
  store <8 x float> %w, ptr %p
  %x = extractelement <8 x float> %w, i32 0
  %r = call float @llvm.exp.f32(float %x)
  ret float %r
}

; The third and fourth floats are returned on the x87's stack, which an unused one must leave too.
define {float, double, float, double} @four(float %x, double %y) noinline {
  %a = insertvalue {float, double, float, double} zeroinitializer, float %x, 2
  %r = insertvalue {float, double, float, double} %a, double %y, 3
  ret {float, double, float, double} %r
}

; run: @four(1.5, 2.5) -> 0.0, 0.0, 1.5, 2.5
; run: @last_of_four(20) -> 20.0
define double @last_of_four(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [1, %entry], [%next, %loop]
  %y = sitofp i32 %i to double
  %all = call {float, double, float, double} @four(float 1.0, double %y)
  %next = add i32 %i, 1
  %done = icmp sgt i32 %next, %n
  br i1 %done, label %end, label %loop
end:
  %r = extractvalue {float, double, float, double} %all, 3
  ret double %r
}

; A value that was spilled for a call is read from its slot by its user.
; run: @across_call(0.0, 2.0) -> 2.0
; asm x86_64 @across_call: has vmulss (%rsp)
define float @across_call(float %x, float %y) {
  %e = call float @llvm.exp.f32(float %x)
  %r = fmul float %e, %y
  ret float %r
}

; run: @equal_floats(nan, nan) -> 2
; run: @equal_floats(-0.0, 0.0) -> 1
define i32 @equal_floats(double %a, double %b) {
  %same = fcmp oeq double %a, %b
  %r = select i1 %same, i32 1, i32 2
  ret i32 %r
}

; Lanes of an odd width are passed widened, until they fill a register.
; run: @odd_lanes(<1, 2, 3, 7>, <1, 2, 3, 4, 5, 6, 7, 2047>) -> <2, 4, 6, 11>
define <4 x i7> @odd_lanes(<4 x i4> %a, <8 x i12> %b) {
  %low = shufflevector <8 x i12> %b, <8 x i12> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %x = zext <4 x i4> %a to <4 x i7>
  %y = trunc <4 x i12> %low to <4 x i7>
  %sum = add <4 x i7> %x, %y
  ret <4 x i7> %sum
}
