; A sum of matrix products stays in its registers.
; skip rdna: only CDNA has these instructions
target triple = "amdgcn-amd-amdhsa"

; `A[i][k] = i + k` and `B[k][j] = j + 2k + 1`. Lane 21 ends with rows 4 to 7 of column 5.
; run: @accumulate(f32[_ x 4] => [624, 732, 840, 948], 3) in 1 groups of 64
; asm gfx90a @accumulate: 1 of v_mfma_f32_16x16x4f32
; asm gfx950 @accumulate: 1 of v_mfma_f32_16x16x4_f32
define amdgpu_kernel void @accumulate(ptr addrspace(1) %out, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %line = and i32 %id, 15
  %k = lshr i32 %id, 4
  %left = add i32 %line, %k
  %step = add i32 %k, 1
  %right = add i32 %left, %step
  %a = uitofp i32 %left to float
  %b = uitofp i32 %right to float
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %later, %loop ]
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %more, %loop ]
  %more = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %b, <4 x float> %sum, i32 0, i32 0, i32 0)
  %later = add i32 %round, 1
  %goes_on = icmp ult i32 %later, %count
  br i1 %goes_on, label %loop, label %done
done:
  %is_chosen = icmp eq i32 %id, 21
  br i1 %is_chosen, label %write, label %end
write:
  store <4 x float> %more, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; `A[i][k] = 16k + i` and `B[k][j] = 2`, so each row of the first result sums one row of `A`.
; run: @doubles(f64[_ x 5] => [200, 232, 264, 296, 232]) in 1 groups of 64
define amdgpu_kernel void @doubles(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a = uitofp i32 %id to double
  %large = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double %a, double 2.0, <4 x double> zeroinitializer, i32 0, i32 0, i32 0)
  %once = call double @llvm.amdgcn.mfma.f64.4x4x4f64(double %a, double 1.0, double 0.0, i32 0, i32 0, i32 0)
  %small = call double @llvm.amdgcn.mfma.f64.4x4x4f64(double %a, double 1.0, double %once, i32 0, i32 0, i32 0)
  %is_chosen = icmp eq i32 %id, 21
  br i1 %is_chosen, label %write, label %end
write:
  store <4 x double> %large, ptr addrspace(1) %out, align 8
  %last = getelementptr double, ptr addrspace(1) %out, i32 4
  store double %small, ptr addrspace(1) %last
  br label %end
end:
  ret void
}
