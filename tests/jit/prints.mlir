func.func private @main() -> f32 {
  %halves = arith.constant dense<[[1.5, -0.0], [6.0e-8, 0xFC00]]> : vector<2x2xf16>
  %brain = arith.constant -3.0 : bf16
  %byte = arith.constant -1 : i8
  %index = arith.constant -1 : index
  %double = arith.constant 1.0e100 : f64
  %result = arith.constant -0.0421 : f32
  vector.print %halves : vector<2x2xf16>
  vector.print %brain : bf16
  vector.print %byte : i8
  vector.print %index : index
  vector.print %double : f64
  vector.print str "100%\n"
  return %result : f32
}
