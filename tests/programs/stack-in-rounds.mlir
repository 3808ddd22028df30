// Each round of a `linalg` body or of a reduction frees its stack. Together they take over 1 GB.
// exit: 6
func.func @through(%room: memref<?xi32>, %x: i32) -> i32 attributes {no_inline} {
  %first = arith.constant 0 : index
  memref.store %x, %room[%first] : memref<?xi32>
  %y = memref.load %room[%first] : memref<?xi32>
  return %y : i32
}

func.func @count(%rounds: index, %size: index) -> i32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %terms = memref.alloc(%rounds) : memref<?xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%terms : memref<?xi32>) {
  ^bb0(%old: i32):
    %fixed = memref.alloca() : memref<1024xi32>
    %room = memref.cast %fixed : memref<1024xi32> to memref<?xi32>
    %x = func.call @through(%room, %one) : (memref<?xi32>, i32) -> i32
    %grown = memref.alloca(%size) : memref<?xi32>
    %y = func.call @through(%grown, %x) : (memref<?xi32>, i32) -> i32
    %sum = arith.addi %x, %y : i32
    linalg.yield %sum : i32
  }
  %total = scf.parallel (%i) = (%c0) to (%rounds) step (%c1) init(%zero) -> i32 {
    %term = memref.load %terms[%i] : memref<?xi32>
    scf.reduce(%term : i32) {
    ^bb0(%a: i32, %b: i32):
      %grown = memref.alloca(%size) : memref<?xi32>
      %x = func.call @through(%grown, %b) : (memref<?xi32>, i32) -> i32
      %sum = arith.addi %a, %x : i32
      scf.reduce.return %sum : i32
    }
  }
  memref.dealloc %terms : memref<?xi32>
  return %total : i32
}

func.func @main() -> i32 {
  %rounds = arith.constant 300000 : index
  %size = arith.constant 1024 : index
  %unit = arith.constant 100000 : i32
  %total = func.call @count(%rounds, %size) : (index, index) -> i32
  %r = arith.divui %total, %unit : i32
  return %r : i32
}
