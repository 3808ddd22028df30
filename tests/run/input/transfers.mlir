// Vector access to memory: masks, permutations, bounds and odd elements.

// A transfer_read of a dynamic memref of i1 (one byte each).
// run: @some_flags(memref 5xi8[1, 0, 1, 1, 0]) -> 3
func.func @some_flags(%flags: memref<?xi1>) -> i32 {
  %c0 = arith.constant 0 : index
  %no = arith.constant false
  %v = vector.transfer_read %flags[%c0], %no : memref<?xi1>, vector<8xi1>
  %w = arith.extui %v : vector<8xi1> to vector<8xi32>
  %s = vector.reduction <add>, %w : vector<8xi32> into i32
  return %s : i32
}

// A vector read of a memref of i1 that scalar stores filled.
// run: @stored_flags(5) -> 5
func.func @stored_flags(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %no = arith.constant false
  %flags = memref.alloca() : memref<8xi1>
  affine.for %i = 0 to 8 {
    %on = arith.cmpi ult, %i, %n : index
    affine.store %on, %flags[%i] : memref<8xi1>
  }
  %v = vector.transfer_read %flags[%c0], %no {in_bounds = [true]} : memref<8xi1>, vector<8xi1>
  %w = arith.extui %v : vector<8xi1> to vector<8xi32>
  %s = vector.reduction <add>, %w : vector<8xi32> into i32
  return %s : i32
}

// A vector load of a memref of i24 that scalar stores filled.
// run: @odd_width(10) -> 46
func.func @odd_width(%base: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %m = memref.alloca() : memref<4xi24>
  affine.for %i = 0 to 4 {
    %k = arith.index_cast %i : index to i32
    %s = arith.addi %k, %base : i32
    %t = arith.trunci %s : i32 to i24
    affine.store %t, %m[%i] : memref<4xi24>
  }
  %v = vector.load %m[%c0] : memref<4xi24>, vector<4xi24>
  %w = arith.extui %v : vector<4xi24> to vector<4xi32>
  %s = vector.reduction <add>, %w : vector<4xi32> into i32
  return %s : i32
}

// vector.mask with a pass-through value around a transfer_read.
// run: @pass_through(i32[1..5], i32[_ x 4] => [1, 2, 70, 80], 2)
func.func @pass_through(%in: memref<4xi32>, %out: memref<4xi32>, %n: index) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %other = arith.constant dense<[50, 60, 70, 80]> : vector<4xi32>
  %m = vector.create_mask %n : vector<4xi1>
  %v = vector.mask %m, %other { vector.transfer_read %in[%c0], %pad {in_bounds = [true]} : memref<4xi32>, vector<4xi32> } : vector<4xi1> -> vector<4xi32>
  vector.store %v, %out[%c0] : memref<4xi32>, vector<4xi32>
  return
}

// Masked vector.contract whose result is transposed (C^T += A B), on a square tile.
// run: @masked_contraction(i32[1..5], i32[5..9], i32[0 x 4] => [19, 0, 22, 0], 1)
func.func @masked_contraction(%a: memref<2x2xi32>, %b: memref<2x2xi32>, %c: memref<2x2xi32>, %rows: index) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %p = arith.constant 0 : i32
  %x = vector.transfer_read %a[%c0, %c0], %p : memref<2x2xi32>, vector<2x2xi32>
  %y = vector.transfer_read %b[%c0, %c0], %p : memref<2x2xi32>, vector<2x2xi32>
  %z = vector.transfer_read %c[%c0, %c0], %p : memref<2x2xi32>, vector<2x2xi32>
  %on = vector.create_mask %rows, %c2, %c2 : vector<2x2x2xi1>
  %r = vector.mask %on { vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (n, m)>], iterator_types = ["parallel", "parallel", "reduction"]} %x, %y, %z : vector<2x2xi32>, vector<2x2xi32> into vector<2x2xi32> } : vector<2x2x2xi1> -> vector<2x2xi32>
  vector.transfer_write %r, %c[%c0, %c0] : vector<2x2xi32>, memref<2x2xi32>
  return
}

