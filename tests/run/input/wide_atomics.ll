; Atomic access to 16 bytes.
; skip amdgpu: it has no libatomic
; skip ppc64le: under qemu 7.2 a loop around `stqcx.` never ends, in LLVM's code too

; run: @swap(i64[-1, 2] => [1, 0], 1) -> 0x2ffffffffffffffff
define i128 @swap(ptr %p, i128 %new) {
  %old = atomicrmw xchg ptr %p, i128 %new seq_cst
  ret i128 %old
}

; run: @exchange(i64[1, 2] => [7, 0], 0x20000000000000001, 7) -> 0x20000000000000001, 1
; run: @exchange(i64[1, 3], 0x20000000000000001, 7) -> 0x30000000000000001, 0
define {i128, i1} @exchange(ptr %p, i128 %expected, i128 %new) {
  %outcome = cmpxchg ptr %p, i128 %expected, i128 %new acq_rel acquire
  ret {i128, i1} %outcome
}

; run: @copy(i64[_, _] => [1, 2], i64[1, 2])
define void @copy(ptr %to, ptr %from) {
  %bits = load atomic i128, ptr %from acquire, align 16
  store atomic i128 %bits, ptr %to release, align 16
  ret void
}
