; An alias is the same bytes as its target.

@cell = global [2 x i32] zeroinitializer
@second = alias i32, getelementptr (i32, ptr @cell, i64 1)
@second_again = weak alias i32, ptr @second

; run: @through_alias() -> 2
define i32 @through_alias() {
  %own = getelementptr i32, ptr @cell, i64 1
  store i32 1, ptr %own
  store i32 2, ptr @second
  %seen = load i32, ptr %own
  ret i32 %seen
}

; run: @between_aliases(5) -> 10
define i32 @between_aliases(i32 %count) {
entry:
  store i32 0, ptr @second
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %old = load i32, ptr @second
  %new = add i32 %old, %i
  store i32 %new, ptr @second_again
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  %seen = load i32, ptr @second
  ret i32 %seen
}

; The mark only says not to mangle the name.
@plain = global i32 0
@"\01plain" = external global i32

; run: @through_marked_name() -> 2
; llvm-wrong all: it takes them for two globals
define i32 @through_marked_name() {
  store i32 1, ptr @plain
  store i32 2, ptr @"\01plain"
  %seen = load i32, ptr @plain
  ret i32 %seen
}
