; What callers and callees learn of each other.

define internal i32 @twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

; Every call passes the same function, which is then called directly and inlined.
; ssa x86_64 @apply: at most 1 of Call
define internal i32 @apply(ptr %f, i32 %x, i32 %times) noinline {
  %done = icmp eq i32 %times, 0
  br i1 %done, label %out, label %again
again:
  %fewer = sub i32 %times, 1
  %inner = call i32 @apply(ptr %f, i32 %x, i32 %fewer)
  %y = call i32 %f(i32 %inner)
  ret i32 %y
out:
  ret i32 %x
}

; The first call's count is a constant, and the recursive one's is not.
; run: @eight_times(5) -> 40
; skip amdgpu: it recurses
define i32 @eight_times(i32 %x) {
  %y = call i32 @apply(ptr @twice, i32 %x, i32 3)
  ret i32 %y
}

define internal i32 @peek(ptr %p) noinline {
  %v = load i32, ptr %p
  ret i32 %v
}

; The callee only reads, so the second load is the first.
; run: @across(i32[3], i32[4]) -> 10
; ssa x86_64 @across: 1 of Load
define i32 @across(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = call i32 @peek(ptr %q)
  %c = load i32, ptr %p
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}
