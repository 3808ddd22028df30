; Intrinsics that LLVM's loop vectorizer brings in.
; skip llvm on amdgpu: it cannot split one of these vectors
; skip llvm on x86_64: it never finishes `last_negative`
; skip llvm on ppc64le: it cannot select the comparison in `last_negative`

; Only the total of the lanes is defined.
; run: @partial_sum(<100, 200, 300, 400>, <0..16>) -> 1120
define i32 @partial_sum(<4 x i32> %start, <16 x i8> %bytes) {
  %long = zext <16 x i8> %bytes to <16 x i32>
  %sums = call <4 x i32> @llvm.vector.partial.reduce.add(<4 x i32> %start, <16 x i32> %long)
  %r = call i32 @llvm.vector.reduce.add(<4 x i32> %sums)
  ret i32 %r
}

; run: @find(<0..16>, 11) -> 11
; run: @find(<7>, 7) -> 0
; run: @find(<0..16>, 99) -> 16
define i64 @find(<16 x i8> %bytes, i8 %wanted) {
  %first = insertelement <16 x i8> poison, i8 %wanted, i32 0
  %all = shufflevector <16 x i8> %first, <16 x i8> poison, <16 x i32> zeroinitializer
  %equal = icmp eq <16 x i8> %bytes, %all
  %r = call i64 @llvm.experimental.cttz.elts.i64.v16i1(<16 x i1> %equal, i1 false)
  ret i64 %r
}

; run: @last_negative(<-1, 2, -3, 4>) -> -3
; run: @last_negative(<1, 2, 3, 4>) -> 9
define i32 @last_negative(<4 x i32> %v) {
  %negative = icmp slt <4 x i32> %v, zeroinitializer
  %r = call i32 @llvm.experimental.vector.extract.last.active(<4 x i32> %v, <4 x i1> %negative, i32 9)
  ret i32 %r
}
