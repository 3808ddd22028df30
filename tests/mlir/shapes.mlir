func.func @matrix(%a: vector<2x2xf32>, %b: vector<2x2xf32>) -> vector<2x2xf32> {
  %0 = rarith.fma %a, %b, %a fastmath<contract> : vector<2x2xf32>
  %1 = amdgcn.rcp %0 : vector<2x2xf32>
  return %1 : vector<2x2xf32>
}
func.func @no_dimensions(%a: vector<i8>) -> vector<i16> {
  %0 = rarith.mul_wide unsigned %a, %a : vector<i8> to vector<i16>
  return %0 : vector<i16>
}
func.func @no_instruction(%a: f64) -> f64 {
  %0 = amdgcn.fmul_legacy %a, %a : f64
  return %0 : f64
}
