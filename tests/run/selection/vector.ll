; Integer vectors: widening, narrowing, shuffles and reductions.

; run: @accumulate_high_by_element(<1>, <0..8>, <0 x 6, -10000, 0>) -> <-39999, -49999, -59999, -69999>
; asm aarch64 @accumulate_high_by_element: 1 instruction, has smlal2 [6]
define <4 x i32> @accumulate_high_by_element(<4 x i32> %sum, <8 x i16> %a, <8 x i16> %b) {
  %high = shufflevector <8 x i16> %a, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %lane = shufflevector <8 x i16> %b, <8 x i16> poison, <4 x i32> splat (i32 6)
  %x = sext <4 x i16> %high to <4 x i32>
  %y = sext <4 x i16> %lane to <4 x i32>
  %p = mul <4 x i32> %x, %y
  %r = add <4 x i32> %sum, %p
  ret <4 x i32> %r
}

; run: @multiply_subtract(?, ?, ?) -> ?
; asm aarch64 @multiply_subtract: 1 instruction, has mls
define <8 x i16> @multiply_subtract(<8 x i16> %a, <8 x i16> %b, <8 x i16> %c) {
  %p = mul <8 x i16> %b, %c
  %r = sub <8 x i16> %a, %p
  ret <8 x i16> %r
}

; run: @add_long(<-128>, <-128>) -> <-256>
; asm aarch64 @add_long: 1 instruction, has saddl
define <8 x i16> @add_long(<8 x i8> %a, <8 x i8> %b) {
  %x = sext <8 x i8> %a to <8 x i16>
  %y = sext <8 x i8> %b to <8 x i16>
  %r = add <8 x i16> %x, %y
  ret <8 x i16> %r
}

; run: @add_wide(<1>, <-1>) -> <65536>
; asm aarch64 @add_wide: 1 instruction, has uaddw
define <4 x i32> @add_wide(<4 x i32> %a, <4 x i16> %b) {
  %y = zext <4 x i16> %b to <4 x i32>
  %r = add <4 x i32> %y, %a
  ret <4 x i32> %r
}

; run: @distance(<1>, <255>) -> <254>
; run: @distance(?, ?) -> ?
; asm aarch64 @distance: 1 instruction, has uabd
define <8 x i8> @distance(<8 x i8> %a, <8 x i8> %b) {
  %x = zext <8 x i8> %a to <8 x i16>
  %y = zext <8 x i8> %b to <8 x i16>
  %d = sub <8 x i16> %x, %y
  %m = call <8 x i16> @llvm.abs.v8i16(<8 x i16> %d, i1 false)
  %r = trunc <8 x i16> %m to <8 x i8>
  ret <8 x i8> %r
}

; run: @rounded_average(<254>, <255>) -> <255>
; run: @rounded_average(?, ?) -> ?
; asm aarch64 @rounded_average: 1 instruction, has urhadd
define <16 x i8> @rounded_average(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %s = add <16 x i16> %x, %y
  %up = add <16 x i16> %s, splat (i16 1)
  %half = lshr <16 x i16> %up, splat (i16 1)
  %r = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %r
}

; run: @narrow_two(<256..272>) -> <0..16>
; asm aarch64 @narrow_two: 1 instruction, has uzp1
define <16 x i8> @narrow_two(<16 x i16> %a) {
  %r = trunc <16 x i16> %a to <16 x i8>
  ret <16 x i8> %r
}

; run: @narrow_rounded(<7, 8, -9, 2147483647>) -> <0, 1, -1, 0>
; asm aarch64 @narrow_rounded: 1 instruction, has rshrn
define <4 x i16> @narrow_rounded(<4 x i32> %a) {
  %s = add <4 x i32> %a, splat (i32 8)
  %q = ashr <4 x i32> %s, splat (i32 4)
  %r = trunc <4 x i32> %q to <4 x i16>
  ret <4 x i16> %r
}

; run: @saturate_to_bytes(<-4, 0, 4, 1020, 1024, 262144, -262144, 2147483647>) -> <0, 0, 1, 255, 255, 255, 0, 255>
; asm aarch64 @saturate_to_bytes: at most 4 instructions, has sqshrun2, has uqxtn
define <8 x i8> @saturate_to_bytes(<8 x i32> %a) {
  %q = ashr <8 x i32> %a, splat (i32 2)
  %low = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %q, <8 x i32> zeroinitializer)
  %high = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %low, <8 x i32> splat (i32 255))
  %r = trunc <8 x i32> %high to <8 x i8>
  ret <8 x i8> %r
}

; run: @saturate_signed(<-40000, -5, 5, 40000>) -> <-32768, -5, 5, 32767>
; asm aarch64 @saturate_signed: 1 instruction, has sqxtn
define <4 x i16> @saturate_signed(<4 x i32> %a) {
  %high = call <4 x i32> @llvm.smin.v4i32(<4 x i32> %a, <4 x i32> splat (i32 32767))
  %low = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %high, <4 x i32> splat (i32 -32768))
  %r = trunc <4 x i32> %low to <4 x i16>
  ret <4 x i16> %r
}

; run: @zip(<0..8>, <8..16>) -> <4, 12, 5, 13, 6, 14, 7, 15>
; asm aarch64 @zip: 1 instruction, has zip2
define <8 x i16> @zip(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 4, i32 12, i32 5, i32 13, i32 6, i32 14, i32 7, i32 15>
  ret <8 x i16> %r
}

