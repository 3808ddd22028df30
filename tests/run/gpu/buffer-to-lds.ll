; Loads from a buffer straight into LDS.
; skip gfx1100: it has no such load
; skip gfx1101: it has no such load
; skip gfx1150: it has no such load
; skip gfx1151: it has no such load
; skip gfx1200: it has no such load
; skip gfx1201: it has no such load
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [16 x i32] poison, align 16

; The constant offset moves both ends. The fourth lane's word is past the buffer's end.
; run: @reverse(i32[1, 2, 3, 4], i32[_ x 4] => [0, 4, 3, 2], i32[_ x 4] => [4, 3, 2, 1]) in 1 groups of 4
; asm gfx90a @reverse: 1 of buffer_load_dword, 1 of buffer_load_ushort
; asm gfx950 @reverse: 1 of buffer_load_dword, 1 of buffer_load_ushort
define amdgpu_kernel void @reverse(ptr addrspace(1) %in, ptr addrspace(1) %words, ptr addrspace(1) %halves) {
  %wave = call i32 @llvm.amdgcn.wavefrontsize()
  %is_wide = icmp eq i32 %wave, 64
  %format = select i1 %is_wide, i32 u0x27000, i32 u0x31027000
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 16, i32 %format)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %offset = shl i32 %id, 2
  %second = getelementptr i32, ptr addrspace(3) @tile, i32 8
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @tile, i32 4, i32 %offset, i32 0, i32 4, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %second, i32 2, i32 %offset, i32 0, i32 0, i32 1)
  %back = sub i32 4, %id
  %word.at = getelementptr i32, ptr addrspace(3) @tile, i32 %back
  %half.at = getelementptr i32, ptr addrspace(3) %word.at, i32 7
  %word = load i32, ptr addrspace(3) %word.at
  %half = load i32, ptr addrspace(3) %half.at
  %word.to = getelementptr i32, ptr addrspace(1) %words, i32 %id
  %half.to = getelementptr i32, ptr addrspace(1) %halves, i32 %id
  store i32 %word, ptr addrspace(1) %word.to
  store i32 %half, ptr addrspace(1) %half.to
  ret void
}
