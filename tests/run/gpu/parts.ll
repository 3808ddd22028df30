; Bytes and halves are read and written where they stand in a word.
target triple = "amdgcn-amd-amdhsa"

; Four bytes at any address are one load, and their products one instruction.
; run: @byte_products(i8[9, 1, -2, 3, -4], i8[5, 0, 6, 0, -7, 0, 8, 0], i32[100] => [40]) in 1 groups of 1
; asm gfx1100 @byte_products: 1 of v_dot4_i32_iu8, no global_load_i8|global_load_u8, no v_mul*
; asm gfx942 @byte_products: 1 of v_dot4_i32_i8
define amdgpu_kernel void @byte_products(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %out) {
  %column = load <8 x i8>, ptr addrspace(1) %b
  %sum0 = load i32, ptr addrspace(1) %out
  %at0 = getelementptr i8, ptr addrspace(1) %a, i32 1
  %a0 = load i8, ptr addrspace(1) %at0
  %b0 = extractelement <8 x i8> %column, i32 0
  %x0 = sext i8 %a0 to i32
  %y0 = sext i8 %b0 to i32
  %product0 = mul i32 %x0, %y0
  %sum1 = add i32 %sum0, %product0
  %at1 = getelementptr i8, ptr addrspace(1) %a, i32 2
  %a1 = load i8, ptr addrspace(1) %at1
  %b1 = extractelement <8 x i8> %column, i32 2
  %x1 = sext i8 %a1 to i32
  %y1 = sext i8 %b1 to i32
  %product1 = mul i32 %x1, %y1
  %sum2 = add i32 %sum1, %product1
  %at2 = getelementptr i8, ptr addrspace(1) %a, i32 3
  %a2 = load i8, ptr addrspace(1) %at2
  %b2 = extractelement <8 x i8> %column, i32 4
  %x2 = sext i8 %a2 to i32
  %y2 = sext i8 %b2 to i32
  %product2 = mul i32 %x2, %y2
  %sum3 = add i32 %sum2, %product2
  %at3 = getelementptr i8, ptr addrspace(1) %a, i32 4
  %a3 = load i8, ptr addrspace(1) %at3
  %b3 = extractelement <8 x i8> %column, i32 6
  %x3 = sext i8 %a3 to i32
  %y3 = sext i8 %b3 to i32
  %product3 = mul i32 %x3, %y3
  %sum4 = add i32 %sum3, %product3
  store i32 %sum4, ptr addrspace(1) %out
  ret void
}

; run: @halves(f16[1.5, -0.0, 6.0e-8, -inf], f32[2.0, -0.0, 1.0e-9, 65520.0], f32[_ x 4] => [? x 4], f16[_ x 4] => [? x 4]) in 1 groups of 2
; asm gfx942 @halves: has v_fma_mix_f32, has v_fma_mixhi_f16, no v_perm_b32
define amdgpu_kernel void @halves(ptr addrspace(1) %narrow, ptr addrspace(1) %wide, ptr addrspace(1) %widened, ptr addrspace(1) %rounded) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <2 x half>, ptr addrspace(1) %narrow, i32 %id
  %q = getelementptr <2 x float>, ptr addrspace(1) %wide, i32 %id
  %r = getelementptr <2 x float>, ptr addrspace(1) %widened, i32 %id
  %s = getelementptr <2 x half>, ptr addrspace(1) %rounded, i32 %id
  %a = load <2 x half>, ptr addrspace(1) %p
  %b = load <2 x float>, ptr addrspace(1) %q
  %x = fpext <2 x half> %a to <2 x float>
  %y = fptrunc <2 x float> %b to <2 x half>
  store <2 x float> %x, ptr addrspace(1) %r
  store <2 x half> %y, ptr addrspace(1) %s
  ret void
}

; run: @numbers(i32[0x80ff7f01], f32[_ x 2] => [255.0, 200.0], f16[_] => [-128.0], bf16[_] => [255.0]) in 1 groups of 1
; asm amdgpu @numbers: has v_cvt_f32_ubyte2*, has v_cvt_f16_i16*, has v_med3*
; asm gfx950 @numbers: has v_cvt_pk_bf16_f32
define amdgpu_kernel void @numbers(ptr addrspace(1) %in, ptr addrspace(1) %singles, ptr addrspace(1) %half, ptr addrspace(1) %bfloat) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %bytes = load <4 x i8>, ptr addrspace(1) %at
  %third = extractelement <4 x i8> %bytes, i32 2
  %fourth = extractelement <4 x i8> %bytes, i32 3
  %x = uitofp i8 %third to float
  %above = call float @llvm.maxnum.f32(float %x, float 3.0)
  %between = call float @llvm.minnum.f32(float %above, float 200.0)
  %y = sitofp i8 %fourth to half
  %z = fptrunc float %x to bfloat
  %second = getelementptr float, ptr addrspace(1) %singles, i32 1
  store float %x, ptr addrspace(1) %singles
  store float %between, ptr addrspace(1) %second
  store half %y, ptr addrspace(1) %half
  store bfloat %z, ptr addrspace(1) %bfloat
  ret void
}

; Sums that come from no tuple are still laid side by side, and packed.
; run: @packed_sums(f32[1..13], f32[0 x 3] => [? x 3], 4) in 1 groups of 1
; asm gfx942 @packed_sums loop: has v_pk_fma_f32, no v_mov*
define amdgpu_kernel void @packed_sums(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr float, ptr addrspace(1) %in, i32 %id
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi float [ 1.0, %entry ], [ %a1, %loop ]
  %b = phi float [ 2.0, %entry ], [ %b1, %loop ]
  %p = getelementptr float, ptr addrspace(1) %row, i32 %i
  %q = getelementptr float, ptr addrspace(1) %p, i32 4
  %r = getelementptr float, ptr addrspace(1) %p, i32 8
  %x = load float, ptr addrspace(1) %p
  %y = load float, ptr addrspace(1) %q
  %z = load float, ptr addrspace(1) %r
  %a1 = call float @llvm.fma.f32(float %x, float %z, float %a)
  %b1 = call float @llvm.fma.f32(float %y, float %z, float %b)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  %last = getelementptr float, ptr addrspace(1) %out, i32 2
  store float %a1, ptr addrspace(1) %last
  store float %b1, ptr addrspace(1) %out
  ret void
}
