// A memref argument is the fields of its descriptor.

// run: @swap_in(memref 2x3xi32[0..6] => [0, 1, 2, 3, -7, 5], 1, 1, -7) -> 4
func.func @swap_in(%m: memref<?x?xi32>, %row: index, %column: index, %new: i32) -> i32 {
  %old = memref.load %m[%row, %column] : memref<?x?xi32>
  memref.store %new, %m[%row, %column] : memref<?x?xi32>
  return %old : i32
}
