; The optimizer keeps the set of lanes that run a convergent operation together.
target triple = "amdgcn-amd-amdhsa"

; The ballots are not merged, nor run for every lane.
; run: @arms(i32[_ x 4] => [5, 10, 5, 10]) in 1 groups of 4
define amdgpu_kernel void @arms(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %odd, label %even
odd:
  %a = call i64 @llvm.amdgcn.ballot(i1 true)
  br label %join
even:
  %b = call i64 @llvm.amdgcn.ballot(i1 true)
  br label %join
join:
  %mask = phi i64 [%a, %odd], [%b, %even]
  call void @keep(ptr addrspace(1) %out, i64 %mask)
  ret void
}

; The ballot does not sink to its use, and its block is not copied for each way in.
; run: @join(i32[0 x 4] => [0, 15, 0, 15]) in 1 groups of 4
define amdgpu_kernel void @join(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %odd, label %join
odd:
  call void @keep(ptr addrspace(1) %out, i64 -1)
  br label %join
join:
  %was_odd = phi i1 [true, %odd], [false, %entry]
  %mask = call i64 @llvm.amdgcn.ballot(i1 true)
  br i1 %was_odd, label %use, label %done
use:
  call void @keep(ptr addrspace(1) %out, i64 %mask)
  br label %done
done:
  ret void
}

; Lane n goes round n + 1 times, and adds the mask of those that are left: 63, 62, 60 and so on.
; Hoisting the ballot, or unrolling with a remainder, would change them.
; run: @loop(i32[_ x 6] => [63, 125, 185, 241, 289, 321]) in 1 groups of 6
define amdgpu_kernel void @loop(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %round
round:
  %i = phi i32 [0, %entry], [%next, %round]
  %sum = phi i64 [0, %entry], [%more, %round]
  %mask = call i64 @llvm.amdgcn.ballot(i1 true)
  %more = add i64 %sum, %mask
  %next = add nuw i32 %i, 1
  %goes_on = icmp ult i32 %i, %id
  br i1 %goes_on, label %round, label %done
done:
  call void @keep(ptr addrspace(1) %out, i64 %more)
  ret void
}

; Each round serves the lanes that share the first one's key. They take its number with them.
; run: @waterfall(i64[7, 5000000000, 7, 3, 5000000000], i32[_ x 5] => [0, 1, 0, 2, 1]) in 1 groups of 5
define amdgpu_kernel void @waterfall(ptr addrspace(1) %keys, ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i64, ptr addrspace(1) %keys, i32 %id
  %key = load i64, ptr addrspace(1) %from
  br label %round
round:
  %i = phi i64 [0, %entry], [%next, %round]
  %next = add i64 %i, 1
  %first = call i64 @llvm.amdgcn.readfirstlane(i64 %key)
  %is_served = icmp eq i64 %first, %key
  br i1 %is_served, label %done, label %round
done:
  call void @keep(ptr addrspace(1) %out, i64 %i)
  ret void
}

define internal void @keep(ptr addrspace(1) %out, i64 %value) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %low = trunc i64 %value to i32
  store i32 %low, ptr addrspace(1) %to
  ret void
}
