// A strided sum for each thread, then a tree of sums in workgroup memory.
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @tree_sum(%n: index, %in: memref<1024xi32>, %out: memref<2xi32>)
        workgroup(%sums: memref<128xi32, #gpu.address_space<workgroup>>)
        kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      %c128 = arith.constant 128 : index
      %c256 = arith.constant 256 : index
      %zero = arith.constant 0 : i32
      %tid = gpu.thread_id x
      %bid = gpu.block_id x
      %base = arith.muli %bid, %c128 : index
      %first = arith.addi %base, %tid : index
      %own = scf.for %j = %first to %n step %c256 iter_args(%acc = %zero) -> i32 {
        %x = memref.load %in[%j] : memref<1024xi32>
        %next = arith.addi %acc, %x : i32
        scf.yield %next : i32
      }
      memref.store %own, %sums[%tid] : memref<128xi32, #gpu.address_space<workgroup>>
      %last = scf.while (%width = %c64) : (index) -> index {
        gpu.barrier
        %more = arith.cmpi ugt, %width, %c0 : index
        scf.condition(%more) %width : index
      } do {
      ^bb0(%width: index):
        %active = arith.cmpi ult, %tid, %width : index
        scf.if %active {
          %peer = arith.addi %tid, %width : index
          %a = memref.load %sums[%tid] : memref<128xi32, #gpu.address_space<workgroup>>
          %b = memref.load %sums[%peer] : memref<128xi32, #gpu.address_space<workgroup>>
          %both = arith.addi %a, %b : i32
          memref.store %both, %sums[%tid] : memref<128xi32, #gpu.address_space<workgroup>>
        }
        %half = arith.shrui %width, %c1 : index
        scf.yield %half : index
      }
      %leads = arith.cmpi eq, %tid, %c0 : index
      scf.if %leads {
        %total = memref.load %sums[%c0] : memref<128xi32, #gpu.address_space<workgroup>>
        memref.store %total, %out[%bid] : memref<2xi32>
      }
      gpu.return
    }
  }
}
