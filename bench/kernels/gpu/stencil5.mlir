// A five-point stencil over the interior of a grid.
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @stencil5(%in: memref<18x34xf32>, %out: memref<16x32xf32>)
        kernel attributes {known_block_size = array<i32: 16, 8, 1>} {
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c8 = arith.constant 8 : index
      %c16 = arith.constant 16 : index
      %weight = arith.constant -4.0 : f32
      %tx = gpu.thread_id x
      %ty = gpu.thread_id y
      %bx = gpu.block_id x
      %by = gpu.block_id y
      %left = arith.muli %bx, %c16 : index
      %top = arith.muli %by, %c8 : index
      %x0 = arith.addi %left, %tx : index
      %y0 = arith.addi %top, %ty : index
      %x1 = arith.addi %x0, %c1 : index
      %x2 = arith.addi %x0, %c2 : index
      %y1 = arith.addi %y0, %c1 : index
      %y2 = arith.addi %y0, %c2 : index
      %n = memref.load %in[%y0, %x1] : memref<18x34xf32>
      %w = memref.load %in[%y1, %x0] : memref<18x34xf32>
      %c = memref.load %in[%y1, %x1] : memref<18x34xf32>
      %e = memref.load %in[%y1, %x2] : memref<18x34xf32>
      %s = memref.load %in[%y2, %x1] : memref<18x34xf32>
      %ns = arith.addf %n, %s : f32
      %we = arith.addf %w, %e : f32
      %around = arith.addf %ns, %we : f32
      %r = math.fma %c, %weight, %around : f32
      memref.store %r, %out[%y0, %x0] : memref<16x32xf32>
      gpu.return
    }
  }
}
