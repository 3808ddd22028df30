//! Square roots, from the hardware's estimates.

use dialects::{FloatClasses, FloatCondition, Op, Type};

use super::term::Term;
use crate::ir::GpuOp;

/// Correctly rounded, unless it may be approximated.
pub fn square_root(x: Term) -> Term {
    let root = |x| match x {
        _ if Term::is_approximate(x) => x.hardware(GpuOp::Sqrt),
        _ if x.is_single() => best_neighbour(x),
        _ => refine(x),
    };
    if x.is_approximate() && x.formula.flushes {
        return root(x);
    }
    // A tiny operand is scaled up, so that no step meets a subnormal.
    let (tiny, half_scale) = x.by_precision((-64, 48), (-767, 128));
    let is_tiny = x.is_below(2_f64.powi(tiny));
    let shift = |by: i32| x.word(0).unless(is_tiny, by);
    root(x.scale(shift(2 * half_scale))).scale(shift(-half_scale))
}

/// Within an ulp, for an operand that is not tiny.
pub fn quick_root(x: Term) -> Term {
    match x.is_single() {
        true => x.hardware(GpuOp::Sqrt),
        false => refine(x),
    }
}

/// The estimate is within one unit in the last place, and the signs of two residuals say whether
/// a neighbour is nearer. For zeros and infinity, the residuals are NaN or zero and both tests fail.
fn best_neighbour(x: Term) -> Term {
    let estimate = x.hardware(GpuOp::Sqrt);
    let bits = estimate.convert(Op::Bitcast, Type::I32);
    let steps = [(-1, FloatCondition::Ole), (1, FloatCondition::Ogt)];
    steps.into_iter().fold(estimate, |best, (step, is_nearer)| {
        let neighbour = (bits + step).convert(Op::Bitcast, Type::F32);
        best.unless((-neighbour).fma(estimate, x).is(is_nearer, 0.0), neighbour)
    })
}

/// One step of Goldschmidt's iteration on the root and half its reciprocal, then two of Newton's.
fn refine(x: Term) -> Term {
    let estimate = x.unary(Op::Rsq);
    let (root, slope) = (x * estimate, estimate * 0.5);
    let error = (-slope).fma(root, 0.5);
    let (root, slope) = (root.fma(error, root), slope.fma(error, slope));
    let root = (0..2).fold(root, |root, _| (-root).fma(root, x).fma(slope, root));
    let own_roots = FloatClasses::ZERO | FloatClasses::POSITIVE_INFINITY;
    root.unless(x.is_in(own_roots), x)
}
