// What nests and reductions become. `optimize::tests::nests` tries many more, at random.
// skip amdgpu: its lanes are threads

// The sum is longer than one panel.
// run: @product(memref 2x520xf32[? x 1040], memref 520x9xf32[? x 4680],
//   memref 2x9xf32[? x 18] => [? x 18])
// ssa all @product: has Allocate*
func.func @product(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}

// The first of equals wins, a zero's sign is kept, and a NaN is passed over.
// run: @largest(memref 205xf32[-1 x 6, nan, -2 x 6, -0.0, -3, -3, 0.0, -1 x 186, 0.0, -1]) -> -0.0, 13
// llvm-wrong ppc64le: its scalar loop uses `xsmaxcdp`, which under qemu 7.2 takes the later zero
// run: @largest(memref 205xf32[-1 x 204, 5]) -> 5, 204
// run: @largest(memref 205xf32[-9 x 205]) -> -9, -1
// ssa all @largest: has ReduceUMin
func.func @largest(%x: memref<205xf32>) -> (f32, i32) {
  %floor = arith.constant -9.0 : f32
  %none = arith.constant -1 : i32
  %found:2 = affine.for %i = 0 to 205 iter_args(%best = %floor, %at = %none) -> (f32, i32) {
    %v = affine.load %x[%i] : memref<205xf32>
    %beats = arith.cmpf ogt, %v, %best : f32
    %here = arith.index_cast %i : index to i32
    %0 = arith.select %beats, %v, %best : f32
    %1 = arith.select %beats, %here, %at : i32
    affine.yield %0, %1 : f32, i32
  }
  return %found#0, %found#1 : f32, i32
}

// run: @distance(memref 70xi8[255 x 35, 0 x 35], memref 70xi8[0 x 35, 200 x 35]) -> 15925
// ssa all @distance: has Dot*
func.func @distance(%a: memref<70xi8>, %b: memref<70xi8>) -> i32 {
  %zero = arith.constant 0 : i32
  %total = affine.for %i = 0 to 70 iter_args(%sum = %zero) -> i32 {
    %x = affine.load %a[%i] : memref<70xi8>
    %y = affine.load %b[%i] : memref<70xi8>
    %0 = arith.extui %x : i8 to i32
    %1 = arith.extui %y : i8 to i32
    %2 = arith.subi %0, %1 : i32
    %3 = math.absi %2 : i32
    %4 = arith.addi %sum, %3 : i32
    affine.yield %4 : i32
  }
  return %total : i32
}

// Each column is a chain, and the loop across them is outside.
// run: @sweep(memref 20x9xi32[? x 180] => [? x 180])
// asm x86_64 @sweep: has vpaddd
// asm aarch64 @sweep: has add .4s
func.func @sweep(%a: memref<20x9xi32>) {
  affine.for %j = 0 to 9 {
    affine.for %i = 1 to 20 {
      %above = affine.load %a[%i - 1, %j] : memref<20x9xi32>
      %own = affine.load %a[%i, %j] : memref<20x9xi32>
      %sum = arith.addi %above, %own : i32
      affine.store %sum, %a[%i, %j] : memref<20x9xi32>
    }
  }
  return
}

// run: @running(memref 200xf32[? x 200] => [? x 200])
// ssa all @running: 1 of Load*
func.func @running(%a: memref<200xf32>) {
  affine.for %i = 1 to 200 {
    %before = affine.load %a[%i - 1] : memref<200xf32>
    %negated = arith.negf %before : f32
    affine.store %negated, %a[%i] : memref<200xf32>
  }
  return
}

// run: @clear(memref 20x16xi32[7 x 320] => [0 x 320])
// ssa all @clear: has MemorySet*, no Store*
func.func @clear(%a: memref<20x16xi32>) {
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%a : memref<20x16xi32>)
  return
}

// run: @two_passes(memref 1024xi32[3 x 1024] => [36 x 1024])
// ssa x86_64 @two_passes: 1 of Branch
func.func @two_passes(%a: memref<1024xi32>) {
  affine.for %i = 0 to 1024 {
    %x = affine.load %a[%i] : memref<1024xi32>
    %twice = arith.addi %x, %x : i32
    affine.store %twice, %a[%i] : memref<1024xi32>
  }
  affine.for %i = 0 to 1024 {
    %x = affine.load %a[%i] : memref<1024xi32>
    %square = arith.muli %x, %x : i32
    affine.store %square, %a[%i] : memref<1024xi32>
  }
  return
}

// Only the first loop's rounds are independent: each of the second's reads the one before.
// run: @parallel_then_not(memref 64xi32[1 x 64] => [2..66])
func.func @parallel_then_not(%x: memref<64xi32>) {
  %first = arith.constant 0 : index
  %end = arith.constant 64 : index
  %step = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %from = memref.alloca() : memref<64xindex>
  scf.parallel (%i) = (%first) to (%end) step (%step) {
    %0 = arith.maxsi %i, %step : index
    %1 = arith.subi %0, %step : index
    memref.store %1, %from[%i] : memref<64xindex>
  }
  scf.for %i = %first to %end step %step {
    %0 = memref.load %from[%i] : memref<64xindex>
    %1 = memref.load %x[%0] : memref<64xi32>
    %2 = arith.muli %1, %1 : i32
    %3 = arith.muli %2, %2 : i32
    %4 = arith.minsi %1, %3 : i32
    %5 = arith.addi %4, %one : i32
    memref.store %5, %x[%i] : memref<64xi32>
  }
  return
}
