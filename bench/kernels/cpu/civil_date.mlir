// compare: exact
// Seconds since 1970 to year, month, day and time slot: division by constants, and by a variable.
func.func @civil_date(%seconds: memref<?xi64>, %slot_length: i32, %dates: memref<?x4xi32>)
    attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %c5 = arith.constant 5 : i32
  %c12 = arith.constant 12 : i32
  %c100 = arith.constant 100 : i32
  %c153 = arith.constant 153 : i32
  %four_years = arith.constant 1461 : i32
  %four_centuries = arith.constant 146097 : i32
  %march_of_year_zero = arith.constant 719468 : i32
  %day_length = arith.constant 86400 : i64
  %n = memref.dim %seconds, %c0 : memref<?xi64>
  affine.for %i = 0 to %n {
    %time = affine.load %seconds[%i] : memref<?xi64>
    %days64 = arith.floordivsi %time, %day_length : i64
    %midnight = arith.muli %days64, %day_length : i64
    %of_day64 = arith.subi %time, %midnight : i64
    %of_day = arith.trunci %of_day64 : i64 to i32
    %slot = arith.divsi %of_day, %slot_length : i32
    %days = arith.trunci %days64 : i64 to i32
    %shifted = arith.addi %days, %march_of_year_zero : i32
    %quarters = arith.muli %shifted, %c4 : i32
    %in_era = arith.addi %quarters, %c3 : i32
    %century = arith.divui %in_era, %four_centuries : i32
    %rest = arith.remui %in_era, %four_centuries : i32
    %in_century = arith.ori %rest, %c3 : i32
    %of_century = arith.divui %in_century, %four_years : i32
    %in_year = arith.remui %in_century, %four_years : i32
    %of_year = arith.divui %in_year, %c4 : i32
    %fifths = arith.muli %of_year, %c5 : i32
    %position = arith.addi %fifths, %c2 : i32
    %from_march = arith.divsi %position, %c153 : i32
    %in_month = arith.remsi %position, %c153 : i32
    %day0 = arith.divsi %in_month, %c5 : i32
    %from_january = arith.addi %from_march, %c2 : i32
    %month0 = arith.remui %from_january, %c12 : i32
    %carry = arith.divui %from_january, %c12 : i32
    %hundreds = arith.muli %century, %c100 : i32
    %march_year = arith.addi %hundreds, %of_century : i32
    %year = arith.addi %march_year, %carry : i32
    %month = arith.addi %month0, %c1 : i32
    %day = arith.addi %day0, %c1 : i32
    affine.store %year, %dates[%i, 0] : memref<?x4xi32>
    affine.store %month, %dates[%i, 1] : memref<?x4xi32>
    affine.store %day, %dates[%i, 2] : memref<?x4xi32>
    affine.store %slot, %dates[%i, 3] : memref<?x4xi32>
  }
  return
}
