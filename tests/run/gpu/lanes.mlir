// `rocdl`'s moves between lanes, whose constants are attributes.

// Each lane gets the sum of its row up to itself.
// run: @scan(i32[_ x 20] => [0, 1, 3, 6, 10, 15, 21, 28, 36, 45, 55, 66, 78, 91, 105, 120, 16, 33, 51, 70]) in 1 groups of 20
// asm gfx942 @scan: 4 of v_add_u32_dpp, no v_mov_b32_dpp
// asm gfx1151 @scan: 4 of v_add_nc_u32_dpp, no v_mov_b32_dpp
llvm.func @scan(%out: !llvm.ptr<1>) attributes {rocdl.kernel} {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %a = rocdl.workitem.id.x : i32
  %a1 = rocdl.update.dpp %zero, %a with 273, 15, 15, false : i32
  %b = llvm.add %a, %a1 : i32
  %b2 = rocdl.update.dpp %zero, %b with 274, 15, 15, true : i32
  %c = llvm.add %b2, %b : i32
  %c4 = rocdl.update.dpp %zero, %c with 276, 15, 15, false : i32
  %d = llvm.add %c, %c4 : i32
  %d8 = rocdl.update.dpp %zero, %d with 280, 15, 15, false : i32
  %e = llvm.add %d, %d8 : i32
  %to = llvm.getelementptr %out[%a] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
  llvm.store %e, %to : i32, !llvm.ptr<1>
  llvm.return
}

// A lane whose source is off, or whose bank is masked, keeps the old value.
// run: @kept(i32[_ x 10] => [101, 102, 103, 104, 50, 50, 50, 50, 109, 50]) in 1 groups of 10
llvm.func @kept(%out: !llvm.ptr<1>) attributes {rocdl.kernel} {
  %old = llvm.mlir.constant(-50 : i32) : i32
  %hundred = llvm.mlir.constant(100 : i32) : i32
  %id = rocdl.workitem.id.x : i32
  rocdl.s.setprio 1
  %next = rocdl.update.dpp %old, %id with 257, 15, 13, false : i32
  rocdl.sched.barrier 0
  rocdl.s.sleep 1
  %sum = llvm.add %next, %hundred : i32
  %to = llvm.getelementptr %out[%id] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
  llvm.store %sum, %to : i32, !llvm.ptr<1>
  llvm.return
}

// Each lane sends its number to the next of four.
// run: @send(i32[_ x 4] => [3, 0, 1, 2]) in 1 groups of 4
llvm.func @send(%out: !llvm.ptr<1>) attributes {rocdl.kernel} {
  %four = llvm.mlir.constant(4 : i32) : i32
  %mask = llvm.mlir.constant(15 : i32) : i32
  %id = rocdl.workitem.id.x : i32
  %own = llvm.mul %id, %four : i32
  %next = llvm.add %own, %four : i32
  %address = llvm.and %next, %mask : i32
  %got = llvm.call_intrinsic "llvm.amdgcn.ds.permute"(%address, %id) : (i32, i32) -> i32
  %to = llvm.getelementptr %out[%id] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
  llvm.store %got, %to : i32, !llvm.ptr<1>
  llvm.return
}
