; Slots that are aligned beyond the stack, allocated late, or accessed more than a word at a time.
target triple = "amdgcn-amd-amdhsa"

define internal i32 @pick(i32 %index) alwaysinline {
  %first = alloca [8 x i32], align 32, addrspace(5)
  %second = alloca [8 x i32], align 128, addrspace(5)
  store <2 x i32> <i32 1, i32 2>, ptr addrspace(5) %first, align 32
  store <2 x i32> <i32 30, i32 40>, ptr addrspace(5) %second, align 32
  %p = getelementptr i32, ptr addrspace(5) %first, i32 %index
  %q = getelementptr i32, ptr addrspace(5) %second, i32 %index
  %x = load i32, ptr addrspace(5) %p
  %y = load i32, ptr addrspace(5) %q
  %sum = add i32 %x, %y
  ret i32 %sum
}

define i32 @pick_in_a_frame(i32 %index) noinline {
  %sum = call i32 @pick(i32 %index)
  ret i32 %sum
}

; run: @aligned(i32[_ x 2] => [62, 84]) in 1 groups of 2
define amdgpu_kernel void @aligned(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %here = call i32 @pick(i32 %id)
  %there = call i32 @pick_in_a_frame(i32 %id)
  %sum = add i32 %here, %there
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %to
  ret void
}

; run: @allocated_late(i32[_] => [12], 1) in 1 groups of 1
define amdgpu_kernel void @allocated_late(ptr addrspace(1) %out, i32 %index) {
entry:
  br label %once
once:
  %total = alloca [2 x i32], addrspace(5)
  store <2 x i32> <i32 4, i32 9>, ptr addrspace(5) %total, align 4
  %sum = getelementptr i32, ptr addrspace(5) %total, i32 %index
  br label %loop
loop:
  %round = phi i32 [0, %once], [%next, %loop]
  %cells = alloca [2 x i32], addrspace(5)
  %cell = getelementptr i32, ptr addrspace(5) %cells, i32 %index
  store volatile i32 %round, ptr addrspace(5) %cell
  %term = load volatile i32, ptr addrspace(5) %cell
  %old = load i32, ptr addrspace(5) %sum
  %new = add i32 %old, %term
  store i32 %new, ptr addrspace(5) %sum
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %done
done:
  store i32 %new, ptr addrspace(1) %out
  ret void
}

; asm gfx1030 @wide: 4 of buffer_load_dword, 2 of buffer_store_dword
; asm gfx1100 @wide: has scratch_load_b128, has scratch_store_b64
define <4 x i32> @wide(ptr addrspace(5) %whole, ptr addrspace(5) %part, i64 %bits) noinline {
  store i64 %bits, ptr addrspace(5) %part, align 8
  %words = load <4 x i32>, ptr addrspace(5) %whole, align 16
  ret <4 x i32> %words
}

; run: @wide_accesses(i32[_ x 4] => [1, 2, 5, 7]) in 1 groups of 1
define amdgpu_kernel void @wide_accesses(ptr addrspace(1) %out) {
  %own = alloca <4 x i32>, align 16, addrspace(5)
  store atomic i64 u0x200000001, ptr addrspace(5) %own monotonic, align 16
  %part = getelementptr i8, ptr addrspace(5) %own, i32 8
  %words = call <4 x i32> @wide(ptr addrspace(5) %own, ptr addrspace(5) %part, i64 u0x700000005)
  store <4 x i32> %words, ptr addrspace(1) %out
  ret void
}
