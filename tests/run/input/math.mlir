// The `math`, `arith` and `index` operations that need more than a change of name.
// skip llvm on amdgpu: it has no maths library there

// run: @library(0.5) -> 0.5204998778130465, 0.4795001221869535, 0.7937005259840998,
//   0.48121182505960347, 0.5493061443340548 within 2 ulp
func.func @library(%x: f64) -> (f64, f64, f64, f64, f64) {
  %a = math.erf %x : f64
  %b = math.erfc %x : f64
  %c = math.cbrt %x : f64
  %d = math.asinh %x : f64
  %e = math.atanh %x : f64
  return %a, %b, %c, %d, %e : f64, f64, f64, f64, f64
}

// run: @cube_roots(f32[8, 27, -64, 1] => [2, 3, -4, 1]) within 1 ulp
func.func @cube_roots(%m: memref<2x2xf32>) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %x = vector.load %m[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
  %r = math.cbrt %x : vector<2x2xf32>
  vector.store %r, %m[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
  return
}

// run: @own_dialects(f32[1, 2, 3, 4] => [2, 6, 12, 20])
func.func @own_dialects(%m: memref<2x2xf32>) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %x = vector.load %m[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
  %r = rarith.fma %x, %x, %x : vector<2x2xf32>
  vector.store %r, %m[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
  return
}

// run: @ipowi(3, 5) -> 243
// run: @ipowi(0, 0) -> 1
// run: @ipowi(2, -1) -> 0
// run: @ipowi(-1, -3) -> -1
func.func @ipowi(%x: i32, %n: i32) -> i32 {
  %r = math.ipowi %x, %n : i32
  return %r : i32
}

// run: @ipowi_lanes(<2, -3, 1, -1>, <10, 3, -7, -2147483648>) -> <1024, -27, 1, 1>
func.func @ipowi_lanes(%x: vector<4xi32>, %n: vector<4xi32>) -> vector<4xi32> {
  %r = math.ipowi %x, %n : vector<4xi32>
  return %r : vector<4xi32>
}

// run: @fpowi(<-2, -1>, <-3, 0x4000000000000001>) -> <-0.125, -1>
func.func @fpowi(%x: vector<2xf32>, %n: vector<2xi64>) -> vector<2xf32> {
  %r = math.fpowi %x, %n : vector<2xf32>, vector<2xi64>
  return %r : vector<2xf32>
}

// run: @classes(<nan, -inf, 1e-40, 1>) -> <1, 2, 4, 12>
func.func @classes(%x: vector<4xf32>) -> vector<4xi32> {
  %nan = math.isnan %x : vector<4xf32>
  %inf = math.isinf %x : vector<4xf32>
  %finite = math.isfinite %x : vector<4xf32>
  %normal = math.isnormal %x : vector<4xf32>
  %c0 = arith.constant dense<0> : vector<4xi32>
  %c1 = arith.constant dense<1> : vector<4xi32>
  %c2 = arith.constant dense<2> : vector<4xi32>
  %c4 = arith.constant dense<4> : vector<4xi32>
  %c12 = arith.constant dense<12> : vector<4xi32>
  %a = arith.select %nan, %c1, %c0 : vector<4xi1>, vector<4xi32>
  %b = arith.select %inf, %c2, %a : vector<4xi1>, vector<4xi32>
  %c = arith.select %finite, %c4, %b : vector<4xi1>, vector<4xi32>
  %d = arith.select %normal, %c12, %c : vector<4xi1>, vector<4xi32>
  return %d : vector<4xi32>
}

// run: @clamp_and_sincos(-3) -> 0, 0, 1
func.func @clamp_and_sincos(%x: f32) -> (f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %c = math.clampf %x to [%zero, %one] : f32
  %sin, %cos = math.sincos %c : f32
  return %c, %sin, %cos : f32, f32, f32
}

// run: @divisions(-7, 2) -> -3, -4, 2147483645
// run: @divisions(-2147483648, 3) -> -715827882, -715827883, 715827883
func.func @divisions(%a: i32, %b: i32) -> (i32, i32, i32) {
  %up = arith.ceildivsi %a, %b : i32
  %down = arith.floordivsi %a, %b : i32
  %unsigned = arith.ceildivui %a, %b : i32
  return %up, %down, %unsigned : i32, i32, i32
}

// run: @high_products(i32[-1, 65536, 2, -65536] => [0, 1, 0, 1], 1)
// run: @high_products(i32[-1, 65536, 2, -65536] => [1, 0, 4, 0], 0)
func.func @high_products(%m: memref<2x2xi32>, %wants_high: i32) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %x = vector.load %m[%c0, %c0] : memref<2x2xi32>, vector<2x2xi32>
  %low, %high = arith.mulsi_extended %x, %x : vector<2x2xi32>
  %condition = arith.trunci %wants_high : i32 to i1
  %r = arith.select %condition, %high, %low : vector<2x2xi32>
  vector.store %r, %m[%c0, %c0] : memref<2x2xi32>, vector<2x2xi32>
  return
}
