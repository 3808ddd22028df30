//! Conditional branches and jump tables.

use dialects::{IntCondition, Op, Signedness};

use super::Selector;
use crate::{
    aarch64::{shape::Shape, table::op},
    cfg::Block,
    cpu::Branches,
    ir::Value,
    mir::{Reference, VReg},
    operands,
};

impl Branches for Selector<'_> {
    fn branch(&mut self, flag: Value, if_true: Block, if_false: Block) -> Block {
        let (flag, taken, other) = match self.as_not(flag) {
            Some(inner) => (inner, if_false, if_true),
            None => (flag, if_true, if_false),
        };
        if let Some((source, bit, is_set)) = self.as_bit_test(flag) {
            let width = if bit < 32 { Shape::W } else { Shape::X };
            let (family, source) = (if is_set { op::TBNZ } else { op::TBZ }, self.reg(source));
            self.emit(family.row(width), operands![source, i64::from(bit), taken]);
        } else if !self.branch_on_zero(flag, taken) {
            let condition = self.test(flag);
            self.emit(op::B_IF, operands![condition, taken]);
        }
        other
    }

    fn table_jump(&mut self, index: VReg, table: Reference) {
        let start = self.build(op::TABLE_ADDRESS, operands![table]);
        let distance = self.build(op::LDR_INDEXED_SCALED_S32X, operands![start, index]);
        let target = self.apply(op::ADD, Shape::X, operands![start, distance]);
        self.emit(op::BR, operands![target, table]);
    }
}

impl Selector<'_> {
    /// `flag` as one bit of a value, and whether that bit is set when it is true.
    fn as_bit_test(&self, flag: Value) -> Option<(Value, u32, bool)> {
        use IntCondition::*;
        let Some(Op::ICmp(condition)) = self.function.op(flag) else {
            return (!self.is_comparison(flag) && self.as_chain(flag).is_none())
                .then_some((flag, 0, true));
        };
        let [a, b] = self.function.operand_array(flag);
        match (condition, self.function.as_signed(b)?) {
            (Slt, 0) | (Sle, -1) => Some((a, self.ty(a).bits() - 1, true)),
            (Sge, 0) | (Sgt, -1) => Some((a, self.ty(a).bits() - 1, false)),
            (Eq | Ne, 0) => {
                let [source, mask] = self.absorb(a, Op::And)?;
                let bit = self
                    .function
                    .as_bits(mask)
                    .filter(|mask| mask.is_power_of_two())?
                    .ilog2();
                let shift = self.absorb_shift(source, Op::LShr);
                let shift = shift.filter(|&(_, amount)| bit + amount < self.ty(a).bits());
                let (source, amount) = shift.unwrap_or((source, 0));
                Some((source, bit + amount, condition == Ne))
            }
            _ => None,
        }
    }

    /// Emits `cbz` or `cbnz` if that tests `flag`, and returns whether it does.
    fn branch_on_zero(&mut self, flag: Value, taken: Block) -> bool {
        let family = match self.function.op(flag) {
            Some(Op::ICmp(IntCondition::Eq | IntCondition::Ule)) => op::CBZ,
            Some(Op::ICmp(IntCondition::Ne | IntCondition::Ugt)) => op::CBNZ,
            _ => return false,
        };
        let [a, b] = self.function.operand_array(flag);
        if self.is_zero(b) {
            let width = self.shape(a);
            let register = self.extended(a, Signedness::Unsigned, width);
            self.emit(family.row(width), operands![register, taken]);
        }
        self.is_zero(b)
    }
}
