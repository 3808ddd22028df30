; Variadic definitions that read their arguments with `va_arg`.
; skip llvm: it has no `va_arg` for AArch64 Linux, and leaves that to clang
; skip amdgpu: a GPU has no variadic functions

; Appends one decimal digit for each letter: `i`nt, `l`ong, `w`ide, `d`ouble, `v`ector or `p`ointer.
define i64 @digits(ptr %letters, ...) noinline {
entry:
  %first = alloca [32 x i8], align 8
  %list = alloca [32 x i8], align 8
  call void @llvm.va_start(ptr %first)
  call void @llvm.va_copy(ptr %list, ptr %first)
  br label %loop
loop:
  %at = phi ptr [%letters, %entry], [%next, %append]
  %sum = phi i64 [0, %entry], [%longer, %append]
  %letter = load i8, ptr %at
  switch i8 %letter, label %done [i8 105, label %int i8 108, label %long i8 119, label %wide
                                  i8 100, label %double i8 118, label %vector i8 112, label %pointer]
int:
  %i = va_arg ptr %list, i32
  %i.digit = zext i32 %i to i64
  br label %append
long:
  %l = va_arg ptr %list, i64
  br label %append
wide:
  %w = va_arg ptr %list, i128
  %high = lshr i128 %w, 64
  %w.digit = trunc i128 %high to i64
  br label %append
double:
  %d = va_arg ptr %list, double
  %d.digit = fptosi double %d to i64
  br label %append
vector:
  %v = va_arg ptr %list, <2 x i64>
  %v.digit = extractelement <2 x i64> %v, i32 1
  br label %append
pointer:
  %p = va_arg ptr %list, ptr
  %p.digit = load i64, ptr %p
  br label %append
append:
  %digit = phi i64 [%i.digit, %int], [%l, %long], [%w.digit, %wide], [%d.digit, %double],
                   [%v.digit, %vector], [%p.digit, %pointer]
  %shifted = mul i64 %sum, 10
  %longer = add i64 %shifted, %digit
  %next = getelementptr i8, ptr %at, i64 1
  br label %loop
done:
  call void @llvm.va_end(ptr %list)
  call void @llvm.va_end(ptr %first)
  ret i64 %sum
}

@integers = constant [11 x i8] c"ipwlilwiil\00"
@floats = constant [14 x i8] c"dvdiddddvdvdl\00"

; run: @integers_in_registers_and_beyond(i64[2]) -> 1234567891
define i64 @integers_in_registers_and_beyond(ptr %two) {
  %r = call i64 (ptr, ...) @digits(ptr @integers, i32 1, ptr %two, i128 u0x30000000000000000, i64 4, i32 5,
                                   i64 6, i128 u0x70000000000000000, i32 8, i32 9, i64 1)
  ret i64 %r
}

; run: @floats_in_registers_and_beyond() -> 1234567891234
define i64 @floats_in_registers_and_beyond() {
  %r = call i64 (ptr, ...) @digits(ptr @floats, double 1.0, <2 x i64> <i64 0, i64 2>, double 3.0, i32 4, double 5.0,
                                   double 6.0, double 7.0, double 8.0, <2 x i64> <i64 0, i64 9>, double 1.0,
                                   <2 x i64> <i64 0, i64 2>, double 3.0, i64 4)
  ret i64 %r
}
