//! Operations that their constant or undefined operands decide.

use smallvec::SmallVec;

use super::{Root, registry::family};
use crate::{
    Constant, Flags, FloatClasses, Graph,
    Op::{self, *},
    semantics::{Outcome, compute},
};

family! {
    "Constants", "folded", only_if has_known_operand;

    fold_constants on FAdd | FSub | FMul | FDiv | FNeg | FAbs | Fma | FMulAdd | Fmad | FMulLegacy
        | FmaLegacy | Fract | FMed3 | Ldexp | Sqrt | MinNum | MaxNum | Minimum | Maximum | FExt
        | FTrunc | Mul | MulWide(_) =>
        "an operation on constants → its value; `fmuladd` is fused" [
            "fma(1.0009765625, 1.0009765625, -1.001953125)",
            "fmed3(-6, -0, 0)",
            "fract(-0.25)",
            "fmul:2xf16(<1, 2>, <3, -0>)",
            "mulwide_signed:i16(-3:i8, 100:i8)",
        ]
    fold_reciprocal on Rcp | Rsq =>
        "`rcp(A)`, `rsq(A)` → the nearest value, unless a subnormal goes in or comes out" [
            "rcp(3)", "rcp(-0)", "rsq(4)",
        ]
    fold_library_function on Exp | Exp2 | Exp10 | Expm1 | Log | Log2 | Log10 | Log1p | Sin | Cos
        | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Pow | Erf
        | Erfc | Cbrt =>
        "a library function of constants → its value; a double needs `afn`" [
            "exp(1)", "log2:f32(8)", "sin.afn:f64(0.5)",
        ]
    nan_operand on FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Fmad | FmaLegacy | Sqrt | Rcp | Rsq
        | Fract | Ldexp | Minimum | Maximum | Tanh =>
        "arithmetic on a NaN or an undefined value → NaN" [
            "fadd(x, nan)", "fma(undef, x, y)", "fmalegacy(x, y, nan)", "rsq(undef)",
            "ldexp(nan, n:i32)", "maximum(x, nan)",
        ]
}

fn has_known_operand<V: Copy + Eq>(root: &Root<V>) -> bool {
    root.has_constant() || root.is_undefined != [false; 3]
}

fn outcome<G: Graph>(g: &G, root: &Root<G::Value>) -> Option<Outcome<Constant>> {
    let operands = root.all_operands();
    if root.is_constant[..operands.len()].contains(&false) {
        return None;
    }
    let constants = operands.iter().map(|&operand| g.constant(operand));
    let constants: SmallVec<[Constant; 3]> = constants.collect::<Option<_>>()?;
    let types = operands.iter().map(|&operand| g.ty(operand));
    let typed: SmallVec<[_; 3]> = types.zip(&constants).collect();
    Some(compute(root.op, root.ty, &typed))
}

fn fold_constants<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let value = outcome(g, root)?.if_exact()?;
    Some(g.build_constant(root.ty, value))
}

/// The instructions flush subnormals whatever the function's mode, and the expansions keep them.
fn fold_reciprocal<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let value = outcome(g, root)?.value;
    let is_kept = |constant: &Constant| root.is_in(constant, !FloatClasses::SUBNORMAL);
    (is_kept(&g.constant(root.operands[0])?) && is_kept(&value))
        .then(|| g.build_constant(root.ty, value.clone()))
}

/// It is computed in doubles, which round a narrower result better than any library does.
fn fold_library_function<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    if root.ty.lane_bits() == 64 && !root.has(Flags::AFN) {
        return None;
    }
    let value = outcome(g, root)?.value;
    Some(g.build_constant(root.ty, value))
}

/// An undefined value may be taken for a NaN.
fn nan_operand<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let format = root.ty.format();
    let mut deciding = match root.op {
        Ldexp => 0..1,
        // A zero factor overrides a NaN one.
        FmaLegacy => 2..3,
        op => 0..op.info().arity,
    };
    let is_nan = |index| root.bits(g, index).is_some_and(|bits| format.is_nan(bits));
    deciding
        .any(|index| root.is_undefined[index] || is_nan(index))
        .then(|| root.build_bits(g, format.quiet_nan()))
}