// vector.mask around a vector.gather that has its own mask and pass-through.
// run: @two_masks(i32[1..5], i32[_ x 4] => [50, 3, 2, 80], 3)
func.func @two_masks(%in: memref<4xi32>, %out: memref<4xi32>, %n: index) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %other = arith.constant dense<[50, 60, 70, 80]> : vector<4xi32>
  %at = arith.constant dense<[3, 2, 1, 0]> : vector<4xindex>
  %own = arith.constant dense<[false, true, true, true]> : vector<4xi1>
  %m = vector.create_mask %n : vector<4xi1>
  %v = vector.mask %m { vector.gather %in[%c0][%at], %own, %other : memref<4xi32>, vector<4xindex>, vector<4xi1>, vector<4xi32> into vector<4xi32> } : vector<4xi1> -> vector<4xi32>
  vector.store %v, %out[%c0] : memref<4xi32>, vector<4xi32>
  return
}

memref.global @cube : memref<2x1x2xi32> = dense<[[[1, 2]], [[4, 8]]]>
// The mask is in the memref's order of dimensions, so only m[0,0,1] = 2 is read.
// run: @mask_order() -> 2
func.func @mask_order() -> i32 {
  %0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %m = memref.get_global @cube : memref<2x1x2xi32>
  %k = arith.constant dense<[[false, true], [false, false]]> : vector<2x2xi1>
  %v = vector.transfer_read %m[%0, %0, %0], %pad, %k {in_bounds = [true, true], permutation_map = affine_map<(d0, d1, d2) -> (d2, d0)>} : memref<2x1x2xi32>, vector<2x2xi32>
  %r = vector.multi_reduction <add>, %v, %pad [0, 1] : vector<2x2xi32> to i32
  return %r : i32
}

// Masked transfer_write whose map skips a middle dimension.
// run: @skipped_dimension(i32[0 x 12] => [0, 0, 0, 1, 2, 0 x 7], 1, 2)
func.func @skipped_dimension(%out: memref<2x2x3xi32>, %r: index, %c: index) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %m = vector.create_mask %r, %c : vector<2x3xi1>
  vector.transfer_write %v, %out[%c0, %c1, %c0], %m {in_bounds = [true, true], permutation_map = affine_map<(i, j, k) -> (i, k)>} : vector<2x3xi32>, memref<2x2x3xi32>
  return
}

// vector.maskedload from a view of stride 2.
// run: @strided_load(i32[0..6], i32[_ x 3] => [0, 2, 4], 3)
func.func @strided_load(%m: memref<3xi32, strided<[2]>>, %out: memref<3xi32>, %n: index) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %z = arith.constant dense<-1> : vector<3xi32>
  %on = vector.create_mask %n : vector<3xi1>
  %v = vector.maskedload %m[%c0], %on, %z : memref<3xi32, strided<[2]>>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.store %v, %out[%c0] : memref<3xi32>, vector<3xi32>
  return
}

// transfer_read that starts at the greatest index but 1, far out of bounds.
// run: @far_start(i32[0..8], i32[_ x 4] => [9 x 4])
func.func @far_start(%m: memref<8xi32>, %out: memref<4xi32>) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %far = arith.constant 9223372036854775806 : index
  %p = arith.constant 9 : i32
  %v = vector.transfer_read %m[%far], %p : memref<8xi32>, vector<4xi32>
  vector.store %v, %out[%c0] : memref<4xi32>, vector<4xi32>
  return
}

// run: @any_start(i32[1..4], -2) -> <9, 9, 1, 2>
// run: @any_start(i32[1..4], 1) -> <2, 3, 9, 9>
// run: @any_start(i32[1..4], 0x8000000000000000) -> <9>
func.func @any_start(%m: memref<3xi32>, %i: index) -> vector<4xi32> attributes {llvm.bareptr} {
  %p = arith.constant 9 : i32
  %v = vector.transfer_read %m[%i], %p : memref<3xi32>, vector<4xi32>
  return %v : vector<4xi32>
}

