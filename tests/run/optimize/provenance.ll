; Equal addresses may belong to different objects, and only the chosen one's is accessed.
; skip llvm: it makes the same mistake

; run: @equal(i32[0] => [2], i32[0]) -> 2
define i32 @equal(ptr noalias %p, ptr %other) {
  %from = ptrtoint ptr %other to i64
  %to = ptrtoint ptr %p to i64
  %distance = sub i64 %to, %from
  %q = getelementptr i8, ptr %other, i64 %distance
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %p, ptr %q
  store i32 1, ptr %p
  store i32 2, ptr %r
  %seen = load i32, ptr %p
  ret i32 %seen
}

; run: @branches(i32[0] => [2], i32[0]) -> 2
define i32 @branches(ptr noalias %p, ptr %other) {
entry:
  %from = ptrtoint ptr %other to i64
  %to = ptrtoint ptr %p to i64
  %distance = sub i64 %to, %from
  %q = getelementptr i8, ptr %other, i64 %distance
  %differ = icmp ne ptr %q, %p
  br i1 %differ, label %join, label %same
same:
  br label %join
join:
  %r = phi ptr [%q, %entry], [%p, %same]
  store i32 1, ptr %p
  store i32 2, ptr %r
  %seen = load i32, ptr %p
  ret i32 %seen
}

; Null belongs to no object.
; ssa all @or_null: no Select
define ptr @or_null(ptr %p) {
  %is_null = icmp eq ptr %p, null
  %r = select i1 %is_null, ptr null, ptr %p
  ret ptr %r
}
