//! Vector instructions whose lanes double or halve in width.
//!
//! The two halves of a wide product need the same even and odd multiplies. Each emits both, and
//! the repeats are dropped afterwards.

use dialects::{Op, Signedness};

use super::{Selector, both_orders, by_sign, lanes::Half};
use crate::{
    ir::Value,
    mir::VReg,
    operands,
    powerpc::{shape::Width, table::op},
    select::{LaneMask, Saturation},
};

impl Selector<'_> {
    /// The lanes of `half` as the even ones, between those of the same half of `odd`.
    fn interleave(&mut self, half: Half, odd: VReg, width: Width) -> VReg {
        let family = if half.is_left {
            op::MERGE_HIGH
        } else {
            op::MERGE_LOW
        };
        self.build(family.row(width), operands![odd, half.register])
    }

    /// Each lane of a short vector, twice.
    pub(super) fn doubled(&mut self, value: Value) -> VReg {
        if let Some(splat) = self.as_splat(value) {
            return self.reg(splat);
        }
        let half = self.half(value);
        self.interleave(half, half.register, Width::of_lane(self.ty(value)))
    }

    fn extend_half(&mut self, half: Half, width: Width, signedness: Signedness) -> VReg {
        if signedness == Signedness::Unsigned {
            let zero = self.bytes(0);
            return self.interleave(half, zero, width);
        }
        let family = if half.is_left {
            op::UNPACK_HIGH
        } else {
            op::UNPACK_LOW
        };
        self.build(family.row(width), operands![half.register])
    }

    pub(super) fn widen(&mut self, extension: Value) -> VReg {
        let (source, signedness) = self.as_extension(extension).expect("it is an extension");
        let half = self.half(source);
        self.extend_half(half, Width::of_lane(self.ty(source)), signedness)
    }

    /// An extension that is shifted into the upper half of each lane.
    pub(super) fn raise(&mut self, shifted: Value) -> Option<VReg> {
        let (extension, amount) = self.as_shift(shifted, Op::Shl)?;
        let (source, _) = self.as_extension(extension)?;
        (amount == self.ty(source).lane_bits()).then(|| {
            let (upper, register) = (self.half(source), self.bytes(0));
            let width = Width::of_lane(self.ty(source));
            self.interleave(Half { register, ..upper }, upper.register, width)
        })
    }

    /// The whole products of the even lanes, and of the odd ones.
    pub(super) fn even_and_odd(
        &mut self,
        [a, b]: [VReg; 2],
        width: Width,
        signedness: Signedness,
    ) -> [VReg; 2] {
        let families = by_sign(
            signedness,
            [op::EVEN_SIGNED, op::ODD_SIGNED],
            [op::EVEN_UNSIGNED, op::ODD_UNSIGNED],
        );
        families.map(|family| self.build(family.row(width), operands![a, b]))
    }

    pub(super) fn multiply_wide(&mut self, product: Value, signedness: Signedness) -> VReg {
        let factors = self.function.operand_array::<2>(product);
        let width = Width::of_lane(self.ty(factors[0]));
        let has_splat = factors
            .iter()
            .any(|&factor| self.as_splat(factor).is_some());
        if let Some((wholes, is_left)) = self.as_like_halves(factors).filter(|_| !has_splat) {
            let wholes = wholes.map(|whole| self.reg(whole));
            let [even, odd] = self.even_and_odd(wholes, width, signedness);
            return self.interleave(
                Half {
                    register: even,
                    is_left,
                },
                odd,
                Width::of_lane(self.ty(product)),
            );
        }
        let factors = factors.map(|factor| self.doubled(factor).into());
        self.build(
            by_sign(signedness, op::EVEN_SIGNED, op::EVEN_UNSIGNED).row(width),
            factors,
        )
    }

    /// The registers that two values are the same half of, and whether that is the left one.
    fn as_like_halves(&self, values: [Value; 2]) -> Option<([Value; 2], bool)> {
        let [a, b] = values.map(|value| {
            self.function
                .matches(value, Op::Slice)
                .filter(|&[whole, _]| self.ty(whole).bits() == 128)
        });
        let ([a, start], [b, other]) = (a?, b?);
        (start == other).then(|| ([a, b], !self.is_zero(start)))
    }

    /// `addend + product` as a multiply-sum, if that is a product of halfwords with a splat.
    pub(super) fn accumulate_wide(&mut self, addend: Value, product: Value) -> Option<VReg> {
        let Op::MulWide(signedness) = self.function.op(product)? else {
            return None;
        };
        if !self.can_absorb(product) || self.ty(product).lane_bits() != 32 {
            return None;
        }
        let orders = both_orders(self.function.operand_array(product));
        let (other, splat) = orders
            .into_iter()
            .find_map(|[other, splat]| Some((other, self.as_splat(splat)?)))?;
        // With zeros between the lanes, each sum has one product.
        let half = self.half(other);
        let operands = operands![
            self.extend_half(half, Width::H, Signedness::Unsigned),
            self.reg(splat),
            self.reg(addend)
        ];
        Some(self.build(by_sign(signedness, op::VMSUMSHM, op::VMSUMUHM), operands))
    }

    /// `abs(zext a - zext b)`, by a distance between the narrow lanes.
    pub(super) fn wide_distance(&mut self, value: Value) -> Option<VReg> {
        let (narrow, Signedness::Unsigned) = self.as_distance(value)? else {
            return None;
        };
        let (sources, is_left) = self.as_like_halves(narrow).unwrap_or((narrow, false));
        let width = Width::of_lane(self.ty(narrow[0]));
        let register = self.apply(op::VABSDU.row(width), sources);
        Some(self.extend_half(Half { register, is_left }, width, Signedness::Unsigned))
    }

    /// `Concat(low, high)` of a whole register, if both narrow.
    pub(super) fn narrow_pair(&mut self, halves: [Value; 2]) -> Option<VReg> {
        let sources = |op| match halves.map(|half| self.absorb(half, op)) {
            [Some([low]), Some([high])] => Some([low, high]),
            _ => None,
        };
        match (sources(Op::Trunc), sources(Op::FTrunc)) {
            (Some(wide), _) => Some(self.average(wide).unwrap_or_else(|| self.pack(wide))),
            (_, wide) => wide.map(|wide| self.narrow_floats(wide)),
        }
    }

    /// The halves of `(a + b + 1) >> 1` in wider lanes, as an average of `a` and `b`.
    fn average(&mut self, wide: [Value; 2]) -> Option<VReg> {
        let [low, high] = wide.map(|half| {
            let (sum, 1) = self
                .as_shift(half, Op::LShr)
                .or(self.as_shift(half, Op::AShr))?
            else {
                return None;
            };
            self.as_extended_pair(self.as_rounded_sum(sum)?)
        });
        let ((lows, signedness), (highs, other)) = (low?, high?);
        let [a, b] = [0, 1].map(|index| self.as_halves([lows[index], highs[index]]));
        let (sources, family) = ([a?, b?], by_sign(signedness, op::VAVGS, op::VAVGU));
        (signedness == other)
            .then(|| self.apply(family.row(Width::of_lane(self.ty(lows[0]))), sources))
    }

    /// Two vectors, truncated to half their width, in one register.
    pub(super) fn pack(&mut self, wide: [Value; 2]) -> VReg {
        let bits = self.ty(wide[0]).lane_bits() / 2;
        if let [Some((low, first)), Some((high, second))] =
            wide.map(|half| self.as_shift(half, Op::LShr))
            && [first, second] == [bits; 2]
        {
            let odd_lanes = (0..128 / bits as usize).map(|lane| Some(2 * lane + 1));
            let sources = [low, high].map(|half| self.reg(half));
            return self.look_up(LaneMask::new(bits as usize / 8, odd_lanes), sources);
        }
        let (family, [low, high]) = match wide.map(|half| self.as_saturation(half, bits)) {
            [Some((low, saturation)), Some((high, other))] if saturation == other => {
                let family = match saturation {
                    Saturation::Signed => op::PACK_SIGNED,
                    Saturation::Unsigned => op::PACK_UNSIGNED,
                    Saturation::SignedToUnsigned => op::PACK_TO_UNSIGNED,
                };
                (family, [low, high])
            }
            _ => (op::PACK, wide),
        };
        self.apply(family.row(Width::of_bytes(bits / 8)), [high, low])
    }
}
