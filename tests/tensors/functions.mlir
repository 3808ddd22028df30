// Functions on tensors, which `caller.c` calls and checks.
!row = tensor<4xf32>
!long = tensor<4096xf32>

func.func @set_first(%t: !row, %x: f32) -> !row attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %r = tensor.insert %x into %t[%c0] : !row
  return %r : !row
}

func.func @set_first_in_place(%t: !row {bufferization.writable = true}, %x: f32) -> f32 attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %r = tensor.insert %x into %t[%c0] : !row
  %y = tensor.extract %r[%c0] : !row
  return %y : f32
}

// An argument, a constant, and one new tensor twice: each result is a buffer of its own.
func.func @four_results(%t: !row) -> (!row, !row, !row, !row) attributes {llvm.emit_c_interface} {
  %constant = arith.constant dense<[5.0, 6.0, 7.0, 8.0]> : !row
  %sum = arith.addf %t, %constant : !row
  return %t, %constant, %sum, %sum : !row, !row, !row, !row
}

// Its rows have gaps between them, which the result must not.
func.func @corner(%t: tensor<?x?xf32>, %rows: index, %columns: index) -> tensor<?x?xf32>
    attributes {llvm.emit_c_interface} {
  %negated = arith.negf %t : tensor<?x?xf32>
  %r = tensor.extract_slice %negated[0, 0] [%rows, %columns] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

func.func private @doubled_in_c(!row) -> !row attributes {llvm.bareptr}

// 2^n t, by recursion and through C.
func.func @scaled(%t: !row, %n: i32) -> !row attributes {llvm.bareptr} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %is_done = arith.cmpi eq, %n, %zero : i32
  cf.cond_br %is_done, ^done, ^more
^done:
  return %t : !row
^more:
  %twice = func.call @doubled_in_c(%t) : (!row) -> !row
  %rest = arith.subi %n, %one : i32
  %r = func.call @scaled(%twice, %rest) : (!row, i32) -> !row
  return %r : !row
}

// Each trip makes a longer tensor.
func.func @repeated(%t: tensor<?xf32>, %n: index) -> tensor<?xf32> attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%all = %t) -> tensor<?xf32> {
    %more = tensor.concat dim(0) %all, %t : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %more : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// One loop, and no buffer but the result.
func.func @fused(%a: !long, %b: !long) -> !long attributes {llvm.bareptr} {
  %three = arith.constant dense<3.0> : !long
  %sum = arith.addf %a, %b : !long
  %empty = tensor.empty() : !long
  %square = linalg.mul ins(%sum, %sum : !long, !long) outs(%empty : !long) -> !long
  %scaled = arith.mulf %square, %three : !long
  %r = math.absf %scaled : !long
  return %r : !long
}

// The product is small, so it needs no `malloc`.
func.func @corner_of_square(%a: tensor<2x2xf32>) -> f32 attributes {llvm.bareptr} {
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %square = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
  %r = tensor.extract %square[%c1, %c1] : tensor<2x2xf32>
  return %r : f32
}

// Each tile is updated where it is.
func.func @tiled(%t: !long) -> !long attributes {llvm.bareptr} {
  %empty = tensor.empty() : !long
  %r = scf.forall (%i) = (0) to (4096) step (2048) shared_outs(%out = %empty) -> !long {
    %from = tensor.extract_slice %t[%i] [2048] [1] : !long to tensor<2048xf32>
    %to = tensor.extract_slice %out[%i] [2048] [1] : !long to tensor<2048xf32>
    %tile = linalg.negf ins(%from : tensor<2048xf32>) outs(%to : tensor<2048xf32>) -> tensor<2048xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %out[%i] [2048] [1] : tensor<2048xf32> into !long
    }
  }
  return %r : !long
}

// `canonicalize` would make this return a NaN as it is.
func.func @not_folded(%t: !row) -> !row attributes {llvm.bareptr} {
  %lowest = arith.constant 0xFF800000 : f32
  %empty = tensor.empty() : !row
  %r = linalg.map ins(%t : !row) outs(%empty : !row) (%x: f32, %old: f32) {
    %y = arith.maxnumf %x, %lowest : f32
    linalg.yield %y : f32
  }
  return %r : !row
}

// The product must be computed from what the memref held before the store.
func.func @read_before_write(%m: memref<4xf32>) -> !row attributes {llvm.bareptr} {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9.0 : f32
  %t = bufferization.to_tensor %m restrict : memref<4xf32> to !row
  %square = arith.mulf %t, %t : !row
  memref.store %nine, %m[%c0] : memref<4xf32>
  %r = arith.negf %square : !row
  return %r : !row
}

// The operations that upstream's bufferization lacks, and some that make new tensors.
func.func @repacked(%t: tensor<3xf32>) -> tensor<4xi32> attributes {llvm.bareptr} {
  %two = arith.constant 2.0 : f32
  %c4 = arith.constant 4 : index
  %tiles = tensor.empty() : tensor<2x2xf32>
  %packed = linalg.pack %t padding_value(%two : f32) inner_dims_pos = [0] inner_tiles = [2] into %tiles
      : tensor<3xf32> -> tensor<2x2xf32>
  %flat = tensor.empty() : !row
  %unpacked = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [2] into %flat : tensor<2x2xf32> -> !row
  %bits = tensor.bitcast %unpacked : !row to tensor<4xi32>
  %counts = tensor.generate {
  ^bb0(%i: index, %j: index):
    %count = arith.index_cast %j : index to i32
    tensor.yield %count : i32
  } : tensor<2x2xi32>
  %shape = tensor.from_elements %c4 : tensor<1xindex>
  %row = tensor.reshape %counts(%shape) : (tensor<2x2xi32>, tensor<1xindex>) -> tensor<4xi32>
  %r = arith.addi %bits, %row : tensor<4xi32>
  return %r : tensor<4xi32>
}
