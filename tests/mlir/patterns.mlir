// What the pattern host must show the rules, and build for them.
func.func @folds() -> (f32, vector<2xi16>) {
  %third = arith.constant 0.333333343 : f32
  %three = arith.constant 3.0 : f32
  %minus_one = arith.constant -1.0 : f32
  // 2^-25. Two roundings would give zero.
  %0 = rarith.fma %third, %three, %minus_one : f32
  %bytes = arith.constant dense<[-1, 2]> : vector<2xi8>
  %1 = rarith.mul_wide unsigned %bytes, %bytes : vector<2xi8> to vector<2xi16>
  return %0, %1 : f32, vector<2xi16>
}
llvm.func @folds_to_llvm() -> f16 {
  %two = llvm.mlir.constant(2.0 : f16) : f16
  %0 = rarith.mulf %two, %two : f16
  llvm.return %0 : f16
}
func.func @upstream_product(%a: vector<2x3xf32>, %c: vector<2x3xf32>) -> vector<2x3xf32> {
  %0 = arith.mulf %a, %a fastmath<contract> : vector<2x3xf32>
  %1 = rarith.subf %0, %c fastmath<contract> : vector<2x3xf32>
  return %1 : vector<2x3xf32>
}
func.func @broadcast_outside_a_region(%x: i16, %v: vector<2x4xi16>, %if: i1) -> vector<2x4xi32> {
  %wide = arith.extsi %x : i16 to i32
  %splat = vector.broadcast %wide : i32 to vector<2x4xi32>
  %r = scf.if %if -> vector<2x4xi32> {
    %w = arith.extsi %v : vector<2x4xi16> to vector<2x4xi32>
    %0 = rarith.muli %splat, %w : vector<2x4xi32>
    scf.yield %0 : vector<2x4xi32>
  } else {
    %zero = arith.constant dense<0> : vector<2x4xi32>
    scf.yield %zero : vector<2x4xi32>
  }
  return %r : vector<2x4xi32>
}
func.func @vector_shuffles(%x: i8, %v: vector<4xi8>, %rest: vector<4xi16>)
    -> (vector<4xi16>, vector<4xi16>) {
  %wide = arith.extui %x : i8 to i16
  %w = arith.extui %v : vector<4xi8> to vector<4xi16>
  %seed = vector.insert %wide, %rest[2] : i16 into vector<4xi16>
  %splat = vector.shuffle %seed, %seed [2, 2, 2, 2] : vector<4xi16>, vector<4xi16>
  %other = vector.shuffle %seed, %seed [2, 2, 1, 2] : vector<4xi16>, vector<4xi16>
  %0 = rarith.muli %splat, %w : vector<4xi16>
  %1 = rarith.muli %other, %w : vector<4xi16>
  return %0, %1 : vector<4xi16>, vector<4xi16>
}
llvm.func @llvm_shuffle(%x: i16, %v: vector<4xi16>) -> vector<4xi32> {
  %wide = llvm.zext %x : i16 to i32
  %w = llvm.zext %v : vector<4xi16> to vector<4xi32>
  %first = llvm.mlir.constant(0 : i64) : i64
  %empty = llvm.mlir.poison : vector<4xi32>
  %seed = llvm.insertelement %wide, %empty[%first : i64] : vector<4xi32>
  %splat = llvm.shufflevector %seed, %empty [0, 0, 0, 0] : vector<4xi32>
  %0 = rarith.muli %w, %splat : vector<4xi32>
  llvm.return %0 : vector<4xi32>
}
// Each value that arrives is finite and not zero, so the product is an ordinary one.
func.func @block_argument(%x: f32, %if: i1) -> f32 {
  %two = arith.constant 2.0 : f32
  %three = arith.constant 3.0 : f32
  cf.cond_br %if, ^join(%two : f32), ^other
^other:
  llvm.inline_asm has_side_effects "", "" : () -> ()
  cf.br ^join(%three : f32)
^join(%factor: f32):
  %0 = amdgcn.fmul_legacy %x, %factor fastmath<nsz> : f32
  return %0 : f32
}
func.func @loop_argument(%x: f32, %n: index, %out: memref<f32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2.0 : f32
  %three = arith.constant 3.0 : f32
  %r:2 = scf.for %i = %zero to %n step %one iter_args(%known = %two, %any = %two) -> (f32, f32) {
    %0 = amdgcn.fmul_legacy %x, %known fastmath<nsz> : f32
    %1 = amdgcn.fmul_legacy %0, %any fastmath<nsz> : f32
    memref.store %1, %out[] : memref<f32>
    scf.yield %three, %x : f32, f32
  }
  return
}
// A subnormal factor counts as zero only where it may be flushed.
llvm.func @keeps_subnormals(%x: f32) -> f32 {
  %tiny = llvm.mlir.constant(0x00000003 : f32) : f32
  %0 = amdgcn.fmul_legacy %x, %tiny fastmath<nsz> : f32
  llvm.return %0 : f32
}
llvm.func @may_flush(%x: f32) -> f32 attributes {denormal_fp_math_f32 = "preserve-sign,preserve-sign"} {
  %tiny = llvm.mlir.constant(0x00000003 : f32) : f32
  %0 = amdgcn.fmul_legacy %x, %tiny fastmath<nsz> : f32
  llvm.return %0 : f32
}
