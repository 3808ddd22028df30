// The `vector` dialect, on vectors of several dimensions.

#matmul = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                   affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

// run: @matmul(f32[1, 2, 3, 4], f32[0..8], f32[1 x 8] => [9, 12, 15, 18, 17, 24, 31, 38])
// ssa all @matmul: 4 of Fma, 4 of ExtractLane, no Shuffle
func.func @matmul(%A: memref<2x2xf32>, %B: memref<2x4xf32>, %C: memref<2x4xf32>) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %a = vector.load %A[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
  %b = vector.load %B[%c0, %c0] : memref<2x4xf32>, vector<2x4xf32>
  %c = vector.load %C[%c0, %c0] : memref<2x4xf32>, vector<2x4xf32>
  %r = vector.contract #matmul %a, %b, %c : vector<2x2xf32>, vector<2x4xf32> into vector<2x4xf32>
  vector.store %r, %C[%c0, %c0] : memref<2x4xf32>, vector<2x4xf32>
  return
}

// run: @widening_dot(<100, -100, 100, 1, 0, 0, 0, 0>, <100, -100, 100, 1, 0, 0, 0, 0>, 5, 8) -> 30006, 30006
// run: @widening_dot(<100, -100, 100, 1, 0, 0, 0, 0>, <100, -100, 100, 1, 0, 0, 0, 0>, 5, 2) -> 30006, 20005
#dot = {
  indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
  iterator_types = ["reduction"]
}
func.func @widening_dot(%a: vector<8xi8>, %b: vector<8xi8>, %c: i32, %n: index) -> (i32, i32) {
  %all = vector.contract #dot %a, %b, %c : vector<8xi8>, vector<8xi8> into i32
  %m = vector.create_mask %n : vector<8xi1>
  %some = vector.mask %m {
    vector.contract #dot %a, %b, %c : vector<8xi8>, vector<8xi8> into i32
  } : vector<8xi1> -> i32
  return %all, %some : i32, i32
}

// run: @outer_product(<1, 2>, <3, 4>) -> <3, 4, 6, 8>
func.func @outer_product(%a: vector<2xi32>, %b: vector<2xi32>) -> vector<4xi32> {
  %r = vector.outerproduct %a, %b : vector<2xi32>, vector<2xi32>
  %flat = vector.shape_cast %r : vector<2x2xi32> to vector<4xi32>
  return %flat : vector<4xi32>
}

// run: @transposes(<0..16>) -> <0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15>,
//   <0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15>,
//   <0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15>,
//   <0, 8, 4, 12, 1, 9, 5, 13, 2, 10, 6, 14, 3, 11, 7, 15>
// skip amdgpu @transposes: a GPU returns at most 32 registers
func.func @transposes(%v: vector<16xi8>) -> (vector<16xi8>, vector<16xi8>, vector<16xi8>, vector<16xi8>) {
  %square = vector.shape_cast %v : vector<16xi8> to vector<4x4xi8>
  %wide = vector.shape_cast %v : vector<16xi8> to vector<2x8xi8>
  %tall = vector.shape_cast %v : vector<16xi8> to vector<8x2xi8>
  %cube = vector.shape_cast %v : vector<16xi8> to vector<2x2x4xi8>
  %a = vector.transpose %square, [1, 0] : vector<4x4xi8> to vector<4x4xi8>
  %b = vector.transpose %wide, [1, 0] : vector<2x8xi8> to vector<8x2xi8>
  %c = vector.transpose %tall, [1, 0] : vector<8x2xi8> to vector<2x8xi8>
  %d = vector.transpose %cube, [2, 1, 0] : vector<2x2x4xi8> to vector<4x2x2xi8>
  %ra = vector.shape_cast %a : vector<4x4xi8> to vector<16xi8>
  %rb = vector.shape_cast %b : vector<8x2xi8> to vector<16xi8>
  %rc = vector.shape_cast %c : vector<2x8xi8> to vector<16xi8>
  %rd = vector.shape_cast %d : vector<4x2x2xi8> to vector<16xi8>
  return %ra, %rb, %rc, %rd : vector<16xi8>, vector<16xi8>, vector<16xi8>, vector<16xi8>
}

