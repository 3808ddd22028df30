// Each `gpu.launch` is outlined. Its kernel takes the values that it uses, in order of use.
// run: @twice_kernel(memref 8xf32[0..8] => [0, 3, 6, 9, 12, 15, 18, 21], 3) in 2 groups of 4
// run: @twice_kernel_0(memref 8xf32[0..8] => [1..9]) in 2 groups of 4
func.func @twice(%data: memref<8xf32>, %factor: f32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%nx = %c4, %ny = %c1, %nz = %c1) {
    %start = arith.muli %bx, %nx : index
    %id = arith.addi %start, %tx : index
    %x = memref.load %data[%id] : memref<8xf32>
    %y = arith.mulf %x, %factor : f32
    memref.store %y, %data[%id] : memref<8xf32>
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%nx = %c4, %ny = %c1, %nz = %c1) {
    %id = gpu.global_id x
    %x = memref.load %data[%id] : memref<8xf32>
    %y = arith.addf %x, %one : f32
    memref.store %y, %data[%id] : memref<8xf32>
    gpu.terminator
  }
  return
}
