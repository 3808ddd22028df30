// A matrix times a vector, plus one.
#rows = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @product(%dense: tensor<2x3xf32>, %x: tensor<3xf32>) -> tensor<2xf32> attributes {llvm.emit_c_interface} {
  %a = sparse_tensor.convert %dense : tensor<2x3xf32> to tensor<2x3xf32, #rows>
  %ones = arith.constant dense<1.0> : tensor<2xf32>
  %y = linalg.matvec ins(%a, %x : tensor<2x3xf32, #rows>, tensor<3xf32>) outs(%ones : tensor<2xf32>) -> tensor<2xf32>
  bufferization.dealloc_tensor %a : tensor<2x3xf32, #rows>
  return %y : tensor<2xf32>
}
