; What a call or a function may say about calls, and the copies that never become one.
; skip amdgpu: it has neither tail calls nor a C library

define internal i64 @sum(ptr %p) noinline {
  %scratch = alloca [32 x i64]
  call void @llvm.memset(ptr %scratch, i8 0, i64 256, i1 true)
  %pair = load <2 x i64>, ptr %p, align 8
  %r = call i64 @llvm.vector.reduce.add(<2 x i64> %pair)
  ret i64 %r
}

define internal i64 @lend(ptr byval([2 x i64]) align 8 %copy) noinline {
  %r = call i64 @sum(ptr %copy)
  ret i64 %r
}

; run: @lends_its_copy(i64[40, 2]) -> 42
define i64 @lends_its_copy(ptr %p) {
  %r = call i64 @lend(ptr byval([2 x i64]) align 8 %p)
  ret i64 %r
}

; asm aarch64 @jumps: no bl
define i64 @jumps(ptr %p) {
  %r = call i64 @sum(ptr %p)
  ret i64 %r
}

; asm aarch64 @call_stays: has bl
; asm ppc64le @call_stays: has bl
define i64 @call_stays(ptr %p) {
  %r = notail call i64 @sum(ptr %p)
  ret i64 %r
}

; asm aarch64 @all_calls_stay: has bl
define i64 @all_calls_stay(ptr %p) "disable-tail-calls"="true" {
  %r = call i64 @sum(ptr %p)
  ret i64 %r
}

define internal i32 @one() {
  ret i32 1
}

; ssa all @not_inlined: has Call*
define i32 @not_inlined() {
  %r = call i32 @one() noinline
  ret i32 %r
}

; ssa all @inlined: no Call*
define i64 @inlined(ptr %p) {
  %r = call i64 @sum(ptr %p) alwaysinline
  ret i64 %r
}

; run: @copy_in_line(i64[_ x 41] => [0..41], i64[0..41])
; asm aarch64 @copy_in_line: no bl, no b memcpy
; asm ppc64le @copy_in_line: no bl
define void @copy_in_line(ptr %to, ptr %from) {
  call void @llvm.memcpy.inline(ptr %to, ptr %from, i64 328, i1 false)
  ret void
}

; run: @fill_in_line(i8[0 x 5] => [7, 7, 7, 0, 0], 3)
; asm aarch64 @fill_in_line: no bl, no b memset
; asm ppc64le @fill_in_line: no bl
define void @fill_in_line(ptr %to, i64 %n) {
  call void @llvm.memset.inline(ptr %to, i8 7, i64 %n, i1 false)
  ret void
}

; run: @compares(3) -> 40
; asm aarch64 @compares: no br
; asm ppc64le @compares: no bctr
define i32 @compares(i32 %x) "no-jump-tables"="true" {
entry:
  switch i32 %x, label %end [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d
                             i32 4, label %a  i32 5, label %b  i32 6, label %c  i32 7, label %d
                             i32 8, label %a  i32 9, label %b  i32 10, label %c  i32 11, label %d]
a:
  br label %end
b:
  br label %end
c:
  br label %end
d:
  br label %end
end:
  %r = phi i32 [0, %entry], [10, %a], [20, %b], [30, %c], [40, %d]
  ret i32 %r
}
