//! Conditional branches and jump tables.

use super::Selector;
use crate::{
    cfg::Block,
    cpu::Branches,
    ir::Value,
    mir::{Reference, VReg},
    operands,
    powerpc::table::op,
};

impl Branches for Selector<'_> {
    fn branch(&mut self, flag: Value, if_true: Block, if_false: Block) -> Block {
        let condition = self.test(flag);
        self.emit(op::B_IF, operands![condition, if_true]);
        if_false
    }

    fn table_jump(&mut self, index: VReg, table: Reference) {
        let start = self.build(op::NEAR_ADDRESS, operands![table]);
        let offset = self.build(op::RLDIC, operands![index, 2, 0]);
        let distance = self.build(op::LOAD_INDEXED_S32, operands![start, offset]);
        let target = self.build(op::ADD, operands![start, distance]);
        self.emit(op::MTCTR, operands![target]);
        self.emit(op::BCTR, operands![table]);
    }
}
