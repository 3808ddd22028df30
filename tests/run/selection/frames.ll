; Parameters and results beyond the registers, and frames of every kind.

; run: @wide_integer_on_stack(0, 0, 0, 0, 0, 0, 0, 0x10000000000000000, -1) -> 0xffffffffffffffff
define i128 @wide_integer_on_stack(i64 %x0, i64 %x1, i64 %x2, i64 %x3, i64 %x4, i64 %x5, i64 %x6, i128 %wide, i8 %last) {
  %w = sext i8 %last to i128
  %r = add i128 %wide, %w
  ret i128 %r
}

; run: @wide_integer_result(1, 0x20000000000000003) -> 1, 0x20000000000000003
define {i64, i128} @wide_integer_result(i64 %a, i128 %b) {
  %first = insertvalue {i64, i128} poison, i64 %a, 0
  %r = insertvalue {i64, i128} %first, i128 %b, 1
  ret {i64, i128} %r
}

; run: @array_on_stack(0, 0, 0, 0, 0, 0, 1, 2, 30, 4) -> 26
define float @array_on_stack([6 x double] %first, [3 x float] %second, float %last) {
  %x = extractvalue [3 x float] %second, 2
  %r = fsub float %x, %last
  ret float %r
}

; run: @many_results(7) -> 0, 0, 0, 0, 0, 0, 0, 0, 7, 3, <2>
define {[9 x i64], i8, <4 x float>} @many_results(i64 %a) {
  %first = insertvalue {[9 x i64], i8, <4 x float>} {[9 x i64] zeroinitializer, i8 3, <4 x float> splat (float 2.0)}, i64 %a, 0, 8
  ret {[9 x i64], i8, <4 x float>} %first
}

; run: @short_vectors(<1..5>, <1, 0, 0, 1>, <5, 6>) -> <1, 6, 0, 4>
define <4 x i8> @short_vectors(<4 x i8> %a, <4 x i1> %m, <2 x half> %h) {
  %x = extractelement <2 x half> %h, i32 1
  %n = fptosi half %x to i8
  %b = insertelement <4 x i8> zeroinitializer, i8 %n, i32 1
  %r = select <4 x i1> %m, <4 x i8> %a, <4 x i8> %b
  ret <4 x i8> %r
}

; run: @large_frame(99999) -> 321
; skip amdgpu @large_frame: a lane has less scratch memory than this
define i32 @large_frame(i64 %i) {
  %small = alloca i32
  %big = alloca [100000 x i32]
  %other = alloca [100000 x i32]
  %last = getelementptr i32, ptr %other, i64 99999
  %at = getelementptr i32, ptr %big, i64 %i
  store volatile i32 1, ptr %small
  store i32 20, ptr %last
  store volatile i32 300, ptr %at
  %any = getelementptr i32, ptr %other, i64 %i
  %a = load volatile i32, ptr %small
  %b = load i32, ptr %any
  %c = load volatile i32, ptr %at
  %ab = add i32 %a, %b
  %r = add i32 %ab, %c
  ret i32 %r
}

; run: @over_aligned(5) -> 0
; skip amdgpu @over_aligned: a GPU's frame has a fixed size
define i64 @over_aligned(i64 %n) {
  %fixed = alloca i8, align 256
  %grown = alloca i8, i64 %n, align 8192
  store volatile i8 1, ptr %fixed
  store volatile i8 2, ptr %grown
  %a = ptrtoint ptr %fixed to i64
  %b = ptrtoint ptr %grown to i64
  %x = and i64 %a, 255
  %y = and i64 %b, 8191
  %r = or i64 %x, %y
  ret i64 %r
}

; run: @leaf(1, 5) -> 4
; asm aarch64 @leaf: 1 instruction
define i64 @leaf(i64 %a, i64 %b) {
  %r = sub i64 %b, %a
  ret i64 %r
}

; skip amdgpu @last_of_copies: a GPU takes `byval` only in private memory
define i32 @last_of_copies(ptr byval([7 x i8]) %short, ptr byval([100 x i32]) %long) noinline {
  %end = getelementptr i8, ptr %short, i64 6
  %byte = load i8, ptr %end
  %at = getelementptr i32, ptr %long, i64 99
  %word = load i32, ptr %at
  store volatile i32 0, ptr %at
  %wide = zext i8 %byte to i32
  %r = add i32 %word, %wide
  ret i32 %r
}

; run: @pass_copies(i8[1..8], i32[0..100]) -> 106
; skip amdgpu @pass_copies: a GPU takes `byval` only in private memory
define i32 @pass_copies(ptr %short, ptr %long) {
  %r = call i32 @last_of_copies(ptr byval([7 x i8]) %short, ptr byval([100 x i32]) %long)
  ret i32 %r
}

define [9 x i64] @ninth(i64 %a) noinline {
  %r = insertvalue [9 x i64] zeroinitializer, i64 %a, 8
  ret [9 x i64] %r
}

; run: @receive_many(7) -> 7
define i64 @receive_many(i64 %a) {
  %all = call [9 x i64] @ninth(i64 %a)
  %r = extractvalue [9 x i64] %all, 8
  ret i64 %r
}

; run: @tail(1) -> 2.7182817 within 1 ulp
; asm aarch64 @tail: 1 instruction, has b
define float @tail(float %x) {
  %r = call float @llvm.exp.f32(float %x)
  ret float %r
}

; run: @convert_from_stack(0, 0, 0, 0, 0, 0, 0, 0, -5) -> -5
; asm aarch64 @convert_from_stack: 2 instructions, no scvtf w
define float @convert_from_stack([8 x i64] %in_registers, i32 %n) {
  %r = sitofp i32 %n to float
  ret float %r
}

; A vector of one doubleword takes eight bytes of the stack, and a float's register.
; run: @one_lane_vectors(<0..16>, <0..16>, 5, 6, 7.0) -> 18
define i64 @one_lane_vectors(<16 x i32> %a, <16 x i32> %b, <1 x i64> %c, <1 x i64> %d, double %e) {
  %sum = add <1 x i64> %c, %d
  %lane = extractelement <1 x i64> %sum, i32 0
  %last = fptosi double %e to i64
  %r = add i64 %lane, %last
  ret i64 %r
}

; Too many results for registers lie in memory as their struct does.
; run: @odd_results(<1, 2, 3, 4>, <0..48>) -> <1, 2, 3, 4>, 9, <0..48>
; skip amdgpu @odd_results: a GPU returns only in registers
define {<4 x i8>, i8, <48 x i32>} @odd_results(<4 x i8> %short, <48 x i32> %long) {
  %first = insertvalue {<4 x i8>, i8, <48 x i32>} {<4 x i8> poison, i8 9, <48 x i32> poison}, <4 x i8> %short, 0
  %all = insertvalue {<4 x i8>, i8, <48 x i32>} %first, <48 x i32> %long, 2
  ret {<4 x i8>, i8, <48 x i32>} %all
}
