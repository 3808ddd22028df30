// compare: exact
// Solves small f64 systems by Cholesky: triangular loops, a scratch matrix and a private helper.
#same = affine_map<(i) -> (i)>
func.func private @row_product(%l: memref<7x7xf64>, %i: index, %j: index, %start: f64) -> f64 {
  %rest = affine.for %k = 0 to %j iter_args(%acc = %start) -> f64 {
    %a = affine.load %l[%i, %k] : memref<7x7xf64>
    %b = affine.load %l[%j, %k] : memref<7x7xf64>
    %ab = arith.mulf %a, %b : f64
    %less = arith.subf %acc, %ab : f64
    affine.yield %less : f64
  }
  return %rest : f64
}

func.func @cholesky(%matrix: memref<7x7xf64>, %x: memref<7xf64>) attributes {llvm.emit_c_interface} {
  %l = memref.alloca() : memref<7x7xf64>
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to #same(%i) {
      %entry = affine.load %matrix[%i, %j] : memref<7x7xf64>
      %rest = func.call @row_product(%l, %i, %j, %entry) : (memref<7x7xf64>, index, index, f64) -> f64
      %pivot = affine.load %l[%j, %j] : memref<7x7xf64>
      %factor = arith.divf %rest, %pivot : f64
      affine.store %factor, %l[%i, %j] : memref<7x7xf64>
    }
    %diagonal = affine.load %matrix[%i, %i] : memref<7x7xf64>
    %square = func.call @row_product(%l, %i, %i, %diagonal) : (memref<7x7xf64>, index, index, f64) -> f64
    %root = math.sqrt %square : f64
    affine.store %root, %l[%i, %i] : memref<7x7xf64>
    %b = affine.load %x[%i] : memref<7xf64>
    %forward = affine.for %k = 0 to #same(%i) iter_args(%acc = %b) -> f64 {
      %factor = affine.load %l[%i, %k] : memref<7x7xf64>
      %known = affine.load %x[%k] : memref<7xf64>
      %term = arith.mulf %factor, %known : f64
      %less = arith.subf %acc, %term : f64
      affine.yield %less : f64
    }
    %y = arith.divf %forward, %root : f64
    affine.store %y, %x[%i] : memref<7xf64>
  }
  affine.for %up = 0 to 7 {
    %y = affine.load %x[6 - %up] : memref<7xf64>
    %backward = affine.for %k = 0 to #same(%up) iter_args(%acc = %y) -> f64 {
      %factor = affine.load %l[6 - %k, 6 - %up] : memref<7x7xf64>
      %known = affine.load %x[6 - %k] : memref<7xf64>
      %term = arith.mulf %factor, %known : f64
      %less = arith.subf %acc, %term : f64
      affine.yield %less : f64
    }
    %pivot = affine.load %l[6 - %up, 6 - %up] : memref<7x7xf64>
    %solution = arith.divf %backward, %pivot : f64
    affine.store %solution, %x[6 - %up] : memref<7xf64>
  }
  return
}
