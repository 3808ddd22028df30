// Buffers on the heap and on the stack, and the C interface in both directions.
// exit: 0

func.func private @fill(memref<?xi32>) attributes {llvm.emit_c_interface}
func.func private @halves(memref<*xi32>) -> (i32, i32) attributes {llvm.emit_c_interface}
func.func private @free(!llvm.ptr)

// A loop is a scope, so the rounds fit in a stack that could not hold all their buffers.
func.func @many_rounds(%rounds: index, %size: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %sum = scf.for %i = %c0 to %rounds step %c1 iter_args(%sum = %zero) -> i32 {
    %fixed = memref.alloca() : memref<256xi32>
    %sized = memref.alloca(%size) : memref<?xi32>
    %view = memref.cast %fixed : memref<256xi32> to memref<?xi32>
    func.call @fill(%view) : (memref<?xi32>) -> ()
    func.call @fill(%sized) : (memref<?xi32>) -> ()
    %a = memref.load %fixed[%c1] : memref<256xi32>
    %b = memref.load %sized[%c1] : memref<?xi32>
    %both = arith.addi %a, %b : i32
    %next = arith.addi %sum, %both : i32
    scf.yield %next : i32
  }
  return %sum : i32
}

// The module declares the allocator too, and passes it a pointer of its own.
func.func @grown(%size: index, %spare: !llvm.ptr) -> memref<?xi32> attributes {llvm.emit_c_interface} {
  %c2 = arith.constant 2 : index
  %small = memref.alloc(%c2) : memref<?xi32>
  func.call @fill(%small) : (memref<?xi32>) -> ()
  %large = memref.realloc %small(%size) {alignment = 256} : memref<?xi32> to memref<?xi32>
  func.call @free(%spare) : (!llvm.ptr) -> ()
  return %large : memref<?xi32>
}

func.func private @reshaped(%m: memref<?xi32>, %shape: memref<?xindex>) -> memref<*xi32> attributes {no_inline} {
  %any = memref.reshape %m(%shape) : (memref<?xi32>, memref<?xindex>) -> memref<*xi32>
  return %any : memref<*xi32>
}

// Gives the rank, the last size, element [1, 1] and what C makes of it all, as decimal digits.
func.func @unranked(%m: memref<?xi32>, %shape: memref<?xindex>) -> index attributes {llvm.emit_c_interface} {
  %c1 = arith.constant 1 : index
  %any = func.call @reshaped(%m, %shape) : (memref<?xi32>, memref<?xindex>) -> memref<*xi32>
  %rank = memref.rank %any : memref<*xi32>
  %size = memref.dim %any, %c1 : memref<*xi32>
  %grid = memref.cast %any : memref<*xi32> to memref<?x?xi32>
  %element = memref.load %grid[%c1, %c1] : memref<?x?xi32>
  %pair:2 = func.call @halves(%any) : (memref<*xi32>) -> (i32, i32)
  %wide = arith.index_cast %element : i32 to index
  %second = arith.index_cast %pair#1 : i32 to index
  %digits = affine.linearize_index [%rank, %size, %wide, %second] by (10, 10, 10) : index
  return %digits : index
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%m: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}
module {}
