// compare: exact
// A 3x3 max pool whose transfers run off the right edge, and so are masked and padded.
func.func @max_pool_padded(%in: memref<?x?xf32>, %out: memref<?x?xf32>)
    attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %pad = arith.constant 0xFF800000 : f32
  %lowest = vector.broadcast %pad : f32 to vector<4xf32>
  %rows = memref.dim %out, %c0 : memref<?x?xf32>
  %columns = memref.dim %out, %c1 : memref<?x?xf32>
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %columns step %c4 {
      %max = scf.for %dj = %c0 to %c3 step %c1 iter_args(%acc = %lowest) -> vector<4xf32> {
        %column = arith.addi %j, %dj : index
        %window = vector.transfer_read %in[%i, %column], %pad {in_bounds = [true, false]} : memref<?x?xf32>, vector<3x4xf32>
        %next = vector.multi_reduction <maximumf>, %window, %acc [0] : vector<3x4xf32> to vector<4xf32>
        scf.yield %next : vector<4xf32>
      }
      vector.transfer_write %max, %out[%i, %j] : vector<4xf32>, memref<?x?xf32>
    }
  }
  return
}
