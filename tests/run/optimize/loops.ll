; Hoisting, promotion, strength reduction and unrolling.

; Each 1.0 is lost beside 2^24, unless the ones are added up first.
; run: @ordered_sum(f32[16777216, 1 x 8], 9) -> 16777216
; run: @ordered_sum(f32[1], 0) -> -0.0
; ssa all @ordered_sum: no Shl, no Mul
define float @ordered_sum(ptr %p, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %body]
  %sum = phi float [-0.0, %entry], [%more, %body]
  %inside = icmp slt i64 %i, %n
  br i1 %inside, label %body, label %done
body:
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %more = fadd float %sum, %x
  %next = add i64 %i, 1
  br label %test
done:
  ret float %sum
}

; run: @split_sum(f32[0..11], 11) -> 55
; run: @split_sum(f32[0..11], 3) -> 3
; run: @split_sum(f32[-0.0 x 8], 8) -> -0.0
; run: @split_sum(f32[0..43], 43) -> 903
; ssa aarch64 @split_sum: 6 of Load, 9 of FAdd, 1 of ReduceFAdd
define float @split_sum(ptr %p, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %body]
  %sum = phi float [-0.0, %entry], [%more, %body]
  %inside = icmp slt i64 %i, %n
  br i1 %inside, label %body, label %done
body:
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %more = fadd reassoc float %sum, %x
  %next = add i64 %i, 1
  br label %test
done:
  ret float %sum
}

; run: @private_total(i32[100] => [115], i32[0..6], 6)
; run: @private_total(i32[100] => [104], i32[4], -3)
; ssa all @private_total: 1 of Store
define void @private_total(ptr noalias %total, ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %old = load i32, ptr %total
  %new = add i32 %old, %x
  store i32 %new, ptr %total
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @shared_total(ptr %total, ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %old = load i32, ptr %total
  %new = add i32 %old, %x
  store i32 %new, ptr %total
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; run: @total_among_its_terms(i32[1 x 6] => [1, 1, 9, 1, 1, 1], 6)
define void @total_among_its_terms(ptr %p, i64 %n) {
  %total = getelementptr i32, ptr %p, i64 2
  call void @shared_total(ptr %total, ptr %p, i64 %n)
  ret void
}

; run: @column_sum(i32[0..21], 3, 7) -> 63
; run: @column_sum(i32[5], 0, 9) -> 45
define i32 @column_sum(ptr %p, i32 %stride, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %index = mul nsw i32 %i, %stride
  %at = getelementptr i32, ptr %p, i32 %index
  %x = load i32, ptr %at
  %more = add i32 %sum, %x
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}

; The counter passes 127 and goes on from -128, until it lands on the bound.
; run: @wrapping_counter(120, 127) -> 173
define i32 @wrapping_counter(i8 %start, i8 %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [%start, %entry], [%next, %loop]
  %turns = phi i32 [0, %entry], [%more, %loop]
  %more = add i32 %turns, 1
  %next = add i8 %i, 3
  %again = icmp slt i8 %next, %bound
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}

@digits = private constant [4 x i32] [i32 2, i32 0, i32 4, i32 8]

; run: @from_digits(10) -> 2048
; ssa all @from_digits: no Branch, no Load
define i32 @from_digits(i32 %base) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %value = phi i32 [0, %entry], [%more, %loop]
  %at = getelementptr i32, ptr @digits, i64 %i
  %digit = load i32, ptr %at
  %shifted = mul i32 %value, %base
  %more = add i32 %shifted, %digit
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, 4
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