// run: @reductions(<1, 2, 3, 4>, <10, 20>, 1) -> <13, 27>, <14, 26>, 240, <11, 23>
func.func @reductions(%v: vector<4xi32>, %start: vector<2xi32>, %n: index)
    -> (vector<2xi32>, vector<2xi32>, i32, vector<2xi32>) {
  %c2 = arith.constant 2 : index
  %m = vector.shape_cast %v : vector<4xi32> to vector<2x2xi32>
  %first = vector.extract %start[0] : i32 from vector<2xi32>
  %rows = vector.multi_reduction <add>, %m, %start [1] : vector<2x2xi32> to vector<2xi32>
  %columns = vector.multi_reduction <add>, %m, %start [0] : vector<2x2xi32> to vector<2xi32>
  %all = vector.multi_reduction <mul>, %m, %first [0, 1] : vector<2x2xi32> to i32
  %mask = vector.create_mask %c2, %n : vector<2x2xi1>
  %some = vector.mask %mask {
    vector.multi_reduction <add>, %m, %start [1] : vector<2x2xi32> to vector<2xi32>
  } : vector<2x2xi1> -> vector<2xi32>
  return %rows, %columns, %all, %some : vector<2xi32>, vector<2xi32>, i32, vector<2xi32>
}

// run: @scan(<1, 2, 3, 4>) -> <1, 3, 6, 10>
func.func @scan(%v: vector<4xi32>) -> vector<4xi32> {
  %zero = arith.constant dense<0> : vector<i32>
  %r, %last = vector.scan <add>, %v, %zero {inclusive = true, reduction_dim = 0 : i64} : vector<4xi32>, vector<i32>
  return %r : vector<4xi32>
}

// run: @slices(<0..16>) -> <5, 6, 2, 3, 9, 10, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15>
func.func @slices(%v: vector<16xi8>) -> vector<16xi8> {
  %m = vector.shape_cast %v : vector<16xi8> to vector<4x4xi8>
  %part = vector.extract_strided_slice %m {offsets = [1, 1], sizes = [2, 2], strides = [1, 1]}
    : vector<4x4xi8> to vector<2x2xi8>
  %r = vector.insert_strided_slice %part, %m {offsets = [0, 0], strides = [1, 1]}
    : vector<2x2xi8> into vector<4x4xi8>
  %flat = vector.shape_cast %r : vector<4x4xi8> to vector<16xi8>
  return %flat : vector<16xi8>
}

// run: @pick_row(<0..4>, 1) -> <2, 3>, <7, 7, 2, 3>
// run: @pick_row(<0..4>, 0) -> <0, 1>, <0, 1, 7, 7>
func.func @pick_row(%v: vector<4xi32>, %i: index) -> (vector<2xi32>, vector<4xi32>) {
  %c1 = arith.constant 1 : index
  %sevens = arith.constant dense<7> : vector<2xi32>
  %other = arith.subi %c1, %i : index
  %m = vector.shape_cast %v : vector<4xi32> to vector<2x2xi32>
  %row = vector.extract %m[%i] : vector<2xi32> from vector<2x2xi32>
  %r = vector.insert %sevens, %m[%other] : vector<2xi32> into vector<2x2xi32>
  %flat = vector.shape_cast %r : vector<2x2xi32> to vector<4xi32>
  return %row, %flat : vector<2xi32>, vector<4xi32>
}

// run: @read_past_the_end(memref 2x3xi32[0..6], 1, 1) -> <4, 5, -1, -1>, <4, -1, 5, -1>
// run: @read_past_the_end(memref 2x3xi32[0..6], 0, 2) -> <2, -1, 5, -1>, <2, 5, -1, -1>
func.func @read_past_the_end(%m: memref<?x?xi32>, %i: index, %j: index) -> (vector<4xi32>, vector<4xi32>) {
  %pad = arith.constant -1 : i32
  %a = vector.transfer_read %m[%i, %j], %pad : memref<?x?xi32>, vector<2x2xi32>
  %b = vector.transfer_read %m[%i, %j], %pad {permutation_map = affine_map<(i, j) -> (j, i)>}
    : memref<?x?xi32>, vector<2x2xi32>
  %ra = vector.shape_cast %a : vector<2x2xi32> to vector<4xi32>
  %rb = vector.shape_cast %b : vector<2x2xi32> to vector<4xi32>
  return %ra, %rb : vector<4xi32>, vector<4xi32>
}

