// y = a * x + y, with one thread for each element.
func.func @saxpy(%a: f32, %x: memref<256xf32>, %y: memref<256xf32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %first = arith.muli %bx, %sx : index
    %i = arith.addi %first, %tx : index
    %xi = memref.load %x[%i] : memref<256xf32>
    %yi = memref.load %y[%i] : memref<256xf32>
    %sum = math.fma %a, %xi, %yi : f32
    memref.store %sum, %y[%i] : memref<256xf32>
    gpu.terminator
  }
  return
}
