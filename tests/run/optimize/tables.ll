; Switches and CRCs that become tables.
; skip amdgpu: a GPU keeps its branches

; The input has the name that the first table would get.
@lookup.0 = global i32 77

; run: @own_name() -> 77
define i32 @own_name() {
  %x = load i32, ptr @lookup.0
  ret i32 %x
}

; Two results, holes, cases on both sides of zero, and values far outside.
; run: @weights(-3) -> -1000.5
; run: @weights(0) -> 300.25
; run: @weights(1) -> -2.0
; run: @weights(9) -> 70001.0
; run: @weights(20) -> 300.25
; run: @weights(21) -> -2.0
; run: @weights(-4) -> -2.0
; run: @weights(-128) -> -2.0
; run: @weights(127) -> -2.0
; ssa all @weights: no Switch, no Branch
define double @weights(i8 %x) {
  switch i8 %x, label %join [ i8 -3, label %a
                              i8 0, label %b
                              i8 9, label %c
                              i8 20, label %b ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %whole = phi i64 [ -1, %0 ], [ -1000, %a ], [ 300, %b ], [ 70000, %c ]
  %part = phi double [ -1.0, %0 ], [ -0.5, %a ], [ 0.25, %b ], [ 1.0, %c ]
  %wide = sitofp i64 %whole to double
  %sum = fadd double %wide, %part
  ret double %sum
}

; run: @every_case(4) -> 4000000000
; run: @every_case(7) -> 128
; ssa all @every_case: no Switch, no UMin
define i64 @every_case(i32 %x) {
  switch i32 %x, label %never [ i32 4, label %a
                                i32 5, label %b
                                i32 6, label %c
                                i32 7, label %join ]
never:
  unreachable
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %found = phi i64 [ 128, %0 ], [ 4000000000, %a ], [ 255, %b ], [ 0, %c ]
  ret i64 %found
}

; The check values of CRC-32 and of CRC-16/CCITT-FALSE, for "123456789".
; run: @crc32(i8[49..58], 9) -> 0xcbf43926
; ssa all @crc32: has PtrAdd symbol, at most 1 of Select
define i32 @crc32(ptr %p, i64 %n) {
  br label %byte
byte:
  %i = phi i64 [ 0, %0 ], [ %after, %done ]
  %crc = phi i32 [ -1, %0 ], [ %c, %done ]
  %at = getelementptr i8, ptr %p, i64 %i
  %x = load i8, ptr %at
  %wide = zext i8 %x to i32
  %start = xor i32 %crc, %wide
  br label %test
test:
  %k = phi i32 [ 0, %byte ], [ %next, %bit ]
  %c = phi i32 [ %start, %byte ], [ %stepped, %bit ]
  %more = icmp slt i32 %k, 8
  br i1 %more, label %bit, label %done
bit:
  %low = and i32 %c, 1
  %is_set = icmp ne i32 %low, 0
  %half = lshr i32 %c, 1
  %reduced = xor i32 %half, -306674912
  %stepped = select i1 %is_set, i32 %reduced, i32 %half
  %next = add i32 %k, 1
  br label %test
done:
  %after = add i64 %i, 1
  %goes_on = icmp ult i64 %after, %n
  br i1 %goes_on, label %byte, label %out
out:
  %result = xor i32 %c, -1
  ret i32 %result
}

; run: @crc16(i8[49..58], 9) -> 0x29b1
; ssa all @crc16: no AShr
define i16 @crc16(ptr %p, i64 %n) {
  br label %byte
byte:
  %i = phi i64 [ 0, %0 ], [ %after, %done ]
  %crc = phi i16 [ -1, %0 ], [ %stepped, %done ]
  %at = getelementptr i8, ptr %p, i64 %i
  %x = load i8, ptr %at
  %wide = zext i8 %x to i16
  %high = shl i16 %wide, 8
  %start = xor i16 %crc, %high
  br label %bit
bit:
  %k = phi i32 [ 8, %byte ], [ %next, %bit ]
  %c = phi i16 [ %start, %byte ], [ %stepped, %bit ]
  %mask = ashr i16 %c, 15
  %term = and i16 %mask, 4129
  %twice = shl i16 %c, 1
  %stepped = xor i16 %twice, %term
  %next = add i32 %k, -1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %bit, label %done
done:
  %after = add i64 %i, 1
  %goes_on = icmp ult i64 %after, %n
  br i1 %goes_on, label %byte, label %out
out:
  ret i16 %stepped
}

; Five rounds of a register that fills only the low byte of its word.
; run: @garbage_above(0x12345678) -> ?
; run: @garbage_above(-1) -> ?
; run: @garbage_above(128) -> ?
; ssa all @garbage_above: has Load*
define i32 @garbage_above(i32 %start) {
  br label %bit
bit:
  %k = phi i32 [ 0, %0 ], [ %next, %bit ]
  %c = phi i32 [ %start, %0 ], [ %stepped, %bit ]
  %top = and i32 %c, 128
  %is_clear = icmp eq i32 %top, 0
  %term = select i1 %is_clear, i32 0, i32 7
  %twice = shl i32 %c, 1
  %stepped = xor i32 %twice, %term
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %bit, label %out
out:
  ret i32 %stepped
}

; A test of two bits at once is not linear.
; run: @two_bits(3) -> ?
; run: @two_bits(0x5a5a5a5b) -> ?
; ssa all @two_bits: no Load*
define i32 @two_bits(i32 %start) {
  br label %bit
bit:
  %k = phi i32 [ 0, %0 ], [ %next, %bit ]
  %c = phi i32 [ %start, %0 ], [ %stepped, %bit ]
  %low = and i32 %c, 3
  %is_clear = icmp eq i32 %low, 0
  %term = select i1 %is_clear, i32 0, i32 40961
  %half = lshr i32 %c, 1
  %stepped = xor i32 %half, %term
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, 7
  br i1 %more, label %bit, label %out
out:
  ret i32 %stepped
}

@if = private constant [3 x i8] c"if\00"
@while = private constant [6 x i8] c"while\00"
@long = private constant [14 x i8] c"_Thread_local\00"
@keywords = private constant [4 x ptr] [ptr @if, ptr @while, ptr @long,
                                        ptr getelementptr (i8, ptr @while, i64 1)]

declare i64 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)

