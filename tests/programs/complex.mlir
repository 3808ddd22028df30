// The `complex` dialect, beside the C library.
// exit: 0

!z = complex<f64>
!all = memref<22x!z>

func.func @all(%in: memref<2x!z>, %out: !all) attributes {llvm.bareptr} {
  %x = affine.load %in[0] : memref<2x!z>
  %y = affine.load %in[1] : memref<2x!z>
  %sqrt = complex.sqrt %x : !z
  affine.store %sqrt, %out[0] : !all
  %rsqrt = complex.rsqrt %x : !z
  affine.store %rsqrt, %out[1] : !all
  %exp = complex.exp %x : !z
  affine.store %exp, %out[2] : !all
  %expm1 = complex.expm1 %x : !z
  affine.store %expm1, %out[3] : !all
  %log = complex.log %x : !z
  affine.store %log, %out[4] : !all
  %log1p = complex.log1p %x : !z
  affine.store %log1p, %out[5] : !all
  %sin = complex.sin %x : !z
  affine.store %sin, %out[6] : !all
  %cos = complex.cos %x : !z
  affine.store %cos, %out[7] : !all
  %tan = complex.tan %x : !z
  affine.store %tan, %out[8] : !all
  %tanh = complex.tanh %x : !z
  affine.store %tanh, %out[9] : !all
  %sign = complex.sign %x : !z
  affine.store %sign, %out[10] : !all
  %neg = complex.neg %x : !z
  affine.store %neg, %out[11] : !all
  %conj = complex.conj %x : !z
  affine.store %conj, %out[12] : !all
  %add = complex.add %x, %y : !z
  affine.store %add, %out[13] : !all
  %sub = complex.sub %x, %y : !z
  affine.store %sub, %out[14] : !all
  %mul = complex.mul %x, %y : !z
  affine.store %mul, %out[15] : !all
  %div = complex.div %x, %y : !z
  affine.store %div, %out[16] : !all
  %pow = complex.pow %x, %y : !z
  affine.store %pow, %out[17] : !all
  %atan2 = complex.atan2 %x, %y : !z
  affine.store %atan2, %out[18] : !all
  %abs = complex.abs %x : !z
  %angle = complex.angle %x : !z
  %polar = complex.create %abs, %angle : !z
  affine.store %polar, %out[19] : !all
  %three = arith.constant 3 : i32
  %cube = complex.powi %x, %three : !z, i32
  affine.store %cube, %out[20] : !all
  %same = complex.eq %x, %y : !z
  %unit = complex.constant [0.0, 1.0] : !z
  %chosen = arith.select %same, %unit, %y : !z
  affine.store %chosen, %out[21] : !all
  return
}

func.func @exchanged(%bits: i64) -> i64 {
  %z = complex.bitcast %bits : i64 to complex<f32>
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  %w = complex.create %im, %re : complex<f32>
  %result = complex.bitcast %w : complex<f32> to i64
  return %result : i64
}
