//! Recognizes the shapes that several targets have instructions for. Nothing here emits code.

use dialects::{Flags, FloatCondition, Op, Signedness, Type};

use super::{Selection, Selector};
use crate::{
    ir::{Function, Opcode, SymbolKind, Value},
    mir::{Operand, Reference},
};

const SEARCH_DEPTH: u32 = 3;
/// An offset up to this may go in a relocation, with no fear of leaving the code model's range.
const LARGEST_ADDEND: i64 = 1 << 20;

/// What a clamp reads its source as, and the kind of narrow range that it clamps to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Saturation {
    Signed,
    Unsigned,
    SignedToUnsigned,
}

impl<T: Selection> Selector<'_, T> {
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    #[inline]
    pub fn is_zero(&self, value: Value) -> bool {
        self.function.as_bits(value) == Some(0)
    }

    /// Whether `value` is a zero of either sign, which compare alike.
    pub fn is_float_zero(&self, value: Value) -> bool {
        let magnitude = self.ty(value).lane_mask() >> 1;
        self.function
            .as_bits(value)
            .is_some_and(|bits| bits & magnitude == 0)
    }

    /// The operand of `value` and a constant amount, if it is the shift `op` within the width.
    #[inline]
    pub fn as_shift(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        let [shifted, amount] = self.function.matches(value, op)?;
        let amount = self.function.as_bits(amount)?;
        (1..self.ty(value).lane_bits().into())
            .contains(&amount)
            .then_some((shifted, amount as u32))
    }

    /// The same if the root can absorb it.
    #[inline]
    pub fn absorb_shift(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        self.as_shift(value, op).filter(|_| self.can_absorb(value))
    }

    /// The operand of `value`, if that is an extension.
    #[inline]
    pub fn as_extension(&self, value: Value) -> Option<(Value, Signedness)> {
        let signedness = match self.function.op(value)? {
            Op::SExt => Signedness::Signed,
            Op::ZExt => Signedness::Unsigned,
            _ => return None,
        };
        Some((self.function.operand(value, 0), signedness))
    }

    /// The operand of `value`, if that inverts every bit.
    #[inline]
    pub fn as_not(&self, value: Value) -> Option<Value> {
        let [inverted, mask] = self.function.matches(value, Op::Xor)?;
        (self.function.as_signed(mask) == Some(-1)).then_some(inverted)
    }

    /// Two values as narrow ones that are extended alike.
    pub fn as_extended_pair(&self, [a, b]: [Value; 2]) -> Option<([Value; 2], Signedness)> {
        let ((a, signedness), (b, other)) = (self.as_extension(a)?, self.as_extension(b)?);
        (signedness == other).then_some(([a, b], signedness))
    }

    /// `abs(ext a - ext b)` as `a` and `b`.
    pub fn as_distance(&self, value: Value) -> Option<([Value; 2], Signedness)> {
        let [difference] = self.function.matches(value, Op::Abs)?;
        self.as_extended_pair(self.function.matches(difference, Op::Sub)?)
    }

    /// The other operand of `sum`, if it adds half of what a shift by `amount` drops.
    pub fn as_rounded(&self, sum: Value, amount: u32) -> Option<Value> {
        let [source, half] = self.absorb(sum, Op::Add)?;
        (self.function.as_bits(half) == Some(1 << (amount - 1))).then_some(source)
    }

    /// `a + b + 1`, in any order, as `a` and `b`.
    pub fn as_rounded_sum(&self, sum: Value) -> Option<[Value; 2]> {
        match self.as_rounded(sum, 1) {
            Some(inner) => self.function.matches(inner, Op::Add),
            None => both_orders(self.function.matches(sum, Op::Add)?)
                .into_iter()
                .find_map(|[a, b]| Some([a, self.as_rounded(b, 1)?])),
        }
    }

    /// The register whose halves these are.
    pub fn as_halves(&self, [low, high]: [Value; 2]) -> Option<Value> {
        let ([whole, first], [other, second]) = (
            self.function.matches(low, Op::Slice)?,
            self.function.matches(high, Op::Slice)?,
        );
        (whole == other && self.is_zero(first) && !self.is_zero(second)).then_some(whole)
    }

    /// The source of `value`, if that clamps it to what lanes of `bits` hold.
    pub fn as_saturation(&self, value: Value, bits: u32) -> Option<(Value, Saturation)> {
        let bounded = |value, op| {
            let [source, bound] = self.absorb(value, op)?;
            Some((source, self.function.as_signed(bound)?))
        };
        let (unsigned_max, signed_max) = ((1 << bits) - 1, (1 << (bits - 1)) - 1);
        if let Some((inner, high)) = bounded(value, Op::UMin) {
            return (high == unsigned_max).then(|| match bounded(inner, Op::SMax) {
                Some((source, 0)) => (source, Saturation::SignedToUnsigned),
                _ => (inner, Saturation::Unsigned),
            });
        }
        let (source, low, high) = match bounded(value, Op::SMin) {
            Some((inner, high)) => {
                bounded(inner, Op::SMax).map(|(source, low)| (source, low, high))?
            }
            None => {
                let (inner, low) = bounded(value, Op::SMax)?;
                bounded(inner, Op::SMin).map(|(source, high)| (source, low, high))?
            }
        };
        if (low, high) == (0, unsigned_max) {
            Some((source, Saturation::SignedToUnsigned))
        } else {
            ((low, high) == (!signed_max, signed_max)).then_some((source, Saturation::Signed))
        }
    }

    /// The vector and the lane that `value` is extracted from.
    #[inline]
    pub fn as_lane(&self, value: Value) -> Option<(Value, i64)> {
        let [vector, lane] = self.function.matches(value, Op::ExtractLane)?;
        Some(self.unsliced(vector, self.function.as_bits(lane)? as i64))
    }

    /// A lane of `vector`, as a lane of the register that it is sliced from.
    pub fn unsliced(&self, vector: Value, lane: i64) -> (Value, i64) {
        match self.function.matches(vector, Op::Slice) {
            Some([whole, start]) => (
                whole,
                lane + self.function.as_bits(start).unwrap_or(0) as i64,
            ),
            None => (vector, lane),
        }
    }

    pub fn is_comparison(&self, value: Value) -> bool {
        matches!(self.function.op(value), Some(Op::ICmp(_) | Op::FCmp(_)))
    }

    /// The condition of the comparison `value`, simplified if it may ignore NaNs.
    pub fn float_condition(&self, value: Value) -> FloatCondition {
        use FloatCondition::*;
        let Some(Op::FCmp(condition)) = self.function.op(value) else {
            unreachable!("the value compares floats");
        };
        match condition {
            _ if !self.function.flags(value).contains(Flags::NNAN) => condition,
            One => Une,
            Ueq => Oeq,
            Ugt => Ogt,
            Uge => Oge,
            Ult => Olt,
            Ule => Ole,
            _ => condition,
        }
    }

    /// `value` without its negation, and whether it had one.
    #[inline]
    pub fn without_sign(&self, value: Value) -> (Value, bool) {
        self.function
            .matches(value, Op::FNeg)
            .map_or((value, false), |[inner]| (inner, true))
    }

    /// Whether `value` is surely no signalling NaN, on a machine whose arithmetic quiets them in
    /// all operations but the `transparent` ones.
    pub fn never_signals(&self, value: Value, transparent: &[Op]) -> bool {
        self.never_signals_within(value, transparent, SEARCH_DEPTH)
    }

    fn never_signals_within(&self, value: Value, transparent: &[Op], depth: u32) -> bool {
        use Op::*;
        let (function, ty) = (self.function, self.ty(value));
        let all = |operands: &[Value]| {
            depth > 0
                && operands.len() <= 3
                && operands
                    .iter()
                    .all(|&operand| self.never_signals_within(operand, transparent, depth - 1))
        };
        let operands = function.operands(value);
        match function.opcode(value) {
            Opcode::Constant(_) => function.as_constant(value).is_some_and(|constant| {
                (0..ty.lanes() as usize)
                    .all(|lane| !ty.format().to_f64(constant.lane(lane)).is_nan())
            }),
            Opcode::Undefined => true,
            Opcode::Phi | Opcode::Pure(Concat) => all(operands),
            Opcode::Pure(Select) => all(&operands[1..]),
            Opcode::Pure(Shuffle | InsertLane) => all(&operands[..2]),
            Opcode::Pure(FNeg | FAbs | CopySign | Splat | ExtractLane | Slice | Freeze) => {
                all(&operands[..1])
            }
            Opcode::Pure(op) if transparent.contains(&op) => all(operands),
            Opcode::Pure(op) => op != Bitcast,
            _ => false,
        }
    }

    /// `base + offset` as an operand, if the finishing pass or the linker can work it out.
    #[inline]
    pub fn fixed_address(&self, base: Value, offset: i64) -> Option<Operand> {
        match self.function.opcode(base) {
            Opcode::Slot(slot) if self.function.slots[slot].align_log2 <= 4 => {
                Some(Operand::Slot(slot, offset.try_into().ok()?))
            }
            Opcode::Symbol(id) => {
                let symbol = &self.symbols[id];
                let is_fixed = symbol.is_near() && symbol.kind != SymbolKind::ThreadLocal;
                (is_fixed && (0..LARGEST_ADDEND).contains(&offset))
                    .then_some(Operand::Address(Reference::Symbol(id), offset as i32))
            }
            _ => None,
        }
    }

    /// `a & mask | b & !mask` as `[mask, a, b]`, if the root can absorb both sides of the `Or`.
    pub fn absorb_merge(&self, sides: [Value; 2]) -> Option<[Value; 3]> {
        both_orders(sides).into_iter().find_map(|[set, clear]| {
            let (set, clear) = (self.absorb(set, Op::And)?, self.absorb(clear, Op::And)?);
            both_orders(clear).into_iter().find_map(|[b, inverse]| {
                let mask = self.as_not(inverse)?;
                let [a, _] = both_orders(set)
                    .into_iter()
                    .find(|&[_, other]| other == mask)?;
                Some([mask, a, b])
            })
        })
    }
}

impl Function {
    /// The operands of `value` and whether both must hold, if it is an `and` or `or` of conditions.
    pub fn as_junction(&self, value: Value) -> Option<([Value; 2], bool)> {
        let operands = self.operands(value);
        Some(match self.op(value)? {
            Op::And => ([operands[0], operands[1]], true),
            Op::Or => ([operands[0], operands[1]], false),
            Op::Select if self.as_bits(operands[2]) == Some(0) => {
                ([operands[0], operands[1]], true)
            }
            Op::Select if self.as_bits(operands[1]) == Some(1) => {
                ([operands[0], operands[2]], false)
            }
            _ => return None,
        })
    }
}

/// Picks the signed or the unsigned one of two things.
#[inline]
pub fn by_sign<T>(signedness: Signedness, signed: T, unsigned: T) -> T {
    match signedness {
        Signedness::Signed => signed,
        Signedness::Unsigned => unsigned,
    }
}

/// The operands of a commutative operation, in each order.
#[inline]
pub fn both_orders([a, b]: [Value; 2]) -> [[Value; 2]; 2] {
    [[a, b], [b, a]]
}
