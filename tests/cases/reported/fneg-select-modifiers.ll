; Source: https://github.com/llvm/llvm-project/pull/201426 (issue 171724); the looping version of this pair of folds is pull/112465
; Fault: missed fold: fneg of a select costs an extra xor.
; Expect: select v_cndmask_b32 with both sources negated and no v_xor. %i = 0, %a = 0x3f800000 -> 0xbf800000.

; run: @f(0, 1, 2) -> -1
; run: @f(5, 1, 2) -> -2
; asm amdgpu @f: has v_cndmask_b32* -v1 -v2, no v_xor*
define float @f(i32 %i, float %a, float %b) {
  %first = icmp eq i32 %i, 0
  %s = select i1 %first, float %a, float %b
  %r = fneg float %s
  ret float %r
}
