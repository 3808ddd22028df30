// C += A * B, on tensors.
func.func @matmul(%a: tensor<16x32xf32>, %b: tensor<32x24xf32>, %c: tensor<16x24xf32>)
    -> tensor<16x24xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<16x32xf32>, tensor<32x24xf32>)
                     outs(%c : tensor<16x24xf32>) -> tensor<16x24xf32>
  return %d : tensor<16x24xf32>
}
