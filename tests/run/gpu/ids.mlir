// Ids and sizes along all three axes, from the launch or from what the kernel promises.
module attributes {gpu.container_module} {
  gpu.module @m {
    // Each thread writes its ids as the decimal digits bz by bx tz ty tx.
    // run: @ids(i32[_ x 16] => [0, 1, 10, 11, 1000, 1001, 1010, 1011,
    //     100000, 100001, 100010, 100011, 101000, 101001, 101010, 101011]) in 2x1x2 groups of 2x2
    // run: @ids(i32[_ x 16] => [0, 100, 200, 300, 10000, 10100, 10200, 10300,
    //     20000, 20100, 20200, 20300, 30000, 30100, 30200, 30300]) in 1x4 groups of 1x1x4
    gpu.func @ids(%out: memref<16xi32>) kernel attributes {llvm.bareptr} {
      %ten = arith.constant 10 : index
      %code = func.call @digits(%ten) : (index) -> index
      %place = func.call @place() : () -> index
      %word = arith.index_cast %code : index to i32
      memref.store %word, %out[%place] : memref<16xi32>
      gpu.return
    }

    func.func private @digits(%base: index) -> index attributes {no_inline} {
      %tx = gpu.thread_id x
      %ty = gpu.thread_id y
      %tz = gpu.thread_id z
      %bx = gpu.block_id x
      %by = gpu.block_id y
      %bz = gpu.block_id z
      %r = affine.apply affine_map<(a, b, c, d, e, f)[s] -> (((((a * s + b) * s + c) * s + d) * s + e) * s + f)>
          (%bz, %by, %bx, %tz, %ty, %tx)[%base]
      return %r : index
    }

    func.func private @place() -> index {
      %tx = gpu.thread_id x
      %ty = gpu.thread_id y
      %tz = gpu.thread_id z
      %bx = gpu.block_id x
      %by = gpu.block_id y
      %bz = gpu.block_id z
      %nx = gpu.block_dim x
      %ny = gpu.block_dim y
      %nz = gpu.block_dim z
      %gx = gpu.grid_dim x
      %gy = gpu.grid_dim y
      %r = affine.apply affine_map<(a, b, c, d, e, f)[p, q, r, s, t] -> (((((a * p + b) * q + c) * r + d) * s + e) * t + f)>
          (%bz, %by, %bx, %tz, %ty, %tx)[%gy, %gx, %nz, %ny, %nx]
      return %r : index
    }

    // run: @sizes(i64[_ x 6] => [5, 6, 7, 2, 3, 4]) in 2x3x4 groups of 5x6x7
    // run: @sizes(i64[_ x 6] => [256, 1, 1, 1, 1, 1]) in 1 groups of 256
    gpu.func @sizes(%out: memref<6xindex>) kernel attributes {llvm.bareptr} {
      %c0 = arith.constant 0 : index
      %nx = gpu.block_dim x
      %ny = gpu.block_dim y
      %nz = gpu.block_dim z
      %gx = gpu.grid_dim x
      %gy = gpu.grid_dim y
      %gz = gpu.grid_dim z
      %all = vector.from_elements %nx, %ny, %nz, %gx, %gy, %gz : vector<6xindex>
      vector.store %all, %out[%c0] : memref<6xindex>, vector<6xindex>
      gpu.return
    }

    // Promised sizes are constants, so the only load is of the argument.
    // run: @known(i32[_ x 1024] => [1024, 3 x 1023]) in 1x3 groups of 1024
    // asm amdgpu @known: 1 of s_load*
    gpu.func @known(%out: memref<1024xi32>) kernel attributes {llvm.bareptr,
        known_block_size = array<i32: 1024, 1, 1>, known_grid_size = array<i32: 1, 3, 1>} {
      %c0 = arith.constant 0 : index
      %id = gpu.global_id x
      %nx = gpu.block_dim x
      %gy = gpu.grid_dim y
      %is_first = arith.cmpi eq, %id, %c0 : index
      %size = arith.select %is_first, %nx, %gy : index
      %word = arith.index_cast %size : index to i32
      memref.store %word, %out[%id] : memref<1024xi32>
      gpu.return
    }

    // A thread's number follows from its wave and lane, whatever the size of a wave.
    // run: @waves(i32[_ x 150] => [0..150], i32[_] => [1]) in 1 groups of 25x3x2
    gpu.func @waves(%out: memref<150xi32>, %fits: memref<i32>) kernel attributes {llvm.bareptr} {
      %threads = arith.constant 150 : index
      %place = func.call @place() : () -> index
      %wave = gpu.subgroup_id : index
      %size = gpu.subgroup_size : index
      %count = gpu.num_subgroups : index
      %lane = gpu.lane_id
      %start = arith.muli %wave, %size : index
      %number = arith.addi %start, %lane : index
      %word = arith.index_cast %number : index to i32
      memref.store %word, %out[%place] : memref<150xi32>
      %needed = arith.ceildivui %threads, %size : index
      %is_right = arith.cmpi eq, %needed, %count : index
      %flag = arith.extui %is_right : i1 to i32
      memref.store %flag, %fits[] : memref<i32>
      gpu.return
    }
  }
}
