// `amdgpu`'s matrix products and floats of eight bits, each on the chips that have it.
// skip gfx1010: it has none of them
// skip gfx1030: it has none of them
// skip gfx1101: gfx1100 stands for it
// skip gfx1150: gfx1100 stands for it
// skip gfx1151: gfx1100 stands for it
// skip gfx1201: gfx1200 stands for it
// skip gfx90a: gfx942 stands for it
// skip gfx950: its floats of eight bits are others
// skip gfx1100 @cdna: only CDNA has them
// skip gfx942 @rdna: only RDNA has it
// skip gfx1200 @cdna: only CDNA has them
// skip gfx1200 @rdna: its lanes hold half as much
// skip gfx1100 @rdna4: its lanes hold twice as much
// skip gfx942 @rdna4: only RDNA has it
gpu.module @kernels {
// Every element is 16 * 2 * 3 + 1, and then rounded to eight bits.
// run: @cdna(f32[2, 3] => [97, 96]) in 1 groups of 64
gpu.func @cdna(%data: memref<2xf32>) kernel attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<2.0> : vector<4xf16>
  %b = arith.constant dense<3.0> : vector<4xf16>
  %ones = arith.constant dense<1.0> : vector<4xf32>
  %sum = amdgpu.mfma 16x16x16 %a * %b + %ones blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
  %last = vector.extract %sum[3] : f32 from vector<4xf32>
  %bytes = amdgpu.packed_trunc_2xfp8 %last, %last into undef[word 1] : f32 to vector<4xf8E4M3FNUZ>
  %rounded = amdgpu.ext_packed_fp8 %bytes[3] : vector<4xf8E4M3FNUZ> to f32
  memref.store %last, %data[%c0] : memref<2xf32>
  memref.store %rounded, %data[%c1] : memref<2xf32>
  gpu.return
}

// run: @rdna(i32[_] => [-95]) in 1 groups of 32
gpu.func @rdna(%data: memref<1xi32>) kernel attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %a = arith.constant dense<2> : vector<16xi8>
  %b = arith.constant dense<-3> : vector<16xi8>
  %ones = arith.constant dense<1> : vector<8xi32>
  %sum = amdgpu.wmma 16x16x16 %a * %b + %ones {unsignedA} : vector<16xi8>, vector<16xi8>, vector<8xi32>
  %last = vector.extract %sum[7] : i32 from vector<8xi32>
  memref.store %last, %data[%c0] : memref<1xi32>
  gpu.return
}

// Every element is 16 * 2 * 3 + 1, and then 16 * 2 * 2 more.
// run: @rdna4(f32[_ x 2] => [161, 160]) in 1 groups of 32
gpu.func @rdna4(%data: memref<2xf32>) kernel attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<2.0> : vector<8xf16>
  %b = arith.constant dense<3.0> : vector<8xf16>
  %bytes = arith.constant dense<2.0> : vector<8xf8E4M3FN>
  %ones = arith.constant dense<1.0> : vector<8xf32>
  %sum = amdgpu.wmma 16x16x16 %a * %b + %ones : vector<8xf16>, vector<8xf16>, vector<8xf32>
  %more = amdgpu.wmma 16x16x16 %bytes * %bytes + %sum : vector<8xf8E4M3FN>, vector<8xf8E4M3FN>, vector<8xf32>
  %last = vector.extract %more[7] : f32 from vector<8xf32>
  %packed = amdgpu.packed_trunc_2xfp8 %last, %last into undef[word 1] : f32 to vector<4xf8E4M3FN>
  %rounded = amdgpu.ext_packed_fp8 %packed[2] : vector<4xf8E4M3FN> to f32
  memref.store %last, %data[%c0] : memref<2xf32>
  memref.store %rounded, %data[%c1] : memref<2xf32>
  gpu.return
}
}
