// Where the memory is known to be the GPU's own, every update is one instruction.

// run: @flags(i32[8] => [11], i32[1] => [3]) in 1 groups of 4 on device
// asm gfx1030 @flags: has global_atomic_or, has global_atomic_umax, no global_atomic_cmpswap
// asm gfx942 @flags: has global_atomic_or, has global_atomic_umax, no global_atomic_cmpswap
llvm.func @flags(%bits: !llvm.ptr<1>, %most: !llvm.ptr<1>) attributes {rocdl.kernel} {
  %id = rocdl.workitem.id.x : i32
  llvm.atomicrmw _or %bits, %id monotonic {rocdl.no_remote_memory} : !llvm.ptr<1>, i32
  llvm.atomicrmw umax %most, %id monotonic {rocdl.no_fine_grained_memory} : !llvm.ptr<1>, i32
  llvm.return
}