; run: @unzip_swapped(<0..8>, <8..16>) -> <8, 10, 12, 14, 0, 2, 4, 6>
; asm aarch64 @unzip_swapped: 1 instruction, has uzp1
define <8 x i16> @unzip_swapped(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 8, i32 10, i32 12, i32 14, i32 0, i32 2, i32 4, i32 6>
  ret <8 x i16> %r
}

; run: @transpose_pairs(<0..8>, <8..16>) -> <2, 3, 10, 11, 6, 7, 14, 15>
; asm aarch64 @transpose_pairs: 1 instruction, has trn2 .4s
define <8 x i16> @transpose_pairs(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 2, i32 3, i32 10, i32 11, i32 6, i32 7, i32 14, i32 15>
  ret <8 x i16> %r
}

; run: @reverse_halves(<0..8>, <8..16>) -> <3, 2, 1, 0, 7, 6, 5, 4>
; asm aarch64 @reverse_halves: 1 instruction, has rev64
define <8 x i16> @reverse_halves(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 3, i32 2, i32 1, i32 0, i32 7, i32 6, i32 5, i32 4>
  ret <8 x i16> %r
}

; run: @rotate(<0..8>, <8..16>) -> <3, 4, 5, 6, 7, 0, 1, 2>
; asm aarch64 @rotate: 1 instruction, has ext
define <8 x i16> @rotate(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 3, i32 4, i32 5, i32 6, i32 7, i32 0, i32 1, i32 2>
  ret <8 x i16> %r
}

; run: @insert(<0..8>, <8..16>) -> <0, 1, 2, 3, 4, 9, 6, 7>
; asm aarch64 @insert: 1 instruction, has mov [5]
define <8 x i16> @insert(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 9, i32 6, i32 7>
  ret <8 x i16> %r
}

; run: @blend(<0..8>, <8..16>) -> <0, 9, 10, 3, 4, 5, 14, 7>
; asm aarch64 @blend: no umov
define <8 x i16> @blend(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 0, i32 9, i32 10, i32 3, i32 4, i32 5, i32 14, i32 7>
  ret <8 x i16> %r
}

; run: @scatter(<0..8>, <8..16>) -> <15, 0, 0, 7, 9, 2, 8, 5>
; asm aarch64 @scatter: no umov
define <8 x i16> @scatter(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 15, i32 0, i32 0, i32 7, i32 9, i32 2, i32 8, i32 5>
  ret <8 x i16> %r
}

; run: @largest(<-8..8>) -> 7
; asm aarch64 @largest: 2 instructions, has smaxv
define i8 @largest(<16 x i8> %a) {
  %r = call i8 @llvm.vector.reduce.smax.v16i8(<16 x i8> %a)
  ret i8 %r
}

; run: @sum_widened(<65535>) -> 524280
; asm aarch64 @sum_widened: at most 2 instructions, has uaddlv
define i32 @sum_widened(<8 x i16> %a) {
  %w = zext <8 x i16> %a to <8 x i32>
  %r = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %w)
  ret i32 %r
}

; run: @constant_shifted() -> <2752512>
; asm aarch64 @constant_shifted: 1 instruction
define <4 x i32> @constant_shifted() {
  ret <4 x i32> splat (i32 2752512)
}

; run: @constant_ones() -> <2818047>
; asm aarch64 @constant_ones: 1 instruction
define <4 x i32> @constant_ones() {
  ret <4 x i32> splat (i32 2818047)
}

; run: @constant_inverted() -> <-10753>
; asm aarch64 @constant_inverted: 1 instruction
define <4 x i32> @constant_inverted() {
  ret <4 x i32> splat (i32 -10753)
}

; run: @constant_bytes() -> <16711935>
; asm aarch64 @constant_bytes: 1 instruction
define <4 x i32> @constant_bytes() {
  ret <4 x i32> splat (i32 16711935)
}

; run: @floats_from_signed_bytes(f32[_ x 32] => ?, i8[? x 32], 2)
; asm aarch64 @floats_from_signed_bytes loop: has tbl, no sshll*|ushll*
define void @floats_from_signed_bytes(ptr %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr <16 x i8>, ptr %in, i64 %i
  %bytes = load <16 x i8>, ptr %from, align 1
  %floats = sitofp <16 x i8> %bytes to <16 x float>
  %to = getelementptr <16 x float>, ptr %out, i64 %i
  store <16 x float> %floats, ptr %to, align 4
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; run: @floats_from_unsigned_bytes(f32[_ x 32] => ?, i8[? x 32], 2)
; asm aarch64 @floats_from_unsigned_bytes loop: has tbl, no sshll*|ushll*
define void @floats_from_unsigned_bytes(ptr %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr <16 x i8>, ptr %in, i64 %i
  %bytes = load <16 x i8>, ptr %from, align 1
  %floats = uitofp <16 x i8> %bytes to <16 x float>
  %to = getelementptr <16 x float>, ptr %out, i64 %i
  store <16 x float> %floats, ptr %to, align 4
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; run: @high_halves_of_sums(?, ?) -> ?
; asm aarch64 @high_halves_of_sums: has addhn, has addhn2, no add
define <8 x i16> @high_halves_of_sums(<8 x i32> %a, <8 x i32> %b) {
  %sum = add <8 x i32> %a, %b
  %high = lshr <8 x i32> %sum, splat (i32 16)
  %r = trunc <8 x i32> %high to <8 x i16>
  ret <8 x i16> %r
}
