// Contractions of narrow integers become dot products. LLVM's build multiplies and adds.
// skip amdgpu: only CPUs take this path.

#dot = {
  indexing_maps = [affine_map<(k) -> (k)>,
                   affine_map<(k) -> (k)>,
                   affine_map<(k) -> ()>],
  iterator_types = ["reduction"]}
#matvec = {
  indexing_maps = [affine_map<(m, k) -> (m, k)>,
                   affine_map<(m, k) -> (k)>,
                   affine_map<(m, k) -> (m)>],
  iterator_types = ["parallel", "reduction"]}
#matmul = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                   affine_map<(m, n, k) -> (k, n)>,
                   affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]}
#rows = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                   affine_map<(m, n, k) -> (n, k)>,
                   affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]}
#batched = {
  indexing_maps = [affine_map<(b, m, j, k) -> (b, k, m, j)>,
                   affine_map<(b, m, j, k) -> (j, b, k)>,
                   affine_map<(b, m, j, k) -> (b, m)>],
  iterator_types = ["parallel", "parallel", "reduction", "reduction"]}

// run: @dot(i8[? x 32], i8[? x 32], i32[? x 1] => [? x 1])
func.func @dot(%p: !llvm.ptr, %q: !llvm.ptr, %r: !llvm.ptr) {
  %a = llvm.load %p {alignment = 4} : !llvm.ptr -> vector<32xi8>
  %b = llvm.load %q {alignment = 4} : !llvm.ptr -> vector<32xi8>
  %c = llvm.load %r {alignment = 4} : !llvm.ptr -> i32
  %d = vector.contract #dot %a, %b, %c
    : vector<32xi8>, vector<32xi8> into i32
  llvm.store %d, %r {alignment = 4} : i32, !llvm.ptr
  return
}

// run: @matvec(i8[? x 64], i8[? x 16], i32[? x 4] => [? x 4])
func.func @matvec(%p: !llvm.ptr, %q: !llvm.ptr, %r: !llvm.ptr) {
  %flat_a = llvm.load %p {alignment = 4} : !llvm.ptr -> vector<64xi8>
  %a = vector.shape_cast %flat_a : vector<64xi8> to vector<4x16xi8>
  %b = llvm.load %q {alignment = 4} : !llvm.ptr -> vector<16xi8>
  %c = llvm.load %r {alignment = 4} : !llvm.ptr -> vector<4xi32>
  %wide_a = arith.extui %a : vector<4x16xi8> to vector<4x16xi32>
  %wide_b = arith.extui %b : vector<16xi8> to vector<16xi32>
  %d = vector.contract #matvec %wide_a, %wide_b, %c
    : vector<4x16xi32>, vector<16xi32> into vector<4xi32>
  llvm.store %d, %r {alignment = 4} : vector<4xi32>, !llvm.ptr
  return
}

// run: @matmul(i8[? x 16], i8[? x 128], i32[? x 32] => [? x 32])
func.func @matmul(%p: !llvm.ptr, %q: !llvm.ptr, %r: !llvm.ptr) {
  %flat_a = llvm.load %p {alignment = 4} : !llvm.ptr -> vector<16xi8>
  %a = vector.shape_cast %flat_a : vector<16xi8> to vector<2x8xi8>
  %flat_b = llvm.load %q {alignment = 4} : !llvm.ptr -> vector<128xi8>
  %b = vector.shape_cast %flat_b : vector<128xi8> to vector<8x16xi8>
  %flat_c = llvm.load %r {alignment = 4} : !llvm.ptr -> vector<32xi32>
  %c = vector.shape_cast %flat_c : vector<32xi32> to vector<2x16xi32>
  %wide_a = arith.extsi %a : vector<2x8xi8> to vector<2x8xi32>
  %wide_b = arith.extsi %b : vector<8x16xi8> to vector<8x16xi32>
  %d = vector.contract #matmul %wide_a, %wide_b, %c
    : vector<2x8xi32>, vector<8x16xi32> into vector<2x16xi32>
  %flat_d = vector.shape_cast %d : vector<2x16xi32> to vector<32xi32>
  llvm.store %flat_d, %r {alignment = 4} : vector<32xi32>, !llvm.ptr
  return
}

