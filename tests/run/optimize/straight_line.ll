; Slots, folds, memory and small branches.

; run: @high_word(2.0) -> 0x40000000
; ssa all @high_word: no Load, no Store, no MemoryCopy
define i32 @high_word(double %x) {
  %a = alloca double
  %b = alloca [2 x i32]
  store double %x, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 8, i1 false)
  %high = getelementptr i32, ptr %b, i64 1
  %r = load i32, ptr %high
  ret i32 %r
}

@primes = private constant [3 x i16] [i16 2, i16 3, i16 5]

; run: @third_prime() -> 5
; ssa all @third_prime: 0 instructions
define i16 @third_prime() {
  %r = load i16, ptr getelementptr (i16, ptr @primes, i64 2)
  ret i16 %r
}

; run: @neighbours(i32[0..8] => [0, 1, 9, 3, 4, 5, 6, 7], 1, 9) -> 12
; ssa all @neighbours: 1 of Shl, 1 of Load, 1 of Add
define i32 @neighbours(ptr %p, i64 %i, i32 %x) {
  %i1 = add i64 %i, 1
  %i2 = add i64 %i, 2
  %p1 = getelementptr i32, ptr %p, i64 %i1
  %p2 = getelementptr i32, ptr %p, i64 %i2
  store i32 %x, ptr %p1
  %b = load i32, ptr %p2
  %a = load i32, ptr %p1
  %r = add i32 %a, %b
  ret i32 %r
}

; run: @distance(3, 10) -> 7
; run: @distance(10, 3) -> 7
; ssa all @distance: no Branch, has Abs
define i32 @distance(i32 %a, i32 %b) {
entry:
  %d = sub i32 %a, %b
  %negative = icmp slt i32 %d, 0
  br i1 %negative, label %flip, label %done
flip:
  %e = sub i32 0, %d
  br label %done
done:
  %r = phi i32 [%e, %flip], [%d, %entry]
  ret i32 %r
}

; run: @guarded_division(7, 0) -> 0
; run: @guarded_division(7, 2) -> 3
; ssa all @guarded_division: 1 of Branch
define i32 @guarded_division(i32 %a, i32 %b) {
entry:
  %positive = icmp sgt i32 %b, 0
  br i1 %positive, label %again, label %done
again:
  %nonzero = icmp ne i32 %b, 0
  br i1 %nonzero, label %divide, label %done
divide:
  %q = sdiv i32 %a, %b
  br label %done
done:
  %r = phi i32 [0, %entry], [1, %again], [%q, %divide]
  ret i32 %r
}

; run: @swap_halves(<1, 2>) -> <2, 1>
; ssa all @swap_halves: 1 instructions, has Shuffle
define <2 x i64> @swap_halves(<2 x i64> %v) {
  %a = extractelement <2 x i64> %v, i32 0
  %b = extractelement <2 x i64> %v, i32 1
  %low = insertelement <2 x i64> poison, i64 %b, i32 0
  %r = insertelement <2 x i64> %low, i64 %a, i32 1
  ret <2 x i64> %r
}
