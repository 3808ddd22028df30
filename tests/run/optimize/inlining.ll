; Which calls are inlined, and what must survive it.

define internal i32 @twice(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @kept(i32 %x) noinline {
  %r = add i32 %x, 1
  ret i32 %r
}

define weak i32 @replaceable(i32 %x) {
  ret i32 %x
}

; run: @three_calls(5) -> 11
; ssa all @three_calls: 2 of Call
define i32 @three_calls(i32 %x) {
  %a = call i32 @twice(i32 %x)
  %b = call i32 @kept(i32 %a)
  %c = call i32 @replaceable(i32 %b)
  ret i32 %c
}

; skip amdgpu @spoil: a GPU takes `byval` only in private memory
define internal i32 @spoil(ptr byval([2 x i32]) %p) {
  %old = load i32, ptr %p
  store i32 0, ptr %p
  ret i32 %old
}

; run: @keeps_its_argument(i32[7, 8]) -> 7
; ssa all @keeps_its_argument: no Call, no Store
; skip amdgpu @keeps_its_argument: a GPU takes `byval` only in private memory
define i32 @keeps_its_argument(ptr %p) {
  %r = call i32 @spoil(ptr byval([2 x i32]) %p)
  ret i32 %r
}

; skip amdgpu @scratch: a GPU's frame has a fixed size
define internal i32 @scratch(i64 %bytes, i32 %x) {
  %p = alloca i8, i64 %bytes, align 16
  store volatile i32 %x, ptr %p
  %r = load volatile i32, ptr %p
  ret i32 %r
}

; run: @frees_each_allocation(64, 10) -> 9
; ssa all @frees_each_allocation: no Call, has RestoreStack
; skip amdgpu @frees_each_allocation: a GPU's frame has a fixed size
define i32 @frees_each_allocation(i64 %bytes, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %r = call i32 @scratch(i64 %bytes, i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %r
}

define internal float @exact_half(float %x) {
  %r = fmul float %x, 0.5
  ret float %r
}

; run: @flushing_caller(3.0) -> 1.5
; ssa all @flushing_caller: 1 of Call
define float @flushing_caller(float %x) "denormal-fp-math"="preserve-sign" {
  %r = call float @exact_half(float %x)
  ret float %r
}

define i32 @relay(i32 %x) {
  %a = call i32 @kept(i32 %x)
  %b = call i32 @kept(i32 %a)
  %c = call i32 @kept(i32 %b)
  %d = call i32 @kept(i32 %c)
  %e = call i32 @kept(i32 %d)
  %f = call i32 @kept(i32 %e)
  %g = call i32 @kept(i32 %f)
  %h = call i32 @kept(i32 %g)
  %i = call i32 @kept(i32 %h)
  ret i32 %i
}

; A callee of many calls is worth a copy only in a loop.
; run: @relays_once(1) -> 10
; ssa aarch64 @relays_once: 1 of Call
define i32 @relays_once(i32 %x) {
  %r = call i32 @relay(i32 %x)
  ret i32 %r
}

; run: @relays_often(10) -> 18
; ssa all @relays_often: 9 of Call
define i32 @relays_often(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = call i32 @relay(i32 %i)
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

define internal void @add_row(ptr noalias %to, ptr noalias %from, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %source = getelementptr i32, ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %term = load i32, ptr %source
  %old = load i32, ptr %target
  %sum = add i32 %old, %term
  store i32 %sum, ptr %target
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The size is worth a copy, in which the promises become scopes. They hold for one call each.
; run: @adds_both_ways(i32[1, 2, 3, 4] => [11, 22, 33, 44], i32[10, 20, 30, 40] => [21, 42, 30, 40])
; ssa all @adds_both_ways: no Call, no Branch
define void @adds_both_ways(ptr %a, ptr %b) {
  call void @add_row(ptr %a, ptr %b, i64 4)
  call void @add_row(ptr %b, ptr %a, i64 2)
  ret void
}

; In a loop the scopes would be lost.
; run: @adds_often(i32[1, 2] => [31, 62], i32[10, 20], 3)
; ssa all @adds_often: has Call
define void @adds_often(ptr %a, ptr %b, i32 %rounds) {
entry:
  br label %loop
loop:
  %left = phi i32 [%rounds, %entry], [%next, %loop]
  call void @add_row(ptr %a, ptr %b, i64 2)
  %next = add i32 %left, -1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
