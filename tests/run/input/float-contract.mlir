// Each function here gives another result after one of upstream's lowerings or folds.
// skip llvm on amdgpu: it calls libm for `log1p` and `expm1`

// (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24, and zero if the product is rounded.
// run: @fma_rounds_once(<0x3f800800>, <0xbf801000>) -> <0x33800000>
// ssa all @fma_rounds_once: has Fma, no FMulAdd
func.func @fma_rounds_once(%a: vector<4xf32>, %c: vector<4xf32>) -> vector<4xf32> {
  %r = vector.fma %a, %a, %c : vector<4xf32>
  return %r : vector<4xf32>
}

// run: @log1p_of_tiny(1e-20) -> 1e-20
func.func @log1p_of_tiny(%x: f64) -> f64 {
  %r = math.log1p %x : f64
  return %r : f64
}

// run: @expm1_of_tiny(<1e-20, -0.0>) -> <1e-20, -0.0>
func.func @expm1_of_tiny(%x: vector<2xf32>) -> vector<2xf32> {
  %r = math.expm1 %x : vector<2xf32>
  return %r : vector<2xf32>
}

// run: @strict_sum(<-0.0>) -> -0.0
// run: @strict_sum(<1e20, 1, -1e20, 1>) -> 1
func.func @strict_sum(%v: vector<4xf32>) -> f32 {
  %r = vector.reduction <add>, %v : vector<4xf32> into f32
  return %r : f32
}

// run: @masked_sum(<-0.0, -0.0, 5, 5>, 2) -> -0.0
// run: @masked_sum(<1, 2, 4, 8>, 3) -> 7
func.func @masked_sum(%v: vector<4xf32>, %n: index) -> f32 {
  %m = vector.create_mask %n : vector<4xi1>
  %r = vector.mask %m { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return %r : f32
}

// run: @masked_maximum(<-inf, -inf, 5, 5>, 2) -> -inf
func.func @masked_maximum(%v: vector<4xf32>, %n: index) -> f32 {
  %m = vector.create_mask %n : vector<4xi1>
  %r = vector.mask %m { vector.reduction <maximumf>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return %r : f32
}

// 2^60 + 2^36 + 1 becomes a tie as a double, which then rounds down.
// run: @two_roundings(0x1000001000000001) -> 0x5d800000
func.func @two_roundings(%x: i64) -> f32 {
  %wide = arith.sitofp %x : i64 to f64
  %r = arith.truncf %wide : f64 to f32
  return %r : f32
}

// run: @narrow_and_widen(0x3ff0000000000001) -> 1
func.func @narrow_and_widen(%x: f64) -> f64 {
  %narrow = arith.truncf %x : f64 to f32
  %r = arith.extf %narrow : f32 to f64
  return %r : f64
}

// run: @maxnum_drops_nan(nan) -> -inf
func.func @maxnum_drops_nan(%x: f32) -> f32 {
  %lowest = arith.constant 0xFF800000 : f32
  %r = arith.maxnumf %x, %lowest : f32
  return %r : f32
}

// The addend stays outside the contraction: 1e20 - 1e20 + 1, and not 1 + 1e20 - 1e20.
// run: @addend_stays_outside(<1e20, -1e20>, <1, 1>, 1) -> 1
func.func @addend_stays_outside(%a: vector<2xf32>, %b: vector<2xf32>, %c: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %dot = vector.contract {
    indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
    iterator_types = ["reduction"]
  } %a, %b, %zero : vector<2xf32>, vector<2xf32> into f32
  %r = arith.addf %dot, %c : f32
  return %r : f32
}

// run: @rounding_modes(0x3ff0000010000000) -> 1, 0x3f800001, 1, 0x3f800001, 1
// run: @rounding_modes(0xbff0000018000000) -> 0xbf800001, -1, -1, 0xbf800001, 0xbf800001
// run: @rounding_modes(1e300) -> 0x7f7fffff, inf, 0x7f7fffff, inf, inf
// run: @rounding_modes(-1e-300) -> 0x80000001, -0.0, -0.0, -0.0, -0.0
// run: @rounding_modes(2) -> 2, 2, 2, 2, 2
func.func @rounding_modes(%x: f64) -> (f32, f32, f32, f32, f32) {
  %down = arith.truncf %x downward : f64 to f32
  %up = arith.truncf %x upward : f64 to f32
  %in = arith.truncf %x toward_zero : f64 to f32
  %away = arith.truncf %x to_nearest_away : f64 to f32
  %even = arith.truncf %x to_nearest_even : f64 to f32
  return %down, %up, %in, %away, %even : f32, f32, f32, f32, f32
}
