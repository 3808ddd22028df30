; Loops that get a second version, alias scopes, and straight-line code that becomes vectors.
; skip amdgpu: its lanes are threads

; The check fails at the tenth element, after nine are written.
; run: @checked(i32[0 x 20] => [1 x 20], 20, 20) -> 0
; run: @checked(i32[0 x 20] => [1 x 9, 0 x 11], 9, 20) -> 1
; asm x86_64 @checked: has vpaddd|vpsubd ymm
define i32 @checked(ptr %a, i64 %length, i64 %count) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %body]
  %more = icmp slt i64 %i, %count
  br i1 %more, label %check, label %done
check:
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %body, label %failed
body:
  %at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %y = add i32 %x, 1
  store i32 %y, ptr %at
  %next = add nsw i64 %i, 1
  br label %test
failed:
  ret i32 1
done:
  ret i32 0
}

; The loop's own bound proves this check.
; run: @proven(i32[0..5], 5) -> 10
; ssa all @proven: no Trap
define i32 @proven(ptr %a, i64 %count) {
entry:
  br label %test
test:
  %i = phi i64 [1, %entry], [%next, %body]
  %sum = phi i32 [4, %entry], [%more_sum, %body]
  %more = icmp slt i64 %i, %count
  br i1 %more, label %check, label %done
check:
  %before = add i64 %i, -1
  %fits = icmp ult i64 %before, %count
  br i1 %fits, label %body, label %failed
body:
  %at = getelementptr i32, ptr %a, i64 %before
  %x = load i32, ptr %at
  %more_sum = add i32 %sum, %x
  %next = add nsw i64 %i, 1
  br label %test
failed:
  call void @llvm.trap()
  unreachable
done:
  ret i32 %sum
}

; run: @strided(i32[0 x 18] => [1 x 18], 1, 18)
; run: @strided(i32[0 x 6] => [1, 0, 1, 0, 1, 0], 2, 3)
; asm x86_64 @strided: has vpaddd|vpsubd ymm
define void @strided(ptr %a, i64 %stride, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %index = mul i64 %i, %stride
  %at = getelementptr i32, ptr %a, i64 %index
  %x = load i32, ptr %at
  %y = add i32 %x, 1
  store i32 %y, ptr %at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; run: @without_libc(i8[1 x 40] => [0 x 40], 40)
; ssa all @without_libc: no MemorySet*
define void @without_libc(ptr %a, i64 %count) "no-builtins" {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr i8, ptr %a, i64 %i
  store i8 0, ptr %at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define internal i32 @write_both(ptr noalias %p, ptr noalias %q) alwaysinline {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

; run: @inlined(i32[0] => [1], i32[0] => [2]) -> 1
; ssa all @inlined: no Load*
define i32 @inlined(ptr %p, ptr %q) {
  %x = call i32 @write_both(ptr %p, ptr %q)
  ret i32 %x
}

define internal void @step(ptr noalias %to, ptr noalias %from) alwaysinline {
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  store i32 %y, ptr %to
  ret void
}

define void @steps(ptr %to, ptr %from, i64 %count) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %p = getelementptr i32, ptr %to, i64 %i
  %q = getelementptr i32, ptr %from, i64 %i
  call void @step(ptr %p, ptr %q)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The same, after LLVM has inlined it.
define void @scoped_steps(ptr %to, ptr %from, i64 %count) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %p = getelementptr i32, ptr %to, i64 %i
  %q = getelementptr i32, ptr %from, i64 %i
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %x = load i32, ptr %q, !noalias !2
  %y = add i32 %x, 1
  store i32 %y, ptr %p, !alias.scope !2
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; What `noalias` promises holds within one call, and not from one to the next.
; run: @across_calls(i32[0 x 33] => [0..33], i32[0 x 33] => [0..33])
define void @across_calls(ptr %a, ptr %b) {
  %a1 = getelementptr i32, ptr %a, i64 1
  call void @steps(ptr %a1, ptr %a, i64 32)
  %b1 = getelementptr i32, ptr %b, i64 1
  call void @scoped_steps(ptr %b1, ptr %b, i64 32)
  ret void
}

; run: @scoped(i32[0] => [1], i32[0] => [2]) -> 1
; ssa all @scoped: no Load*
define i32 @scoped(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !2
  store i32 2, ptr %q, !noalias !2
  %x = load i32, ptr %p, !alias.scope !2
  ret i32 %x
}

; run: @pair(f64[1, 2] => [4, -3], f64[3, 5])
; ssa all @pair: 1 of Store*
define void @pair(ptr noalias %a, ptr %b) {
  %a1 = getelementptr double, ptr %a, i64 1
  %b1 = getelementptr double, ptr %b, i64 1
  %x = load double, ptr %a
  %y = load double, ptr %b
  %sum = fadd double %x, %y
  store double %sum, ptr %a
  %z = load double, ptr %a1
  %w = load double, ptr %b1
  %difference = fsub double %z, %w
  store double %difference, ptr %a1
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}

; C's unsigned index may wrap, and does in the later calls, which the original loop then runs.
; run: @unsigned_window(i32[_ x 20] => [4..24], i32[0..24], 0, 20, 4)
; run: @unsigned_window(i32[_ x 20] => [1..21], i32[0..24], 0x80000000, 0x80000014, 0x80000001)
; run: @unsigned_window(i32[_ x 20] => [2..22], i32[0..24], 0x7ffffff6, 0x8000000a, 0x8000000c)
; asm x86_64 @unsigned_window: has vpadd*|vpsub*, no vpextr*|vpgather*|vpinsr*
define void @unsigned_window(ptr noalias %to, ptr %from, i32 %first, i32 %end, i32 %shift) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %target = phi ptr [ %to, %entry ], [ %after, %loop ]
  %moved = add i32 %i, %shift
  %before = add i32 %moved, -1
  %index = zext i32 %before to i64
  %source = getelementptr i32, ptr %from, i64 %index
  %word = load i32, ptr %source
  %larger = add i32 %word, 1
  store i32 %larger, ptr %target
  %after = getelementptr i32, ptr %target, i64 1
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; An unsigned counter is tested against a size_t.
; run: @narrow_counter(i32[0..37] => [1..38], 37)
; run: @narrow_counter(i32[5], 0)
; asm x86_64 @narrow_counter: has vpadd*|vpsub*
define void @narrow_counter(ptr %words, i64 %count) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %index = zext i32 %i to i64
  %more = icmp ult i64 %index, %count
  br i1 %more, label %body, label %done
body:
  %address = getelementptr i32, ptr %words, i64 %index
  %word = load i32, ptr %address
  %larger = add i32 %word, 1
  store i32 %larger, ptr %address
  %next = add i32 %i, 1
  br label %test
done:
  ret void
}
