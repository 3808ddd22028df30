; Vectors that are longer, shorter or odder than a register.

; run: @five_lanes(i32[_ x 5] => [1, 4, 9, 16, 25], i32[1, 2, 3, 4, 5])
define void @five_lanes(ptr %to, ptr %from) {
  %x = load <5 x i32>, ptr %from, align 4
  %y = mul <5 x i32> %x, %x
  store <5 x i32> %y, ptr %to, align 4
  ret void
}

; run: @seven_bytes(i8[0..7] => [1..8])
define void @seven_bytes(ptr %p) {
  %x = load <7 x i8>, ptr %p, align 1
  %y = add <7 x i8> %x, splat (i8 1)
  store <7 x i8> %y, ptr %p, align 1
  ret void
}

; The spare lane is not divided.
; run: @three_quotients(<7, -7, 9>, <2, 2, -3>) -> <3, -3, -3>
; asm aarch64 @three_quotients: 3 of sdiv
define <3 x i32> @three_quotients(<3 x i32> %x, <3 x i32> %y) {
  %q = sdiv <3 x i32> %x, %y
  ret <3 x i32> %q
}

; run: @one_lane(<1.5>, <2.0>) -> <3.5>
define <1 x double> @one_lane(<1 x double> %x, <1 x double> %y) {
  %s = fadd <1 x double> %x, %y
  ret <1 x double> %s
}

; run: @short_arguments(<1, -2, 3, 4>, <1, 1, 0, 1>) -> <1, -2, 0, 4>
define <4 x i8> @short_arguments(<4 x i8> %x, <4 x i1> %keeps) {
  %y = select <4 x i1> %keeps, <4 x i8> %x, <4 x i8> zeroinitializer
  ret <4 x i8> %y
}

; run: @widen(<-8..8>) -> <-8..8>
; asm aarch64 @widen: at most 7 instructions
define <16 x i32> @widen(<16 x i8> %x) {
  %y = sext <16 x i8> %x to <16 x i32>
  ret <16 x i32> %y
}

; run: @saturate(<-70000, -1, 0, 100, 255, 256, 40000, 70000>) -> <0, 0, 0, 100, -1, -1, -1, -1>
; asm aarch64 @saturate: 3 instructions
define <8 x i8> @saturate(<8 x i32> %x) {
  %above = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %x, <8 x i32> zeroinitializer)
  %within = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %above, <8 x i32> splat (i32 255))
  %y = trunc <8 x i32> %within to <8 x i8>
  ret <8 x i8> %y
}

; run: @transpose(i32[0..16] => [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15])
; asm aarch64 @transpose: 1 of st4, at most 3 instructions
define void @transpose(ptr %p) {
  %x = load <16 x i32>, ptr %p
  %y = shufflevector <16 x i32> %x, <16 x i32> poison,
    <16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 1, i32 5, i32 9, i32 13, i32 2, i32 6, i32 10, i32 14, i32 3, i32 7, i32 11, i32 15>
  store <16 x i32> %y, ptr %p
  ret void
}

; run: @window(<0..8>, <8..16>) -> <3..11>
; asm aarch64 @window: 2 instructions, 2 of ext
define <8 x i32> @window(<8 x i32> %x, <8 x i32> %y) {
  %w = shufflevector <8 x i32> %x, <8 x i32> %y,
    <8 x i32> <i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10>
  ret <8 x i32> %w
}

; run: @inserts_are_a_shuffle(<1.0, 2.0, 3.0, 4.0>, <5.0, 6.0, 7.0, 8.0>) -> <1.0, 5.0, 2.0, 6.0>
; asm aarch64 @inserts_are_a_shuffle: 1 instructions, has zip1
define <4 x float> @inserts_are_a_shuffle(<4 x float> %x, <4 x float> %y) {
  %x0 = extractelement <4 x float> %x, i64 0
  %y0 = extractelement <4 x float> %y, i64 0
  %x1 = extractelement <4 x float> %x, i64 1
  %y1 = extractelement <4 x float> %y, i64 1
  %a = insertelement <4 x float> poison, float %x0, i64 0
  %b = insertelement <4 x float> %a, float %y0, i64 1
  %c = insertelement <4 x float> %b, float %x1, i64 2
  %d = insertelement <4 x float> %c, float %y1, i64 3
  ret <4 x float> %d
}

; run: @lanes_by_number(<10..18>, 6, 1) -> <10, 16, 12..18>
define <8 x i32> @lanes_by_number(<8 x i32> %x, i32 %from, i32 %to) {
  %lane = extractelement <8 x i32> %x, i32 %from
  %y = insertelement <8 x i32> %x, i32 %lane, i32 %to
  ret <8 x i32> %y
}

