; Atomics and fences in global memory and LDS, from several waves and workgroups.
target triple = "amdgcn-amd-amdhsa"

@counter = internal addrspace(3) global i64 poison
@sum = internal addrspace(3) global float poison

; run: @updates(i32[0] => [9900], i64[0] => [-99], f32[0] => [100], f64[0] => [99], i8[0, 0, 0, 0] => [0, 200, 0, 0],
;     i32[0] => [127]) in 2 groups of 100
define amdgpu_kernel void @updates(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c, ptr %d,
    ptr addrspace(1) %e, ptr %f) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %id to i64
  %negative = sub i64 0, %wide
  %double = uitofp i32 %id to double
  %byte = getelementptr i8, ptr addrspace(1) %e, i32 1
  %r0 = atomicrmw add ptr addrspace(1) %a, i32 %id syncscope("agent") monotonic
  %r1 = atomicrmw min ptr addrspace(1) %b, i64 %negative seq_cst
  %r2 = atomicrmw fadd ptr addrspace(1) %c, float 0.5 syncscope("agent") acq_rel
  %r3 = atomicrmw fmax ptr %d, double %double monotonic
  %r4 = atomicrmw add ptr addrspace(1) %byte, i8 1 syncscope("agent-one-as") monotonic
  %r5 = atomicrmw or ptr %f, i32 %id syncscope("agent") release
  ret void
}

; Each thread draws a ticket. A bare barrier orders nothing, so fences surround it.
; run: @tickets(i32[0 x 96] => [1 x 96], f32[_] => [192]) in 1 groups of 96
define amdgpu_kernel void @tickets(ptr addrspace(1) %drawn, ptr addrspace(1) %total) {
  store i64 0, ptr addrspace(3) @counter
  store float 0.0, ptr addrspace(3) @sum
  call void @synchronize()
  %ticket = atomicrmw add ptr addrspace(3) @counter, i64 1 syncscope("workgroup") monotonic
  %old = atomicrmw fadd ptr addrspace(3) @sum, float 2.0 syncscope("workgroup") monotonic
  %place = getelementptr i32, ptr addrspace(1) %drawn, i64 %ticket
  %pair = cmpxchg ptr addrspace(1) %place, i32 0, i32 1 syncscope("workgroup") acquire monotonic
  call void @synchronize()
  %all = load float, ptr addrspace(3) @sum
  store float %all, ptr addrspace(1) %total
  ret void
}

define internal void @synchronize() convergent noinline {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

; A load may not be reused, nor leave its loop, across a barrier. Each round, thread 64 adds one.
; run: @rounds(i32[0] => [5], i32[_ x 65] => [15 x 65], 5) in 1 groups of 65
define amdgpu_kernel void @rounds(ptr addrspace(1) noalias %shared, ptr addrspace(1) noalias %out, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %writes = icmp eq i32 %id, 64
  br label %round
round:
  %i = phi i32 [0, %entry], [%next, %read]
  %seen = phi i32 [0, %entry], [%more, %read]
  %next = add i32 %i, 1
  br i1 %writes, label %write, label %read
write:
  store i32 %next, ptr addrspace(1) %shared
  br label %read
read:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %x = load i32, ptr addrspace(1) %shared
  %more = add i32 %seen, %x
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %goes_on = icmp ult i32 %next, %count
  br i1 %goes_on, label %round, label %done
done:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %more, ptr addrspace(1) %to
  ret void
}
