; The forms of intrinsics that MLIR has no operation for.

; run: @scale(<3, 3, 3, -3>, <0, 2, -2, 4>) -> <3, 12, 0.75, -48>
define <4 x float> @scale(<4 x float> %x, <4 x i32> %e) {
  %r = call <4 x float> @llvm.ldexp(<4 x float> %x, <4 x i32> %e)
  ret <4 x float> %r
}

; run: @round(<2.5, -2.5>) -> <3, -3>
define <2 x i64> @round(<2 x double> %x) {
  %r = call <2 x i64> @llvm.lround(<2 x double> %x)
  ret <2 x i64> %r
}

; run: @canonical(i32[0x7f800001, 1, 0xff800000, 0x80000000] => [0x7fc00001 | 0x7fc00000, 1, 0xff800000, 0x80000000])
define void @canonical(ptr %p) {
  %x = load <4 x float>, ptr %p
  %r = call <4 x float> @llvm.canonicalize(<4 x float> %x)
  store <4 x float> %r, ptr %p
  ret void
}

define internal i32 @0() noinline {
  ret i32 7
}

; run: @calls_unnamed() -> 7
define i32 @calls_unnamed() {
  %r = call i32 @0()
  ret i32 %r
}