; run: @sum_of_six(i16[1..7]) -> 21
define i16 @sum_of_six(ptr %p) {
  %x = load <6 x i16>, ptr %p, align 2
  %s = call i16 @llvm.vector.reduce.add.v6i16(<6 x i16> %x)
  ret i16 %s
}

; The masks keep the width of the floats.
; run: @between(<0.0, 1.0, 2.0, 3.0, 4.0, nan, 1.5, 9.0>, <1.0>, <4.0>) ->
;   <0.0, 0.0, 2.0, 3.0, 0.0, 0.0, 1.5, 0.0>
; asm aarch64 @between: at most 8 instructions
define <8 x float> @between(<8 x float> %x, <8 x float> %low, <8 x float> %high) {
  %above = fcmp ogt <8 x float> %x, %low
  %below = fcmp olt <8 x float> %x, %high
  %inside = and <8 x i1> %above, %below
  %y = select <8 x i1> %inside, <8 x float> %x, <8 x float> zeroinitializer
  ret <8 x float> %y
}

; run: @sign_bits(<-1, 0 x 8, -5, 1 x 5, -128>) -> 0x8201
define i16 @sign_bits(<16 x i8> %x) {
  %negative = icmp slt <16 x i8> %x, zeroinitializer
  %bits = bitcast <16 x i1> %negative to i16
  ret i16 %bits
}

; run: @packed_mask(i8[0x85], <1..9>) -> <1, 0, 3, 0 x 4, 8>
define <8 x i16> @packed_mask(ptr %p, <8 x i16> %x) {
  %keeps = load <8 x i1>, ptr %p
  %y = select <8 x i1> %keeps, <8 x i16> %x, <8 x i16> zeroinitializer
  ret <8 x i16> %y
}

; run: @copy_first(i32[0 x 8] => [1..9], i32[1..9], 8)
; run: @copy_first(i32[0 x 5] => [1..6], i32[1..6], 5)
; run: @copy_first(i32[7], i32[1], -1)
; asm aarch64 @copy_first: no cmgt
define void @copy_first(ptr %to, ptr %from, i32 %count) {
  %one = insertelement <8 x i32> poison, i32 %count, i64 0
  %counts = shufflevector <8 x i32> %one, <8 x i32> poison, <8 x i32> zeroinitializer
  %mask = icmp slt <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, %counts
  %x = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr align 4 %from, <8 x i1> %mask, <8 x i32> poison)
  call void @llvm.masked.store.v8i32.p0(<8 x i32> %x, ptr align 4 %to, <8 x i1> %mask)
  ret void
}

; run: @gather(f32[0.5, 1.5, 2.5], <2, 0, 1, 2>) -> <2.5, 0.5, 1.5, 2.5>
; run: @gather(f32[0.5, 1.5, 2.5], <2, -99999, 1, -1>) -> <2.5, -1.0, 1.5, -1.0>
; asm aarch64 @gather: no sshll*
define <4 x float> @gather(ptr %table, <4 x i32> %at) {
  %mask = icmp sge <4 x i32> %at, zeroinitializer
  %addresses = getelementptr float, ptr %table, <4 x i32> %at
  %x = call <4 x float> @llvm.masked.gather.v4f32.v4p0(<4 x ptr> align 4 %addresses, <4 x i1> %mask,
    <4 x float> splat (float -1.0))
  ret <4 x float> %x
}

; LLVM passes each lane of these alone.
; run: @five_arguments(<1.0, 2.0, 3.0, 4.0, 5.0>, <1, -2, 3>) -> <2.0, 4.0, 6.0, 8.0, 10.0>, <-1, 2, -3>
define { <5 x float>, <3 x i8> } @five_arguments(<5 x float> %x, <3 x i8> %y) {
  %doubled = fadd <5 x float> %x, %x
  %negated = sub <3 x i8> zeroinitializer, %y
  %first = insertvalue { <5 x float>, <3 x i8> } poison, <5 x float> %doubled, 0
  %both = insertvalue { <5 x float>, <3 x i8> } %first, <3 x i8> %negated, 1
  ret { <5 x float>, <3 x i8> } %both
}

; run: @long_mask(<1, 0 x 29, 1, 0>) -> <-1, 0 x 29, -1, 0>
define <32 x i8> @long_mask(<32 x i1> %mask) {
  %bytes = sext <32 x i1> %mask to <32 x i8>
  ret <32 x i8> %bytes
}

; run: @saturate_unsigned(<-8.0, nan, 1e10, 2.5>) -> <0, 0, 0xffffffff, 2>
define <4 x i32> @saturate_unsigned(<4 x float> %v) {
  %r = call <4 x i32> @llvm.fptoui.sat.v4i32.v4f32(<4 x float> %v)
  ret <4 x i32> %r
}
