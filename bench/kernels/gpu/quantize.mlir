// Scales halves, adds a bias for each channel, and rounds to clamped bytes.
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @quantize(%channels: i32, %scale: f32, %in: memref<128xf16>, %bias: memref<128xf32>,
        %out: memref<128xi8>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c64 = arith.constant 64 : index
      %tid = gpu.thread_id x
      %bid = gpu.block_id x
      %base = arith.muli %bid, %c64 : index
      %i = arith.addi %base, %tid : index
      %low = arith.constant -128 : i32
      %high = arith.constant 127 : i32
      %word = arith.index_cast %i : index to i32
      %channel = arith.remui %word, %channels : i32
      %c = arith.index_castui %channel : i32 to index
      %half = memref.load %in[%i] : memref<128xf16>
      %offset = memref.load %bias[%c] : memref<128xf32>
      %x = arith.extf %half : f16 to f32
      %scaled = math.fma %x, %scale, %offset : f32
      %rounded = math.roundeven %scaled : f32
      %whole = arith.fptosi %rounded : f32 to i32
      %raised = arith.maxsi %whole, %low : i32
      %clamped = arith.minsi %raised, %high : i32
      %byte = arith.trunci %clamped : i32 to i8
      memref.store %byte, %out[%i] : memref<128xi8>
      gpu.return
    }
  }
}
