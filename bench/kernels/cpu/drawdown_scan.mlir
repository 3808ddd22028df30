// compare: exact
// For two f64 price series at once: the running peak by a log-step scan, and the fall from it.
func.func @drawdown_scan(%prices: memref<?x2xf64>, %falls: memref<?x2xf64>)
    attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %pad = arith.constant 0.0 : f64
  %zero = arith.constant dense<0.0> : vector<2xf64>
  %days = memref.dim %prices, %c0 : memref<?x2xf64>
  %last = scf.for %i = %c0 to %days step %c4 iter_args(%peak = %zero) -> vector<2xf64> {
    %p = vector.transfer_read %prices[%i, %c0], %pad {in_bounds = [true, true]} : memref<?x2xf64>, vector<4x2xf64>
    %by_one = vector.shuffle %p, %p [0, 0, 1, 2] : vector<4x2xf64>, vector<4x2xf64>
    %pairs = arith.maxnumf %p, %by_one : vector<4x2xf64>
    %by_two = vector.shuffle %pairs, %pairs [0, 1, 0, 1] : vector<4x2xf64>, vector<4x2xf64>
    %local = arith.maxnumf %pairs, %by_two : vector<4x2xf64>
    %earlier = vector.broadcast %peak : vector<2xf64> to vector<4x2xf64>
    %peaks = arith.maxnumf %local, %earlier : vector<4x2xf64>
    %fall = arith.subf %peaks, %p : vector<4x2xf64>
    vector.transfer_write %fall, %falls[%i, %c0] {in_bounds = [true, true]} : vector<4x2xf64>, memref<?x2xf64>
    %next = vector.extract %peaks[3] : vector<2xf64> from vector<4x2xf64>
    scf.yield %next : vector<2xf64>
  }
  return
}