// run: @copy_column(memref 3x2xi32[0..6] => [1, 1, 3, 3, 4, 5], 2)
// run: @copy_column(memref 3x2xi32[0..6] => [1, 1, 3, 3, 5, 5], 0x100000000)
// run: @copy_column(memref 3x2xi32[0..6], -4294967295)
#column = affine_map<(i, j) -> (i)>
func.func @copy_column(%m: memref<?x?xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1 : i32
  %mask = vector.create_mask %n : vector<4xi1>
  %v = vector.transfer_read %m[%c0, %c1], %pad {permutation_map = #column} : memref<?x?xi32>, vector<4xi32>
  vector.mask %mask {
    vector.transfer_write %v, %m[%c0, %c0] {permutation_map = #column} : vector<4xi32>, memref<?x?xi32>
  } : vector<4xi1>
  return
}

// run: @gather_and_scatter(i32[10, 11, 12, 13] => [13, 10, 12, 13], <3, 0, 1, 2>)
func.func @gather_and_scatter(%m: memref<4xi32>, %from: vector<4xi32>) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %mask = vector.constant_mask [1, 2] : vector<2x2xi1>
  %to = arith.constant dense<[[0, 1], [2, 3]]> : vector<2x2xi32>
  %indices = vector.shape_cast %from : vector<4xi32> to vector<2x2xi32>
  %v = vector.gather %m[%c0][%indices], %mask, %to
    : memref<4xi32>, vector<2x2xi32>, vector<2x2xi1>, vector<2x2xi32> into vector<2x2xi32>
  vector.scatter %m[%c0][%to], %mask, %v : memref<4xi32>, vector<2x2xi32>, vector<2x2xi1>, vector<2x2xi32>
  return
}

// run: @expand_and_compress(i32[1, 2] => [1, 2], i32[_ x 2] => [8, 9], <0, 8, 0, 9>) -> <0, 1, 0, 2>
func.func @expand_and_compress(%in: memref<2xi32>, %out: memref<2xi32>, %v: vector<4xi32>) -> vector<4xi32>
    attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant dense<0> : vector<4xi32>
  %mask = arith.cmpi ne, %v, %zero : vector<4xi32>
  vector.compressstore %out[%c0], %mask, %v : memref<2xi32>, vector<4xi1>, vector<4xi32>
  %r = vector.expandload %in[%c0], %mask, %zero : memref<2xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  return %r : vector<4xi32>
}

// run: @greatest_products(<1, 2, 3, 4>, <5, -6>, <7, 0>) -> <7, 15>
func.func @greatest_products(%a: vector<4xi32>, %b: vector<2xi32>, %start: vector<2xi32>) -> vector<2xi32> {
  %m = vector.shape_cast %a : vector<4xi32> to vector<2x2xi32>
  %r = vector.contract {
    indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
    iterator_types = ["parallel", "reduction"], kind = #vector.kind<maxsi>
  } %m, %b, %start : vector<2x2xi32>, vector<2xi32> into vector<2xi32>
  return %r : vector<2xi32>
}

// run: @reduce_nothing(<1, 2>, <10, 20>) -> <11, 22>
func.func @reduce_nothing(%v: vector<2xi32>, %start: vector<2xi32>) -> vector<2xi32> {
  %r = vector.multi_reduction <add>, %v, %start [] : vector<2xi32> to vector<2xi32>
  return %r : vector<2xi32>
}

// run: @leading_zeros(<1, -2, 0, 256>) -> <31, 30, 32, 23>
func.func @leading_zeros(%v: vector<4xi32>) -> vector<4xi32> {
  %m = vector.shape_cast %v : vector<4xi32> to vector<2x2xi32>
  %magnitudes = math.absi %m : vector<2x2xi32>
  %zeros = math.ctlz %magnitudes : vector<2x2xi32>
  %r = vector.shape_cast %zeros : vector<2x2xi32> to vector<4xi32>
  return %r : vector<4xi32>
}

// run: @copy_element(i32[0..8] => [4, 5, 6, 7, 4, 5, 6, 7], 1)
func.func @copy_element(%m: memref<2xvector<2x2xi32>>, %i: index) attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant dense<0> : vector<2x2xi32>
  %v = vector.transfer_read %m[%i], %pad : memref<2xvector<2x2xi32>>, vector<2x2xi32>
  vector.transfer_write %v, %m[%c0] : vector<2x2xi32>, memref<2xvector<2x2xi32>>
  return
}
