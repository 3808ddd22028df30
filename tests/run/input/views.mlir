// Views, allocations and globals that a lowering easily gets wrong.

// memref.alloca with padded rows (a strided layout).
// run: @padded_rows(3, 7) -> 7
func.func @padded_rows(%i: index, %x: i32) -> i32 {
  %m = memref.alloca() : memref<4x4xi32, strided<[5, 1]>>
  memref.store %x, %m[%i, %i] : memref<4x4xi32, strided<[5, 1]>>
  %y = memref.load %m[%i, %i] : memref<4x4xi32, strided<[5, 1]>>
  return %y : i32
}

// collapse_shape of a column view whose inner dynamic size is 1 at run time.
// run: @collapsed_column(i32[0..20], 1, 2) -> 11
func.func @collapsed_column(%m: memref<4x5xi32>, %w: index, %i: index) -> i32 attributes {llvm.bareptr} {
  %col = memref.subview %m[0, 1] [4, %w] [1, 1] : memref<4x5xi32> to memref<4x?xi32, strided<[5, 1], offset: 1>>
  %flat = memref.collapse_shape %col [[0, 1]] : memref<4x?xi32, strided<[5, 1], offset: 1>> into memref<?xi32, strided<[?], offset: 1>>
  %x = memref.load %flat[%i] : memref<?xi32, strided<[?], offset: 1>>
  return %x : i32
}

// expand_shape into two dynamic sizes.
// run: @expanded_twice(memref 12xi32[0..12], 4, 3, 2, 1) -> 7
func.func @expanded_twice(%m: memref<?xi32>, %r: index, %c: index, %i: index, %j: index) -> i32 {
  %grid = memref.expand_shape %m [[0, 1]] output_shape [%r, %c] : memref<?xi32> into memref<?x?xi32>
  %x = memref.load %grid[%i, %j] : memref<?x?xi32>
  return %x : i32
}

// memref.dim and a load of a rank-reducing subview with dynamic strides.
// run: @reduced_rank(memref 3x4x5xi32[0..60], 3) -> 335
func.func @reduced_rank(%m: memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c100 = arith.constant 100 : index
  %v = memref.subview %m[1, 1, 0] [1, %n, 1] [1, 1, 1] : memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>> to memref<1x?xi32, strided<[?, ?], offset: ?>>
  %d = memref.dim %v, %c1 : memref<1x?xi32, strided<[?, ?], offset: ?>>
  %x = memref.load %v[%c0, %c2] : memref<1x?xi32, strided<[?, ?], offset: ?>>
  %w = arith.index_cast %x : i32 to index
  %p = arith.muli %d, %c100 : index
  %s = arith.addi %p, %w : index
  return %s : index
}

// A rank-reducing subview with a step on a unit dimension.
// run: @stepped_unit(i32[0..24], 3) -> 18
func.func @stepped_unit(%m: memref<2x6x2xi32>, %i: index) -> i32 attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %v = memref.subview %m[1, 0, 0] [1, 6, 1] [1, 1, 2] : memref<2x6x2xi32> to memref<6x1xi32, strided<[2, 2], offset: 12>>
  %x = memref.load %v[%i, %c0] : memref<6x1xi32, strided<[2, 2], offset: 12>>
  return %x : i32
}

// generic_atomic_rmw that yields a value from outside its region.
// run: @atomic_capture(f32[2.5] => [7.0], 7.0) -> 2.5
func.func @atomic_capture(%m: memref<f32>, %x: f32) -> f32 attributes {llvm.bareptr} {
  %old = memref.generic_atomic_rmw %m[] : memref<f32> {
  ^bb0(%now: f32):
    memref.atomic_yield %x : f32
  }
  return %old : f32
}

// generic_atomic_rmw whose body holds an scf.if.
// run: @atomic_choice(i32[9] => [0], 5)
// run: @atomic_choice(i32[3] => [4], 5)
func.func @atomic_choice(%m: memref<i32>, %limit: i32) attributes {llvm.bareptr} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %old = memref.generic_atomic_rmw %m[] : memref<i32> {
  ^bb0(%now: i32):
    %over = arith.cmpi uge, %now, %limit : i32
    %new = scf.if %over -> i32 {
      scf.yield %zero : i32
    } else {
      %n = arith.addi %now, %one : i32
      scf.yield %n : i32
    }
    memref.atomic_yield %new : i32
  }
  return
}

