; Copies on the stack, and atomics on a lane's own memory.
target triple = "amdgcn-amd-amdhsa"

%record = type <{ i32, i32, i8 }>

define i32 @spoil(i32 %before, ptr addrspace(5) byval(%record) align 4 %copy, i32 %after) noinline {
  %second = getelementptr i8, ptr addrspace(5) %copy, i32 4
  %third = getelementptr i8, ptr addrspace(5) %copy, i32 8
  %a = load i32, ptr addrspace(5) %copy
  %b = load i32, ptr addrspace(5) %second
  %byte = load i8, ptr addrspace(5) %third
  store volatile i32 0, ptr addrspace(5) %copy
  %c = zext i8 %byte to i32
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  %outer = sub i32 %before, %after
  %sum = add i32 %abc, %outer
  ret i32 %sum
}

; run: @pass_a_copy(i32[_ x 3] => [4320, 4322, 4324]) in 1 groups of 3
define amdgpu_kernel void @pass_a_copy(ptr addrspace(1) %out) {
  %own = alloca %record, align 4, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %second = getelementptr i8, ptr addrspace(5) %own, i32 4
  %third = getelementptr i8, ptr addrspace(5) %own, i32 8
  store i32 %id, ptr addrspace(5) %own
  store i32 300, ptr addrspace(5) %second
  store i8 20, ptr addrspace(5) %third
  %sum = call i32 @spoil(i32 5000, ptr addrspace(5) byval(%record) align 4 %own, i32 1000)
  %kept = load volatile i32, ptr addrspace(5) %own
  %both = add i32 %sum, %kept
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %both, ptr addrspace(1) %to
  ret void
}

define internal i32 @clear(ptr addrspace(5) byval(i32) %copy) alwaysinline {
  %old = load i32, ptr addrspace(5) %copy
  store volatile i32 0, ptr addrspace(5) %copy
  ret i32 %old
}

; run: @inline_a_copy(21, i32[_] => [42]) in 1 groups of 1
define amdgpu_kernel void @inline_a_copy(i32 %x, ptr addrspace(1) %out) {
  %own = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %own
  %old = call i32 @clear(ptr addrspace(5) byval(i32) %own)
  %kept = load volatile i32, ptr addrspace(5) %own
  %sum = add i32 %old, %kept
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; Only the second lane's exchange finds what it expects.
; run: @update(i32[_ x 3] => [10, 101, 14]) in 1 groups of 3
define amdgpu_kernel void @update(ptr addrspace(1) %out) {
  %own = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %id, ptr addrspace(5) %own
  %old = atomicrmw add ptr addrspace(5) %own, i32 10 seq_cst
  %pair = cmpxchg ptr addrspace(5) %own, i32 11, i32 100 seq_cst seq_cst
  %new = load atomic i32, ptr addrspace(5) %own seq_cst, align 4
  %sum = add i32 %old, %new
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %to
  ret void
}
