; fma rounds once, so its product folds only when that adds no rounding. fmuladd may round twice.

; Stays an fma: (1 + 2^-30)^2 is not a double. With c = -(1 + 2^-29) the result is 2^-60, not 0.
; run: @inexact_product(0xbff0000000800000) -> 0x3c30000000000000
; mlir @inexact_product: 1 instruction, has rarith.fma
; ssa all @inexact_product: 1 instruction, has Fma
define double @inexact_product(double %c) {
  %r = call nnan nsz double @llvm.fma.f64(double 0x3FF0000000400000, double 0x3FF0000000400000, double %c)
  ret double %r
}

; Becomes c + 7.5: the product is exact.
; run: @exact_product(1) -> 8.5
; run: @exact_product(-7.5) -> 0.0
; mlir @exact_product: 1 instruction, has rarith.addf
; ssa all @exact_product: 1 instruction, has FAdd
define double @exact_product(double %c) {
  %r = call double @llvm.fma.f64(double 2.5, double 3.0, double %c)
  ret double %r
}

; Becomes c.
; run: @zero_factor(<5, -6>, <2, -3>) -> <2, -3>
; mlir @zero_factor: 0 instructions
; ssa all @zero_factor: 0 instructions
define <2 x double> @zero_factor(<2 x double> %x, <2 x double> %c) {
  %r = call nnan nsz <2 x double> @llvm.fma.v2f64(<2 x double> zeroinitializer, <2 x double> %x, <2 x double> %c)
  ret <2 x double> %r
}

; Stays an fma: x may be infinite, and c may be -0.0.
; run: @zero_factor_strict(inf, 1) -> nan
; run: @zero_factor_strict(1, -0.0) -> 0.0
; run: @zero_factor_strict(-1, -0.0) -> -0.0
; mlir @zero_factor_strict: 1 instruction, has rarith.fma
; ssa all @zero_factor_strict: 1 instruction, has Fma
define double @zero_factor_strict(double %x, double %c) {
  %r = call double @llvm.fma.f64(double 0.0, double %x, double %c)
  ret double %r
}

; Becomes x + c.
; run: @one_factor(<5, -0.0>, <2, -0.0>) -> <7, -0.0>
; mlir @one_factor: 1 instruction, has rarith.addf
; ssa all @one_factor: 1 instruction, has FAdd
define <2 x double> @one_factor(<2 x double> %x, <2 x double> %c) {
  %r = call <2 x double> @llvm.fma.v2f64(<2 x double> %x, <2 x double> splat (double 1.0), <2 x double> %c)
  ret <2 x double> %r
}

; Becomes c + a constant.
; run: @fmuladd_product(0xbff0000000800000) -> 0.0 | 0x3c30000000000000
; mlir @fmuladd_product: 1 instruction, has rarith.addf
; ssa all @fmuladd_product: 1 instruction, has FAdd
define double @fmuladd_product(double %c) {
  %r = call double @llvm.fmuladd.f64(double 0x3FF0000000400000, double 0x3FF0000000400000, double %c)
  ret double %r
}

; Becomes fma(x, x, c).
; run: @abs_squared(-3, 1) -> 10
; run: @abs_squared(-0.0, -0.0) -> 0.0
; mlir @abs_squared: 1 instruction, has rarith.fma
; ssa all @abs_squared: 1 instruction, has Fma
define double @abs_squared(double %x, double %c) {
  %abs = call double @llvm.fabs.f64(double %x)
  %r = call double @llvm.fma.f64(double %abs, double %abs, double %c)
  ret double %r
}

; Becomes x + c.
; run: @sqrt_squared(9, 1) -> 10
; mlir @sqrt_squared: 1 instruction, has rarith.addf
; ssa all @sqrt_squared: 1 instruction, has FAdd
define double @sqrt_squared(double %x, double %c) {
  %root = call fast double @llvm.sqrt.f64(double %x)
  %r = call fast double @llvm.fma.f64(double %root, double %root, double %c)
  ret double %r
}