memref.global "private" constant @unit : memref<4xcomplex<f32>> = dense<(0.0, 1.0)>
// A memref.global filled with one complex number, the imaginary unit.
// run: @complex_splat(2) -> 1.0
func.func @complex_splat(%i: index) -> f32 {
  %t = memref.get_global @unit : memref<4xcomplex<f32>>
  %z = memref.load %t[%i] : memref<4xcomplex<f32>>
  %r = complex.im %z : complex<f32>
  return %r : f32
}

memref.global "private" constant @twiddles : memref<2xcomplex<f32>> = dense<[(1.0, 2.0), (3.0, 4.0)]>
// A memref.global of complex numbers.
// run: @complex_table(1) -> 4.0
func.func @complex_table(%i: index) -> f32 {
  %t = memref.get_global @twiddles : memref<2xcomplex<f32>>
  %z = memref.load %t[%i] : memref<2xcomplex<f32>>
  %r = complex.im %z : complex<f32>
  return %r : f32
}

// The store cannot change what was loaded.
// run: @distinct(i32[4], i32[_] => [4]) -> 8
// ssa all @distinct: 1 of Load
func.func @distinct(%a: memref<i32>, %b: memref<i32>) -> i32 attributes {llvm.bareptr} {
  %from, %to = memref.distinct_objects %a, %b : memref<i32>, memref<i32>
  %x = memref.load %from[] : memref<i32>
  memref.store %x, %to[] : memref<i32>
  %y = memref.load %from[] : memref<i32>
  %sum = arith.addi %x, %y : i32
  return %sum : i32
}

memref.global "private" constant @few : memref<3x4xi16> = sparse<[[0, 1], [2, 3]], [5, -6]>
// run: @sparse_global(0, 1) -> 5
// run: @sparse_global(2, 3) -> -6
// run: @sparse_global(1, 1) -> 0
func.func @sparse_global(%i: index, %j: index) -> i16 {
  %m = memref.get_global @few : memref<3x4xi16>
  %x = memref.load %m[%i, %j] : memref<3x4xi16>
  return %x : i16
}

// run: @sparse_vector() -> <0.0, 0.0, 2.5, 0.0>
func.func @sparse_vector() -> vector<4xf32> {
  %v = arith.constant sparse<[[2]], [2.5]> : vector<4xf32>
  return %v : vector<4xf32>
}

memref.global @nothing : memref<0xf32> = dense<>
memref.global "private" constant @halves : memref<5x7xf32> = dense<0.5>
// run: @splat_global(4, 6) -> 0.5
func.func @splat_global(%i: index, %j: index) -> f32 {
  %m = memref.get_global @halves : memref<5x7xf32>
  %x = memref.load %m[%i, %j] : memref<5x7xf32>
  return %x : f32
}

// The elements lie below the offset, and the guard's must survive them.
// run: @backward_rows(3, 7) -> 7, 1
func.func @backward_rows(%i: index, %x: i32) -> (i32, i32) {
  %one = arith.constant 1 : i32
  %guard = memref.alloca() : memref<i32>
  %m = memref.alloca() : memref<4x4xi32, strided<[-5, 1], offset: 2>>
  memref.store %one, %guard[] : memref<i32>
  memref.store %x, %m[%i, %i] : memref<4x4xi32, strided<[-5, 1], offset: 2>>
  %y = memref.load %m[%i, %i] : memref<4x4xi32, strided<[-5, 1], offset: 2>>
  %z = memref.load %guard[] : memref<i32>
  return %y, %z : i32, i32
}

memref.global "private" constant @w : memref<i32> = dense_resource<bias>
// A 0-D memref.global whose value is a dense_resource.
// run: @scalar_resource() -> 42
func.func @scalar_resource() -> i32 {
  %w = memref.get_global @w : memref<i32>
  %0 = memref.load %w[] : memref<i32>
  return %0 : i32
}
{-# dialect_resources: { builtin: { bias: "0x040000002A000000" } } #-}
