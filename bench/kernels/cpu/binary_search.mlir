// compare: exact
// For each i64 key, the first place in a sorted table that is not below it: a while loop.
func.func @binary_search(%table: memref<?xi64>, %keys: memref<?xi64>, %places: memref<?xi32>)
    attributes {llvm.emit_c_interface} {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %size = memref.dim %table, %c0 : memref<?xi64>
  %count = memref.dim %keys, %c0 : memref<?xi64>
  scf.for %i = %c0 to %count step %c1 {
    %key = memref.load %keys[%i] : memref<?xi64>
    %found:2 = scf.while (%low = %c0, %high = %size) : (index, index) -> (index, index) {
      %open = index.cmp ult(%low, %high)
      scf.condition(%open) %low, %high : index, index
    } do {
    ^bb0(%low: index, %high: index):
      %sum = index.add %low, %high
      %middle = index.shru %sum, %c1
      %entry = memref.load %table[%middle] : memref<?xi64>
      %below = arith.cmpi slt, %entry, %key : i64
      %bounds:2 = scf.if %below -> (index, index) {
        %after = index.add %middle, %c1
        scf.yield %after, %high : index, index
      } else {
        scf.yield %low, %middle : index, index
      }
      scf.yield %bounds#0, %bounds#1 : index, index
    }
    %place = index.casts %found#0 : index to i32
    memref.store %place, %places[%i] : memref<?xi32>
  }
  return
}
