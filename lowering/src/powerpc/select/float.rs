//! Float arithmetic, on scalars and vectors. Every pattern here is exact.

use dialects::{Flags, Op};

use super::Selector;
use crate::{
    cpu::Floats,
    ir::Value,
    mir::VReg,
    operands,
    powerpc::{
        registers::class_for,
        shape::{FUSED_FORMS, Shape},
        table::op,
    },
};

/// The operations that pass a signalling NaN on as it is.
const TRANSPARENT: [Op; 3] = [Op::FExt, Op::Minimum, Op::Maximum];

impl Floats for Selector<'_> {
    fn float(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (shape, first) = (Shape::of(self.ty(value)), self.function.operand(value, 0));
        Some(match op {
            Op::Fma | Op::FMulAdd => self.fused(value, false),
            Op::FNeg => match self.function.op(first).filter(|_| self.can_absorb(first)) {
                Some(Op::Fma | Op::FMulAdd) => self.fused(first, true),
                Some(Op::FAbs) => self.direct::<1>(op::FNABS.row(shape), first),
                _ => return None,
            },
            Op::Minimum => self.direct::<2>(op::XSMINJDP, value),
            Op::Maximum => self.direct::<2>(op::XSMAXJDP, value),
            Op::MinNum | Op::MaxNum => {
                let operands = self
                    .function
                    .operand_array::<2>(value)
                    .map(|operand| self.quieted(operand).into());
                let family = if op == Op::MinNum { op::FMIN } else { op::FMAX };
                self.build(family.row(shape), operands)
            }
            Op::CopySign => self.apply(
                op::FCPSGN.row(shape),
                [self.function.operand(value, 1), first],
            ),
            _ => return None,
        })
    }
}

impl Selector<'_> {
    /// The negated forms negate the rounded result, so none can take a negated factor.
    fn fused(&mut self, value: Value, is_negated: bool) -> VReg {
        let (ty, [a, b, addend]) = (self.ty(value), self.function.operand_array(value));
        let (addend, subtracts) = self.without_sign(addend);
        let (form, shape) = (
            usize::from(is_negated) << 1 | usize::from(subtracts),
            Shape::of(ty),
        );
        let (opcode, [a, b]) = match [addend, a, b].map(|operand| self.is_last_use(operand)) {
            [true, _, _] => (op::FUSED_ON_ADDEND, [a, b]),
            [_, true, _] => (op::FUSED_ON_FACTOR, [a, b]),
            [_, _, true] => (op::FUSED_ON_FACTOR, [b, a]),
            _ => match FUSED_FORMS[form][2].member(shape) {
                Some(classic) => return self.apply(classic, [a, b, addend]),
                None => (op::FUSED_ON_ADDEND, [a, b]),
            },
        };
        let operands = operands![
            self.reg(a),
            self.reg(b),
            self.reg(addend),
            form as i64,
            shape as i64
        ];
        self.build_in(class_for(ty), opcode, operands)
    }

    /// `value`, made a quiet NaN if it is a signalling one, which `xsmaxdp` would not ignore.
    fn quieted(&mut self, value: Value) -> VReg {
        if self.function.flags(self.root()).contains(Flags::NNAN)
            || self.never_signals(value, &TRANSPARENT)
        {
            self.reg(value)
        } else {
            self.apply(op::FMAX.row(Shape::of(self.ty(value))), [value, value])
        }
    }
}
