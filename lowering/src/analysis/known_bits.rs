//! Which bits of an integer are the same whenever it is computed, found by a shallow search.

use dialects::{Flags, Op, Type};

use super::Induction;
use crate::ir::{Function, GpuOp, Kernel, Opcode, Value};

/// How many definitions to look through. It keeps each query constant in time.
const SEARCH_DEPTH: u32 = 4;

/// What holds in every lane.
#[derive(Clone, Copy, Default)]
pub struct KnownBits {
    pub zeros: u128,
    pub ones: u128,
}

impl KnownBits {
    pub fn of(function: &Function, value: Value) -> Self {
        search(function, value, SEARCH_DEPTH)
    }

    /// The largest unsigned value.
    pub fn maximum(self, ty: Type) -> u128 {
        !self.zeros & ty.lane_mask()
    }

    pub fn is_non_negative(self, ty: Type) -> bool {
        self.zeros & sign_bit(ty) != 0
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    fn at_most(maximum: u128) -> Self {
        Self::zeros(!u128::MAX.unbounded_shr(maximum.leading_zeros()))
    }

    fn zeros(zeros: u128) -> Self {
        Self { zeros, ones: 0 }
    }

    fn with_trailing_zeros(mut self, count: u32) -> Self {
        self.zeros |= !u128::MAX.unbounded_shl(count);
        self
    }

    fn common(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
        }
    }

    fn map(self, change: impl Fn(u128) -> u128) -> Self {
        Self {
            zeros: change(self.zeros),
            ones: change(self.ones),
        }
    }
}

pub fn sign_bit(ty: Type) -> u128 {
    1 << (ty.lane_bits() - 1)
}

/// The operands and flags of an addition, or of an `Or` with a constant that acts as one.
pub fn as_addition(function: &Function, value: Value) -> Option<([Value; 2], Flags)> {
    match function.op(value)? {
        Op::Add => Some((function.operand_array(value), function.flags(value))),
        Op::Or => {
            let [a, b] = function.operand_array(value);
            let bits = function.as_bits(b)?;
            (bits & !KnownBits::of(function, a).zeros == 0)
                .then_some(([a, b], Flags::NSW | Flags::NUW))
        }
        _ => None,
    }
}

fn search(function: &Function, value: Value, depth: u32) -> KnownBits {
    let ty = function.ty(value);
    let known = match function.opcode(value) {
        Opcode::Constant(_) => match function.as_bits(value) {
            Some(ones) => KnownBits { zeros: !ones, ones },
            None => KnownBits::default(),
        },
        Opcode::Pure(op) if depth > 0 && !ty.is_float() => operation(function, value, op, depth),
        Opcode::Gpu(id @ (GpuOp::WorkItemId(_) | GpuOp::WorkgroupId(_))) => {
            KnownBits::at_most(Kernel::highest_id(function.attributes.kernel.as_deref(), id).into())
        }
        Opcode::Phi if depth > 0 => counter(function, value, depth).unwrap_or_default(),
        _ => KnownBits::default(),
    };
    known.map(|bits| bits & ty.lane_mask())
}

/// The result may have stray bits above the type's width.
fn operation(function: &Function, value: Value, op: Op, depth: u32) -> KnownBits {
    let ty = function.ty(value);
    let operand = |index| search(function, function.operand(value, index), depth - 1);
    let source = function.ty(function.operand(value, 0));
    let constant = || function.as_bits(function.operand(value, 1));
    let shift = || constant().filter(|&amount| amount < ty.lane_bits().into());
    let sign_extend = |bits| source.signed(bits) as u128;
    match op {
        Op::And | Op::Or | Op::Xor => {
            let (a, b) = (operand(0), operand(1));
            let (zeros, ones) = match op {
                Op::And => (a.zeros | b.zeros, a.ones & b.ones),
                Op::Or => (a.zeros & b.zeros, a.ones | b.ones),
                _ => (
                    a.zeros & b.zeros | a.ones & b.ones,
                    a.zeros & b.ones | a.ones & b.zeros,
                ),
            };
            KnownBits { zeros, ones }
        }
        Op::Add | Op::Mul => {
            let (a, b) = (operand(0), operand(1));
            if op == Op::Add && a.maximum(ty) & b.maximum(ty) == 0 {
                // Nothing carries.
                return KnownBits {
                    zeros: a.zeros & b.zeros,
                    ones: a.ones | b.ones,
                };
            }
            let (low, high) = (a.trailing_zeros(), b.trailing_zeros());
            let (maximum, trailing) = match op {
                Op::Add => (a.maximum(ty).checked_add(b.maximum(ty)), low.min(high)),
                _ => (a.maximum(ty).checked_mul(b.maximum(ty)), low + high),
            };
            let mut known = KnownBits::at_most(maximum.unwrap_or(u128::MAX));
            if function.flags(value).contains(Flags::NSW) {
                known.zeros |= a.zeros & b.zeros & sign_bit(ty);
            }
            known.with_trailing_zeros(trailing)
        }
        Op::Sub => {
            let trailing = operand(0).common(operand(1)).trailing_zeros();
            KnownBits::default().with_trailing_zeros(trailing)
        }
        Op::Shl => shift().map_or_else(KnownBits::default, |amount| {
            (operand(0).map(|bits| bits << amount)).with_trailing_zeros(amount as u32)
        }),
        Op::LShr => match shift() {
            Some(amount) => {
                let mut known = operand(0).map(|bits| bits >> amount);
                known.zeros |= !(ty.lane_mask() >> amount);
                known
            }
            None => KnownBits::at_most(operand(0).maximum(ty)),
        },
        Op::AShr => shift().map_or_else(KnownBits::default, |amount| {
            operand(0).map(|bits| (ty.signed(bits) >> amount) as u128)
        }),
        Op::UDiv => KnownBits::at_most(operand(0).maximum(ty) / constant().unwrap_or(1).max(1)),
        Op::URem => KnownBits::at_most(operand(1).maximum(ty).saturating_sub(1)),
        Op::UMin => KnownBits::at_most(operand(0).maximum(ty).min(operand(1).maximum(ty))),
        Op::SMax => {
            let (a, b) = (operand(0), operand(1));
            let mut known = a.common(b);
            known.zeros |= (a.zeros | b.zeros) & sign_bit(ty);
            known
        }
        Op::SMin | Op::UMax => operand(0).common(operand(1)),
        Op::Select => operand(1).common(operand(2)),
        Op::Ctlz | Op::Cttz | Op::Ctpop => KnownBits::at_most(ty.lane_bits().into()),
        Op::ZExt => {
            let mut known = operand(0);
            known.zeros |= !source.lane_mask();
            known
        }
        Op::SExt => operand(0).map(sign_extend),
        Op::Trunc | Op::Splat | Op::ExtractLane => operand(0),
        _ => KnownBits::default(),
    }
}

/// A phi that is stepped by a constant keeps the low zeros of both, and its sign if it cannot wrap.
fn counter(function: &Function, phi: Value, depth: u32) -> Option<KnownBits> {
    let counter = Induction::of(function, phi).filter(|counter| counter.op == Op::Add)?;
    let (step, next) = (function.as_bits(counter.step)?, counter.next);
    let start = search(function, counter.start, depth - 1);
    let sign = sign_bit(function.ty(phi));
    let keeps_sign = function.flags(next).contains(Flags::NSW) && step & sign == 0;
    let known = KnownBits::zeros(if keeps_sign { start.zeros & sign } else { 0 });
    Some(known.with_trailing_zeros(start.trailing_zeros().min(step.trailing_zeros())))
}
