// Counted loops at the ends of their types. Those that count give their rounds and their last value.

// run: @any_step(-128, 127, 100) -> 3, 72
// run: @any_step(126, 127, 127) -> 1, 126
// run: @any_step(5, 5, 1) -> 0, 5
// run: @any_step(-128, 127, 1) -> 255, 126
func.func @any_step(%lower: i8, %upper: i8, %step: i8) -> (i32, i8) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %lower to %upper step %step iter_args(%n = %zero, %last = %lower) -> (i32, i8) : i8 {
    %next = arith.addi %n, %one : i32
    scf.yield %next, %i : i32, i8
  }
  return %r#0, %r#1 : i32, i8
}

// run: @unsigned_step(0, 0xee6b2800, 1500000000) -> 3, 0xb2d05e00
// run: @unsigned_step(0, 0xb2d05e00, 1000000000) -> 3, 2000000000
func.func @unsigned_step(%lower: i32, %upper: i32, %step: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for unsigned %i = %lower to %upper step %step iter_args(%n = %zero, %last = %lower) -> (i32, i32) : i32 {
    %next = arith.addi %n, %one : i32
    scf.yield %next, %i : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// run: @fixed_step(0x7ffffffffffffff9, 0x7fffffffffffffff) -> 2, 0x7ffffffffffffffd
// run: @fixed_step(-3, 6) -> 3, 5
// run: @fixed_step(6, -3) -> 0, 6
func.func @fixed_step(%lower: index, %upper: index) -> (i32, index) {
  %step = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %lower to %upper step %step iter_args(%n = %zero, %last = %lower) -> (i32, index) {
    %next = arith.addi %n, %one : i32
    scf.yield %next, %i : i32, index
  }
  return %r#0, %r#1 : i32, index
}

// run: @long_step(0x7fffffffffffffff) -> 2, 0x4000000000000000
func.func @long_step(%upper: index) -> (i32, index) {
  %lower = arith.constant 0 : index
  %step = arith.constant 4611686018427387904 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %lower to %upper step %step iter_args(%n = %zero, %last = %lower) -> (i32, index) {
    %next = arith.addi %n, %one : i32
    scf.yield %next, %i : i32, index
  }
  return %r#0, %r#1 : i32, index
}

// run: @fixed_end(120) -> 2, 123
// run: @fixed_end(122) -> 2, 125
func.func @fixed_end(%lower: i8) -> (i32, i8) {
  %upper = arith.constant 126 : i8
  %step = arith.constant 3 : i8
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %lower to %upper step %step iter_args(%n = %zero, %last = %lower) -> (i32, i8) : i8 {
    %next = arith.addi %n, %one : i32
    scf.yield %next, %i : i32, i8
  }
  return %r#0, %r#1 : i32, i8
}

// index.ceildivs of the least integer.
// run: @least_quotient(-25, 10) -> -2
// run: @least_quotient(0x8000000000000000, 10) -> -922337203685477580
func.func @least_quotient(%a: index, %b: index) -> index {
  %q = index.ceildivs %a, %b
  return %q : index
}

// affine.parallel reducing with assign.
// run: @assigned(7) -> 7
func.func @assigned(%x: i32) -> i32 {
  %r = affine.parallel (%i) = (0) to (4) reduce ("assign") -> i32 {
    affine.yield %x : i32
  }
  return %r : i32
}

// Nothing leaves the region, so what follows it has no way in.
// run: @never_yields(0) -> 3
func.func @never_yields(%stuck: i1) -> i32 {
  %three = arith.constant 3 : i32
  %r = scf.if %stuck -> i32 {
    %x = scf.execute_region -> i32 {
      ub.unreachable
    }
    scf.yield %x : i32
  } else {
    scf.yield %three : i32
  }
  return %r : i32
}
