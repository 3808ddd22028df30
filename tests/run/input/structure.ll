; Aggregates, globals and control flow, as clang writes them.

%record = type {i8, i32, [2 x i16], ptr}

@text = private constant [6 x i8] c"hello\00"
@records = global [2 x %record] [
  %record {i8 1, i32 2, [2 x i16] [i16 3, i16 4], ptr getelementptr (i8, ptr @text, i64 1)},
  %record zeroinitializer]
@packed = constant <{i8, i32}> <{i8 1, i32 258}>
@rows = constant [2 x <3 x i32>] [<3 x i32> <i32 1, i32 2, i32 3>, <3 x i32> <i32 4, i32 5, i32 6>]
@second_row = internal alias <3 x i32>, getelementptr ([2 x <3 x i32>], ptr @rows, i64 0, i64 1)

; run: @read_record(0) -> 105
define i32 @read_record(i32 %i) {
  %place = getelementptr inbounds [2 x %record], ptr @records, i32 0, i32 %i
  %record = load %record, ptr %place
  %short = extractvalue %record %record, 2, 1
  %text = extractvalue %record %record, 3
  %letter = load i8, ptr %text
  %a = zext i16 %short to i32
  %b = zext i8 %letter to i32
  %r = add i32 %a, %b
  ret i32 %r
}

; run: @layouts(2) -> 264
define i32 @layouts(i64 %lane) {
  %a = load i32, ptr getelementptr (<{i8, i32}>, ptr @packed, i64 0, i32 1), align 1
  %place = getelementptr i32, ptr @second_row, i64 %lane
  %b = load i32, ptr %place
  %r = add i32 %a, %b
  ret i32 %r
}

; An insert must leave the older aggregate as it was.
; run: @fibonacci(10, i64[_ x 2] => [55, 89])
; run: @fibonacci(1, i64[_ x 2] => [0, 1])
define void @fibonacci(i32 %n, ptr %out) {
entry:
  br label %loop
loop:
  %pair = phi [2 x i64] [[i64 0, i64 1], %entry], [%next, %loop]
  %i = phi i32 [1, %entry], [%step, %loop]
  %b = extractvalue [2 x i64] %pair, 1
  %half = insertvalue [2 x i64] %pair, i64 %b, 0
  %a = extractvalue [2 x i64] %pair, 0
  %sum = add i64 %a, %b
  %next = insertvalue [2 x i64] %half, i64 %sum, 1
  %step = add i32 %i, 1
  %again = icmp ult i32 %i, %n
  br i1 %again, label %loop, label %done
done:
  %is_first = icmp eq i32 %n, 1
  %r = select i1 %is_first, [2 x i64] %pair, [2 x i64] %next
  store [2 x i64] %r, ptr %out
  ret void
}

; run: @shared_cases(-1) -> 10
; run: @shared_cases(7) -> 10
; run: @shared_cases(3) -> 20
; run: @shared_cases(4) -> 20
define i32 @shared_cases(i32 %x) {
entry:
  switch i32 %x, label %other [i32 -1, label %done
                               i32 3, label %other
                               i32 7, label %done]
done:
  %r = phi i32 [10, %entry], [10, %entry], [%twenty, %other], [30, %dead]
  ret i32 %r
dead:
  br label %done
other:
  %twenty = add i32 10, 10
  br label %done
}

@labels = private constant [2 x ptr] [ptr blockaddress(@computed_goto, %first), ptr blockaddress(@computed_goto, %second)]

; run: @computed_goto(0) -> 1
; run: @computed_goto(1) -> 2
; llvm-wrong amdgpu: LLVM 22 ignores the address.
define i32 @computed_goto(i64 %i) {
  %place = getelementptr ptr, ptr @labels, i64 %i
  %target = load ptr, ptr %place
  indirectbr ptr %target, [label %second, label %first]
first:
  ret i32 1
second:
  ret i32 2
}

; run: @exchange(i32[5] => [9], 5) -> 5, 1
; run: @exchange(i32[5], 6) -> 5, 0
define {i32, i1} @exchange(ptr %p, i32 %expected) {
  %r = cmpxchg ptr %p, i32 %expected, i32 9 release acquire
  ret {i32, i1} %r
}

; skip amdgpu @spoil: a GPU takes `byval` only in private memory
define internal i32 @spoil(ptr byval([4 x i32]) %copy) noinline {
  %last = getelementptr i8, ptr %copy, i64 12
  %r = load i32, ptr %last
  call void @llvm.memset(ptr %copy, i8 0, i64 16, i1 false)
  ret i32 %r
}

; run: @pass_a_copy(i32[1, 2, 3, 4]) -> 4
; skip amdgpu @pass_a_copy: a GPU takes `byval` only in private memory
define i32 @pass_a_copy(ptr %p) {
  %r = call i32 @spoil(ptr byval([4 x i32]) %p)
  ret i32 %r
}

; A table of distances, which is what a switch over strings becomes in position-independent code.
@distances = private constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @letters to i64), i64 ptrtoint (ptr @distances to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @letters to i64), i64 ptrtoint (ptr @distances to i64)) to i32)]
@letters = internal global [3 x i8] c"ab\00"

; run: @first_letter(4) -> 97
define i8 @first_letter(i32 %offset) {
  %text = call ptr @llvm.load.relative.i32(ptr @distances, i32 %offset)
  %r = load i8, ptr %text
  ret i8 %r
}

@pair = internal global [2 x i32] [i32 6, i32 7]
@second_of_pair = weak alias i32, getelementptr (i32, ptr @pair, i64 1)
@another_name = alias i32 (), ptr @read_second

define internal i32 @read_second() {
  %r = load i32, ptr @second_of_pair
  ret i32 %r
}

; run: @through_aliases() -> 14
define i32 @through_aliases() {
  %a = call i32 @another_name()
  %b = call i32 @read_second()
  %r = add i32 %a, %b
  ret i32 %r
}
