; Runs of small guarded blocks, as masked accesses leave them.
target triple = "amdgcn-amd-amdhsa"

; run: @one_condition(i32[1..9], i32[0 x 8] => [1, 2, 0, 0, 11, 13, 4, 4]) in 1 groups of 4
; asm amdgpu @one_condition: 1 of s_and_saveexec*
define amdgpu_kernel void @one_condition(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %is_low = icmp ult i32 %id, 2
  br i1 %is_low, label %first, label %between
first:
  %a = load i32, ptr addrspace(1) %from
  store i32 %a, ptr addrspace(1) %to
  br label %between
between:
  %x = phi i32 [ %a, %first ], [ 7, %entry ]
  %further = getelementptr i32, ptr addrspace(1) %from, i32 4
  br i1 %is_low, label %second, label %end
second:
  %b = load i32, ptr addrspace(1) %further
  %twice = add i32 %b, %b
  %sum = add i32 %twice, %x
  br label %end
end:
  %y = phi i32 [ %sum, %second ], [ 4, %between ]
  %is_first = icmp eq i32 %x, 2
  %less = sext i1 %is_first to i32
  %result = add i32 %y, %less
  %last = getelementptr i32, ptr addrspace(1) %to, i32 4
  store i32 %result, ptr addrspace(1) %last
  ret void
}

; A load that may see the first block's store stays behind it.
; run: @sees_store(i32[5, 6, 7, 8] => [9, 10, 7, 8]) in 1 groups of 4
define amdgpu_kernel void @sees_store(ptr addrspace(1) %data) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %is_low = icmp ult i32 %id, 2
  br i1 %is_low, label %first, label %between
first:
  store i32 %id, ptr addrspace(1) %at
  br label %between
between:
  %seen = load i32, ptr addrspace(1) %at
  %more = add i32 %seen, 9
  br i1 %is_low, label %second, label %end
second:
  store i32 %more, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

@tile = internal addrspace(3) global [16 x i32] poison, align 16

; Both loads start before either is waited for.
; run: @tile_copy(i32[1..17], i32[_ x 4] => [10, 16, 11, 0]) in 1 groups of 4
; asm gfx942 @tile_copy: has s_waitcnt vmcnt(1)
define amdgpu_kernel void @tile_copy(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <2 x i32>, ptr addrspace(1) %in, i32 %id
  %own = getelementptr <2 x i32>, ptr addrspace(3) @tile, i32 %id
  %below_two = icmp ult i32 %id, 2
  br i1 %below_two, label %first, label %between
first:
  %a = load <2 x i32>, ptr addrspace(1) %from
  br label %between
between:
  %x = phi <2 x i32> [ %a, %first ], [ zeroinitializer, %entry ]
  store <2 x i32> %x, ptr addrspace(3) %own
  %further = getelementptr i32, ptr addrspace(1) %from, i32 6
  %below_three = icmp ult i32 %id, 3
  br i1 %below_three, label %second, label %end
second:
  %b = load <2 x i32>, ptr addrspace(1) %further
  br label %end
end:
  %y = phi <2 x i32> [ %b, %second ], [ zeroinitializer, %between ]
  fence syncscope("wavefront") acq_rel
  %back = load <2 x i32>, ptr addrspace(3) %own
  %sums = add <2 x i32> %back, %y
  %low = extractelement <2 x i32> %sums, i32 0
  %high = extractelement <2 x i32> %back, i32 1
  %result = add i32 %low, %high
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %to
  ret void
}
