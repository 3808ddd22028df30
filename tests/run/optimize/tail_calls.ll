; Tail recursion, returns of their own for tail calls, and frames that wait.

@log = global i32 0

define void @note(i32 %x) noinline {
  %old = load i32, ptr @log
  %scaled = mul i32 %old, 10
  %new = add i32 %scaled, %x
  store i32 %new, ptr @log
  ret void
}

define i32 @take_log() {
  %seen = load i32, ptr @log
  store i32 0, ptr @log
  ret i32 %seen
}

; The parameters change places.
; run: @gcd(84, 36) -> 12
; run: @gcd(7, 0) -> 7
; ssa all @gcd: no Call
define i32 @gcd(i32 %a, i32 %b) {
  %done = icmp eq i32 %b, 0
  br i1 %done, label %out, label %more
more:
  %rest = urem i32 %a, %b
  %found = call i32 @gcd(i32 %b, i32 %rest)
  br label %out
out:
  %result = phi i32 [ %a, %0 ], [ %found, %more ]
  ret i32 %result
}

; run: @fibonacci(0) -> 0
; run: @fibonacci(1) -> 1
; run: @fibonacci(10) -> 55
; ssa all @fibonacci: 1 of Call
define i32 @fibonacci(i32 %n) {
  %small = icmp slt i32 %n, 2
  br i1 %small, label %out, label %more
more:
  %one = add i32 %n, -1
  %first = call i32 @fibonacci(i32 %one)
  %two = add i32 %n, -2
  %second = call i32 @fibonacci(i32 %two)
  %sum = add nsw i32 %first, %second
  br label %out
out:
  %result = phi i32 [ %n, %0 ], [ %sum, %more ]
  ret i32 %result
}

; Only one kind of combination joins the loop, and a plain tail call passes the total on.
; run: @mixed(0) -> 5
; run: @mixed(1) -> 15
; run: @mixed(5) -> 56
; run: @mixed(7) -> 168
define i32 @mixed(i32 %n) {
  %less = add i32 %n, -1
  %done = icmp eq i32 %n, 0
  br i1 %done, label %last, label %more
last:
  ret i32 5
more:
  %kind = urem i32 %n, 3
  switch i32 %kind, label %same [ i32 1, label %times
                                  i32 2, label %plus ]
times:
  %a = call i32 @mixed(i32 %less)
  %product = mul i32 %a, 3
  ret i32 %product
plus:
  %b = call i32 @mixed(i32 %less)
  %sum = add i32 %n, %b
  ret i32 %sum
same:
  %c = call i32 @mixed(i32 %less)
  ret i32 %c
}

; The result is used twice, so the call stays.
; run: @doubling(4) -> 16
define i32 @doubling(i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %last, label %more
last:
  ret i32 1
more:
  %less = add i32 %n, -1
  %half = call i32 @doubling(i32 %less)
  %whole = add i32 %half, %half
  ret i32 %whole
}

; Each level reads its caller's slot after writing its own.
; run: @lends(i32[9], 3) -> 1
; run: @lends(i32[9], 0) -> 9
; skip amdgpu @lends: its slots are in another address space
define i32 @lends(ptr %above, i32 %n) {
  %own = alloca i32
  store i32 %n, ptr %own
  %done = icmp eq i32 %n, 0
  br i1 %done, label %last, label %more
last:
  %seen = load i32, ptr %above
  ret i32 %seen
more:
  %less = add i32 %n, -1
  %found = call i32 @lends(ptr %own, i32 %less)
  ret i32 %found
}

; run: @either(1)
; run: @either(0)
; run: @take_log() -> 12
; asm x86_64 @either: no call*, no push*
; asm aarch64 @either: no bl
define void @either(i32 %which) {
  %first = icmp ne i32 %which, 0
  br i1 %first, label %one, label %two
one:
  call void @note(i32 1)
  br label %out
two:
  call void @note(i32 2)
  br label %out
out:
  ret void
}

; Two ways out need no frame, and two ways on need one.
; run: @late_frame(0, 7) -> 7
; run: @late_frame(1, 7) -> 8
; run: @late_frame(2, 7) -> -1
; run: @late_frame(3, 7) -> 21
; run: @take_log() -> 733
define i32 @late_frame(i32 %way, i32 %x) {
  %none = icmp eq i32 %way, 0
  br i1 %none, label %out, label %second
second:
  %once = icmp eq i32 %way, 1
  br i1 %once, label %small, label %third
small:
  call void @note(i32 %x)
  %sum = add i32 %x, %way
  br label %out
third:
  %refused = icmp eq i32 %way, 2
  br i1 %refused, label %out, label %large
large:
  call void @note(i32 %way)
  call void @note(i32 %way)
  %product = mul i32 %x, %way
  br label %out
out:
  %result = phi i32 [ %x, %0 ], [ %sum, %small ], [ -1, %third ], [ %product, %large ]
  ret i32 %result
}

; So many values are live at the late prologue that one is in the register that it would use.
; run: @crowded(1, 2, 3, 4, 5, 6, 7, 8) -> 5
; run: @take_log() -> 393
define i64 @crowded(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h) {
  %ab = mul i64 %a, %b
  %u = add i64 %ab, %c
  %de = mul i64 %d, %e
  %v = add i64 %de, %f
  %same = icmp eq i64 %u, %v
  br i1 %same, label %early, label %late
early:
  ret i64 0
late:
  %b2 = mul i64 %b, 2
  %c3 = mul i64 %c, 3
  %d5 = mul i64 %d, 5
  %e7 = mul i64 %e, 7
  %f11 = mul i64 %f, 11
  %g13 = mul i64 %g, 13
  %h17 = mul i64 %h, 17
  %s1 = add i64 %a, %b2
  %s2 = add i64 %s1, %c3
  %s3 = add i64 %s2, %d5
  %s4 = add i64 %s3, %e7
  %s5 = add i64 %s4, %f11
  %s6 = add i64 %s5, %g13
  %s7 = add i64 %s6, %h17
  %both = xor i64 %u, %v
  %all = add i64 %s7, %both
  %low = trunc i64 %all to i32
  call void @note(i32 %low)
  ret i64 5
}
