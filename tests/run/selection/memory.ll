; Addressing modes, extending loads, pairs and stepped addresses.

@near = internal global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@far = global i64 77

; run: @signed_index(i16[1, 2, -3], 2) -> -3
; asm aarch64 @signed_index: 1 instruction, has ldrsh sxtw
define i64 @signed_index(ptr %p, i32 %i) {
  %at = getelementptr i16, ptr %p, i32 %i
  %x = load i16, ptr %at
  %r = sext i16 %x to i64
  ret i64 %r
}

; run: @unaligned_offset(i8[1..6]) -> 0x05040302
; asm aarch64 @unaligned_offset: 1 instruction, has ldur
define i32 @unaligned_offset(ptr %p) {
  %at = getelementptr i8, ptr %p, i64 1
  %r = load i32, ptr %at, align 1
  ret i32 %r
}

; run: @distant_offset(i8[0 x 4100, 9]) -> 9
; asm aarch64 @distant_offset: 2 instructions
define i8 @distant_offset(ptr %p) {
  %at = getelementptr i8, ptr %p, i64 4100
  %r = load i8, ptr %at
  ret i8 %r
}

; The addition keeps the two from becoming a vector.
; run: @swap_pair(i64[1, 2] => [3, 1])
; asm aarch64 @swap_pair: 3 instructions, has ldp, has stp
define void @swap_pair(ptr %p) {
  %q = getelementptr i64, ptr %p, i64 1
  %a = load i64, ptr %p
  %b = load i64, ptr %q
  %more = add i64 %b, 1
  store i64 %more, ptr %p
  store i64 %a, ptr %q
  ret void
}

; run: @pair_across_store(i32[1, 2] => [1, 100], 1) -> 99
; run: @pair_across_store(i32[1, 2] => [100, 2], 0) -> 1
; asm aarch64 @pair_across_store: no ldp
define i32 @pair_across_store(ptr %p, i64 %i) {
  %q = getelementptr i32, ptr %p, i64 1
  %at = getelementptr i32, ptr %p, i64 %i
  %a = load i32, ptr %p
  store i32 100, ptr %at
  %b = load i32, ptr %q
  %r = sub i32 %b, %a
  ret i32 %r
}

; run: @volatile_pair(i32[1, 5]) -> 4
; asm aarch64 @volatile_pair: no ldp
define i32 @volatile_pair(ptr %p) {
  %q = getelementptr i32, ptr %p, i64 1
  %a = load volatile i32, ptr %p
  %b = load volatile i32, ptr %q
  %r = sub i32 %b, %a
  ret i32 %r
}

; run: @skip_spaces(i8[32, 32, 65]) -> 3
; asm aarch64 @skip_spaces loop: 3 instructions
define i64 @skip_spaces(ptr %s) {
entry:
  br label %loop
loop:
  %p = phi ptr [%s, %entry], [%next, %loop]
  %c = load i8, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  %more = icmp eq i8 %c, 32
  br i1 %more, label %loop, label %done
done:
  %end = ptrtoint ptr %next to i64
  %start = ptrtoint ptr %s to i64
  %r = sub i64 %end, %start
  ret i64 %r
}

; run: @load_splat(i16[7]) -> <7>
; asm aarch64 @load_splat: 1 instruction, has ld1r
define <8 x i16> @load_splat(ptr %p) {
  %x = load i16, ptr %p
  %one = insertelement <8 x i16> poison, i16 %x, i32 0
  %r = shufflevector <8 x i16> %one, <8 x i16> poison, <8 x i32> zeroinitializer
  ret <8 x i16> %r
}

; run: @load_lane(<0..4>, f32[9]) -> <0, 1, 9, 3>
; asm aarch64 @load_lane: 1 instruction, has ld1
define <4 x float> @load_lane(<4 x float> %v, ptr %p) {
  %x = load float, ptr %p
  %r = insertelement <4 x float> %v, float %x, i32 2
  ret <4 x float> %r
}

; run: @store_lane(<0..16>, i8[0] => [13])
; asm aarch64 @store_lane: 1 instruction, has st1
define void @store_lane(<16 x i8> %v, ptr %p) {
  %x = extractelement <16 x i8> %v, i32 13
  store i8 %x, ptr %p
  ret void
}

; run: @bump_globals() -> 81
; run: @bump_globals() -> 82
define i64 @bump_globals() {
  %at = getelementptr i32, ptr @near, i64 2
  %x = load i32, ptr %at
  %y = add i32 %x, 1
  store i32 %y, ptr %at
  %z = load i64, ptr @far
  %w = zext i32 %y to i64
  %r = add i64 %w, %z
  ret i64 %r
}

; run: @atomic_updates(i32[10] => [7], 3) -> 16
; asm aarch64 @atomic_updates: has ldaddal, has ldclra, has ldsmax, has casal, has dmb, has ldar, has stlr
define i32 @atomic_updates(ptr %p, i32 %x) {
  %a = atomicrmw sub ptr %p, i32 %x seq_cst
  %b = atomicrmw and ptr %p, i32 6 acquire
  fence release
  %c = atomicrmw max ptr %p, i32 -1 monotonic
  %pair = cmpxchg ptr %p, i32 %c, i32 %a acq_rel acquire
  %d = load atomic i32, ptr %p acquire, align 4
  store atomic i32 %b, ptr %p release, align 4
  %r = add i32 %c, %d
  ret i32 %r
}
