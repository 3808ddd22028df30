// compare: exact
// Mixes 5.1 audio into a bus in Q15, on vector<6xi16>, saturating and tracking each channel's peak.
func.func @mix_channels_i16(%bus: memref<?x6xi16>, %voice: memref<?x6xi16>, %gains: memref<6xi16>,
                            %peaks: memref<6xi16>) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %silence = arith.constant dense<0> : vector<6xi16>
  %half = arith.constant dense<16384> : vector<6xi32>
  %shift = arith.constant dense<15> : vector<6xi32>
  %min = arith.constant dense<-32768> : vector<6xi32>
  %max = arith.constant dense<32767> : vector<6xi32>
  %gain16 = vector.load %gains[%c0] : memref<6xi16>, vector<6xi16>
  %gain = arith.extsi %gain16 : vector<6xi16> to vector<6xi32>
  %frames = memref.dim %bus, %c0 : memref<?x6xi16>
  %peak = affine.for %i = 0 to %frames iter_args(%loudest = %silence) -> vector<6xi16> {
    %old16 = vector.load %bus[%i, %c0] : memref<?x6xi16>, vector<6xi16>
    %new16 = vector.load %voice[%i, %c0] : memref<?x6xi16>, vector<6xi16>
    %old = arith.extsi %old16 : vector<6xi16> to vector<6xi32>
    %new = arith.extsi %new16 : vector<6xi16> to vector<6xi32>
    %product = arith.muli %new, %gain : vector<6xi32>
    %rounded = arith.addi %product, %half : vector<6xi32>
    %scaled = arith.shrsi %rounded, %shift : vector<6xi32>
    %sum = arith.addi %old, %scaled : vector<6xi32>
    %floored = arith.maxsi %sum, %min : vector<6xi32>
    %clamped = arith.minsi %floored, %max : vector<6xi32>
    %mixed = arith.trunci %clamped : vector<6xi32> to vector<6xi16>
    vector.store %mixed, %bus[%i, %c0] : memref<?x6xi16>, vector<6xi16>
    %level = math.absi %mixed : vector<6xi16>
    %louder = arith.maxui %loudest, %level : vector<6xi16>
    affine.yield %louder : vector<6xi16>
  }
  vector.store %peak, %peaks[%c0] : memref<6xi16>, vector<6xi16>
  return
}
