//! Vector instructions whose result has lanes twice as wide as their sources'.
//!
//! Each has a form that reads the high halves of whole registers, which saves their `Slice`s.

use dialects::{Op, Signedness};

use super::{Selector, both_orders, by_sign};
use crate::{
    aarch64::{shape::Shape, table::op},
    ir::Value,
    mir::{Family, Operand, VReg},
    operands,
};

impl Selector<'_> {
    /// The whole register that `value` is the high half of.
    fn as_high_half(&self, value: Value) -> Option<Value> {
        let [whole, start] = self.function.matches(value, Op::Slice)?;
        (self.ty(whole).bits() == 128 && !self.is_zero(start)).then_some(whole)
    }

    /// The registers for the narrow sources of one instruction, and the shape that reads them.
    pub(super) fn narrow_sources<const N: usize>(
        &mut self,
        sources: [Value; N],
    ) -> (Shape, [VReg; N]) {
        let is_high = |&source: &Value| self.as_high_half(source).is_some();
        // Both halves of a splat are alike.
        let is_either = |source: &Value| is_high(source) || self.is_whole_splat(*source);
        let uses_high = sources.iter().any(is_high) && sources.iter().all(is_either);
        let ty = self.ty(sources[0]);
        let registers = sources.map(|source| match self.function.as_packed(source) {
            _ if !uses_high => self.reg(source),
            Some(bits) => self.literal(ty.vector(2 * ty.lanes()), bits << 64 | bits),
            None => self.reg(self.as_high_half(source).unwrap_or(source)),
        });
        (Shape::vector(ty.lane_bits(), uses_high), registers)
    }

    /// An extension, and then a shift by at most the narrow lanes' width.
    pub(super) fn widen(&mut self, extension: Value, shift: u32) -> VReg {
        let (source, signedness) = self.as_extension(extension).expect("it is an extension");
        let is_whole_lane = shift == self.ty(source).lane_bits();
        let (shape, [source]) = self.narrow_sources([source]);
        if is_whole_lane {
            return self.apply(op::RAISE, shape, operands![source]);
        }
        self.apply(
            by_sign(signedness, op::SSHLL, op::USHLL),
            shape,
            operands![source, i64::from(shift)],
        )
    }

    pub(super) fn multiply_wide(&mut self, product: Value, signedness: Signedness) -> VReg {
        let families = by_sign(
            signedness,
            [op::SMULL, op::SMULL_LANE],
            [op::UMULL, op::UMULL_LANE],
        );
        self.wide_product(None, product, families)
    }

    /// `addend` plus or minus `product`, if that is a `MulWide` to absorb.
    pub(super) fn accumulate_wide(
        &mut self,
        addend: Value,
        product: Value,
        subtracts: bool,
    ) -> Option<VReg> {
        let Op::MulWide(signedness) = self
            .function
            .op(product)
            .filter(|_| self.can_absorb(product))?
        else {
            return None;
        };
        let families = if subtracts {
            by_sign(
                signedness,
                [op::SMLSL, op::SMLSL_LANE],
                [op::UMLSL, op::UMLSL_LANE],
            )
        } else {
            by_sign(
                signedness,
                [op::SMLAL, op::SMLAL_LANE],
                [op::UMLAL, op::UMLAL_LANE],
            )
        };
        let addend = self.reg(addend).into();
        Some(self.wide_product(Some(addend), product, families))
    }

    fn wide_product(
        &mut self,
        addend: Option<Operand>,
        product: Value,
        [plain, by_element]: [Family; 2],
    ) -> VReg {
        let factors = self.function.operand_array(product);
        if let Some((other, source, lane)) = self.by_element(factors) {
            let (shape, [other]) = self.narrow_sources([other]);
            let factors = operands![other, self.reg(source), lane];
            return self.build(by_element.row(shape), addend.into_iter().chain(factors));
        }
        let (shape, factors) = self.narrow_sources(factors);
        self.build(
            plain.row(shape),
            addend.into_iter().chain(factors.map(Operand::from)),
        )
    }

    /// A sum or difference with one or both operands extended.
    pub(super) fn add_wide(&mut self, operands: [Value; 2], subtracts: bool) -> Option<VReg> {
        let [both, last] = if subtracts {
            [[op::SSUBL, op::USUBL], [op::SSUBW, op::USUBW]]
        } else {
            [[op::SADDL, op::UADDL], [op::SADDW, op::UADDW]]
        };
        if let Some((narrow, signedness)) = self.as_extended_pair(operands)
            && self.as_high_half(narrow[0]).is_some() == self.as_high_half(narrow[1]).is_some()
        {
            let (shape, [a, b]) = self.narrow_sources(narrow);
            return Some(self.apply(
                by_sign(signedness, both[0], both[1]),
                shape,
                operands![a, b],
            ));
        }
        let orders = both_orders(operands)
            .into_iter()
            .take(if subtracts { 1 } else { 2 });
        let mut extended =
            orders.filter_map(|[wide, other]| Some((wide, self.as_extension(other)?)));
        let (wide, (narrow, signedness)) = extended.next()?;
        let (wide, (shape, [narrow])) = (self.reg(wide), self.narrow_sources([narrow]));
        Some(self.apply(
            by_sign(signedness, last[0], last[1]),
            shape,
            operands![wide, narrow],
        ))
    }

    pub(super) fn wide_distance(&mut self, value: Value) -> Option<VReg> {
        let (narrow, signedness) = self.as_distance(value)?;
        let (shape, [a, b]) = self.narrow_sources(narrow);
        Some(self.apply(
            by_sign(signedness, op::SABDL, op::UABDL),
            shape,
            operands![a, b],
        ))
    }
}
