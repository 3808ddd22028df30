; What real chips and ROCm's runtime need, beyond each instruction's meaning. The emulator fails on each.
target triple = "amdgcn-amd-amdhsa"

define i64 @update(ptr %cell) noinline {
  %first = atomicrmw add ptr %cell, i64 u0xffffffff syncscope("agent") monotonic
  %second = atomicrmw umax ptr %cell, i64 3 syncscope("agent") monotonic
  %pair = cmpxchg ptr %cell, i64 %second, i64 7 syncscope("agent") monotonic monotonic
  %third = extractvalue { i64, i1 } %pair, 0
  %sum = add i64 %first, %third
  ret i64 %sum
}

; The first lane updates its stack, and the second a buffer.
; run: @wide_flat_atomics(i64[2] => [7], i64[_ x 2] => [0x100000008, 0x10000000a]) in 1 groups of 2
define amdgpu_kernel void @wide_flat_atomics(ptr %shared, ptr addrspace(1) %out) {
  %slot = alloca i64, addrspace(5)
  store i64 1, ptr addrspace(5) %slot
  %own = addrspacecast ptr addrspace(5) %slot to ptr
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_first = icmp eq i32 %id, 0
  %cell = select i1 %is_first, ptr %own, ptr %shared
  %seen = call i64 @update(ptr %cell)
  %left = load i64, ptr %cell
  %sum = add i64 %seen, %left
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %sum, ptr addrspace(1) %to
  ret void
}

; PCIe can only add and exchange.
; run: @host_memory(i32[8, 1, 100] => [11, 3, 94]) in 1 groups of 4
; asm gfx1030 @host_memory: no global_atomic_or, no global_atomic_umax
; asm gfx942 @host_memory: no global_atomic_or, has global_atomic_umax
define amdgpu_kernel void @host_memory(ptr addrspace(1) %flags) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %most = getelementptr i32, ptr addrspace(1) %flags, i32 1
  %left = getelementptr i32, ptr addrspace(1) %flags, i32 2
  atomicrmw or ptr addrspace(1) %flags, i32 %id monotonic
  atomicrmw umax ptr addrspace(1) %most, i32 %id syncscope("agent") monotonic
  atomicrmw sub ptr addrspace(1) %left, i32 %id monotonic
  ret void
}

; After a page fault, the load would run again and see the store.
; run: @exchange(i32[4] => [5], 5) -> 4
define i32 @exchange(ptr addrspace(1) %cell, i32 %new) noinline {
  %old = load i32, ptr addrspace(1) %cell
  store i32 %new, ptr addrspace(1) %cell
  ret i32 %old
}

@tile = internal addrspace(3) global [64 x i32] poison

; The address before the constant is added lies below LDS.
; run: @first_in_the_aperture(i32[_] => [6], -1, 1) in 1 groups of 1
define amdgpu_kernel void @first_in_the_aperture(ptr %out, i32 %before, i32 %is_shared) {
  store i32 6, ptr addrspace(3) @tile
  %chooses_tile = icmp ne i32 %is_shared, 0
  %base = select i1 %chooses_tile, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %out
  %index = add nsw i32 %before, 1
  %at = getelementptr inbounds i32, ptr %base, i32 %index
  %found = load i32, ptr %at
  store i32 %found, ptr %out
  ret void
}

define i32 @rank(ptr addrspace(4) %hidden) noinline {
  %at = getelementptr i8, ptr addrspace(4) %hidden, i64 64
  %rank = load i16, ptr addrspace(4) %at
  %wide = zext i16 %rank to i32
  ret i32 %wide
}

define i32 @own_rank() noinline {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr i8, ptr addrspace(4) %hidden, i64 64
  %rank = load i16, ptr addrspace(4) %at
  %wide = zext i16 %rank to i32
  ret i32 %wide
}

; The runtime fills only the hidden arguments that the metadata lists.
; run: @hidden_offset(i64[_] => [0]) in 1 groups of 1
define amdgpu_kernel void @hidden_offset(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr i8, ptr addrspace(4) %hidden, i64 40
  %offset = load i64, ptr addrspace(4) %at
  store i64 %offset, ptr addrspace(1) %out
  ret void
}

