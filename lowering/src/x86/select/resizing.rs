//! Extensions and truncations of vectors of integers.

use dialects::{Op, Signedness, Type};

use super::{Selector, sources::Source};
use crate::{
    ir::Value,
    mir::{Family, VReg},
    operands,
    select::{Saturation, by_sign},
    x86::{
        fields::Address,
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

/// Whether two extensions in a row are one of the first's kind.
fn extends_alike(first: Signedness, second: Signedness) -> bool {
    first == second || first == Signedness::Unsigned
}

impl Selector<'_> {
    /// One instruction does several steps of an extension.
    pub(super) fn widen(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        let (mut source, mut signedness) = self.as_extension(value).expect("the root is one");
        let loaded = self.loaded_part(source, signedness);
        if let Some((_, _, own)) = loaded {
            signedness = own;
        }
        while let Some((inner, inner_signedness)) = self.as_extension(source)
            && self.can_absorb(source)
            && loaded.is_none()
            && extends_alike(inner_signedness, signedness)
        {
            (source, signedness) = (inner, inner_signedness);
        }
        let family = match Size::of_lane(ty) {
            Size::Q => by_sign(signedness, op::PMOVSX_Q, op::PMOVZX_Q),
            Size::D => by_sign(signedness, op::PMOVSX_D, op::PMOVZX_D),
            _ => by_sign(signedness, op::PMOVSX_W, op::PMOVZX_W),
        };
        let row = |narrow| family.row(Width::of(ty).with_lanes(Size::of_lane(narrow)));
        match loaded {
            Some((address, narrow, _)) => self.apply(row(narrow), [], Source::Memory(address)),
            None => self.apply_to(row(self.ty(source)), [], source),
        }
    }

    /// Where `part` is in memory, if slices and extensions make it of a load, with that load's
    /// type and how it is extended in all. Reading it again takes no shuffle.
    fn loaded_part(
        &mut self,
        mut part: Value,
        mut signedness: Signedness,
    ) -> Option<(Address, Type, Signedness)> {
        // A row reads half a register, or less.
        (2 * self.ty(part).bytes() >= 16).then_some(())?;
        let mut first_lane = 0;
        loop {
            if let Some([whole, start]) = self.function.matches(part, Op::Slice) {
                (part, first_lane) = (whole, first_lane + self.function.as_signed(start)?);
            } else if let Some((inner, own)) = self.as_extension(part) {
                extends_alike(own, signedness).then_some(())?;
                (part, signedness) = (inner, own);
            } else {
                let (ty, address) = (self.ty(part), self.repeat_load(part)?);
                let address =
                    self.address_past(address, first_lane * i64::from(ty.scalar().bytes()));
                return Some((address, ty, signedness));
            }
        }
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
