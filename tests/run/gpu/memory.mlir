// Workgroup, private and global memory, with memrefs as descriptors, in two modules.
#local = #gpu.address_space<workgroup>
#private = #gpu.address_space<private>
#global = #gpu.address_space<global>
module attributes {gpu.container_module} {
  gpu.module @first {
    // Threads of different waves meet in LDS.
    // run: @swap_halves(memref 128xi32[0..128] => [64..128, 0..64]) in 1 groups of 128
    gpu.func @swap_halves(%data: memref<?xi32, #global>)
        workgroup(%pad: memref<3xi8, #local>, %tile: memref<128xi32, #local>) kernel {
      %c2 = arith.constant 2 : index
      %zero = arith.constant 0 : i8
      %id = gpu.thread_id x
      %own = memref.load %data[%id] : memref<?xi32, #global>
      memref.store %own, %tile[%id] : memref<128xi32, #local>
      memref.store %zero, %pad[%c2] : memref<3xi8, #local>
      gpu.barrier
      %peer = func.call @peer(%id) : (index) -> index
      %other = memref.load %tile[%peer] : memref<128xi32, #local>
      %byte = memref.load %pad[%c2] : memref<3xi8, #local>
      %nothing = arith.extui %byte : i8 to i32
      %sum = arith.addi %other, %nothing : i32
      memref.store %sum, %data[%id] : memref<?xi32, #global>
      gpu.return
    }

    func.func private @peer(%id: index) -> index {
      %c64 = arith.constant 64 : index
      %peer = arith.xori %id, %c64 : index
      return %peer : index
    }

    // Dynamic LDS follows the kernel's own, and every mention of it names the same bytes.
    // run: @dynamic(memref 96xi32[0..96] => [1002..1097, 1001]) in 1 groups of 96 with 384 bytes
    gpu.func @dynamic(%data: memref<96xi32>) workgroup(%bias: memref<i32, #local>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c96 = arith.constant 96 : index
      %constant = arith.constant 1001 : i32
      %id = gpu.thread_id x
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #local>
      %again = gpu.dynamic_shared_memory : memref<?xi8, #local>
      %written = memref.view %bytes[%c0][] : memref<?xi8, #local> to memref<96xi32, #local>
      %read = memref.view %again[%c0][] : memref<?xi8, #local> to memref<96xi32, #local>
      %own = memref.load %data[%id] : memref<96xi32>
      memref.store %constant, %written[%id] : memref<96xi32, #local>
      memref.store %own, %read[%id] : memref<96xi32, #local>
      %latest = memref.load %written[%id] : memref<96xi32, #local>
      memref.store %latest, %written[%id] : memref<96xi32, #local>
      memref.store %constant, %bias[] : memref<i32, #local>
      gpu.barrier
      %next = arith.addi %id, %c1 : index
      %peer = arith.remui %next, %c96 : index
      %other = memref.load %read[%peer] : memref<96xi32, #local>
      %extra = memref.load %bias[] : memref<i32, #local>
      %sum = arith.addi %other, %extra : i32
      memref.store %sum, %data[%id] : memref<96xi32>
      gpu.return
    }
  }

  gpu.module @second {
    memref.global "private" constant @primes : memref<4xi32> = dense<[2, 3, 5, 7]>
    memref.global "private" @total : memref<i32, #global> = dense<100>

    // The first module has this name too.
    func.func private @peer(%id: index) -> index {
      %c3 = arith.constant 3 : index
      %peer = arith.subi %c3, %id : index
      return %peer : index
    }

    // Each lane indexes its own scratch memory differently.
    // run: @scratch(memref 4xi32[1, 10, 100, 1000] => [9, 80, 800, 9000]) in 1 groups of 4
    gpu.func @scratch(%data: memref<4xi32>) private(%own: memref<4xi32, #private>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      %id = gpu.thread_id x
      %copy = memref.alloca() : memref<4xi32>
      %primes = memref.get_global @primes : memref<4xi32>
      %scale = memref.load %data[%id] : memref<4xi32>
      scf.for %i = %c0 to %c4 step %c1 {
        %prime = memref.load %primes[%i] : memref<4xi32>
        %product = arith.muli %prime, %scale : i32
        memref.store %product, %own[%i] : memref<4xi32, #private>
        memref.store %product, %copy[%i] : memref<4xi32>
      }
      %peer = func.call @peer(%id) : (index) -> index
      %a = memref.load %own[%id] : memref<4xi32, #private>
      %b = memref.load %copy[%peer] : memref<4xi32>
      %sum = arith.addi %a, %b : i32
      memref.store %sum, %data[%id] : memref<4xi32>
      gpu.return
    }

    // A global lasts from one launch to the next.
    // run: @count(memref 1xi32[0] => [170]) in 1 groups of 70
    // run: @count(memref 1xi32[0] => [173]) in 1 groups of 3
    gpu.func @count(%out: memref<1xi32>) kernel {
      %c0 = arith.constant 0 : index
      %one = arith.constant 1 : i32
      %total = memref.get_global @total : memref<i32, #global>
      %old = memref.atomic_rmw addi %one, %total[] : (i32, memref<i32, #global>) -> i32
      %new = arith.addi %old, %one : i32
      %most = memref.atomic_rmw maxs %new, %out[%c0] : (i32, memref<1xi32>) -> i32
      gpu.return
    }

    // Sizes and strides come from the descriptor.
    // run: @row_sums(memref 3x4xf32[0..12], memref 3xf32[_ x 3] => [6, 22, 38]) in 3 groups of 1
    gpu.func @row_sums(%in: memref<?x?xf32, strided<[?, ?], offset: ?>>, %out: memref<?xf32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f32
      %row = gpu.block_id x
      %width = memref.dim %in, %c1 : memref<?x?xf32, strided<[?, ?], offset: ?>>
      %has_columns = arith.cmpi ne, %width, %c0 : index
      cf.assert %has_columns, "a row is empty"
      %sum = scf.for %i = %c0 to %width step %c1 iter_args(%so_far = %zero) -> f32 {
        %x = memref.load %in[%row, %i] : memref<?x?xf32, strided<[?, ?], offset: ?>>
        %next = arith.addf %so_far, %x : f32
        scf.yield %next : f32
      }
      memref.store %sum, %out[%row] : memref<?xf32>
      gpu.return
    }

    // A vector transfer near the edge, a copy into LDS, and a buffer inside a loop.
    // run: @tiles(memref 6xf32[1..7], memref 8xf32[_ x 8] => [1..7, -1, -1]) in 1 groups of 2
    gpu.func @tiles(%in: memref<6xf32>, %out: memref<8xf32>) workgroup(%tile: memref<6xf32, #local>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      %pad = arith.constant -1.0 : f32
      %id = gpu.thread_id x
      %start = arith.muli %id, %c4 : index
      memref.copy %in, %tile : memref<6xf32> to memref<6xf32, #local>
      gpu.barrier
      %part = vector.transfer_read %tile[%start], %pad : memref<6xf32, #local>, vector<4xf32>
      scf.for %i = %c0 to %c4 step %c1 {
        memref.alloca_scope {
          %buffer = memref.alloca() : memref<4xf32>
          vector.store %part, %buffer[%c0] : memref<4xf32>, vector<4xf32>
          %x = memref.load %buffer[%i] : memref<4xf32>
          %place = arith.addi %start, %i : index
          memref.store %x, %out[%place] : memref<8xf32>
        }
      }
      gpu.return
    }
  }
}
