// Arithmetic on floats of a few bits, which are passed as integers.

// 1.5 + 2.25 is 3.75, and 448 + 448 is NaN.
// run: @sum(0x3c, 0x41) -> 0x47
// run: @sum(0x7e, 0x7e) -> 0x7f
func.func @sum(%a: f8E4M3FN, %b: f8E4M3FN) -> f8E4M3FN {
  %r = arith.addf %a, %b : f8E4M3FN
  return %r : f8E4M3FN
}

// run: @is_less(0xbc, 0x01) -> 1
// run: @is_less(0x7f, 0x01) -> 0
func.func @is_less(%a: f8E4M3FN, %b: f8E4M3FN) -> i32 {
  %less = arith.cmpf olt, %a, %b : f8E4M3FN
  %r = arith.extui %less : i1 to i32
  return %r : i32
}

// A double just above the tie between 1 and 1.25 is rounded once.
// run: @from_double(0x3ff2000000000001) -> 0x3d
// run: @from_double(1.125) -> 0x3c
// run: @from_double(-inf) -> 0xfc
func.func @from_double(%x: f64) -> f8E5M2 {
  %r = arith.truncf %x : f64 to f8E5M2
  return %r : f8E5M2
}

// run: @scaled_up(<127, 129, 125, 255>) -> <0.5, -24.0, 0.375, nan>
func.func @scaled_up(%scales: vector<4xf8E8M0FNU>) -> vector<4xf32> {
  %x = arith.constant dense<[0.5, -6.0, 1.5, 1.0]> : vector<4xf4E2M1FN>
  %r = arith.scaling_extf %x, %scales : vector<4xf4E2M1FN>, vector<4xf8E8M0FNU> to vector<4xf32>
  return %r : vector<4xf32>
}

// run: @scaled_down(24.0, 8.0) -> 3.0
// run: @scaled_down(1000.0, 2.0) -> 6.0
func.func @scaled_down(%x: f32, %scale: f32) -> f32 {
  %small = arith.scaling_truncf %x, %scale : f32, f32 to f4E2M1FN
  %r = arith.extf %small : f4E2M1FN to f32
  return %r : f32
}

memref.global "private" constant @weights : memref<3xf6E3M2FN> = dense<[0.25, -28.0, 3.0]>

// run: @weight(1) -> -28.0
func.func @weight(%i: index) -> f32 {
  %m = memref.get_global @weights : memref<3xf6E3M2FN>
  %x = memref.load %m[%i] : memref<3xf6E3M2FN>
  %r = arith.extf %x : f6E3M2FN to f32
  return %r : f32
}
