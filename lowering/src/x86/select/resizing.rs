//! Extensions and truncations of vectors of integers.

use dialects::{Op, Signedness, Type};

use super::Selector;
use crate::{
    ir::Value,
    mir::{Family, VReg},
    operands,
    select::{Saturation, by_sign},
    x86::{
        shape::{Shape, Size, Width},
        table::op,
    },
};

/// The control of `vshufps` that takes the even doublewords of both sources.
const EVEN_WORDS: i64 = 0b10_00_10_00;
/// The control of `vpermq` that puts the results of two halves in order.
pub const MIDDLE_EXCHANGED: i64 = 0b11_01_10_00;

/// How the lanes of a register come to be in range for a pack.
#[derive(Clone, Copy, PartialEq)]
enum Narrowing {
    Signed,
    Unsigned,
    /// Their high halves must be cleared first.
    Masked,
}

impl Selector<'_> {
    /// One instruction does several steps of an extension.
    pub(super) fn widen(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        let (mut source, mut signedness) = self.as_extension(value).expect("the root is one");
        while let Some((inner, inner_signedness)) = self.as_extension(source)
            && self.can_absorb(source)
            && (inner_signedness == signedness || inner_signedness == Signedness::Unsigned)
        {
            (source, signedness) = (inner, inner_signedness);
        }
        let family = match Size::of_lane(ty) {
            Size::Q => by_sign(signedness, op::PMOVSX_Q, op::PMOVZX_Q),
            Size::D => by_sign(signedness, op::PMOVSX_D, op::PMOVZX_D),
            _ => by_sign(signedness, op::PMOVSX_W, op::PMOVZX_W),
        };
        let shape = Width::of(ty).with_lanes(Size::of_lane(self.ty(source)));
        self.apply_to(family.row(shape), [], source)
    }

    pub(super) fn narrow(&mut self, wide: Value) -> VReg {
        let ty = self.ty(wide);
        if ty.lane_bits() == 64 {
            let low = self.reg(wide);
            let high = if ty.bytes() > 16 {
                self.high_half(low)
            } else {
                low
            };
            return self.build(op::SHUFPS_X, operands![low, EVEN_WORDS, high]);
        }
        let (source, how) = self.narrowing(wide);
        let source = self.in_range(source, how);
        self.pack(packer(how), ty, source)
    }

    /// Two truncations of whole registers, side by side.
    pub(super) fn narrow_both(&mut self, [low, high]: [Value; 2]) -> Option<VReg> {
        let ([low], [high]) = (self.absorb(low, Op::Trunc)?, self.absorb(high, Op::Trunc)?);
        let ty = Some(self.ty(low)).filter(|ty| ty.bytes() >= 16)?;
        let width = Width::of(ty);
        let packed = if ty.lane_bits() == 64 {
            let operands = operands![self.reg(low), EVEN_WORDS, self.reg(high)];
            self.build(op::SHUFPS.row(width), operands)
        } else {
            let mut plans = [low, high].map(|wide| self.narrowing(wide));
            if plans[0].1 != plans[1].1 {
                plans = [low, high].map(|wide| (wide, Narrowing::Masked));
            }
            let [low, high] = plans.map(|(source, how)| self.in_range(source, how));
            self.combine(packer(plans[0].1).row(Shape::of(ty)), low, high)
        };
        Some(match width {
            Width::X => packed,
            Width::Y => self.build(op::PERMQ_Y, operands![MIDDLE_EXCHANGED, packed]),
        })
    }

    /// Packs the lanes of one register of type `ty` into 16 bytes or fewer.
    pub(super) fn pack(&mut self, family: Family, ty: Type, source: VReg) -> VReg {
        let high = if ty.bytes() > 16 {
            self.high_half(source)
        } else {
            source
        };
        self.combine(
            family.row(Width::X.with_lanes(Size::of_lane(ty))),
            source,
            high,
        )
    }

    /// What to pack in order to truncate `wide`, and how.
    fn narrowing(&self, wide: Value) -> (Value, Narrowing) {
        let half = self.ty(wide).lane_bits() / 2;
        match self.as_saturation(wide, half) {
            Some((source, Saturation::Signed)) => (source, Narrowing::Signed),
            Some((source, Saturation::SignedToUnsigned)) => (source, Narrowing::Unsigned),
            _ if self.lane_bits_used(wide) <= half => (wide, Narrowing::Unsigned),
            _ if self.signed_lane_bits(wide) <= half => (wide, Narrowing::Signed),
            _ => (wide, Narrowing::Masked),
        }
    }

    fn in_range(&mut self, source: Value, how: Narrowing) -> VReg {
        let ty = self.ty(source);
        if how != Narrowing::Masked {
            return self.reg(source);
        }
        let low_half = self.lanes_of(
            Width::of(ty),
            Size::of_lane(ty),
            (1 << (ty.lane_bits() / 2)) - 1,
        );
        self.apply_to(op::PAND.row(Width::of(ty)), operands![low_half], source)
    }
}

fn packer(how: Narrowing) -> Family {
    match how {
        Narrowing::Signed => op::PACKSS,
        _ => op::PACKUS,
    }
}