; The search is unrolled though it leaves early, and each comparison is then of constants.
; run: @keyword(i8[105, 102], 2) -> 2
; run: @keyword(i8[119, 104, 105, 108, 101], 5) -> 105
; run: @keyword(i8[119, 104, 105, 108, 102], 5) -> -4
; run: @keyword(i8[95, 84, 104, 114, 101, 97, 100, 95, 108, 111, 99, 97, 108], 13) -> 213
; run: @keyword(i8[95, 84, 104, 114, 101, 97, 100, 95, 108, 111, 99, 97, 107], 13) -> -4
; run: @keyword(i8[94, 84, 104, 114, 101, 97, 100, 95, 108, 111, 99, 97, 108], 13) -> -4
; run: @keyword(i8[104, 105, 108, 101], 4) -> 304
; ssa all @keyword: no Call
define i64 @keyword(ptr %text, i64 %size) {
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %next, %latch ]
  %entry = getelementptr ptr, ptr @keywords, i64 %i
  %word = load ptr, ptr %entry
  %length = call i64 @strlen(ptr %word)
  %fits = icmp eq i64 %length, %size
  br i1 %fits, label %compare, label %latch
compare:
  %order = call i32 @memcmp(ptr %text, ptr %word, i64 %length)
  %same = icmp eq i32 %order, 0
  br i1 %same, label %found, label %latch
latch:
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 4
  br i1 %more, label %loop, label %missing
found:
  %hundreds = mul i64 %i, 100
  %code = add i64 %hundreds, %length
  ret i64 %code
missing:
  %negated = sub i64 0, %next
  ret i64 %negated
}

; run: @is_before(i8[105, 101]) -> 1
; run: @is_before(i8[106, 101]) -> 0
; ssa all @is_before: 1 of Call
define i32 @is_before(ptr %text) {
  %order = call i32 @memcmp(ptr %text, ptr @if, i64 2)
  %less = icmp slt i32 %order, 0
  %result = zext i1 %less to i32
  ret i32 %result
}

; run: @barred_call() -> 2
; ssa all @barred_call: 1 of Call
define i64 @barred_call() {
  %length = call i64 @strlen(ptr @if) nobuiltin
  ret i64 %length
}

; run: @barred_caller() -> 2
; ssa all @barred_caller: 1 of Call
define i64 @barred_caller() "no-builtin-strlen" {
  %length = call i64 @strlen(ptr @if)
  ret i64 %length
}

@only_read = internal global [2 x i32] [i32 3, i32 4]
@written = internal global [2 x i32] [i32 5, i32 6]
@lent = internal global i32 7
@lender = global ptr @lent

; run: @write_both(1)
; run: @read_three() -> 22
; ssa all @read_three: 2 of Load*
define i32 @read_three() {
  %a = load i32, ptr getelementptr (i32, ptr @only_read, i64 1)
  %b = load i32, ptr getelementptr (i32, ptr @written, i64 1)
  %c = load i32, ptr @lent
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}

define void @write_both(i64 %index) {
  %element = getelementptr i32, ptr @written, i64 %index
  store i32 9, ptr %element
  %borrowed = load ptr, ptr @lender
  store i32 9, ptr %borrowed
  ret void
}
