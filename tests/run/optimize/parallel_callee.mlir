// The rounds of a parallel loop share the stack slot of a callee, once that is inlined.
// skip amdgpu: it is about the CPUs' vectorizer

func.func private @through_memory(%x: i32, %which: i32) -> i32 {
  %slot = memref.alloca() : memref<2xi32>
  %c0 = arith.constant 0 : index
  %square = arith.muli %x, %x : i32
  %cube = arith.muli %square, %x : i32
  %sixth = arith.muli %cube, %cube : i32
  %sum = arith.addi %x, %sixth : i32
  memref.store %sum, %slot[%c0] : memref<2xi32>
  %index = arith.index_cast %which : i32 to index
  %read = memref.load %slot[%index] : memref<2xi32>
  return %read : i32
}

// run: @each(memref 64xi32[1 x 32, 2 x 32], memref 64xi32[0 x 64], memref 64xi32[_ x 64] => [2 x 32, 66 x 32])
func.func @each(%in: memref<64xi32> {llvm.noalias}, %which: memref<64xi32> {llvm.noalias},
                %out: memref<64xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.parallel (%i) = (%c0) to (%c64) step (%c1) {
    %x = memref.load %in[%i] : memref<64xi32>
    %j = memref.load %which[%i] : memref<64xi32>
    %y = func.call @through_memory(%x, %j) : (i32, i32) -> i32
    memref.store %y, %out[%i] : memref<64xi32>
  }
  return
}
