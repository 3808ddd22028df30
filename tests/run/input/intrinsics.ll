; Intrinsics that the back end's SSA has no operation for.
; skip llvm on amdgpu: it cannot select `modf`

; run: @signed_overflow(100, 27) -> 4
; run: @signed_overflow(100, 28) -> 5
; run: @signed_overflow(-128, 1) -> 2
; run: @signed_overflow(-128, -1) -> 5
; run: @signed_overflow(0, -128) -> 2
define i32 @signed_overflow(i8 %a, i8 %b) {
  %add = call {i8, i1} @llvm.sadd.with.overflow(i8 %a, i8 %b)
  %sub = call {i8, i1} @llvm.ssub.with.overflow(i8 %a, i8 %b)
  %mul = call {i8, i1} @llvm.smul.with.overflow(i8 %a, i8 %b)
  %r = call i32 @pack({i8, i1} %add, {i8, i1} %sub, {i8, i1} %mul)
  ret i32 %r
}

; run: @unsigned_overflow(255, 1) -> 1
; run: @unsigned_overflow(15, 17) -> 2
; run: @unsigned_overflow(16, 16) -> 4
define i32 @unsigned_overflow(i8 %a, i8 %b) {
  %add = call {i8, i1} @llvm.uadd.with.overflow(i8 %a, i8 %b)
  %sub = call {i8, i1} @llvm.usub.with.overflow(i8 %a, i8 %b)
  %mul = call {i8, i1} @llvm.umul.with.overflow(i8 %a, i8 %b)
  %r = call i32 @pack({i8, i1} %add, {i8, i1} %sub, {i8, i1} %mul)
  ret i32 %r
}

define internal i32 @pack({i8, i1} %a, {i8, i1} %b, {i8, i1} %c) {
  %fa = extractvalue {i8, i1} %a, 1
  %fb = extractvalue {i8, i1} %b, 1
  %fc = extractvalue {i8, i1} %c, 1
  %one = zext i1 %fa to i32
  %two = select i1 %fb, i32 2, i32 0
  %four = select i1 %fc, i32 4, i32 0
  %low = or i32 %one, %two
  %r = or i32 %low, %four
  ret i32 %r
}

; run: @three_way(-1, 1) -> -1, 1
; run: @three_way(5, 5) -> 0, 0
define {i32, i32} @three_way(i64 %a, i64 %b) {
  %s = call i32 @llvm.scmp(i64 %a, i64 %b)
  %u = call i32 @llvm.ucmp(i64 %a, i64 %b)
  %first = insertvalue {i32, i32} poison, i32 %s, 0
  %r = insertvalue {i32, i32} %first, i32 %u, 1
  ret {i32, i32} %r
}

; run: @saturating_shift(<1, -1, 3, -3>, <4, 31, 30, 30>) -> <16, -2147483648, 2147483647, -2147483648>
define <4 x i32> @saturating_shift(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.sshl.sat(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

; run: @powers(2, -2) -> 32.25
define float @powers(float %x, i32 %n) {
  %known = call float @llvm.powi(float %x, i32 5)
  %unknown = call float @llvm.powi(float %x, i32 %n)
  %r = fadd float %known, %unknown
  ret float %r
}

; run: @roundings(2.5) -> 1
define i64 @roundings(double %x) {
  %away = call i64 @llvm.lround.i64.f64(double %x)
  %even = call i64 @llvm.lrint.i64.f64(double %x)
  %r = sub i64 %away, %even
  ret i64 %r
}

; run: @split_exponent(-12) -> -0.75, 4
; run: @split_exponent(0x00000003) -> 0.75, -147
; run: @split_exponent(-0.0) -> -0.0, 0
define {float, i32} @split_exponent(float %x) {
  %r = call {float, i32} @llvm.frexp.f32.i32(float %x)
  ret {float, i32} %r
}

; run: @split_fraction(-2.25) -> -0.25, -2
; run: @split_fraction(-inf) -> -0.0, -inf
define {double, double} @split_fraction(double %x) {
  %r = call {double, double} @llvm.modf(double %x)
  ret {double, double} %r
}

; run: @ordered_sum(1e20, <-1e20, 1, 1, 1>) -> 3
; run: @ordered_sum(0.0, <-0.0>) -> 0.0
define float @ordered_sum(float %start, <4 x float> %v) {
  %r = call float @llvm.vector.reduce.fadd(float %start, <4 x float> %v)
  ret float %r
}

; run: @sum_in_any_order(<-0.0>) -> 0.0
; run: @sum_in_any_order(<1, 2, 3, 4>) -> 10
define float @sum_in_any_order(<4 x float> %v) {
  %r = call reassoc float @llvm.vector.reduce.fadd(float 0.0, <4 x float> %v)
  ret float %r
}

; run: @move_lanes(<10, 11, 12, 13>) -> <12, 13, 10, 12>
define <4 x i32> @move_lanes(<4 x i32> %v) {
  %reversed = call <4 x i32> @llvm.vector.reverse(<4 x i32> %v)
  %halves = call {<2 x i32>, <2 x i32>} @llvm.vector.deinterleave2(<4 x i32> %reversed)
  %even = extractvalue {<2 x i32>, <2 x i32>} %halves, 0
  %odd = extractvalue {<2 x i32>, <2 x i32>} %halves, 1
  %swapped = call <4 x i32> @llvm.vector.interleave2(<2 x i32> %odd, <2 x i32> %even)
  %low = call <2 x i32> @llvm.vector.extract.v2i32.v4i32(<4 x i32> %v, i64 0)
  %step = call <2 x i32> @llvm.stepvector.v2i32()
  %raised = add <2 x i32> %low, %step
  %r = call <4 x i32> @llvm.vector.insert.v4i32.v2i32(<4 x i32> %swapped, <2 x i32> %raised, i64 2)
  ret <4 x i32> %r
}
