func.func @integer_operands(%a: i32) {
  // expected-error @+1 {{must be f16, bf16, f32 or f64, or a fixed-length vector of that}}
  %0 = rarith.addf %a, %a : i32
  return
}
// -----
func.func @tensors(%a: tensor<4xf32>) {
  // expected-error @+1 {{fixed-length vector}}
  %0 = rarith.negf %a : tensor<4xf32>
  return
}
// -----
func.func @mixed(%a: f32, %b: f64) {
  // expected-error @+1 {{same type}}
  %0 = "rarith.mulf"(%a, %b) : (f32, f64) -> f32
  return
}
// -----
func.func @too_wide(%a: vector<4xi8>) {
  // expected-error @+1 {{twice as wide as its factors': expected 'vector<4xi16>'}}
  %0 = rarith.mul_wide signed %a, %a : vector<4xi8> to vector<4xi32>
  return
}
// -----
func.func @no_signedness(%a: i8) {
  // expected-error @+1 {{expected 'signed'}}
  %0 = rarith.mul_wide %a, %a : i8 to i16
  return
}
// -----
func.func @one_exponent(%a: vector<2xf32>, %n: i32) {
  // expected-error @+1 {{needs an exponent for each lane}}
  %0 = amdgcn.ldexp %a, %n : vector<2xf32>, i32
  return
}