// run: @rows(i8[? x 32], i8[? x 32], i32[? x 16] => [? x 16])
func.func @rows(%p: !llvm.ptr, %q: !llvm.ptr, %r: !llvm.ptr) {
  %flat_a = llvm.load %p {alignment = 4} : !llvm.ptr -> vector<32xi8>
  %a = vector.shape_cast %flat_a : vector<32xi8> to vector<4x8xi8>
  %flat_b = llvm.load %q {alignment = 4} : !llvm.ptr -> vector<32xi8>
  %b = vector.shape_cast %flat_b : vector<32xi8> to vector<4x8xi8>
  %flat_c = llvm.load %r {alignment = 4} : !llvm.ptr -> vector<16xi32>
  %c = vector.shape_cast %flat_c : vector<16xi32> to vector<4x4xi32>
  %d = vector.contract #rows %a, %b, %c
    : vector<4x8xi8>, vector<4x8xi8> into vector<4x4xi32>
  %flat_d = vector.shape_cast %d : vector<4x4xi32> to vector<16xi32>
  llvm.store %flat_d, %r {alignment = 4} : vector<16xi32>, !llvm.ptr
  return
}

// run: @mixed(i8[? x 32], i8[? x 96], i32[? x 12] => [? x 12])
func.func @mixed(%p: !llvm.ptr, %q: !llvm.ptr, %r: !llvm.ptr) {
  %flat_a = llvm.load %p {alignment = 4} : !llvm.ptr -> vector<32xi8>
  %a = vector.shape_cast %flat_a : vector<32xi8> to vector<2x16xi8>
  %flat_b = llvm.load %q {alignment = 4} : !llvm.ptr -> vector<96xi8>
  %b = vector.shape_cast %flat_b : vector<96xi8> to vector<6x16xi8>
  %flat_c = llvm.load %r {alignment = 4} : !llvm.ptr -> vector<12xi32>
  %c = vector.shape_cast %flat_c : vector<12xi32> to vector<2x6xi32>
  %wide_a = arith.extsi %a : vector<2x16xi8> to vector<2x16xi32>
  %wide_b = arith.extui %b : vector<6x16xi8> to vector<6x16xi32>
  %d = vector.contract #rows %wide_a, %wide_b, %c
    : vector<2x16xi32>, vector<6x16xi32> into vector<2x6xi32>
  %flat_d = vector.shape_cast %d : vector<2x6xi32> to vector<12xi32>
  llvm.store %flat_d, %r {alignment = 4} : vector<12xi32>, !llvm.ptr
  return
}

// run: @halves(i16[? x 18], i16[? x 30], i32[? x 15] => [? x 15])
func.func @halves(%p: !llvm.ptr, %q: !llvm.ptr, %r: !llvm.ptr) {
  %flat_a = llvm.load %p {alignment = 4} : !llvm.ptr -> vector<18xi16>
  %a = vector.shape_cast %flat_a : vector<18xi16> to vector<3x6xi16>
  %flat_b = llvm.load %q {alignment = 4} : !llvm.ptr -> vector<30xi16>
  %b = vector.shape_cast %flat_b : vector<30xi16> to vector<6x5xi16>
  %flat_c = llvm.load %r {alignment = 4} : !llvm.ptr -> vector<15xi32>
  %c = vector.shape_cast %flat_c : vector<15xi32> to vector<3x5xi32>
  %d = vector.contract #matmul %a, %b, %c
    : vector<3x6xi16>, vector<6x5xi16> into vector<3x5xi32>
  %flat_d = vector.shape_cast %d : vector<3x5xi32> to vector<15xi32>
  llvm.store %flat_d, %r {alignment = 4} : vector<15xi32>, !llvm.ptr
  return
}

// run: @batched(i8[? x 72], i8[? x 24], i32[? x 6] => [? x 6])
func.func @batched(%p: !llvm.ptr, %q: !llvm.ptr, %r: !llvm.ptr) {
  %flat_a = llvm.load %p {alignment = 4} : !llvm.ptr -> vector<72xi8>
  %a = vector.shape_cast %flat_a : vector<72xi8> to vector<2x4x3x3xi8>
  %flat_b = llvm.load %q {alignment = 4} : !llvm.ptr -> vector<24xi8>
  %b = vector.shape_cast %flat_b : vector<24xi8> to vector<3x2x4xi8>
  %flat_c = llvm.load %r {alignment = 4} : !llvm.ptr -> vector<6xi32>
  %c = vector.shape_cast %flat_c : vector<6xi32> to vector<2x3xi32>
  %wide_a = arith.extui %a : vector<2x4x3x3xi8> to vector<2x4x3x3xi32>
  %wide_b = arith.extsi %b : vector<3x2x4xi8> to vector<3x2x4xi32>
  %d = vector.contract #batched %wide_a, %wide_b, %c
    : vector<2x4x3x3xi32>, vector<3x2x4xi32> into vector<2x3xi32>
  %flat_d = vector.shape_cast %d : vector<2x3xi32> to vector<6xi32>
  llvm.store %flat_d, %r {alignment = 4} : vector<6xi32>, !llvm.ptr
  return
}
