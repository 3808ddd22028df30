; Vectors that leave a loop whose lanes go round different numbers of times.
target triple = "amdgcn-amd-amdhsa"

; run: @stored_in_and_after(i32[3, 3, 2, 5] => [9, 9, 16, 625], i32[_ x 4] => [9, 9, 16, 625]) in 1 groups of 2
define amdgpu_kernel void @stored_in_and_after(ptr addrspace(1) %data, ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <2 x i32>, ptr addrspace(1) %data, i32 %id
  %first = load <2 x i32>, ptr addrspace(1) %own
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %loop]
  %old = phi <2 x i32> [%first, %entry], [%square, %loop]
  %square = mul <2 x i32> %old, %old
  store volatile <2 x i32> %square, ptr addrspace(1) %own
  %next = add i32 %round, 1
  %again = icmp ule i32 %next, %id
  br i1 %again, label %loop, label %done
done:
  %to = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %square, ptr addrspace(1) %to
  ret void
}

; run: @loaded_in_the_loop(i32[1, 9, 9, 9, 1, 8, 8, 8, 0, 5, 6, 7, 0, 2, 3, 4],
;   i32[_ x 12] => [0, 5, 6, 7, 0, 5, 6, 7, 0, 5, 6, 7]) in 1 groups of 3
define amdgpu_kernel void @loaded_in_the_loop(ptr addrspace(1) %data, ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %index = phi i32 [%id, %entry], [%next, %loop]
  %at = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %index
  %found = load <4 x i32>, ptr addrspace(1) %at
  %flag = extractelement <4 x i32> %found, i32 0
  %next = add i32 %index, 1
  %again = icmp ne i32 %flag, 0
  br i1 %again, label %loop, label %done
done:
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %found, ptr addrspace(1) %to
  ret void
}
