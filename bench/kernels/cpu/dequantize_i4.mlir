// compare: exact
// Unpacks blocks of 32 four-bit weights, scales each block by a bf16, and rounds the result to bf16.
// The bf16 values are handled as bits, since LLVM cannot load one on PowerPC.
func.func @dequantize_i4(%packed: memref<?x16xi8>, %scales: memref<?xi16>, %out: memref<?x32xi16>)
    attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : i32
  %nibble = arith.constant dense<15> : vector<16xi8>
  %four = arith.constant dense<4> : vector<16xi8>
  %bias = arith.constant dense<8> : vector<32xi8>
  %one = arith.constant dense<1> : vector<32xi32>
  %sixteen = arith.constant dense<16> : vector<32xi32>
  %under_half = arith.constant dense<0x7fff> : vector<32xi32>
  %blocks = memref.dim %scales, %c0 : memref<?xi16>
  affine.for %b = 0 to %blocks {
    %bytes = vector.load %packed[%b, %c0] : memref<?x16xi8>, vector<16xi8>
    %low = arith.andi %bytes, %nibble : vector<16xi8>
    %high = arith.shrui %bytes, %four : vector<16xi8>
    %codes = vector.interleave %low, %high : vector<16xi8> -> vector<32xi8>
    %centred = arith.subi %codes, %bias : vector<32xi8>
    %weights = arith.sitofp %centred : vector<32xi8> to vector<32xf32>
    %narrow_scale = affine.load %scales[%b] : memref<?xi16>
    %wide_scale = arith.extui %narrow_scale : i16 to i32
    %scale_bits = arith.shli %wide_scale, %c16 : i32
    %scale = arith.bitcast %scale_bits : i32 to f32
    %spread = vector.broadcast %scale : f32 to vector<32xf32>
    %scaled = arith.mulf %weights, %spread : vector<32xf32>
    %bits = arith.bitcast %scaled : vector<32xf32> to vector<32xi32>
    %top = arith.shrui %bits, %sixteen : vector<32xi32>
    %odd = arith.andi %top, %one : vector<32xi32>
    %nudge = arith.addi %odd, %under_half : vector<32xi32>
    %rounded = arith.addi %bits, %nudge : vector<32xi32>
    %kept = arith.shrui %rounded, %sixteen : vector<32xi32>
    %result = arith.trunci %kept : vector<32xi32> to vector<32xi16>
    vector.store %result, %out[%b, %c0] : memref<?x32xi16>, vector<32xi16>
  }
  return
}