; run: @hidden_passed_on(i32[_] => [3]) in 1 groups of 1
define amdgpu_kernel void @hidden_passed_on(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %rank = call i32 @rank(ptr addrspace(4) %hidden)
  store i32 %rank, ptr addrspace(1) %out
  ret void
}

; run: @hidden_in_a_callee(i32[_] => [3]) in 1 groups of 1
define amdgpu_kernel void @hidden_in_a_callee(ptr addrspace(1) %out) {
  %rank = call i32 @own_rank()
  store i32 %rank, ptr addrspace(1) %out
  ret void
}

; The two words may lie in different pages, so the load must be able to start again.
; run: @misaligned_pair(i32[2, 3, 4], i32[_] => [12]) in 1 groups of 1
define amdgpu_kernel void @misaligned_pair(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %second = getelementptr i32, ptr addrspace(1) %in, i32 1
  %third = getelementptr i32, ptr addrspace(1) %in, i32 2
  %x = load i32, ptr addrspace(1) %second
  %y = load i32, ptr addrspace(1) %third
  %product = mul i32 %x, %y
  store i32 %product, ptr addrspace(1) %out
  ret void
}

; The store must not overtake the scalar load.
; run: @take(i32[4, 5] => [0, 0], i32[_ x 2] => [4, 5]) in 2 groups of 1
define amdgpu_kernel void @take(ptr addrspace(1) %counts, ptr addrspace(1) %out) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %count = getelementptr i32, ptr addrspace(1) %counts, i32 %group
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %group
  %old = load i32, ptr addrspace(1) %count
  store i32 0, ptr addrspace(1) %count
  store i32 %old, ptr addrspace(1) %to
  ret void
}

; Neighbours whose sources are two registers apart must not become one dual instruction.
; run: @parities(f32[1, 2, 3, 4] => [2, 99, 28, 320]) in 1 groups of 1
define amdgpu_kernel void @parities(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <4 x float>, ptr addrspace(1) %data, i32 %id
  %x = load <4 x float>, ptr addrspace(1) %at
  %squares = fmul <4 x float> %x, %x
  %mixed = shufflevector <4 x float> %squares, <4 x float> poison, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  %sums = fadd <4 x float> %mixed, %x
  %products = fmul <4 x float> %sums, %mixed
  store <4 x float> %products, ptr addrspace(1) %at
  ret void
}

; One number as a 32-bit factor and a 64-bit addend needs two encodings.
; run: @shared_constant(3) -> -272
define i64 @shared_constant(i64 %x) {
  %product = mul i64 %x, -68
  %sum = add i64 %product, -68
  ret i64 %sum
}

; run: @steering(i32[1, 2] => [1, 3]) in 1 groups of 1
; asm gfx90a @steering: has s_memtime
; asm gfx1101 @steering: has s_getreg_b32, has global_store_b32 slc
define amdgpu_kernel void @steering(ptr addrspace(1) %data) {
  %start = call i64 @llvm.readcyclecounter()
  %second = getelementptr i32, ptr addrspace(1) %data, i32 1
  %loaded = load i32, ptr addrspace(1) %second, !nontemporal !{i32 1}
  %same = call i32 asm "", "=v,0"(i32 %loaded)
  call void asm sideeffect "s_waitcnt vmcnt(0)", "~{memory}"()
  %sum = add i32 %same, 1
  store i32 %sum, ptr addrspace(1) %second, !nontemporal !{i32 1}
  ret void
}

; run: @device_memory(i32[8, 1] => [11, 3]) in 1 groups of 4 on device
; asm gfx1030 @device_memory: has global_atomic_or, has global_atomic_umax, no global_atomic_cmpswap
; asm gfx942 @device_memory: has global_atomic_or, has global_atomic_umax, no global_atomic_cmpswap
define amdgpu_kernel void @device_memory(ptr addrspace(1) %flags) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %most = getelementptr i32, ptr addrspace(1) %flags, i32 1
  atomicrmw or ptr addrspace(1) %flags, i32 %id monotonic, !amdgpu.no.remote.memory !0
  atomicrmw umax ptr addrspace(1) %most, i32 %id monotonic, !amdgpu.no.fine.grained.memory !0
  ret void
}

!0 = !{}
