// The `memref`, `scf` and `affine` dialects.

memref.global "private" constant @squares : memref<4xi32> = dense<[0, 1, 4, 9]>
memref.global "private" @counter : memref<i32> = dense<5>

// run: @globals(3) -> 14
// run: @globals(2) -> 18
func.func @globals(%i: index) -> i32 {
  %squares = memref.get_global @squares : memref<4xi32>
  %counter = memref.get_global @counter : memref<i32>
  %square = memref.load %squares[%i] : memref<4xi32>
  %old = memref.atomic_rmw addi %square, %counter[] : (i32, memref<i32>) -> i32
  %new = memref.load %counter[] : memref<i32>
  return %new : i32
}

// run: @atomic_products(i32[3] => [21], f32[3] => [1.5], 7, 0.5)
func.func @atomic_products(%a: memref<i32>, %b: memref<f32>, %i: i32, %f: f32) attributes {llvm.bareptr} {
  %0 = memref.atomic_rmw muli %i, %a[] : (i32, memref<i32>) -> i32
  %1 = memref.atomic_rmw mulf %f, %b[] : (f32, memref<f32>) -> f32
  return
}

// run: @copy_corner(i32[0..9], i32[_ x 4] => [4, 5, 7, 8])
func.func @copy_corner(%from: memref<3x3xi32>, %to: memref<2x2xi32>) attributes {llvm.bareptr} {
  %corner = memref.subview %from[1, 1] [2, 2] [1, 1]
    : memref<3x3xi32> to memref<2x2xi32, strided<[3, 1], offset: 4>>
  memref.copy %corner, %to : memref<2x2xi32, strided<[3, 1], offset: 4>> to memref<2x2xi32>
  return
}

// run: @views(i32[0..6], 1, 0) -> 2, 1, 2
func.func @views(%m: memref<2x3xi32>, %i: index, %j: index) -> (i32, i32, i32) attributes {llvm.bareptr} {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %pairs = memref.expand_shape %flat [[0, 1]] output_shape [3, 2] : memref<6xi32> into memref<3x2xi32>
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<2x3xi32> to memref<3x2xi32, strided<[1, 3]>>
  %shape = memref.alloca() : memref<2xindex>
  affine.for %d = 0 to 2 {
    %size = affine.apply affine_map<(d) -> (3 - d)>(%d)
    affine.store %size, %shape[%d] : memref<2xindex>
  }
  %reshaped = memref.reshape %m(%shape) : (memref<2x3xi32>, memref<2xindex>) -> memref<?x?xi32>
  %a = memref.load %pairs[%i, %j] : memref<3x2xi32>
  %b = memref.load %turned[%i, %j] : memref<3x2xi32, strided<[1, 3]>>
  %c = memref.load %reshaped[%i, %j] : memref<?x?xi32>
  return %a, %b, %c : i32, i32, i32
}

// run: @grow(100) -> 42
// skip amdgpu @grow: a GPU has no `malloc`
func.func @grow(%n: index) -> i32 {
  %c1 = arith.constant 1 : index
  %value = arith.constant 42 : i32
  %small = memref.alloc() {alignment = 64} : memref<2xi32>
  memref.store %value, %small[%c1] : memref<2xi32>
  %large = memref.realloc %small(%n) : memref<2xi32> to memref<?xi32>
  %r = memref.load %large[%c1] : memref<?xi32>
  memref.dealloc %large : memref<?xi32>
  return %r : i32
}

// run: @parallel_loops(i64[_ x 6] => [0, 1, 10, 11, 20, 21]) -> 63
func.func @parallel_loops(%m: memref<6xindex>) -> index attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  scf.forall (%k) in (6) {
    %i, %j = affine.delinearize_index %k into (3, 2) : index, index
    %number = affine.linearize_index [%i, %j] by (3, 10) : index
    memref.store %number, %m[%k] : memref<6xindex>
  }
  %sum = scf.parallel (%k) = (%c0) to (%c6) step (%c1) init (%c0) -> index {
    %term = memref.load %m[%k] : memref<6xindex>
    scf.reduce(%term : index) {
    ^bb0(%a: index, %b: index):
      %r = index.add %a, %b
      scf.reduce.return %r : index
    }
  }
  return %sum : index
}

// run: @scoped_stack(4) -> 6
// skip amdgpu @scoped_stack: a GPU's frame has a fixed size
func.func @scoped_stack(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = memref.alloca_scope -> index {
    %m = memref.alloca(%n) : memref<?xindex>
    %total = scf.for %i = %c0 to %n step %c1 iter_args(%before = %c0) -> index {
      memref.store %i, %m[%i] : memref<?xindex>
      %term = memref.load %m[%i] : memref<?xindex>
      %after = arith.addi %before, %term : index
      scf.yield %after : index
    }
    memref.alloca_scope.return %total : index
  }
  return %sum : index
}
