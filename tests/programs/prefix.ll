; Prefix data ends where its function starts.
; exit: 42
define i32 @two() noinline prefix {i32, i32} {i32 7, i32 40} {
  ret i32 2
}
define i32 @main() {
  %before = load i32, ptr getelementptr (i32, ptr @two, i64 -1)
  %own = call i32 @two()
  %r = add i32 %before, %own
  ret i32 %r
}
