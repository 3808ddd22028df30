//! Correctly rounded square roots, from the hardware's estimates.

use dialects::{Flags, FloatClasses, FloatCondition, Op, Type};

use crate::ir::{Builder, GpuOp, Value};

pub fn square_root(b: &mut Builder, x: Value, flags: Flags) -> Value {
    let ty = b.ty(x);
    if ty == Type::F32 && flags.contains(Flags::AFN) && b.attributes.denormals.may_flush_f32 {
        return b.hardware(GpuOp::Sqrt, x);
    }
    // A tiny operand is scaled up, so that no step meets a subnormal.
    let (tiny, half_scale) = if ty == Type::F32 {
        (-64, 48)
    } else {
        (-767, 128)
    };
    let threshold = b.bits(ty, ty.format().power_of_two(tiny));
    let is_tiny = b.emit(Op::FCmp(FloatCondition::Olt), Type::I1, &[x, threshold]);
    let scale_if_tiny = |b: &mut Builder, value, exponent| {
        let (exponent, zero) = (b.int(Type::I32, exponent), b.int(Type::I32, 0));
        let exponent = b.select(is_tiny, exponent, zero);
        b.binary(Op::Ldexp, value, exponent)
    };
    let scaled = scale_if_tiny(b, x, 2 * half_scale);
    let root = match ty {
        Type::F32 if flags.contains(Flags::AFN) => b.hardware(GpuOp::Sqrt, scaled),
        Type::F32 => best_neighbour(b, scaled),
        _ => refine(b, scaled),
    };
    scale_if_tiny(b, root, -half_scale)
}

/// The estimate is within one unit in the last place, and the signs of two residuals say whether
/// a neighbour is nearer. For zeros and infinity, the residuals are NaN or zero and both tests fail.
fn best_neighbour(b: &mut Builder, x: Value) -> Value {
    let estimate = b.hardware(GpuOp::Sqrt, x);
    let bits = b.emit(Op::Bitcast, Type::I32, &[estimate]);
    let zero = b.float(Type::F32, 0.0);
    let mut best = estimate;
    for (step, is_nearer) in [(-1, FloatCondition::Ole), (1, FloatCondition::Ogt)] {
        let neighbour = b.binary_int(Op::Add, bits, step);
        let neighbour = b.emit(Op::Bitcast, Type::F32, &[neighbour]);
        let negated = b.unary(Op::FNeg, neighbour);
        let residual = b.fma(negated, estimate, x);
        let is_nearer = b.emit(Op::FCmp(is_nearer), Type::I1, &[residual, zero]);
        best = b.select(is_nearer, neighbour, best);
    }
    best
}

/// One step of Goldschmidt's iteration on the root and half its reciprocal, then two of Newton's.
fn refine(b: &mut Builder, x: Value) -> Value {
    let half = b.float(Type::F64, 0.5);
    let estimate = b.unary(Op::Rsq, x);
    let mut root = b.binary(Op::FMul, x, estimate);
    let mut slope = b.binary(Op::FMul, estimate, half);
    let negated = b.unary(Op::FNeg, slope);
    let error = b.fma(negated, root, half);
    root = b.fma(root, error, root);
    slope = b.fma(slope, error, slope);
    for _ in 0..2 {
        let negated = b.unary(Op::FNeg, root);
        let residual = b.fma(negated, root, x);
        root = b.fma(residual, slope, root);
    }
    let own_roots =
        FloatClasses::NEGATIVE_ZERO | FloatClasses::POSITIVE_ZERO | FloatClasses::POSITIVE_INFINITY;
    let is_own_root = b.emit(Op::IsClass(own_roots), Type::I1, &[x]);
    b.select(is_own_root, x, root)
}
