func.func @converted(%a: vector<4xf32>, %x: f64, %i: i32) -> (vector<4xf32>, f64, i32) {
  %0 = vector.fma %a, %a, %a : vector<4xf32>
  %1 = math.absf %0 fastmath<nnan> : vector<4xf32>
  %2 = llvm.fmul %x, %x {fastmathFlags = #llvm.fastmath<reassoc, ninf>} : f64
  %3 = llvm.intr.fmuladd(%2, %x, %x) : (f64, f64, f64) -> f64
  %4 = arith.subf %3, %x fastmath<contract> {note = "kept"} : f64
  %5 = llvm.mul %i, %i overflow<nuw> : i32
  return %1, %4, %5 : vector<4xf32>, f64, i32
}
func.func @left_alone(%i: index, %t: tensor<4xf32>, %s: vector<[4]xf32>, %q: f128)
    -> (index, tensor<4xf32>, vector<[4]xf32>, f128) {
  %0 = arith.muli %i, %i : index
  %1 = arith.addf %t, %t : tensor<4xf32>
  %2 = arith.addf %s, %s : vector<[4]xf32>
  %3 = arith.addf %q, %q : f128
  return %0, %1, %2, %3 : index, tensor<4xf32>, vector<[4]xf32>, f128
}
llvm.func @llvm.amdgcn.fmul.legacy(f32, f32) -> f32
llvm.func @intrinsics(%a: f32) -> f32 {
  %0 = llvm.call_intrinsic "llvm.amdgcn.rcp.f32"(%a) {fastmathFlags = #llvm.fastmath<afn>} : (f32) -> f32
  %1 = llvm.call @llvm.amdgcn.fmul.legacy(%0, %a) : (f32, f32) -> f32
  llvm.return %1 : f32
}
