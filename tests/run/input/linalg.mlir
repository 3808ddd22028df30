// `linalg` on buffers.

// run: @product(i32[1..7], i32[1..7], i32[1 x 4] => [23, 29, 50, 65])
func.func @product(%a: memref<2x3xi32>, %b: memref<3x2xi32>, %c: memref<2x2xi32>) attributes {llvm.bareptr} {
  linalg.matmul ins(%a, %b : memref<2x3xi32>, memref<3x2xi32>) outs(%c : memref<2x2xi32>)
  return
}

// run: @strided_window(i32[0..7], i32[1, 10], i32[0 x 3] => [20, 42, 64])
func.func @strided_window(%in: memref<1x7x1xi32>, %filter: memref<2x1x1xi32>, %out: memref<1x3x1xi32>) attributes {llvm.bareptr} {
  linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<2> : tensor<1xi64>}
    ins(%in, %filter : memref<1x7x1xi32>, memref<2x1x1xi32>) outs(%out : memref<1x3x1xi32>)
  return
}

// run: @numbered(memref 2x3xi64[_ x 6] => [0, 1, 2, 10, 11, 12], 10)
func.func @numbered(%out: memref<?x?xindex>, %scale: index) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> ()>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%scale : index) outs(%out : memref<?x?xindex>) {
  ^bb0(%k: index, %old: index):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %row = arith.muli %i, %k : index
    %n = arith.addi %row, %j : index
    linalg.yield %n : index
  }
  return
}

// run: @row_sums(i32[0..6], i32[_ x 2] => [6, 24], i32[_ x 6] => [0, 2, 4, 6, 8, 10])
func.func @row_sums(%in: memref<2x3xi32>, %sums: memref<2xi32>, %twice: memref<2x3xi32>) attributes {llvm.bareptr} {
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%sums : memref<2xi32>)
  linalg.map { arith.addi } ins(%in, %in : memref<2x3xi32>, memref<2x3xi32>) outs(%twice : memref<2x3xi32>)
  linalg.reduce { arith.addi } ins(%twice : memref<2x3xi32>) outs(%sums : memref<2xi32>) dimensions = [1]
  return
}

// run: @columns_to_one(f32[1000.0, -inf, 1000.0, 3.0], f32[_ x 4] => [0.5, 0.0, 0.5, 1.0])
func.func @columns_to_one(%in: memref<2x2xf32>, %out: memref<2x2xf32>) attributes {llvm.bareptr} {
  linalg.softmax dimension(0) ins(%in : memref<2x2xf32>) outs(%out : memref<2x2xf32>)
  return
}
