// The dot product of two arrays whose length is a multiple of four.
func.func @dot(%x: memref<?xf32>, %y: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant dense<0.0> : vector<4xf32>
  %n = memref.dim %x, %c0 : memref<?xf32>
  %sums = scf.for %i = %c0 to %n step %c4 iter_args(%sum = %zero) -> vector<4xf32> {
    %a = vector.load %x[%i] : memref<?xf32>, vector<4xf32>
    %b = vector.load %y[%i] : memref<?xf32>, vector<4xf32>
    %product = arith.mulf %a, %b fastmath<contract> : vector<4xf32>
    %next = arith.addf %sum, %product fastmath<contract> : vector<4xf32>
    scf.yield %next : vector<4xf32>
  }
  %total = vector.reduction <add>, %sums fastmath<reassoc> : vector<4xf32> into f32
  return %total : f32
}
