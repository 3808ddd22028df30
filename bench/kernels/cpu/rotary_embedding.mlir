// compare: rtol 1e-4
// Rotary position embedding: vector pow, sin and cos, on interleaved pairs.
func.func @rotary_embedding(%x: memref<?x32xf32>, %base: f32) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %steps = arith.constant dense<[0, 2, 4, 6]> : vector<4xi32>
  %rate = arith.constant dense<-0.03125> : vector<4xf32>
  %bases = vector.broadcast %base : f32 to vector<4xf32>
  %tokens = memref.dim %x, %c0 : memref<?x32xf32>
  affine.for %j = 0 to 32 step 8 {
    %j32 = arith.index_cast %j : index to i32
    %first = vector.broadcast %j32 : i32 to vector<4xi32>
    %channels = arith.addi %first, %steps : vector<4xi32>
    %depth = arith.sitofp %channels : vector<4xi32> to vector<4xf32>
    %exponent = arith.mulf %depth, %rate : vector<4xf32>
    %frequency = math.powf %bases, %exponent : vector<4xf32>
    affine.for %t = 0 to %tokens {
      %t32 = arith.index_cast %t : index to i32
      %position = arith.sitofp %t32 : i32 to f32
      %positions = vector.broadcast %position : f32 to vector<4xf32>
      %angle = arith.mulf %positions, %frequency : vector<4xf32>
      %sin = math.sin %angle : vector<4xf32>
      %cos = math.cos %angle : vector<4xf32>
      %pairs = vector.load %x[%t, %j] : memref<?x32xf32>, vector<8xf32>
      %a, %b = vector.deinterleave %pairs : vector<8xf32> -> vector<4xf32>
      %a_cos = arith.mulf %a, %cos fastmath<contract> : vector<4xf32>
      %b_sin = arith.mulf %b, %sin fastmath<contract> : vector<4xf32>
      %a_sin = arith.mulf %a, %sin fastmath<contract> : vector<4xf32>
      %b_cos = arith.mulf %b, %cos fastmath<contract> : vector<4xf32>
      %even = arith.subf %a_cos, %b_sin fastmath<contract> : vector<4xf32>
      %odd = arith.addf %a_sin, %b_cos fastmath<contract> : vector<4xf32>
      %rotated = vector.interleave %even, %odd : vector<4xf32> -> vector<8xf32>
      vector.store %rotated, %x[%t, %j] : memref<?x32xf32>, vector<8xf32>
    }
  }
  return
}
