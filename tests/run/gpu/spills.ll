; More live values than a kernel has registers. The volatile accesses keep their order.
target triple = "amdgcn-amd-amdhsa"

; run: @vectors(i32[0..960] => [320..640, 640..960, 0..320], i32[_ x 3] => [0..3]) in 1 groups of 3
; asm amdgpu @vectors: has scratch_store*|buffer_store*|v_accvgpr_write*
define amdgpu_kernel void @vectors(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %after = add i32 %id, 1
  %peer = urem i32 %after, 3
  %from = getelementptr [320 x i32], ptr addrspace(1) %data, i32 %peer
  %to = getelementptr [320 x i32], ptr addrspace(1) %data, i32 %id
  %all = load volatile <320 x i32>, ptr addrspace(1) %from, align 4
  store volatile <320 x i32> %all, ptr addrspace(1) %to, align 4
  %last = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %id, ptr addrspace(1) %last
  ret void
}

; Uniform values live across a call, under a divergent branch.
; run: @scalars(<0..128>, i32[_ x 128] => [0..128], i32[0, 0] => [0, 1]) in 1 groups of 2
define amdgpu_kernel void @scalars(<128 x i32> %all, ptr addrspace(1) %out, ptr addrspace(1) %flags) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %odd, label %done
odd:
  call void @mark(ptr addrspace(1) %flags)
  br label %done
done:
  store <128 x i32> %all, ptr addrspace(1) %out, align 4
  ret void
}

define void @mark(ptr addrspace(1) %flags) noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %flags, i32 %id
  store i32 1, ptr addrspace(1) %to
  ret void
}

; An array too large for an instruction's offset, in each of several waves.
; run: @large(i32[0 x 70] => [0..70], 1500) in 1 groups of 70
define amdgpu_kernel void @large(ptr addrspace(1) %out, i32 %index) {
  %array = alloca [1600 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %fixed = getelementptr i32, ptr addrspace(5) %array, i32 1500
  %chosen = getelementptr i32, ptr addrspace(5) %array, i32 %index
  store volatile i32 %id, ptr addrspace(5) %fixed
  %x = load volatile i32, ptr addrspace(5) %chosen
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %x, ptr addrspace(1) %to
  ret void
}

; More uniform values than the spare registers have lanes, in a callee whose first lane is off.
; run: @many_scalars(i32[0..4096], i32[_ x 4096] => [0..4096], i32[0, 0] => [7, 8]) in 1 groups of 2
; asm amdgpu @copy_late: has v_writelane_b32, has s_mov* exec 94
define amdgpu_kernel void @many_scalars(ptr addrspace(4) %in, ptr addrspace(1) %out, ptr addrspace(1) %ids) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = add i32 %id, 7
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %odd, label %done
odd:
  call void @copy_late(ptr addrspace(4) %in, ptr addrspace(1) %out)
  br label %done
done:
  %to = getelementptr i32, ptr addrspace(1) %ids, i32 %id
  store i32 %own, ptr addrspace(1) %to
  ret void
}

define void @copy_late(ptr addrspace(4) %in, ptr addrspace(1) %out) noinline {
  %uniform = call ptr addrspace(4) @llvm.amdgcn.readfirstlane.p4(ptr addrspace(4) %in)
  %all = load <4096 x i32>, ptr addrspace(4) %uniform, align 4
  call void @pause()
  store <4096 x i32> %all, ptr addrspace(1) %out, align 4
  ret void
}

define void @pause() noinline {
  fence syncscope("workgroup") acq_rel
  ret void
}
