; An atomic access that is aligned below its size goes through libatomic.
; skip amdgpu: it has no libatomic

; run: @add(i64[0, 0x0100000000000000, 0] => [0, 0, 1], 0xff) -> 1
define i64 @add(ptr %base, i64 %n) {
  %p = getelementptr i8, ptr %base, i64 15
  %old = atomicrmw add ptr %p, i64 %n seq_cst, align 1
  ret i64 %old
}

; run: @exchange(i16[0 x 7, 1, 2] => [0 x 7, 7, 0], 0x20001, 7) -> 0x20001, 1
; run: @exchange(i16[0 x 7, 1, 3], 0x20001, 7) -> 0x30001, 0
define {i32, i1} @exchange(ptr %base, i32 %expected, i32 %new) {
  %p = getelementptr i8, ptr %base, i64 14
  %outcome = cmpxchg ptr %p, i32 %expected, i32 %new acq_rel acquire, align 2
  ret {i32, i1} %outcome
}

; run: @copy(i8[0 x 17] => [0 x 15, 1, 2], i8[0 x 15, 1, 2])
define void @copy(ptr %to, ptr %from) {
  %source = getelementptr i8, ptr %from, i64 15
  %target = getelementptr i8, ptr %to, i64 15
  %bits = load atomic half, ptr %source acquire, align 1
  store atomic half %bits, ptr %target release, align 1
  ret void
}

; run: @swap_wide(i64[0, 1, 2] => [0, 7, 0], 7) -> 0x20000000000000001
define i128 @swap_wide(ptr %base, i128 %new) {
  %p = getelementptr i8, ptr %base, i64 8
  %old = atomicrmw xchg ptr %p, i128 %new seq_cst, align 8
  ret i128 %old
}
