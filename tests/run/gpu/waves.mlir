// Shuffles and reductions. The results are the same for waves of 32 and of 64.
module attributes {gpu.container_module} {
  gpu.module @m {
    // A shuffle that is not valid gives -1 here.
    // run: @shuffles(i32[_ x 64] => [16..32, 0..16, 48..64, 32..48],
    //     i32[_ x 64] => [3..32, -1 x 3, 35..64, -1 x 3], i32[_ x 64] => [-1 x 3, 0..29, -1 x 3, 32..61],
    //     i32[_ x 64] => [3 x 32, 35 x 32]) in 1 groups of 64
    gpu.func @shuffles(%a: memref<64xi32>, %b: memref<64xi32>, %c: memref<64xi32>, %d: memref<64xi32>)
        kernel attributes {llvm.bareptr} {
      %none = arith.constant -1 : i32
      %n3 = arith.constant 3 : i32
      %n16 = arith.constant 16 : i32
      %n32 = arith.constant 32 : i32
      %id = gpu.thread_id x
      %own = arith.index_cast %id : index to i32
      %xor, %has_xor = gpu.shuffle xor %own, %n16, %n32 : i32
      %down, %has_down = gpu.shuffle down %own, %n3, %n32 : i32
      %up, %has_up = gpu.shuffle up %own, %n3, %n32 : i32
      %idx, %has_idx = gpu.shuffle idx %own, %n3, %n32 : i32
      %ra = arith.select %has_xor, %xor, %none : i32
      %rb = arith.select %has_down, %down, %none : i32
      %rc = arith.select %has_up, %up, %none : i32
      %rd = arith.select %has_idx, %idx, %none : i32
      memref.store %ra, %a[%id] : memref<64xi32>
      memref.store %rb, %b[%id] : memref<64xi32>
      memref.store %rc, %c[%id] : memref<64xi32>
      memref.store %rd, %d[%id] : memref<64xi32>
      gpu.return
    }

    // run: @other_types(f64[0.1, 0.2, 0.3, 0.4] => [0.2, 0.3, 0.4, 0.1], f16[0..12] => [3..6, 0..3, 9..12, 6..9],
    //     i8[5, 6, -7, 8] => [-7 x 4], i64[-5000000000, 2, 3, 4] => [-5000000000 x 4], 4) in 1 groups of 4
    gpu.func @other_types(%a: memref<4xf64>, %b: memref<4x3xf16>, %c: memref<4xi8>, %d: memref<4xindex>,
        %width: i32) kernel attributes {llvm.bareptr} {
      %c0 = arith.constant 0 : index
      %n1 = arith.constant 1 : i32
      %n2 = arith.constant 2 : i32
      %id = gpu.thread_id x
      %double = memref.load %a[%id] : memref<4xf64>
      %halves = vector.load %b[%id, %c0] : memref<4x3xf16>, vector<3xf16>
      %byte = memref.load %c[%id] : memref<4xi8>
      %index = memref.load %d[%id] : memref<4xindex>
      %ra, %has_a = gpu.rotate %double, 1, 4 : f64
      %rb, %has_b = gpu.shuffle xor %halves, %n1, %width : vector<3xf16>
      %rc = gpu.subgroup_broadcast %byte, specific_lane %n2 : i8
      %rd = gpu.subgroup_broadcast %index, first_active_lane : index
      memref.store %ra, %a[%id] : memref<4xf64>
      vector.store %rb, %b[%id, %c0] : memref<4x3xf16>, vector<3xf16>
      memref.store %rc, %c[%id] : memref<4xi8>
      memref.store %rd, %d[%id] : memref<4xindex>
      gpu.return
    }

    // Full waves, and one that is not.
    // run: @clusters(i32[0..64] => [496 x 32, 1520 x 32], i32[_ x 64] => [? x 64]) in 1 groups of 64
    // run: @clusters(i32[0..64] => [496 x 32, 99 x 3, 35..64], i32[0 x 64] => [? x 32, 34, 33, 34, 0 x 29]) in 1 groups of 35
    gpu.func @clusters(%sums: memref<64xi32>, %maxima: memref<64xi32>) kernel attributes {llvm.bareptr} {
      %id = gpu.thread_id x
      %own = memref.load %sums[%id] : memref<64xi32>
      %sum = gpu.subgroup_reduce add %own cluster(size = 32) : (i32) -> i32
      %most = gpu.subgroup_reduce maxsi %own cluster(size = 2, stride = 2) : (i32) -> i32
      memref.store %sum, %sums[%id] : memref<64xi32>
      memref.store %most, %maxima[%id] : memref<64xi32>
      gpu.return
    }

    // Only the lanes that take the branch count. A sum of negative zeros keeps its sign.
    // run: @some_lanes(f32[1, -2, -3, 4, 5, -6] => [1, -11, -11, 4, 5, -11]) in 1 groups of 6
    // run: @some_lanes(f32[1, -0.0, 3, -0.0, 5, 6] => [1, -0.0, 3, -0.0, 5, 6]) in 1 groups of 6
    gpu.func @some_lanes(%data: memref<6xf32>) kernel attributes {llvm.bareptr} {
      %zero = arith.constant 0.0 : f32
      %id = gpu.thread_id x
      %own = memref.load %data[%id] : memref<6xf32>
      %joins = arith.cmpf ole, %own, %zero : f32
      scf.if %joins {
        %sum = gpu.subgroup_reduce add %own : (f32) -> f32
        memref.store %sum, %data[%id] : memref<6xf32>
      }
      gpu.return
    }

    // run: @whole_group(f32[0..200] => [19900 x 200], i64[7 x 77, -9, 7 x 122] => [-9 x 200]) in 1 groups of 200
    // run: @whole_group(f32[0..200] => [10 x 5, 5..200], i64[1..201] => [1 x 5, 6..201]) in 1 groups of 5
    gpu.func @whole_group(%a: memref<200xf32>, %b: memref<200xi64>) kernel attributes {llvm.bareptr} {
      %id = gpu.thread_id x
      %x = memref.load %a[%id] : memref<200xf32>
      %y = memref.load %b[%id] : memref<200xi64>
      %sum = gpu.all_reduce add %x uniform {} : (f32) -> f32
      %least = gpu.all_reduce %y uniform {
      ^bb0(%p: i64, %q: i64):
        %min = arith.minsi %p, %q : i64
        gpu.yield %min : i64
      } : (i64) -> i64
      memref.store %sum, %a[%id] : memref<200xf32>
      memref.store %least, %b[%id] : memref<200xi64>
      gpu.return
    }

    // Whole waves need no ballot. The loop reuses the buffer.
    // run: @known_group(i32[1 x 128] => [2097152 x 128], 3) in 1 groups of 128
    // asm amdgpu @known_group: no v_readlane*
    gpu.func @known_group(%data: memref<128xi32>, %rounds: index) kernel
        attributes {llvm.bareptr, known_block_size = array<i32: 128, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %id = gpu.thread_id x
      %own = memref.load %data[%id] : memref<128xi32>
      %last = scf.for %i = %c0 to %rounds step %c1 iter_args(%x = %own) -> i32 {
        %sum = gpu.all_reduce add %x uniform {} : (i32) -> i32
        scf.yield %sum : i32
      }
      memref.store %last, %data[%id] : memref<128xi32>
      gpu.return
    }
  }
}
