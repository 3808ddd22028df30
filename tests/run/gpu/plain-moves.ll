; The moves between lanes that are other operations in disguise.
; skip gfx1010: it has no `permlane64`
; skip gfx1030: it has no `permlane64`
; skip gfx90a: it has no `permlane64`
; skip gfx942: it has no `permlane64`
; skip gfx950: it has no `permlane64`
; skip llvm: in a wave of 32, its instruction leaves the result unwritten
target triple = "amdgcn-amd-amdhsa"

; run: @reverse(i32[1, 2, 3, 4] => [4, 3, 2, 1]) in 1 groups of 4
; asm gfx1100 @reverse: 1 of v_mov_b32_dpp, no v_permlane64_b32
define amdgpu_kernel void @reverse(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %own = load i32, ptr addrspace(1) %at
  %same = call i32 @llvm.amdgcn.permlane64.i32(i32 %own)
  %other = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %same, i32 27, i32 15, i32 15, i1 true)
  store i32 %other, ptr addrspace(1) %at
  ret void
}
