// The `amdgpu` dialect.
gpu.module @kernels {
  // run: @moves(f32[0, 1, 2, 3, 4, 5, 6, 7] => [7, 7, 7, 6, 7, 7, 7, 2]) in 1 groups of 8
  gpu.func @moves(%data: memref<8xf32>) kernel attributes {llvm.bareptr} {
    %id = gpu.thread_id x
    %own = memref.load %data[%id] : memref<8xf32>
    %across = amdgpu.swizzle_bitmode %own 31 0 4 : f32
    amdgpu.sched_barrier allow = <none>
    %turned = amdgpu.dpp %own %own quad_perm([3 : i32, 2 : i32, 1 : i32, 0 : i32]) : f32
    %sum = arith.addf %across, %turned : f32
    %earlier = amdgpu.dpp %sum %own row_shr(1 : i32) { bank_mask = 2 : i32 } : f32
    %one = arith.constant 6.0 : f32
    %is_last = arith.cmpf oeq, %earlier, %one : f32
    %two = arith.constant 2.0 : f32
    %three = arith.constant 3 : index
    %is_third = arith.cmpi eq, %id, %three : index
    %kept = arith.select %is_third, %one, %sum : f32
    %result = arith.select %is_last, %two, %kept : f32
    amdgpu.memory_counter_wait load(0)
    memref.store %result, %data[%id] : memref<8xf32>
    gpu.return
  }

  // Each lane reads the next row's element, which for the last row is past the end.
  // run: @raw(i32[1, 2, 3, 4], i32[0, 9, 9] => [4, 4, 0]) in 1 groups of 4 on device
  gpu.func @raw(%in: memref<2x2xi32>, %out: memref<3xi32>) kernel attributes {llvm.bareptr} {
    %id = gpu.thread_id x
    %lane = arith.index_cast %id : index to i32
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %next = amdgpu.raw_buffer_load %in[%one, %lane] : memref<2x2xi32>, i32, i32 -> i32
    amdgpu.raw_buffer_store %next -> %out[%lane] : i32 -> memref<3xi32>, i32
    gpu.barrier
    amdgpu.raw_buffer_atomic_smax %next -> %out[%zero] : i32 -> memref<3xi32>, i32
    gpu.return
  }

  // run: @fat(f16[1, 2, 3, 4, 5, 6], f16[_ x 8] => [1, 2, 3, 4, 5, 6, 0, 0]) in 1 groups of 4
  gpu.func @fat(%in: memref<6xf16>, %out: memref<4x2xf16>) kernel attributes {llvm.bareptr} {
    %from = amdgpu.fat_raw_buffer_cast %in : memref<6xf16> to memref<6xf16, #amdgpu.address_space<fat_raw_buffer>>
    %to = amdgpu.fat_raw_buffer_cast %out : memref<4x2xf16> to memref<4x2xf16, #amdgpu.address_space<fat_raw_buffer>>
    %id = gpu.thread_id x
    %zero = arith.constant 0 : index
    %first = arith.addi %id, %id : index
    %pair = vector.load %from[%first] : memref<6xf16, #amdgpu.address_space<fat_raw_buffer>>, vector<2xf16>
    vector.store %pair, %to[%id, %zero] : memref<4x2xf16, #amdgpu.address_space<fat_raw_buffer>>, vector<2xf16>
    gpu.return
  }
}
