//! Vector instructions whose result has lanes half as wide as their source's.
//!
//! Each has a form that fills the high half of a register, which saves a `Concat`.

use dialects::{Op, Signedness};

use super::{Selector, both_orders, by_sign};
use crate::{
    aarch64::{shape::Shape, table::op},
    ir::Value,
    mir::{Family, Operand, VReg},
};

/// What a clamp reads its source as, and the kind of narrow range that it clamps to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Saturation {
    Signed,
    Unsigned,
    SignedToUnsigned,
}

impl Saturation {
    /// The families that narrow, and that shift first.
    fn families(self) -> [Family; 2] {
        match self {
            Self::Signed => [op::SQXTN, op::SQXTN_SHIFTED],
            Self::Unsigned => [op::UQXTN, op::UQXTN_SHIFTED],
            Self::SignedToUnsigned => [op::SQXTUN, op::SQXTUN_SHIFTED],
        }
    }

    /// What the steps before the last do, when lanes narrow more than once.
    fn earlier(self) -> Self {
        if self == Self::Unsigned {
            self
        } else {
            Self::Signed
        }
    }
}

/// An instruction that narrows, but for the half that it writes.
struct Narrowing {
    family: Family,
    source: VReg,
    shift: Option<u32>,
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
                    if [first, second] == [bits; 2] && self.as_rounded(a, bits).is_none() =>
                {
                    return Some(self.apply_to(op::UZP2, shape, [a, b]));
                }
                [None, None]
                    if self.saturation(second, bits).is_none()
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

    /// The register whose halves these are.
    fn as_halves(&self, [low, high]: [Value; 2]) -> Option<Value> {
        let ([whole, first], [other, second]) = (
            self.function.matches(low, Op::Slice)?,
            self.function.matches(high, Op::Slice)?,
        );
        (whole == other && self.is_zero(first) && !self.is_zero(second)).then_some(whole)
    }

    fn narrow_into(&mut self, low: Option<VReg>, shape: Shape, narrowing: Narrowing) -> VReg {
        let shift = narrowing.shift.map(|amount| i64::from(amount).into());
        let registers = low.into_iter().chain([narrowing.source]).map(Operand::from);
        self.build(narrowing.family.row(shape), registers.chain(shift))
    }

    fn narrowing(&mut self, wide: Value) -> Narrowing {
        let bits = self.ty(wide).lane_bits() / 2;
        if let Some(saturation) = self.saturation(wide, bits) {
            return self.saturating(wide, bits, saturation);
        }
        let (family, source, shift) = match self.absorb_right_shift(wide) {
            Some((sum, amount)) => match self.as_rounded(sum, amount) {
                Some(source) => (op::ROUNDING_XTN_SHIFTED, source, Some(amount)),
                None => (op::XTN_SHIFTED, sum, Some(amount)),
            },
            None => (op::XTN, wide, None),
        };
        Narrowing {
            family,
            source: self.reg(source),
            shift,
        }
    }

    /// A right shift of at most half a lane, so that what it shifts in is cut off.
    fn absorb_right_shift(&self, wide: Value) -> Option<(Value, u32)> {
        let shift = self
            .absorb_shift(wide, Op::LShr)
            .or(self.absorb_shift(wide, Op::AShr));
        shift.filter(|&(_, amount)| amount <= self.ty(wide).lane_bits() / 2)
    }

    /// The other operand of `sum`, if it adds half of what a shift by `amount` drops.
    fn as_rounded(&self, sum: Value, amount: u32) -> Option<Value> {
        let [source, half] = self.absorb(sum, Op::Add)?;
        (self.function.as_bits(half) == Some(1 << (amount - 1))).then_some(source)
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
        let rounded = match self.as_rounded(sum, 1) {
            Some(inner) => self.function.matches(inner, Op::Add),
            None => both_orders(terms)
                .into_iter()
                .find_map(|[a, b]| Some([a, self.as_rounded(b, 1)?])),
        };
        let (sources, signedness) = self.as_extended_pair(rounded?)?;
        Some((by_sign(signedness, op::SRHADD, op::URHADD), sources))
    }

    /// How `value` is clamped to lanes of `bits`, perhaps before other steps narrowed it.
    fn saturation(&self, value: Value, bits: u32) -> Option<Saturation> {
        let operands = self.function.operands(value);
        match self.function.op(value).filter(|_| self.can_absorb(value))? {
            Op::Trunc => self.saturation(operands[0], bits),
            Op::Concat if self.ty(value).bits() == 128 => {
                let [low, high] = [0, 1].map(|half| {
                    let [wide] = self.absorb(operands[half], Op::Trunc)?;
                    self.saturation(wide, bits)
                });
                low.filter(|_| low == high)
            }
            _ => Some(self.as_clamp(value, bits)?.1),
        }
    }

    fn as_clamp(&self, value: Value, bits: u32) -> Option<(Value, Saturation)> {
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

    /// The step that narrows `wide`, which has a `saturation`. Each step does the clamping.
    fn saturating(&mut self, wide: Value, bits: u32, saturation: Saturation) -> Narrowing {
        let [plain, shifted] = saturation.families();
        let (ty, operands) = (self.ty(wide), self.function.operands(wide));
        let op = self.function.op(wide);
        let mut step = |narrowed: Value, low: Option<VReg>| {
            let narrowing = self.saturating(
                self.function.operand(narrowed, 0),
                bits,
                saturation.earlier(),
            );
            self.narrow_into(low, Shape::vector(ty.lane_bits(), low.is_some()), narrowing)
        };
        let source = if op == Some(Op::Trunc) {
            step(wide, None)
        } else if op == Some(Op::Concat) {
            let low = step(operands[0], None);
            step(operands[1], Some(low))
        } else {
            let (source, _) = self
                .as_clamp(wide, bits)
                .expect("a saturation starts with a clamp");
            let signedness = if saturation == Saturation::Unsigned {
                Signedness::Unsigned
            } else {
                Signedness::Signed
            };
            let shift = self.absorb_shift(source, by_sign(signedness, Op::AShr, Op::LShr));
            if let Some((source, amount)) =
                shift.filter(|&(_, amount)| amount <= ty.lane_bits() / 2)
            {
                return Narrowing {
                    family: shifted,
                    source: self.reg(source),
                    shift: Some(amount),
                };
            }
            self.reg(source)
        };
        Narrowing {
            family: plain,
            source,
            shift: None,
        }
    }
}
