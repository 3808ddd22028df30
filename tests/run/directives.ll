; Each form that a run test may take.

; run: @scalars(-1, 0x3fc00000, 1) -> 254, -1.5
; run: @scalars(7, nan, 0) -> 6, nan
define {i8, float} @scalars(i8 signext %a, float %b, i1 %negate) {
  %less = add i8 %a, -1
  %negated = fneg float %b
  %chosen = select i1 %negate, float %negated, float %b
  %first = insertvalue {i8, float} poison, i8 %less, 0
  %both = insertvalue {i8, float} %first, float %chosen, 1
  ret {i8, float} %both
}

; run: @vectors(<0..4>, 10) -> <10, 11, _, 13>
; run: @vectors(?, <? x 4>) -> ?
; ssa all @vectors: 1 instruction, has Add
; asm aarch64 @vectors: 1 instruction, has add .4s, no ld*|st*
define <4 x i32> @vectors(<4 x i32> %a, <4 x i32> %b) {
  %sum = add <4 x i32> %a, %b
  ret <4 x i32> %sum
}

; run: @buffers(f64[_ x 3, 9] => [2, 4, -inf, 9],
;   f64[1, 2, -inf], 3)
; run: @buffers(f64[_ x 20] => ?, f64[? x 20], 20)
; asm aarch64 @buffers loop: has fadd, no bl
define void @buffers(ptr %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr double, ptr %in, i64 %i
  %x = load double, ptr %from
  %twice = fadd double %x, %x
  %to = getelementptr double, ptr %out, i64 %i
  store double %twice, ptr %to
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; run: @library(1) -> 2.7182817 within 1 ulp
define float @library(float %x) {
  %r = call float @llvm.exp.f32(float %x)
  ret float %r
}

@total = internal global i32 40

; Globals last from one call to the next.
; run: @accumulate(1) -> 41
; run: @accumulate(2) -> 43
define i32 @accumulate(i32 %x) {
  %old = load i32, ptr @total
  %new = add i32 %old, %x
  store i32 %new, ptr @total
  ret i32 %new
}
