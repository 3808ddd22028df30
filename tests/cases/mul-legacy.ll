; A legacy multiply gives +0.0 when either factor is a zero, even beside NaN or infinity.

; Becomes +0.0.
; run: @zero(-3) -> 0.0
; run: @zero(nan) -> 0.0
; run: @zero(inf) -> 0.0
; mlir @zero: 0 instructions
; ssa all @zero: 0 instructions
define float @zero(float %x) {
  %r = call float @llvm.amdgcn.fmul.legacy(float %x, float 0.0)
  ret float %r
}

; Becomes +0.0.
; run: @negative_zero(3) -> 0.0
; run: @negative_zero(nan) -> 0.0
; run: @negative_zero(-inf) -> 0.0
; mlir @negative_zero: 0 instructions
; ssa all @negative_zero: 0 instructions
define float @negative_zero(float %x) {
  %r = call float @llvm.amdgcn.fmul.legacy(float -0.0, float %x)
  ret float %r
}

; Becomes a plain multiply.
; run: @constant_nsz(2) -> 24.5
; run: @constant_nsz(inf) -> inf
; mlir @constant_nsz: 1 instruction, has rarith.mulf
; ssa all @constant_nsz: 1 instruction, has FMul
define float @constant_nsz(float %x) {
  %r = call nsz float @llvm.amdgcn.fmul.legacy(float %x, float 12.25)
  ret float %r
}

; Becomes fma(x, 12.25, +0.0). A plain multiply would give -0.0 for x = -0.0.
; run: @constant(2) -> 24.5
; run: @constant(-0.0) -> 0.0
; run: @constant(nan) -> nan
; mlir @constant: 1 instruction, has rarith.fma
; ssa all @constant: 1 instruction, has Fma
define float @constant(float %x) {
  %r = call float @llvm.amdgcn.fmul.legacy(float %x, float 12.25)
  ret float %r
}

; Becomes a plain multiply: both factors are finite and neither is negative.
; run: @unsigned(3, 5) -> 15
; run: @unsigned(0, 0xffffffff) -> 0.0
; mlir @unsigned: has rarith.mulf, no rarith.fma, no amdgcn.*
; ssa all @unsigned: has FMul, no Fma, no FMulLegacy
define float @unsigned(i32 %x, i32 %y) {
  %a = uitofp i32 %x to float
  %b = uitofp i32 %y to float
  %r = call float @llvm.amdgcn.fmul.legacy(float %a, float %b)
  ret float %r
}

; Becomes fma(a, b, +0.0). A plain multiply would give -0.0 for (0, -5).
; run: @signed(3, -5) -> -15
; run: @signed(0, -5) -> 0.0
; mlir @signed: has rarith.fma, no rarith.mulf, no amdgcn.*
; ssa all @signed: has Fma, no FMul, no FMulLegacy
define float @signed(i32 %x, i32 %y) {
  %a = sitofp i32 %x to float
  %b = sitofp i32 %y to float
  %r = call float @llvm.amdgcn.fmul.legacy(float %a, float %b)
  ret float %r
}

; Stays legacy: a large i32 becomes an infinite half.
; run: @through_half(3, -5) -> -15
; run: @through_half(100000, 0) -> 0.0 | -0.0
; run: @through_half(100000, 2) -> inf
; mlir @through_half: has amdgcn.fmul_legacy
; ssa all @through_half: has FMulLegacy
define float @through_half(i32 %x, i32 %y) {
  %narrow = sitofp i32 %x to half
  %a = fpext half %narrow to float
  %b = sitofp i32 %y to float
  %r = call nsz float @llvm.amdgcn.fmul.legacy(float %a, float %b)
  ret float %r
}

; Stays legacy.
; run: @unknown(3, -5) -> -15
; run: @unknown(-0.0, inf) -> 0.0
; run: @unknown(nan, 0.0) -> 0.0
; run: @unknown(nan, 1) -> nan
; mlir @unknown: has amdgcn.fmul_legacy
; ssa all @unknown: has FMulLegacy
define float @unknown(float %x, float %y) {
  %r = call float @llvm.amdgcn.fmul.legacy(float %x, float %y)
  ret float %r
}
