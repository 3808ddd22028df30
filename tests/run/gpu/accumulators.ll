; Sums that would fill the vector registers take the accumulator registers.
; skip rdna: only CDNA has them
target triple = "amdgcn-amd-amdhsa"

; Each round adds `2 * (n + 1)` to every number of sum `n`.
; run: @tiles(f32[_ x 8] => [6, 12, 18, 24, 30, 36, 42, 48], 2.0, 3) in 1 groups of 64
; asm gfx90a @tiles loop: no v_accvgpr_read_b32, no v_accvgpr_write_b32, no v_accvgpr_mov_b32
; asm gfx942 @tiles loop: no v_accvgpr_read_b32, no v_accvgpr_write_b32, no v_accvgpr_mov_b32
; asm gfx942 @tiles: has v_accvgpr_read_b32
define amdgpu_kernel void @tiles(ptr addrspace(1) %out, float %b, i32 %count) "amdgpu-flat-work-group-size"="1,256" {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %later, %loop ]
  %sum0 = phi <32 x float> [ zeroinitializer, %entry ], [ %more0, %loop ]
  %sum1 = phi <32 x float> [ zeroinitializer, %entry ], [ %more1, %loop ]
  %sum2 = phi <32 x float> [ zeroinitializer, %entry ], [ %more2, %loop ]
  %sum3 = phi <32 x float> [ zeroinitializer, %entry ], [ %more3, %loop ]
  %sum4 = phi <32 x float> [ zeroinitializer, %entry ], [ %more4, %loop ]
  %sum5 = phi <32 x float> [ zeroinitializer, %entry ], [ %more5, %loop ]
  %sum6 = phi <32 x float> [ zeroinitializer, %entry ], [ %more6, %loop ]
  %sum7 = phi <32 x float> [ zeroinitializer, %entry ], [ %more7, %loop ]
  %more0 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 1.0, float %b, <32 x float> %sum0, i32 0, i32 0, i32 0)
  %more1 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 2.0, float %b, <32 x float> %sum1, i32 0, i32 0, i32 0)
  %more2 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 3.0, float %b, <32 x float> %sum2, i32 0, i32 0, i32 0)
  %more3 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 4.0, float %b, <32 x float> %sum3, i32 0, i32 0, i32 0)
  %more4 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 5.0, float %b, <32 x float> %sum4, i32 0, i32 0, i32 0)
  %more5 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 6.0, float %b, <32 x float> %sum5, i32 0, i32 0, i32 0)
  %more6 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 7.0, float %b, <32 x float> %sum6, i32 0, i32 0, i32 0)
  %more7 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 8.0, float %b, <32 x float> %sum7, i32 0, i32 0, i32 0)
  %later = add i32 %round, 1
  %goes_on = icmp ult i32 %later, %count
  br i1 %goes_on, label %loop, label %done
done:
  %one0 = extractelement <32 x float> %more0, i32 0
  %at0 = getelementptr float, ptr addrspace(1) %out, i32 0
  store float %one0, ptr addrspace(1) %at0
  %one1 = extractelement <32 x float> %more1, i32 5
  %at1 = getelementptr float, ptr addrspace(1) %out, i32 1
  store float %one1, ptr addrspace(1) %at1
  %one2 = extractelement <32 x float> %more2, i32 10
  %at2 = getelementptr float, ptr addrspace(1) %out, i32 2
  store float %one2, ptr addrspace(1) %at2
  %one3 = extractelement <32 x float> %more3, i32 15
  %at3 = getelementptr float, ptr addrspace(1) %out, i32 3
  store float %one3, ptr addrspace(1) %at3
  %one4 = extractelement <32 x float> %more4, i32 16
  %at4 = getelementptr float, ptr addrspace(1) %out, i32 4
  store float %one4, ptr addrspace(1) %at4
  %one5 = extractelement <32 x float> %more5, i32 21
  %at5 = getelementptr float, ptr addrspace(1) %out, i32 5
  store float %one5, ptr addrspace(1) %at5
  %one6 = extractelement <32 x float> %more6, i32 26
  %at6 = getelementptr float, ptr addrspace(1) %out, i32 6
  store float %one6, ptr addrspace(1) %at6
  %one7 = extractelement <32 x float> %more7, i32 31
  %at7 = getelementptr float, ptr addrspace(1) %out, i32 7
  store float %one7, ptr addrspace(1) %at7
  ret void
}
