// A gather whose indices may be negative until a constant is added, stored in reverse.
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @gather_back(%steps: memref<64xi32>, %table: memref<1024xf32>, %out: memref<64xf32>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      %c63 = arith.constant 63 : index
      %tid = gpu.thread_id x
      %step = memref.load %steps[%tid] : memref<64xi32>
      %signed = arith.index_cast %step : i32 to index
      %i = arith.addi %signed, %c4 : index
      %mirrored = arith.subi %c63, %tid : index
      %ahead = arith.addi %i, %c63 : index
      %j = arith.subi %ahead, %c1 : index
      %a = memref.load %table[%i] : memref<1024xf32>
      %b = memref.load %table[%j] : memref<1024xf32>
      %r = arith.subf %a, %b : f32
      memref.store %r, %out[%mirrored] : memref<64xf32>
      gpu.return
    }
  }
}
