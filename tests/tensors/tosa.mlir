// A matrix times a vector, plus one.
func.func @product(%a: tensor<2x3xf32>, %x: tensor<3xf32>) -> tensor<2xf32> attributes {llvm.emit_c_interface} {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %one = "tosa.const"() {values = dense<1.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %batch = tosa.const_shape {values = dense<[1, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %column = tosa.const_shape {values = dense<[1, 3, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %row = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %left = tosa.reshape %a, %batch : (tensor<2x3xf32>, !tosa.shape<3>) -> tensor<1x2x3xf32>
  %right = tosa.reshape %x, %column : (tensor<3xf32>, !tosa.shape<3>) -> tensor<1x3x1xf32>
  %p = tosa.matmul %left, %right, %zero, %zero
      : (tensor<1x2x3xf32>, tensor<1x3x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x1xf32>
  %y = tosa.reshape %p, %row : (tensor<1x2x1xf32>, !tosa.shape<1>) -> tensor<2xf32>
  %r = tosa.add %y, %one : (tensor<2xf32>, tensor<1xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
