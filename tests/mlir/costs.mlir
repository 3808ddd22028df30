// What only a target's costs decide.
func.func @negation(%a: f32, %b: f32, %c: f32) -> f32 {
  %0 = rarith.fma %a, %b, %c fastmath<nsz> : f32
  %1 = rarith.negf %0 fastmath<nsz> : f32
  return %1 : f32
}
func.func @long_chain(%a: f32, %b: f32, %c: f32) -> f32 {
  %0 = rarith.mulf %a, %b fastmath<fast> : f32
  %1 = rarith.fma %b, %c, %0 fastmath<fast> : f32
  %2 = rarith.fma %c, %a, %1 fastmath<fast> : f32
  %3 = rarith.fma %a, %b, %2 fastmath<fast> : f32
  %4 = rarith.fma %b, %c, %3 fastmath<fast> : f32
  %5 = rarith.fma %c, %a, %4 fastmath<fast> : f32
  %6 = rarith.fma %a, %b, %5 fastmath<fast> : f32
  %7 = rarith.fma %b, %c, %6 fastmath<fast> : f32
  %8 = rarith.fma %c, %a, %7 fastmath<fast> : f32
  %9 = rarith.fma %a, %b, %8 fastmath<fast> : f32
  %10 = rarith.fma %b, %c, %9 fastmath<fast> : f32
  %11 = rarith.fma %c, %a, %10 fastmath<fast> : f32
  %12 = rarith.fma %a, %b, %11 fastmath<fast> : f32
  %13 = rarith.fma %b, %c, %12 fastmath<fast> : f32
  %14 = rarith.fma %c, %a, %13 fastmath<fast> : f32
  %15 = rarith.fma %a, %b, %14 fastmath<fast> : f32
  %16 = rarith.fma %b, %c, %15 fastmath<fast> : f32
  %17 = rarith.fma %c, %a, %16 fastmath<fast> : f32
  %18 = rarith.fma %a, %b, %17 fastmath<fast> : f32
  %19 = rarith.fma %b, %c, %18 fastmath<fast> : f32
  return %19 : f32
}
// Upstream's folder would round once.
func.func @two_roundings(%n: i64) -> f32 {
  %0 = arith.sitofp %n : i64 to f64
  %1 = arith.truncf %0 : f64 to f32
  %two = arith.constant 2.0 : f32
  %four = rarith.mulf %two, %two : f32
  %2 = rarith.addf %1, %four : f32
  return %2 : f32
}
