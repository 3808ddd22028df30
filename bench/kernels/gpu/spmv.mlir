// A sparse matrix times a vector, with rows of different lengths.
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @spmv(%lengths: memref<128xi32>, %columns: memref<8x128xi32>, %values: memref<8x128xf32>,
        %x: memref<1024xf32>, %y: memref<128xf32>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c64 = arith.constant 64 : index
      %tid = gpu.thread_id x
      %bid = gpu.block_id x
      %base = arith.muli %bid, %c64 : index
      %i = arith.addi %base, %tid : index
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %seven = arith.constant 7 : i32
      %zero = arith.constant 0.0 : f32
      %raw = memref.load %lengths[%i] : memref<128xi32>
      %length = arith.andi %raw, %seven : i32
      %end = arith.index_cast %length : i32 to index
      %sum = scf.for %k = %c0 to %end step %c1 iter_args(%acc = %zero) -> f32 {
        %column = memref.load %columns[%k, %i] : memref<8x128xi32>
        %j = arith.index_cast %column : i32 to index
        %a = memref.load %values[%k, %i] : memref<8x128xf32>
        %b = memref.load %x[%j] : memref<1024xf32>
        %next = math.fma %a, %b, %acc : f32
        scf.yield %next : f32
      }
      memref.store %sum, %y[%i] : memref<128xf32>
      gpu.return
    }
  }
}
