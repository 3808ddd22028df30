// Operations that LLVM has intrinsics for do not reach the module's own functions either.
// exit: 50
func.func @pow(%x: i32) -> i32 {
  return %x : i32
}

func.func private @fmod(%x: f64, %y: f64) -> f64 attributes {no_inline} {
  return %x : f64
}

func.func @sincos() {
  return
}

func.func @floor(%x: f64) -> f64 attributes {no_inline} {
  %r = math.floor %x : f64
  return %r : f64
}

func.func @fmaf(%x: vector<2xf32>) -> vector<2xf32> attributes {no_inline} {
  %r = math.fma %x, %x, %x : vector<2xf32>
  return %r : vector<2xf32>
}

func.func @exp2f(%x: f16) -> f16 attributes {no_inline} {
  %r = math.exp2 %x : f16
  return %r : f16
}

// For 3, the terms are 27, 1, 3, -1, 12 and 8.
func.func @terms(%x: f64) -> f64 attributes {no_inline} {
  %two = arith.constant 2.0 : f64
  %power = math.powf %x, %x : f64
  %rest = arith.remf %x, %two : f64
  %own = func.call @fmod(%x, %two) : (f64, f64) -> f64
  %sine = math.sin %x : f64
  %cosine = math.cos %x : f64
  %wave = arith.addf %sine, %cosine : f64
  %low = func.call @floor(%wave) : (f64) -> f64
  %single = arith.truncf %x : f64 to f32
  %row = vector.broadcast %single : f32 to vector<2xf32>
  %fused = func.call @fmaf(%row) : (vector<2xf32>) -> vector<2xf32>
  %lane = vector.extract %fused[1] : f32 from vector<2xf32>
  %twelve = arith.extf %lane : f32 to f64
  %half = arith.truncf %single : f32 to f16
  %doubled = func.call @exp2f(%half) : (f16) -> f16
  %eight = arith.extf %doubled : f16 to f64
  %a = arith.addf %power, %rest : f64
  %b = arith.addf %a, %own : f64
  %c = arith.addf %b, %low : f64
  %d = arith.addf %c, %twelve : f64
  %e = arith.addf %d, %eight : f64
  return %e : f64
}

func.func @main() -> i32 {
  %three = arith.constant 3.0 : f64
  %sum = func.call @terms(%three) : (f64) -> f64
  %r = arith.fptosi %sum : f64 to i32
  return %r : i32
}
