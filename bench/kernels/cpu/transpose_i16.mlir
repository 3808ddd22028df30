// compare: exact
// Transposes an i16 matrix in 8x8 tiles, read and written through subviews.
!tile = memref<8x8xi16, strided<[?, 1], offset: ?>>
func.func @transpose_i16(%in: memref<?x?xi16>, %out: memref<?x?xi16>)
    attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %pad = arith.constant 0 : i16
  %rows = memref.dim %in, %c0 : memref<?x?xi16>
  %columns = memref.dim %in, %c1 : memref<?x?xi16>
  scf.for %i = %c0 to %rows step %c8 {
    scf.for %j = %c0 to %columns step %c8 {
      %from = memref.subview %in[%i, %j] [8, 8] [1, 1] : memref<?x?xi16> to !tile
      %to = memref.subview %out[%j, %i] [8, 8] [1, 1] : memref<?x?xi16> to !tile
      %tile = vector.transfer_read %from[%c0, %c0], %pad {in_bounds = [true, true]} : !tile, vector<8x8xi16>
      %flipped = vector.transpose %tile, [1, 0] : vector<8x8xi16> to vector<8x8xi16>
      vector.transfer_write %flipped, %to[%c0, %c0] {in_bounds = [true, true]} : vector<8x8xi16>, !tile
    }
  }
  return
}
