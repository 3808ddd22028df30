// A view that runs backwards through its buffer.

// run: @backwards(memref 6xi32[10..16] => [10, 11, 12, 13, 14, 10], -3, 1, 2) -> 10
// run: @backwards(memref 6xi32[10..16] => [10, 11, 12, 13, 14, 12], -2, 1, 1) -> 12
func.func @backwards(%buffer: memref<6xi32>, %stride: index, %row: index, %column: index) -> i32 {
  %view = memref.reinterpret_cast %buffer to offset: [5], sizes: [2, 3], strides: [%stride, -1]
      : memref<6xi32> to memref<2x3xi32, strided<[?, -1], offset: 5>>
  %element = memref.load %view[%row, %column] : memref<2x3xi32, strided<[?, -1], offset: 5>>
  %zero = arith.constant 0 : index
  memref.store %element, %view[%zero, %zero] : memref<2x3xi32, strided<[?, -1], offset: 5>>
  return %element : i32
}
