// What upstream's one-shot analysis gets wrong without `src/tensors/guards.rs`.
// skip amdgpu: a GPU has no `malloc`

// A loop writes to its argument, which after the first round may be a constant.
// run: @for_yields_constant(3) -> 10
func.func @for_yields_constant(%rounds: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %start = tensor.splat %zero : tensor<2xi32>
  %r:2 = scf.for %i = %c0 to %rounds step %c1 iter_args(%t = %start, %sum = %zero) -> (tensor<2xi32>, i32) {
    %old = tensor.extract %t[%c0] : tensor<2xi32>
    %changed = tensor.insert %sum into %t[%c0] : tensor<2xi32>
    %new = tensor.extract %changed[%c0] : tensor<2xi32>
    %next = arith.addi %old, %new : i32
    %fives = arith.constant dense<5> : tensor<2xi32>
    scf.yield %fives, %next : tensor<2xi32>, i32
  }
  return %r#1 : i32
}

// Two arguments get one tensor, and the next round writes to one of them.
// run: @for_yields_twice(5, 2) -> 5
func.func @for_yields_twice(%x: i32, %rounds: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %first = tensor.splat %zero : tensor<2xi32>
  %second = tensor.splat %zero : tensor<2xi32>
  %r:3 = scf.for %i = %c0 to %rounds step %c1 iter_args(%a = %first, %b = %second, %seen = %zero)
      -> (tensor<2xi32>, tensor<2xi32>, i32) {
    %changed = tensor.insert %zero into %a[%c0] : tensor<2xi32>
    %new = tensor.extract %changed[%c0] : tensor<2xi32>
    %other = tensor.extract %b[%c0] : tensor<2xi32>
    %sum = arith.addi %new, %other : i32
    %fresh = tensor.splat %x : tensor<2xi32>
    scf.yield %fresh, %fresh, %sum : tensor<2xi32>, tensor<2xi32>, i32
  }
  return %r#2 : i32
}

// The test of a `while` writes to what the body has yielded.
// run: @while_yields_outer(5, 2) -> 5
func.func @while_yields_outer(%x: i32, %rounds: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %outer = tensor.splat %x : tensor<2xi32>
  %start = tensor.splat %zero : tensor<2xi32>
  %r:3 = scf.while (%t = %start, %i = %c0) : (tensor<2xi32>, index) -> (tensor<2xi32>, index, i32) {
    %old = tensor.extract %t[%c0] : tensor<2xi32>
    %changed = tensor.insert %zero into %t[%c0] : tensor<2xi32>
    %goes_on = arith.cmpi slt, %i, %rounds : index
    scf.condition(%goes_on) %changed, %i, %old : tensor<2xi32>, index, i32
  } do {
  ^bb0(%t: tensor<2xi32>, %i: index, %old: i32):
    %next = arith.addi %i, %c1 : index
    scf.yield %outer, %next : tensor<2xi32>, index
  }
  return %r#2 : i32
}

// A switch's result may be a tensor that is still read.
// run: @switch_yields_outer(5, 0) -> 5, 0
func.func @switch_yields_outer(%x: i32, %which: index) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %outer = tensor.splat %x : tensor<2xi32>
  %chosen = scf.index_switch %which -> tensor<2xi32>
  case 0 { scf.yield %outer : tensor<2xi32> }
  default {
    %zeros = tensor.splat %zero : tensor<2xi32>
    scf.yield %zeros : tensor<2xi32>
  }
  %changed = tensor.insert %zero into %chosen[%c0] : tensor<2xi32>
  %kept = tensor.extract %outer[%c0] : tensor<2xi32>
  %new = tensor.extract %changed[%c0] : tensor<2xi32>
  return %kept, %new : i32, i32
}

// A masked write of a whole tensor keeps the lanes that are off.
// run: @masked_write(77, 1) -> 77, 77
func.func @masked_write(%x: i32, %count: index) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0> : vector<2xi32>
  %old = tensor.splat %x : tensor<2xi32>
  %mask = vector.create_mask %count : vector<2xi1>
  %new = vector.transfer_write %zeros, %old[%c0], %mask : vector<2xi32>, tensor<2xi32>
  %a = tensor.extract %old[%c0] : tensor<2xi32>
  %b = tensor.extract %new[%c1] : tensor<2xi32>
  return %a, %b : i32, i32
}

// The destination keeps its contents until the copy.
// run: @read_before_copy(memref 2xi32[7, 8] => [5, 5], 5) -> 7
func.func @read_before_copy(%m: memref<2xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %empty = tensor.empty() : tensor<2xi32>
  %filled = linalg.fill ins(%x : i32) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
  %old = memref.load %m[%c0] : memref<2xi32>
  bufferization.materialize_in_destination %filled in restrict writable %m : (tensor<2xi32>, memref<2xi32>) -> ()
  return %old : i32
}

// Each round starts from the outer tensor, though the analysis does not see that these repeat.
// run: @affine_rounds(5) -> 12
func.func @affine_rounds(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %outer = tensor.from_elements %x, %x : tensor<2xi32>
  %all = affine.for %i = 0 to 2 iter_args(%sum = %zero) -> i32 {
    %part = tensor.extract_slice %outer[0] [1] [1] : tensor<2xi32> to tensor<1xi32>
    %old = tensor.extract %part[%c0] : tensor<1xi32>
    %more = arith.addi %old, %one : i32
    %changed = tensor.insert %more into %part[%c0] : tensor<1xi32>
    %new = tensor.extract %changed[%c0] : tensor<1xi32>
    %next = arith.addi %sum, %new : i32
    affine.yield %next : i32
  }
  return %all : i32
}

// What an output's map skips keeps its value.
// run: @diagonal(77, 1) -> 77, 77
func.func @diagonal(%x: i32, %i: index) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %old = tensor.from_elements %x, %x, %x, %x : tensor<2x2xi32>
  %new = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]} outs(%old : tensor<2x2xi32>) {
  ^bb0(%unread: i32):
    linalg.yield %zero : i32
  } -> tensor<2x2xi32>
  %a = tensor.extract %old[%i, %i] : tensor<2x2xi32>
  %b = tensor.extract %new[%c0, %i] : tensor<2x2xi32>
  return %a, %b : i32, i32
}

// An unsigned loop from -1 has no rounds.
// run: @no_unsigned_rounds(77, 1) -> 77, 77
func.func @no_unsigned_rounds(%x: i32, %at: index) -> (i32, i32) {
  %last = arith.constant -1 : i32
  %one = arith.constant 1 : i32
  %old = tensor.from_elements %x, %x : tensor<2xi32>
  %new = scf.for unsigned %i = %last to %one step %one iter_args(%t = %old) -> tensor<2xi32> : i32 {
    %filled = linalg.fill ins(%one : i32) outs(%t : tensor<2xi32>) -> tensor<2xi32>
    scf.yield %filled : tensor<2xi32>
  }
  %a = tensor.extract %old[%at] : tensor<2xi32>
  %b = tensor.extract %new[%at] : tensor<2xi32>
  return %a, %b : i32, i32
}