// A 2-D transfer_read whose only user inserts a row into it.
// run: @row_replaced(i32[1..7], i32[_ x 6] => [7, 7, 7, 4, 5, 6])
func.func @row_replaced(%in: memref<2x3xi32>, %out: memref<2x3xi32>) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %row = arith.constant dense<7> : vector<3xi32>
  %v = vector.transfer_read %in[%c0, %c0], %pad {in_bounds = [true, true]} : memref<2x3xi32>, vector<2x3xi32>
  %w = vector.insert %row, %v[0] : vector<3xi32> into vector<2x3xi32>
  vector.transfer_write %w, %out[%c0, %c0] : vector<2x3xi32>, memref<2x3xi32>
  return
}

// An out-of-bounds 2-D transfer_read whose only user inserts it into a larger vector.
// run: @padding_inserted(memref 1x2xi32[1, 2], memref 2x2x2xi32[_ x 8] => [5, 5, 5, 5, 1, 2, 9, 9])
func.func @padding_inserted(%in: memref<?x2xi32>, %out: memref<2x2x2xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 9 : i32
  %fill = arith.constant dense<5> : vector<2x2x2xi32>
  %v = vector.transfer_read %in[%c0, %c0], %pad : memref<?x2xi32>, vector<2x2xi32>
  %w = vector.insert %v, %fill[1] : vector<2x2xi32> into vector<2x2x2xi32>
  vector.transfer_write %w, %out[%c0, %c0, %c0] : vector<2x2x2xi32>, memref<2x2x2xi32>
  return
}

// A 2-D transfer_read that may run out of bounds, broadcast along a new leading dimension.
// run: @padding_broadcast(memref 1x2xi32[1, 2], memref 2x2x2xi32[_ x 8] => [1, 2, 9, 9, 1, 2, 9, 9])
func.func @padding_broadcast(%in: memref<?x?xi32>, %out: memref<2x2x2xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 9 : i32
  %v = vector.transfer_read %in[%c0, %c0], %pad {in_bounds = [true, false, false], permutation_map = affine_map<(i, j) -> (0, i, j)>} : memref<?x?xi32>, vector<1x2x2xi32>
  %w = vector.broadcast %v : vector<1x2x2xi32> to vector<2x2x2xi32>
  vector.transfer_write %w, %out[%c0, %c0, %c0] : vector<2x2x2xi32>, memref<2x2x2xi32>
  return
}

// vector.shuffle of 2-D vectors with a poison (-1) index.
// run: @poison_row(i32[1..7]) -> 12
func.func @poison_row(%in: memref<2x3xi32>) -> i32 attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %p = arith.constant 0 : i32
  %v = vector.transfer_read %in[%c0, %c0], %p : memref<2x3xi32>, vector<2x3xi32>
  %w = arith.muli %v, %v : vector<2x3xi32>
  %s = vector.shuffle %v, %w [1, -1] : vector<2x3xi32>, vector<2x3xi32>
  %t = arith.addi %s, %s : vector<2x3xi32>
  %x = vector.extract %t[0, 2] : i32 from vector<2x3xi32>
  return %x : i32
}

// transfer_read of several elements of a memref of vectors.
// run: @vector_elements(i32[1..5], i32[_ x 4] => [3, 4, 9, 9])
func.func @vector_elements(%m: memref<2xvector<2xi32>>, %out: memref<2x2xi32>) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant dense<9> : vector<2xi32>
  %v = vector.transfer_read %m[%c1], %pad : memref<2xvector<2xi32>>, vector<2x2xi32>
  vector.transfer_write %v, %out[%c0, %c0] : vector<2x2xi32>, memref<2x2xi32>
  return
}
