"""A dense layer in `linalg`, for batches of any size, called on NumPy's arrays."""

import numpy as np

import rust_opt

SOURCE = """
func.func @main(%x: tensor<?x64xf32>, %w: tensor<64x32xf32>, %b: tensor<32xf32>)
    -> tensor<?x32xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %batch = tensor.dim %x, %c0 : tensor<?x64xf32>
  %empty = tensor.empty(%batch) : tensor<?x32xf32>
  %bias = linalg.broadcast ins(%b : tensor<32xf32>) outs(%empty : tensor<?x32xf32>)
      dimensions = [0]
  %sums = linalg.matmul ins(%x, %w : tensor<?x64xf32>, tensor<64x32xf32>)
      outs(%bias : tensor<?x32xf32>) -> tensor<?x32xf32>
  %zeros = tensor.splat %zero[%batch] : tensor<?x32xf32>
  %y = arith.maximumf %sums, %zeros : tensor<?x32xf32>
  return %y : tensor<?x32xf32>
}
"""


def main() -> None:
    random = np.random.default_rng(1)
    x, w, b = (random.standard_normal(shape, np.float32) for shape in [(8, 64), (64, 32), (32,)])
    y = rust_opt.jit(SOURCE).main(x, w, b)
    print(y.shape, np.allclose(y, np.maximum(x @ w + b, 0), atol=1e-4))


if __name__ == "__main__":
    main()
