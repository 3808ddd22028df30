; The linker keeps one copy of each group, with its local members, unless told not to merge them.
; link: twice
; exit: 21
$strong = comdat any
$unnamed_group = comdat any
$kept = comdat nodeduplicate

@count = internal global i32 0, comdat($strong)
define i32 @strong() comdat {
  %old = load i32, ptr @count
  %new = add i32 %old, 1
  store i32 %new, ptr @count
  ret i32 %new
}

@once = internal constant i8 1, section "merged", comdat($unnamed_group), align 1
@twice = internal constant i8 1, section "apart", comdat($kept), align 1
@llvm.compiler.used = appending global [2 x ptr] [ptr @once, ptr @twice], section "llvm.metadata"

define internal void @start() {
  call i32 @strong()
  ret void
}
@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @start, ptr null}]
