; The calls that the compiler invents never reach a module's own function of that name.
; skip llvm: they do there
; skip amdgpu: it invents no calls

define i32 @pow(i32 %x) {
  ret i32 %x
}

; run: @power(2, 3) -> 8
define double @power(double %x, i32 %n) {
  %r = call double @llvm.powi(double %x, i32 %n)
  ret double %r
}

; run: @exp2f(3) -> 9
define float @exp2f(float %x) {
  %power = call float @llvm.exp2(float %x)
  %r = fadd float %power, 1.0
  ret float %r
}

@log2 = global i64 5

; run: @logarithm(8) -> 3
define double @logarithm(double %x) {
  %r = call double @llvm.log2(double %x)
  ret double %r
}

define internal double @fmod(double %x, double %y) noinline {
  ret double 100.0
}

; run: @remainder_and_own(7, 4) -> 103
define double @remainder_and_own(double %x, double %y) {
  %libm = frem double %x, %y
  %own = call double @fmod(double %x, double %y)
  %r = fadd double %libm, %own
  ret double %r
}

define internal i32 @memset() noinline {
  ret i32 4
}

; run: @fill_and_own(i8[0 x 3] => [9, 9, 0], 2) -> 4
define i32 @fill_and_own(ptr %p, i64 %n) {
  call void @llvm.memset(ptr %p, i8 9, i64 %n, i1 false)
  %r = call i32 @memset()
  ret i32 %r
}

define hidden void @memmove() {
  ret void
}

; run: @shift(i8[1, 2, 3, 4] => [1, 1, 2, 3], 3)
define void @shift(ptr %p, i64 %n) {
  %to = getelementptr i8, ptr %p, i64 1
  call void @llvm.memmove(ptr %to, ptr %p, i64 %n, i1 false)
  ret void
}

define internal i16 @__atomic_load() noinline {
  ret i16 4
}

; run: @misaligned_and_own(i8[0 x 15, 1, 2]) -> 0x205
define i16 @misaligned_and_own(ptr %base) {
  %p = getelementptr i8, ptr %base, i64 15
  %held = load atomic i16, ptr %p acquire, align 1
  %own = call i16 @__atomic_load()
  %r = add i16 %held, %own
  ret i16 %r
}
