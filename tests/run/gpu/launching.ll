; What a kernel may ask of its launch.
target triple = "amdgcn-amd-amdhsa"

; Each is run twice, since only some firmware preloads.
; run: @preloaded(3, -4, 500, 1.5, i32[_ x 4] => [3, -4, 500, 1], 0, 0, 0, 0, 0) in 1 groups of 1
; run: @preloaded(5, -6, 700, 2.5, i32[_ x 4] => [5, -6, 700, 17], 1, 2, 3, 4, 5) in 1 groups of 1
define amdgpu_kernel void @preloaded(i8 inreg %a, i8 inreg %b, i16 inreg %c, float inreg %d, ptr addrspace(1) inreg %out,
    i64 inreg %e, i64 inreg %f, i64 inreg %g, i64 inreg %h, i64 inreg %i) {
  %a1 = zext i8 %a to i32
  %b1 = sext i8 %b to i32
  %c1 = zext i16 %c to i32
  %d1 = fptosi float %d to i32
  %ef = add i64 %e, %f
  %gh = add i64 %g, %h
  %efgh = add i64 %ef, %gh
  %all = add i64 %efgh, %i
  %low = trunc i64 %all to i32
  %sum = add i32 %low, %d1
  %v0 = insertelement <4 x i32> poison, i32 %a1, i32 0
  %v1 = insertelement <4 x i32> %v0, i32 %b1, i32 1
  %v2 = insertelement <4 x i32> %v1, i32 %c1, i32 2
  %v3 = insertelement <4 x i32> %v2, i32 %sum, i32 3
  store <4 x i32> %v3, ptr addrspace(1) %out
  ret void
}

; Waves on one compute unit share their cache, and so need not empty it.
; run: @one_unit(i32[_ x 64] => [32..64, 0..32]) in 1 groups of 64
; asm gfx1100 @one_unit: has s_barrier, no buffer_gl0_inv
; asm gfx1200 @one_unit: has s_barrier_wait, no global_inv
define amdgpu_kernel void @one_unit(ptr addrspace(1) %data) "target-features"="+cumode" "amdgpu-waves-per-eu"="1,2" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %other = xor i32 %id, 32
  %there = getelementptr i32, ptr addrspace(1) %data, i32 %other
  store i32 %id, ptr addrspace(1) %there
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %here = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %seen = load i32, ptr addrspace(1) %here
  %kept = freeze i32 %seen
  store volatile i32 %kept, ptr addrspace(1) %here
  ret void
}

; A fence for LDS alone neither waits for the store to global memory, nor empties the cache.
; run: @lds_fence(i32[_ x 128] => [0..64, 32..64, 0..32]) in 1 groups of 64
; asm gfx1100 @lds_fence: has s_barrier, has s_waitcnt lgkmcnt(0), no s_waitcnt_vscnt, no buffer_gl0_inv
; asm gfx1200 @lds_fence: has s_wait_dscnt, no s_wait_storecnt*, no global_inv
@exchanged = addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @lds_fence(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %id
  store i32 %id, ptr addrspace(1) %own
  %other = xor i32 %id, 32
  %there = getelementptr i32, ptr addrspace(3) @exchanged, i32 %other
  store i32 %id, ptr addrspace(3) %there
  fence syncscope("workgroup") release, !mmra !{!"amdgpu-synchronize-as", !"local"}
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire, !mmra !{!"amdgpu-synchronize-as", !"local"}
  %here = getelementptr i32, ptr addrspace(3) @exchanged, i32 %id
  %seen = load i32, ptr addrspace(3) %here
  %later = getelementptr i32, ptr addrspace(1) %own, i32 64
  store i32 %seen, ptr addrspace(1) %later
  ret void
}

; One that names global memory too is a whole fence.
; asm gfx1100 @both_spaces: has s_waitcnt_vscnt, has buffer_gl0_inv
define amdgpu_kernel void @both_spaces(ptr addrspace(1) %data) {
  store i32 1, ptr addrspace(1) %data
  fence syncscope("workgroup") acq_rel,
    !mmra !{!{!"amdgpu-synchronize-as", !"local"}, !{!"amdgpu-synchronize-as", !"global"}}
  ret void
}

; The lanes count in order, with one update for the wave.
; run: @count(i32[10] => [220], i32[_ x 70] => [? x 70]) in 1 groups of 70
; asm amdgpu @count: has s_bcnt1_i32_b32
define amdgpu_kernel void @count(ptr addrspace(1) %counter, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %old = atomicrmw add ptr addrspace(1) %counter, i32 3 syncscope("agent") monotonic
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %old, ptr addrspace(1) %place
  ret void
}

; More values than a wave can name at once wait in the accumulator registers.
; run: @crowded(i32[0..320] => [? x 320]) in 1 groups of 1
; asm gfx942 @crowded: has v_accvgpr_write_b32, has v_accvgpr_read_b32, no scratch*
define amdgpu_kernel void @crowded(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="1,64" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %second = getelementptr i32, ptr addrspace(1) %first, i32 160
  %a = load <160 x i32>, ptr addrspace(1) %first, align 16
  %b = load <160 x i32>, ptr addrspace(1) %second, align 16
  fence syncscope("workgroup") acq_rel
  store <160 x i32> %b, ptr addrspace(1) %first, align 16
  store <160 x i32> %a, ptr addrspace(1) %second, align 16
  ret void
}
