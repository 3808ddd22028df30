//! What each operation computes: the oracle for folding, interpreting and testing.
//!
//! [`evaluate`] and [`evaluate_lane`] answer only where a fold is right. [`compute`] and
//! [`compute_lane`] always answer, and say how far the answer can be relied on. Flags play no part
//! here, and subnormals are kept.

mod dot;
mod float;
mod integer;
mod lanes;

pub use float::compute_float;

use crate::{Constant, Op, Type};

/// How far a computed value can be relied on, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Right to the bit, but for the sign and payload of a NaN that arithmetic produced.
    Exact,
    /// A target may differ, within an error bound or by the order of a reduction.
    Approximate,
    /// The value is poison. A vector holds zero in the lanes that are.
    Poison,
    /// The behaviour is undefined, as for a division by zero.
    Undefined,
}

/// The best value for a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome<T> {
    pub value: T,
    pub certainty: Certainty,
}

impl<T> Outcome<T> {
    /// The value, if it is exact.
    #[inline]
    pub fn if_exact(self) -> Option<T> {
        (self.certainty == Certainty::Exact).then_some(self.value)
    }

    fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        self.certainty.of(change(self.value))
    }
}

impl Certainty {
    fn of<T>(self, value: T) -> Outcome<T> {
        Outcome {
            value,
            certainty: self,
        }
    }
}

impl FromIterator<Outcome<u128>> for Outcome<Constant> {
    fn from_iter<I: IntoIterator<Item = Outcome<u128>>>(lanes: I) -> Self {
        let mut certainty = Certainty::Exact;
        let values = lanes.into_iter().map(|lane| {
            certainty = certainty.max(lane.certainty);
            lane.value
        });
        let value = values.collect();
        certainty.of(value)
    }
}

/// The result, of type `ty`, of `op` on constants.
///
/// `None` if that is undefined or poison, or known only within an error bound.
pub fn evaluate(op: Op, ty: Type, operands: &[(Type, &Constant)]) -> Option<Constant> {
    compute(op, ty, operands).if_exact()
}

/// As [`evaluate`], for one lane of a lanewise operation. It allocates nothing.
#[inline]
pub fn evaluate_lane(op: Op, ty: Type, operands: &[(Type, u128)]) -> Option<u128> {
    compute_lane(op, ty, operands).if_exact()
}

/// The product of two float constants, if no lane of it is rounded.
pub fn exact_product(ty: Type, a: &Constant, b: &Constant) -> Option<Constant> {
    let lanes = a.distinct_lanes().len().max(b.distinct_lanes().len());
    (0..lanes)
        .map(|lane| float::exact_product(ty.format(), a.lane(lane), b.lane(lane)))
        .collect()
}

/// The best value for the result, of type `ty`, of `op` on constants.
pub fn compute(op: Op, ty: Type, operands: &[(Type, &Constant)]) -> Outcome<Constant> {
    if !op.info().lanewise {
        return lanes::compute(op, ty, operands);
    }
    let lane = |index: usize| {
        let mut bits = [(Type::VOID, 0); 3];
        for (bits, (ty, constant)) in bits.iter_mut().zip(operands) {
            *bits = (*ty, constant.lane(index));
        }
        compute_lane(op, ty, &bits[..operands.len()])
    };
    if operands.iter().all(|(_, value)| value.splat().is_some()) {
        lane(0).map(Constant::Splat)
    } else {
        (0..ty.lanes() as usize).map(lane).collect()
    }
}

/// As [`compute`], for one lane of a lanewise operation or of a bitcast that keeps the lanes' width.
///
/// Only the elements of the types matter.
pub fn compute_lane(op: Op, ty: Type, operands: &[(Type, u128)]) -> Outcome<u128> {
    debug_assert_eq!(operands.len(), op.info().arity);
    let source = operands[0].0;
    let bits @ [a, b, c] = std::array::from_fn(|i| operands.get(i).map_or(0, |lane| lane.1));
    let exact = |bits| Certainty::Exact.of(bits);
    let truth = |holds| exact(if holds { ty.lane_mask() } else { 0 });
    match op {
        Op::Freeze | Op::Bitcast | Op::IntToPtr => exact(a),
        Op::Select => exact(if a != 0 { b } else { c }),
        Op::ICmp(condition) => truth(integer::compare(condition, source, a, b)),
        Op::FCmp(condition) => truth(float::compare(condition, source.format(), a, b)),
        Op::IsClass(classes) => truth(classes.contains(source.format().class_of(a))),
        Op::FExt | Op::FTrunc => exact(ty.format().round(source.format().to_f64(a))),
        Op::SIToFP => exact(float::from_signed(ty.format(), source.signed(a))),
        Op::UIToFP => exact(float::from_unsigned(ty.format(), a)),
        Op::FPToSI | Op::FPToUI | Op::FPToSISat | Op::FPToUISat => {
            float::to_integer(op, ty, source.format().to_f64(a))
        }
        Op::Dot(factors) => exact(dot::compute(factors, bits)),
        Op::Ldexp => exact(float::scale(ty.format(), a, operands[1].0.signed(b))),
        _ if ty.is_float() => compute_float(op, ty.format(), bits),
        // An offset may be narrower than its pointer.
        Op::PtrAdd => exact(a.wrapping_add_signed(operands[1].0.signed(b)) & ty.lane_mask()),
        _ => integer::compute(op, source, bits).map(|bits| bits & ty.lane_mask()),
    }
}
