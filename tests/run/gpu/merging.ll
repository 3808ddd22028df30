; Instructions that do the work of several.
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [512 x i32] poison

; A store between two loads keeps them apart, and the stores are in no order.
; run: @neighbours(i32[1, 2, 3, 4, 5, 6] => [3, 9, 1, 6, 9, 4]) in 1 groups of 2
define amdgpu_kernel void @neighbours(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p0 = getelementptr [3 x i32], ptr addrspace(1) %data, i32 %id
  %p1 = getelementptr i32, ptr addrspace(1) %p0, i32 1
  %p2 = getelementptr i32, ptr addrspace(1) %p0, i32 2
  %a = load i32, ptr addrspace(1) %p0
  store volatile i32 9, ptr addrspace(1) %p1
  %c = load i32, ptr addrspace(1) %p2
  %b = load i32, ptr addrspace(1) %p1
  store i32 %a, ptr addrspace(1) %p2
  store i32 %c, ptr addrspace(1) %p0
  store i32 %b, ptr addrspace(1) %p1
  ret void
}

; run: @local_pairs(i32[_ x 2] => [-10, 10]) in 1 groups of 2
; asm gfx1030 @local_pairs: has ds_write2_b32, has ds_read2_b32
define amdgpu_kernel void @local_pairs(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %scaled = mul i32 %id, 21
  %near = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  %far = getelementptr i32, ptr addrspace(3) %near, i32 70
  %moved = add i32 %id, 10
  store i32 %scaled, ptr addrspace(3) %far
  store i32 %moved, ptr addrspace(3) %near
  fence syncscope("workgroup") acq_rel
  %other = xor i32 %id, 1
  %their_near = getelementptr i32, ptr addrspace(3) @tile, i32 %other
  %their_far = getelementptr i32, ptr addrspace(3) %their_near, i32 70
  %a = load i32, ptr addrspace(3) %their_near
  %b = load i32, ptr addrspace(3) %their_far
  %difference = sub i32 %a, %b
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %difference, ptr addrspace(1) %to
  ret void
}

; run: @mixed(<1.5, -2.0>, 0.25) -> 3.25
; asm amdgpu @mixed: has v_fma_mix_f32, at most 3 instructions
define float @mixed(<2 x half> %halves, float %addend) {
  %low = extractelement <2 x half> %halves, i32 0
  %high = extractelement <2 x half> %halves, i32 1
  %a = fpext half %low to float
  %b = fpext half %high to float
  %negated = fneg float %b
  %r = call float @llvm.fma.f32(float %a, float %negated, float %addend)
  ret float %r
}

; run: @two_at_once(<1.0, 2.0>, <3.0, 5.0>) -> <3.0, 10.0>
; asm gfx942 @two_at_once: has v_pk_mul_f32
; asm gfx1100 @two_at_once: has v_dual_mul_f32
define <2 x float> @two_at_once(<2 x float> %a, <2 x float> %b) {
  %r = fmul <2 x float> %a, %b
  ret <2 x float> %r
}

; run: @clamp(-300) -> -128
; run: @clamp(5) -> 5
; run: @clamp(300) -> 127
; asm amdgpu @clamp: has v_med3_i32
define i32 @clamp(i32 %x) {
  %raised = call i32 @llvm.smax.i32(i32 %x, i32 -128)
  %r = call i32 @llvm.smin.i32(i32 %raised, i32 127)
  ret i32 %r
}

; A quotient and a remainder share one reciprocal.
; run: @divide(-47, 5) -> 9
; run: @divide(2147483647, -3) -> -715827881
; asm gfx1030 @divide: at most 32 instructions
define i32 @divide(i32 %a, i32 %b) {
  %quotient = sdiv i32 %a, %b
  %remainder = srem i32 %a, %b
  %r = xor i32 %quotient, %remainder
  ret i32 %r
}
