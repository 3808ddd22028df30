//! Vector instructions whose result has lanes half as wide as their source's.
//!
//! Each has a form that fills the high half of a register, which saves a `Concat`.

use dialects::Op;

use super::{Selector, by_sign};
use crate::{
    aarch64::{shape::Shape, table::op},
    ir::Value,
    mir::{Family, Operand, VReg},
    select::Saturation,
};

/// The families that clamp and narrow, without and with a shift first, and that shift.
fn saturating(saturation: Saturation) -> (Family, Family, Op) {
    match saturation {
        Saturation::Signed => (op::SQXTN, op::SQXTN_SHIFTED, Op::AShr),
        Saturation::Unsigned => (op::UQXTN, op::UQXTN_SHIFTED, Op::LShr),
        Saturation::SignedToUnsigned => (op::SQXTUN, op::SQXTUN_SHIFTED, Op::AShr),
    }
}

/// An instruction that narrows, but for the half that it writes.
struct Narrowing {
    family: Family,
    source: VReg,
    /// A shift amount, or a second source.
    extra: Option<Operand>,
}

impl Selector<'_> {
    /// A `Trunc`.
    pub(super) fn narrow(&mut self, value: Value) -> VReg {
        let (shape, wide) = (self.shape(value), self.function.operand(value, 0));
        if let Some((family, sources)) = self.as_narrow_operation(wide) {
            return self.apply_to(family, shape, sources);
        }
        let narrowing = self.narrowing(wide);
        self.narrow_into(None, shape, narrowing)
    }

    /// `Concat(low, high)` of a whole register, if `high` narrows.
    pub(super) fn narrow_pair(&mut self, shape: Shape, [low, high]: [Value; 2]) -> Option<VReg> {
        if let Some([wide]) = self.absorb(high, Op::FTrunc) {
            return Some(self.apply_to(op::FCVTN, shape, [low, wide]));
        }
        let [second] = self.absorb(high, Op::Trunc)?;
        if let Some([first]) = self.absorb(low, Op::Trunc) {
            let bits = self.ty(low).lane_bits();
            if let [Some((family, lows)), Some((other, highs))] =
                [first, second].map(|wide| self.as_narrow_operation(wide))
                && family.row(shape) == other.row(shape)
                && let [Some(a), Some(b)] =
                    [0, 1].map(|index| self.as_halves([lows[index], highs[index]]))
            {
                return Some(self.apply_to(family, shape, [a, b]));
            }
            match [first, second].map(|wide| self.absorb_right_shift(wide)) {
                [Some((a, first)), Some((b, second))]
                    if [first, second] == [bits; 2] && self.absorb::<2>(b, Op::Add).is_none() =>
                {
                    return Some(self.apply_to(op::UZP2, shape, [a, b]));
                }
                [None, None]
                    if self.as_saturation(second, bits).is_none()
                        && self.as_narrow_operation(second).is_none() =>
                {
                    return Some(self.apply_to(op::UZP1, shape, [first, second]));
                }
                _ => {}
            }
        }
        if self.as_narrow_operation(second).is_some() {
            return None;
        }
        let (low, narrowing) = (self.reg(low), self.narrowing(second));
        Some(self.narrow_into(Some(low), shape, narrowing))
    }

    fn narrow_into(&mut self, low: Option<VReg>, shape: Shape, narrowing: Narrowing) -> VReg {
        let registers = low.into_iter().chain([narrowing.source]).map(Operand::from);
        self.build(
            narrowing.family.row(shape),
            registers.chain(narrowing.extra),
        )
    }

    fn narrowing(&mut self, wide: Value) -> Narrowing {
        let bits = self.ty(wide).lane_bits() / 2;
        let (family, source, shift) =
            if let Some((source, saturation)) = self.as_saturation(wide, bits) {
                let (plain, shifted, shift) = saturating(saturation);
                match self.absorb_shift(source, shift) {
                    Some((source, amount)) if amount <= bits => (shifted, source, Some(amount)),
                    _ => (plain, source, None),
                }
            } else if let Some((sum, amount)) = self.absorb_right_shift(wide) {
                match self.as_rounded(sum, amount) {
                    Some(source) => (op::ROUNDING_XTN_SHIFTED, source, Some(amount)),
                    None if amount == bits
                        && let Some([a, b]) = self.absorb(sum, Op::Add) =>
                    {
                        return Narrowing {
                            family: op::ADDHN,
                            source: self.reg(a),
                            extra: Some(self.reg(b).into()),
                        };
                    }
                    None => (op::XTN_SHIFTED, sum, Some(amount)),
                }
            } else {
                (op::XTN, wide, None)
            };
        Narrowing {
            family,
            source: self.reg(source),
            extra: shift.map(|amount| i64::from(amount).into()),
        }
    }

    /// A right shift of at most half a lane, so that what it shifts in is cut off.
    fn absorb_right_shift(&self, wide: Value) -> Option<(Value, u32)> {
        let shift = self
            .absorb_shift(wide, Op::LShr)
            .or(self.absorb_shift(wide, Op::AShr));
        shift.filter(|&(_, amount)| amount <= self.ty(wide).lane_bits() / 2)
    }

    /// The instruction on narrow lanes, if any, that gives the low half of each lane of `wide`.
    fn as_narrow_operation(&self, wide: Value) -> Option<(Family, [Value; 2])> {
        if let Some((sources, signedness)) = self.as_distance(wide) {
            return Some((by_sign(signedness, op::SABD, op::UABD), sources));
        }
        let (sum, _) = self
            .absorb_right_shift(wide)
            .filter(|&(_, amount)| amount == 1)?;
        let terms = self.function.matches(sum, Op::Add)?;
        if let Some((sources, signedness)) = self.as_extended_pair(terms) {
            return Some((by_sign(signedness, op::SHADD, op::UHADD), sources));
        }
        let (sources, signedness) = self.as_extended_pair(self.as_rounded_sum(sum)?)?;
        Some((by_sign(signedness, op::SRHADD, op::URHADD), sources))
    }
}
