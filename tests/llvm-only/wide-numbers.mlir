// Numbers that only `--emit=llvm` takes. Each result needs all its bits.

func.func @floats(%one: f128, %m: memref<?xf128>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tiny = arith.constant 0x3F9B0000000000000000000000000000 : f128 // 2^-100
  %zero = arith.constant 0.0 : f128
  %row = vector.from_elements %one, %tiny, %tiny : vector<3xf128>
  vector.store %row, %m[%c0] : memref<?xf128>, vector<3xf128>
  %read = vector.transfer_read %m[%c1], %zero : memref<?xf128>, vector<4xf128>
  %sum = vector.reduction <add>, %read, %one : vector<4xf128> into f128
  %wanted = arith.constant 0x3FFF0000000000000000000000002000 : f128
  %a = arith.cmpf oeq, %sum, %wanted : f128
  cf.assert %a, "transfer and reduction"

  %mask = vector.create_mask %c1 : vector<3xi1>
  %least = vector.mask %mask { vector.reduction <minimumf>, %row : vector<3xf128> into f128 } : vector<3xi1> -> f128
  %b = arith.cmpf oeq, %least, %one : f128
  cf.assert %b, "masked reduction"

  %root = math.rsqrt %tiny : f128
  %large = arith.constant 1125899906842624.0 : f128
  %c = arith.cmpf oeq, %root, %large : f128
  cf.assert %c, "rsqrt"

  %doubles = arith.constant dense<[1.0, 0x39C0000000000000]> : vector<2xf64> // 2^-99
  %ones = arith.constant dense<1.0> : vector<2xf64>
  %dot = vector.contract {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
                          iterator_types = ["reduction"]} %doubles, %ones, %zero : vector<2xf64>, vector<2xf64> into f128
  %d = arith.cmpf oeq, %dot, %wanted : f128
  cf.assert %d, "widening contraction"

  %z = complex.create %sum, %one : complex<f128>
  %i = complex.constant [0.0 : f128, 1.0 : f128] : complex<f128>
  %turned = complex.mul %z, %i : complex<f128>
  %back = complex.div %turned, %i : complex<f128>
  %e = complex.eq %back, %z : complex<f128>
  cf.assert %e, "complex"

  %grid = vector.broadcast %sum : f128 to vector<2x2xf128>
  %narrow = arith.truncf %grid : vector<2x2xf128> to vector<2x2xf64>
  %corner = vector.extract %narrow[1, 1] : f64 from vector<2x2xf64>
  %wide = arith.extf %corner : f64 to f128
  %f = arith.cmpf oeq, %wide, %one : f128
  cf.assert %f, "casts"

  %log = math.log1p %tiny : f128
  %g = arith.cmpf olt, %log, %tiny : f128
  cf.assert %g, "libm"
  return
}

func.func @integers(%one: i256) {
  %c1 = arith.constant 1 : index
  %shift = arith.constant 200 : i256
  %big = arith.shli %one, %shift : i256
  %more = arith.addi %big, %one : i256
  %two = arith.constant 2 : i256
  %share = arith.ceildivsi %more, %big : i256
  %a = arith.cmpi eq, %share, %two : i256
  cf.assert %a, "ceildivsi"

  %row = vector.from_elements %big, %more : vector<2xi256>
  %mask = vector.create_mask %c1 : vector<2xi1>
  %least = vector.mask %mask { vector.reduction <minsi>, %row : vector<2xi256> into i256 } : vector<2xi1> -> i256
  %b = arith.cmpi eq, %least, %big : i256
  cf.assert %b, "masked reduction"

  %low, %high = arith.mului_extended %big, %big : i256
  %fewer = arith.constant 56 : i256
  %wanted = arith.shrui %big, %fewer : i256
  %c = arith.cmpi eq, %high, %wanted : i256
  cf.assert %c, "high half"

  %ones = arith.constant -1 : i128
  %unsigned = arith.extui %ones : i128 to i256
  %d = arith.cmpi sgt, %unsigned, %one : i256
  cf.assert %d, "extension"

  %halves = vector.bitcast %row : vector<2xi256> to vector<4xi128>
  %third = vector.extract %halves[2] : i128 from vector<4xi128>
  %index = arith.index_cast %third : i128 to index
  %e = arith.cmpi eq, %index, %c1 : index
  cf.assert %e, "bitcast"

  %last = scf.for %i = %one to %more step %big iter_args(%sum = %one) -> i256 : i256 {
    %next = arith.addi %sum, %i : i256
    scf.yield %next : i256
  }
  %f = arith.cmpi eq, %last, %two : i256
  cf.assert %f, "counter"
  return
}

func.func @main() -> i32 {
  %c3 = arith.constant 3 : index
  %m = memref.alloca(%c3) : memref<?xf128>
  %float = arith.constant 1.0 : f128
  %integer = arith.constant 1 : i256
  call @floats(%float, %m) : (f128, memref<?xf128>) -> ()
  call @integers(%integer) : (i256) -> ()
  %zero = arith.constant 0 : i32
  return %zero : i32
}
