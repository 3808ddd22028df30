// The pull on each body from the first n, whose places all lanes read together.
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @gravity(%n: index, %bodies: memref<128x4xf32>, %pull: memref<128x2xf32>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c64 = arith.constant 64 : index
      %tid = gpu.thread_id x
      %bid = gpu.block_id x
      %base = arith.muli %bid, %c64 : index
      %i = arith.addi %base, %tid : index
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %zero = arith.constant 0.0 : f32
      %soft = arith.constant 0.01 : f32
      %x = memref.load %bodies[%i, %c0] : memref<128x4xf32>
      %y = memref.load %bodies[%i, %c1] : memref<128x4xf32>
      %f:2 = scf.for %j = %c0 to %n step %c1 iter_args(%fx = %zero, %fy = %zero) -> (f32, f32) {
        %px = memref.load %bodies[%j, %c0] : memref<128x4xf32>
        %py = memref.load %bodies[%j, %c1] : memref<128x4xf32>
        %mass = memref.load %bodies[%j, %c2] : memref<128x4xf32>
        %dx = arith.subf %px, %x : f32
        %dy = arith.subf %py, %y : f32
        %partial = math.fma %dx, %dx, %soft : f32
        %square = math.fma %dy, %dy, %partial : f32
        %scale = arith.divf %mass, %square fastmath<fast> : f32
        %gx = math.fma %dx, %scale, %fx : f32
        %gy = math.fma %dy, %scale, %fy : f32
        scf.yield %gx, %gy : f32, f32
      }
      memref.store %f#0, %pull[%i, %c0] : memref<128x2xf32>
      memref.store %f#1, %pull[%i, %c1] : memref<128x2xf32>
      gpu.return
    }
  }
}
