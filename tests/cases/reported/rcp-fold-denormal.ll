; Source: https://github.com/llvm/llvm-project/pull/203566
; Fault: amdgcn.rcp folded to a denormal that the instruction would flush.
; Expect: no inputs (the operand is 1.5 * 2^126) -> 0x00000000, or leave the call alone.

; The call stays, so a CPU divides and keeps the denormal.
; run: @f() -> 0.0 | 0x00555555
; mlir @f: has amdgcn.rcp
; ssa all @f: has Rcp
define float @f() {
  %r = call float @llvm.amdgcn.rcp.f32(float 0x47D8000000000000)
  ret float %r
}
