; Shapes that producers write, and what they should cost.
target triple = "amdgcn-amd-amdhsa"

; Only the lanes that store need the sum, so the loop moves under their guard.
; run: @guarded(i32[1, 2, 3, 4, 5, 6], i32[9 x 3] => [10, 14, 9], 4) in 1 groups of 3
define amdgpu_kernel void @guarded(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %later, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %index = add i32 %round, %id
  %at = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %word = load i32, ptr addrspace(1) %at
  %more = add i32 %sum, %word
  %later = add nuw nsw i32 %round, 1
  %goes_on = icmp slt i32 %later, %count
  br i1 %goes_on, label %loop, label %done
done:
  %stores = icmp ult i32 %id, 2
  br i1 %stores, label %write, label %end
write:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %more, ptr addrspace(1) %to
  br label %end
end:
  ret void
}

; run: @field(i32[4660, -1, 1024] => [35, 127, 64]) in 1 groups of 3
; asm amdgpu @field: has v_bfe_u32
define amdgpu_kernel void @field(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %word = load i32, ptr addrspace(1) %at
  %shifted = lshr i32 %word, 4
  %field = and i32 %shifted, 127
  store i32 %field, ptr addrspace(1) %at
  ret void
}

; Both halves of one product.
; run: @halves(i32[-1, 65536, 3] => [-1, 65537, 196611], 65537) in 1 groups of 3
; asm amdgpu @halves: no v_mul_hi_u32
define amdgpu_kernel void @halves(ptr addrspace(1) %data, i32 %factor) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %word = load i32, ptr addrspace(1) %at
  %a = zext i32 %word to i64
  %b = zext i32 %factor to i64
  %product = mul i64 %a, %b
  %top = lshr i64 %product, 32
  %high = trunc i64 %top to i32
  %low = mul i32 %word, %factor
  %mixed = xor i32 %high, %low
  store i32 %mixed, ptr addrspace(1) %at
  ret void
}
