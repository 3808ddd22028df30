; The atomic updates that no CPU has an instruction for.

; run: @increment(i32[4] => [5], 5) -> 4
; run: @increment(i32[5] => [0], 5) -> 5
; run: @increment(i32[-1] => [0], 5) -> -1
define i32 @increment(ptr %p, i32 %limit) {
  %old = atomicrmw uinc_wrap ptr %p, i32 %limit seq_cst
  ret i32 %old
}

; run: @decrement(i16[5, 9] => [4, 9], 5) -> 5
; run: @decrement(i16[0, 9] => [5, 9], 5) -> 0
; run: @decrement(i16[7, 9] => [5, 9], 5) -> 7
define i16 @decrement(ptr %p, i16 %limit) {
  %old = atomicrmw udec_wrap ptr %p, i16 %limit acquire
  ret i16 %old
}

; run: @take_if_there(i64[5] => [0], 5) -> 5
; run: @take_if_there(i64[4], 5) -> 4
; run: @take_if_there(i64[4], -1) -> 4
define i64 @take_if_there(ptr %p, i64 %amount) {
  %old = atomicrmw usub_cond ptr %p, i64 %amount monotonic
  ret i64 %old
}

; run: @take_up_to(i8[200, 9, 9, 9] => [195, 9, 9, 9], 5) -> 200
; run: @take_up_to(i8[4, 9, 9, 9] => [0, 9, 9, 9], 5) -> 4
define i8 @take_up_to(ptr %p, i8 %amount) {
  %old = atomicrmw usub_sat ptr %p, i8 %amount release
  ret i8 %old
}
