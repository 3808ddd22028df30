// compare: exact
// RMS normalisation of f16 rows: squares are summed in f32, and the scaling stays in f16.
func.func @rms_norm_f16(%x: memref<?x64xf16>, %gain: memref<64xf16>, %y: memref<?x64xf16>)
    attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant dense<0.0> : vector<8xf32>
  %share = arith.constant 0.015625 : f32
  %epsilon = arith.constant 1.0e-5 : f32
  %one = arith.constant 1.0 : f32
  %rows = memref.dim %x, %c0 : memref<?x64xf16>
  affine.for %row = 0 to %rows {
    %squares = affine.for %i = 0 to 64 step 8 iter_args(%acc = %zero) -> vector<8xf32> {
      %narrow = vector.load %x[%row, %i] : memref<?x64xf16>, vector<8xf16>
      %wide = arith.extf %narrow : vector<8xf16> to vector<8xf32>
      %sum = vector.fma %wide, %wide, %acc : vector<8xf32>
      affine.yield %sum : vector<8xf32>
    }
    %total = vector.reduction <add>, %squares : vector<8xf32> into f32
    %mean = arith.mulf %total, %share : f32
    %padded = arith.addf %mean, %epsilon : f32
    %root = math.sqrt %padded : f32
    %inverse = arith.divf %one, %root : f32
    %inverse16 = arith.truncf %inverse : f32 to f16
    %scale = vector.broadcast %inverse16 : f16 to vector<8xf16>
    affine.for %i = 0 to 64 step 8 {
      %v = vector.load %x[%row, %i] : memref<?x64xf16>, vector<8xf16>
      %g = vector.load %gain[%i] : memref<64xf16>, vector<8xf16>
      %normal = arith.mulf %v, %scale : vector<8xf16>
      %out = arith.mulf %normal, %g : vector<8xf16>
      vector.store %out, %y[%row, %i] : memref<?x64xf16>, vector<8xf16>
    }
  }
  return
}
