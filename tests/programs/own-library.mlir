// The module's own `free`, `malloc` and `log1p` have nothing to do with the libraries'.
// exit: 19
func.func private @free(%x: i32) -> i32 attributes {no_inline} {
  %r = arith.addi %x, %x : i32
  return %r : i32
}

func.func private @malloc() -> i32 attributes {no_inline} {
  %r = arith.constant 3 : i32
  return %r : i32
}

func.func @log1p(%x: f64) -> f64 attributes {no_inline} {
  %ten = arith.constant 10.0 : f64
  %logarithm = math.log1p %x : f64
  %r = arith.mulf %logarithm, %ten : f64
  return %r : f64
}

func.func @main() -> i32 {
  %cell = memref.alloc() : memref<i32>
  %three = func.call @malloc() : () -> i32
  memref.store %three, %cell[] : memref<i32>
  %held = memref.load %cell[] : memref<i32>
  memref.dealloc %cell : memref<i32>
  %six = func.call @free(%held) : (i32) -> i32
  %x = arith.sitofp %held : i32 to f64
  %scaled = func.call @log1p(%x) : (f64) -> f64
  %thirteen = arith.fptosi %scaled : f64 to i32
  %r = arith.addi %six, %thirteen : i32
  return %r : i32
}
