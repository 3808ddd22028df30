// A read whose only user replaces one element.
// run: @replace_one(f32[1, 2, 3, 4] => [1, 2, 9, 4], 9) in 1 groups of 1
gpu.module @kernels {
  gpu.func @replace_one(%square: memref<2x2xf32>, %new: f32) kernel attributes {llvm.bareptr} {
    %c0 = arith.constant 0 : index
    %pad = arith.constant 0.0 : f32
    %old = vector.transfer_read %square[%c0, %c0], %pad : memref<2x2xf32>, vector<2x2xf32>
    %changed = vector.insert %new, %old[1, 0] : f32 into vector<2x2xf32>
    vector.transfer_write %changed, %square[%c0, %c0] : vector<2x2xf32>, memref<2x2xf32>
    gpu.return
  }
}
