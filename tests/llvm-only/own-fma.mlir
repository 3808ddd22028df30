// A narrow FMA rounds once, also where it cannot be LLVM's. The product is a tie, which an addend
// breaks that a sum of doubles would lose.
func.func @fma(%a: bf16, %b: bf16, %c: bf16) -> i32 attributes {no_inline} {
  %r = math.fma %a, %b, %c : bf16
  %bits = arith.bitcast %r : bf16 to i16
  %wide = arith.extui %bits : i16 to i32
  return %wide : i32
}

func.func @main() -> i32 {
  %a = arith.constant 1.5 : bf16
  %b = arith.constant 0x3F83 : bf16
  %c = arith.constant 0x0D80 : bf16
  %bits = call @fma(%a, %b, %c) : (bf16, bf16, bf16) -> i32
  %wanted = arith.constant 0x3FC5 : i32
  %error = arith.subi %bits, %wanted : i32
  return %error : i32
}
