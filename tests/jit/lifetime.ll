; Each constructor and destructor passes `note` its place in the order.
@llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @third, ptr null },
  { i32, ptr, ptr } { i32 1000, ptr @second, ptr null },
  { i32, ptr, ptr } { i32 200, ptr @first, ptr null }]
@llvm.global_dtors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 200, ptr @sixth, ptr null },
  { i32, ptr, ptr } { i32 1000, ptr @fifth, ptr null }]
@__dso_handle = external hidden global i8
@total = global i64 40
@far = external dso_local global i64

declare void @note(i32)
declare i32 @__cxa_atexit(ptr, ptr, ptr)

define internal void @first() { call void @note(i32 1) ret void }
define internal void @second() { call void @note(i32 2) ret void }
define internal void @third() {
  call void @note(i32 3)
  call i32 @__cxa_atexit(ptr @fourth, ptr null, ptr @__dso_handle)
  ret void
}
define internal void @fourth(ptr %unused) { call void @note(i32 4) ret void }
define internal void @fifth() { call void @note(i32 5) ret void }
define internal void @sixth() { call void @note(i32 6) ret void }

define i64 @add(i8 signext %x) {
  %wide = sext i8 %x to i64
  %far = load i64, ptr @far
  %old = load i64, ptr @total
  %part = add i64 %old, %wide
  %new = add i64 %part, %far
  store i64 %new, ptr @total
  ret i64 %new
}
