; Buffers: their intrinsics, their bounds and their fat pointers.
target triple = "amdgcn-amd-amdhsa"

define internal ptr addrspace(8) @describe(ptr addrspace(1) %base, i64 %bytes) alwaysinline {
  %wave = call i32 @llvm.amdgcn.wavefrontsize()
  %is_wide = icmp eq i32 %wave, 64
  %format = select i1 %is_wide, i32 u0x27000, i32 u0x31027000
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 %bytes, i32 %format)
  ret ptr addrspace(8) %buffer
}

; Past its end, a buffer reads as zeros and ignores stores.
; run: @bounds(i32[1, 2, 3, 4, 5], i32[9 x 5] => [12, 13, 10, 10, 9]) in 1 groups of 5
; asm amdgpu @bounds: no v_readfirstlane_b32
; asm gfx90a @bounds: has buffer_load_dword, has buffer_store_dword
; asm gfx950 @bounds: has buffer_load_dword, has buffer_store_dword
; asm gfx1150 @bounds: has buffer_load_b32, has buffer_store_b32
define amdgpu_kernel void @bounds(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %from = call ptr addrspace(8) @describe(ptr addrspace(1) %in, i64 12)
  %to = call ptr addrspace(8) @describe(ptr addrspace(1) %out, i64 16)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %offset = shl i32 %id, 2
  %next = add i32 %offset, 4
  %word = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %from, i32 %next, i32 0, i32 1)
  %sum = add i32 %word, 10
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %sum, ptr addrspace(8) %to, i32 %offset, i32 0, i32 2)
  ret void
}

; run: @widths(i16[1, 2, 3, 4, 5, 6, 7, 8, 9, 10] => [2, 2, 1, 2, 3, 5, 6, 7, 8, 1034], 2) in 1 groups of 1
define amdgpu_kernel void @widths(ptr addrspace(1) %data, i32 %skip) {
  %all = call ptr addrspace(8) @describe(ptr addrspace(1) %data, i64 20)
  %half = call i16 @llvm.amdgcn.raw.ptr.buffer.load.i16(ptr addrspace(8) %all, i32 0, i32 %skip, i32 0)
  %byte = call i8 @llvm.amdgcn.raw.ptr.buffer.load.i8(ptr addrspace(8) %all, i32 6, i32 0, i32 0)
  %four = call <4 x i16> @llvm.amdgcn.raw.ptr.buffer.load.v4i16(ptr addrspace(8) %all, i32 8, i32 0, i32 0)
  %wide = call <3 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v3i32(ptr addrspace(8) %all, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.v3i32(<3 x i32> %wide, ptr addrspace(8) %all, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.v4i16(<4 x i16> %four, ptr addrspace(8) %all, i32 10, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.i16(i16 %half, ptr addrspace(8) %all, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.i8(i8 %byte, ptr addrspace(8) %all, i32 19, i32 0, i32 0)
  ret void
}

; run: @updates(i32[5, 7, 1, 0] => [11, 40, 3, 7]) in 1 groups of 4 on device
define amdgpu_kernel void @updates(ptr addrspace(1) %data) {
  %all = call ptr addrspace(8) @describe(ptr addrspace(1) %data, i64 16)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 %id, ptr addrspace(8) %all, i32 0, i32 0, i32 0)
  call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.umax.i32(i32 %id, ptr addrspace(8) %all, i32 8, i32 0, i32 0)
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i32(i32 40, i32 7, ptr addrspace(8) %all, i32 4, i32 0, i32 0)
  %mine = and i32 %old, 7
  call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.or.i32(i32 %mine, ptr addrspace(8) %all, i32 12, i32 0, i32 0)
  ret void
}

define <2 x i32> @swap(ptr addrspace(8) %buffer, i32 %offset, <2 x i32> %new) noinline {
  %old = call <2 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v2i32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.v2i32(<2 x i32> %new, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret <2 x i32> %old
}

; Odd and even lanes have different buffers.
; run: @differing(i32[1, 2, 3, 4] => [0, 0, 2, 2], i32[5, 6, 7, 8] => [1, 1, 7, 8], i32[_ x 8] => [1, 2, 5, 6, 3, 4, 0, 0]) in 1 groups of 4
define amdgpu_kernel void @differing(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %id to i1
  %even = call ptr addrspace(8) @describe(ptr addrspace(1) %a, i64 16)
  %odd = call ptr addrspace(8) @describe(ptr addrspace(1) %b, i64 8)
  %own = select i1 %is_odd, ptr addrspace(8) %odd, ptr addrspace(8) %even
  %pair = and i32 %id, 2
  %offset = shl i32 %pair, 2
  %one = insertelement <2 x i32> poison, i32 %id, i32 0
  %both = shufflevector <2 x i32> %one, <2 x i32> poison, <2 x i32> zeroinitializer
  %old = call <2 x i32> @swap(ptr addrspace(8) %own, i32 %offset, <2 x i32> %both)
  %to = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %old, ptr addrspace(1) %to
  ret void
}

; run: @fat_pointers(i16[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], i16[0 x 8] => [22, 26, 30, 0, 0, 0, 3, 0], 5) in 1 groups of 1 on device
define amdgpu_kernel void @fat_pointers(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %count) {
entry:
  %from = call ptr addrspace(8) @describe(ptr addrspace(1) %in, i64 24)
  %to = call ptr addrspace(8) @describe(ptr addrspace(1) %out, i64 16)
  %start = addrspacecast ptr addrspace(8) %from to ptr addrspace(7)
  %result = addrspacecast ptr addrspace(8) %to to ptr addrspace(7)
  br label %loop
loop:
  %at = phi ptr addrspace(7) [ %start, %entry ], [ %next, %loop ]
  %round = phi i32 [ 0, %entry ], [ %later, %loop ]
  %sum = phi <3 x i16> [ zeroinitializer, %entry ], [ %more, %loop ]
  %three = load <3 x i16>, ptr addrspace(7) %at, align 2
  %more = add <3 x i16> %sum, %three
  %next = getelementptr [3 x i16], ptr addrspace(7) %at, i32 1
  %later = add i32 %round, 1
  %goes_on = icmp ult i32 %later, %count
  br i1 %goes_on, label %loop, label %done
done:
  store <3 x i16> %more, ptr addrspace(7) %result, align 2
  %last = getelementptr i32, ptr addrspace(7) %result, i32 3
  atomicrmw add ptr addrspace(7) %last, i32 2 syncscope("agent") seq_cst
  cmpxchg ptr addrspace(7) %last, i32 2, i32 3 syncscope("agent") monotonic monotonic
  ret void
}
