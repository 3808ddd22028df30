; The matrix intrinsics. A matrix lies column by column.
; skip llvm: its code generator leaves these to the optimizer

; run: @gram(f32[1, 2, 0, 3, 4, 0, 5, 6], f32[_ x 9] => [5, 11, 17, 11, 25, 39, 17, 39, 61])
define void @gram(ptr %in, ptr %out) {
  %m = call <6 x float> @llvm.matrix.column.major.load.v6f32.i64(ptr %in, i64 3, i1 false, i32 2, i32 3)
  %t = call <6 x float> @llvm.matrix.transpose(<6 x float> %m, i32 2, i32 3)
  %r = call <9 x float> @llvm.matrix.multiply.v9f32.v6f32.v6f32(<6 x float> %t, <6 x float> %m, i32 3, i32 2, i32 3)
  call void @llvm.matrix.column.major.store(<9 x float> %r, ptr %out, i64 3, i1 false, i32 3, i32 3)
  ret void
}
