; Each work-item counts its number's Collatz steps, passes the count through LDS, scratch, a call
; and a lane shuffle, and divides the results. The long counts are summed.
@counts = internal addrspace(3) global [128 x i32] poison

define internal i32 @through_scratch(i32 %value, i32 %index) noinline {
  %slots = alloca [8 x i32], addrspace(5)
  %slot = getelementptr i32, ptr addrspace(5) %slots, i32 %index
  store volatile i32 %value, ptr addrspace(5) %slot
  %same = load volatile i32, ptr addrspace(5) %slot
  ret i32 %same
}

define amdgpu_kernel void @neighbours(ptr %out, ptr addrspace(1) %total) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 128
  %item = add i32 %first, %id
  %start = add i32 %item, 2
  br label %loop
loop:
  %n = phi i32 [%start, %entry], [%next, %loop]
  %steps = phi i32 [0, %entry], [%count, %loop]
  %odd = trunc i32 %n to i1
  %triple = mul i32 %n, 3
  %up = add i32 %triple, 1
  %down = lshr i32 %n, 1
  %next = select i1 %odd, i32 %up, i32 %down
  %count = add i32 %steps, 1
  %done = icmp eq i32 %next, 1
  br i1 %done, label %counted, label %loop
counted:
  %long = icmp ugt i32 %count, 20
  br i1 %long, label %record, label %share
record:
  atomicrmw add ptr addrspace(1) %total, i32 %count syncscope("agent") monotonic
  br label %share
share:
  %mine = getelementptr i32, ptr addrspace(3) @counts, i32 %id
  store i32 %count, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 127, %id
  %theirs = getelementptr i32, ptr addrspace(3) @counts, i32 %mirror
  %far = load i32, ptr addrspace(3) %theirs
  %index = and i32 %id, 7
  %kept = call i32 @through_scratch(i32 %far, i32 %index)
  %partner = xor i32 %id, 1
  %bytes = shl i32 %partner, 2
  %near = call i32 @llvm.amdgcn.ds.bpermute(i32 %bytes, i32 %count)
  %a = uitofp i32 %kept to float
  %b = uitofp i32 %near to float
  %ratio = fdiv float %a, %b
  %large = fcmp ogt float %ratio, 4.0
  %result = select i1 %large, float %b, float %ratio
  %to = getelementptr float, ptr %out, i32 %item
  store float %result, ptr %to
  ret void
}
