// compare: exact
// A column filter: keeps the i32 values in a range, packed together, and returns how many.
func.func @filter_compress(%in: memref<?xi32>, %low: i32, %high: i32, %out: memref<?xi32>) -> index
    attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %lows = vector.broadcast %low : i32 to vector<8xi32>
  %highs = vector.broadcast %high : i32 to vector<8xi32>
  %n = memref.dim %in, %c0 : memref<?xi32>
  %kept = scf.for %i = %c0 to %n step %c8 iter_args(%count = %c0) -> index {
    %v = vector.load %in[%i] : memref<?xi32>, vector<8xi32>
    %above = arith.cmpi sge, %v, %lows : vector<8xi32>
    %below = arith.cmpi slt, %v, %highs : vector<8xi32>
    %inside = arith.andi %above, %below : vector<8xi1>
    %any = vector.reduction <or>, %inside : vector<8xi1> into i1
    %next = scf.if %any -> index {
      vector.compressstore %out[%count], %inside, %v : memref<?xi32>, vector<8xi1>, vector<8xi32>
      %packed = vector.bitcast %inside : vector<8xi1> to vector<1xi8>
      %bits = vector.extract %packed[0] : i8 from vector<1xi8>
      %ones = math.ctpop %bits : i8
      %more = arith.index_castui %ones : i8 to index
      %sum = arith.addi %count, %more : index
      scf.yield %sum : index
    } else {
      scf.yield %count : index
    }
    scf.yield %next : index
  }
  return %kept : index
}
