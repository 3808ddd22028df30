// Forms that upstream's lowering gets wrong, refuses, or never finishes.

// run: @switch(1) -> 10
// run: @switch(4294967297) -> 20
// run: @switch(8589934593) -> 30
// run: @switch(-1) -> 40
func.func @switch(%i: index) -> i32 {
  %r = scf.index_switch %i -> i32
  case 1 {
    %k = arith.constant 10 : i32
    scf.yield %k : i32
  }
  case 4294967297 {
    %k = arith.constant 20 : i32
    scf.yield %k : i32
  }
  case -1 {
    %inner = scf.index_switch %i -> i32
    default {
      %k = arith.constant 40 : i32
      scf.yield %k : i32
    }
    scf.yield %inner : i32
  }
  default {
    %k = arith.constant 30 : i32
    scf.yield %k : i32
  }
  return %r : i32
}

// run: @full_mask(f32[0 x 4] => [1, 2, 3, 4], <1, 2, 3, 4>)
// asm aarch64 @full_mask: 1 instructions
func.func @full_mask(%A: memref<4xf32>, %v: vector<4xf32>) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %all = vector.constant_mask [4] : vector<4xi1>
  vector.mask %all { vector.transfer_write %v, %A[%c0] : vector<4xf32>, memref<4xf32> } : vector<4xi1>
  return
}

!column = memref<4xi32, strided<[2]>>

// run: @one_element(i32[0..8] => [0, 1, 2, 3, 4, 5, 2, 7]) -> <4, 4, 4, 4>
func.func @one_element(%A: memref<4x2xi32>) -> vector<4xi32> attributes {llvm.bareptr} {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 9 : i32
  %column = memref.subview %A[0, 0] [4, 1] [1, 1] : memref<4x2xi32> to !column
  %one = vector.transfer_read %column[%c1], %pad : !column, vector<i32>
  vector.transfer_write %one, %column[%c3] : vector<i32>, !column
  %all = vector.transfer_read %column[%c2], %pad
    {in_bounds = [true], permutation_map = affine_map<(i) -> (0)>} : !column, vector<4xi32>
  return %all : vector<4xi32>
}

// run: @strided_lanes(i32[0..8] => [0, 1, 6, 3, 0, 5, 6, 7], <2, -1, 1, 99>, 3) -> <6, 0, 4, 99>
func.func @strided_lanes(%A: memref<4x2xi32>, %at: vector<4xi32>, %n: index) -> vector<4xi32>
    attributes {llvm.bareptr} {
  %c1 = arith.constant 1 : index
  %column = memref.subview %A[0, 0] [4, 1] [1, 1] : memref<4x2xi32> to !column
  %some = vector.create_mask %n : vector<4xi1>
  %two = vector.constant_mask [2] : vector<4xi1>
  %steps = arith.constant dense<[0, 1, 2, 3]> : vector<4xindex>
  %r = vector.gather %column[%c1] [%at], %some, %at
    : !column, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.scatter %column[%c1] [%steps], %two, %r : !column, vector<4xindex>, vector<4xi1>, vector<4xi32>
  return %r : vector<4xi32>
}

// run: @expand_rows(i32[1, 2, 3, 4]) -> <0, 1, 3, 4>
func.func @expand_rows(%A: memref<2x2xi32>) -> vector<4xi32> attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %mask = arith.constant dense<[[false, true], [true, true]]> : vector<2x2xi1>
  %zero = arith.constant dense<0> : vector<2x2xi32>
  %rows = vector.expandload %A[%c0, %c0], %mask, %zero
    : memref<2x2xi32>, vector<2x2xi1>, vector<2x2xi32> into vector<2x2xi32>
  %r = vector.shape_cast %rows : vector<2x2xi32> to vector<4xi32>
  return %r : vector<4xi32>
}

#rows = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m)>]

// run: @index_lanes(<1, 2, 3, -1>) -> <6, 13>, <0, 1>
func.func @index_lanes(%v: vector<4xindex>) -> (vector<2xindex>, vector<2xi64>) {
  %even, %odd = vector.deinterleave %v : vector<4xindex> -> vector<2xindex>
  %sum, %carry = arith.addui_extended %even, %odd : vector<2xindex>, vector<2xi1>
  %carries = arith.extui %carry : vector<2xi1> to vector<2xi64>
  %m = vector.shape_cast %v : vector<4xindex> to vector<2x2xindex>
  %r = vector.contract {indexing_maps = #rows, iterator_types = ["parallel", "reduction"]} %m, %m, %even
    : vector<2x2xindex>, vector<2x2xindex> into vector<2xindex>
  return %r, %carries : vector<2xindex>, vector<2xi64>
}

// run: @masked_greatest(<1, 2, 3, 4>, <-5, -5>, 2, 1) -> <1, 9>
// run: @masked_greatest(<1, 2, 3, 4>, <-5, -5>, 1, 2) -> <4, -5>
func.func @masked_greatest(%v: vector<4xi32>, %start: vector<2xi32>, %rows: index, %columns: index)
    -> vector<2xi32> {
  %m = vector.shape_cast %v : vector<4xi32> to vector<2x2xi32>
  %mask = vector.create_mask %rows, %columns : vector<2x2xi1>
  %r = vector.mask %mask {
    vector.contract {indexing_maps = #rows, iterator_types = ["parallel", "reduction"], kind = #vector.kind<maxsi>}
      %m, %m, %start : vector<2x2xi32>, vector<2x2xi32> into vector<2xi32>
  } : vector<2x2xi1> -> vector<2xi32>
  return %r : vector<2xi32>
}
