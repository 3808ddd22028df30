//! Atomic access and fences.

use dialects::Signedness;

use super::Selector;
use crate::{
    cpu::Atomics,
    ir::{Access, AtomicOp, Ordering, Scope, Value},
    mir::VReg,
    operands,
    powerpc::{shape::Width, table::op},
};

impl Atomics for Selector<'_> {
    fn update(&mut self, value: Value, update: AtomicOp, access: Access) -> VReg {
        self.ordered(access, true, |s| s.update_relaxed(value, update))
    }

    fn compare_exchange(&mut self, value: Value, access: Access) -> VReg {
        self.ordered(access, true, |s| s.compare_exchange_relaxed(value))
    }

    fn fence(&mut self, ordering: Ordering, scope: Scope) {
        let opcode = match (ordering, scope) {
            (_, Scope::Thread) => op::KEEP_ORDER,
            (Ordering::Sequential, _) => op::SYNC,
            _ => op::LWSYNC,
        };
        self.emit(opcode, []);
    }
}

impl Selector<'_> {
    /// Emits an access between the fences that its ordering needs.
    #[inline]
    pub(super) fn ordered<T>(
        &mut self,
        access: Access,
        reads: bool,
        emit: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if access.ordering.releases() {
            self.fence(access.ordering, access.scope);
        }
        let result = emit(self);
        if reads && access.ordering.acquires() {
            self.fence(Ordering::Acquire, access.scope);
        }
        result
    }

    fn update_relaxed(&mut self, value: Value, update: AtomicOp) -> VReg {
        let [address, operand] = self
            .function
            .operand_array(value)
            .map(|value| self.reg(value));
        let combiner = match update {
            AtomicOp::Exchange => None,
            AtomicOp::Add => Some(op::ADD),
            AtomicOp::Sub => Some(op::SUBF),
            AtomicOp::And => Some(op::AND),
            AtomicOp::Nand => Some(op::NAND),
            AtomicOp::Or => Some(op::OR),
            AtomicOp::Xor => Some(op::XOR),
            _ => unreachable!("legalization makes a loop of {update:?}"),
        };
        let (width, combiner) = (
            Width::of_lane(self.ty(value)),
            combiner.map_or(0, |row| i64::from(row.0)),
        );
        self.build(
            op::UPDATE,
            operands![address, operand, width as i64, combiner],
        )
    }

    fn compare_exchange_relaxed(&mut self, value: Value) -> VReg {
        let [address, expected, new] = self.function.operand_array(value);
        let expected = self.comparable(expected, Signedness::Unsigned);
        let width = Width::of_lane(self.ty(value)) as i64;
        let operands = operands![self.reg(address), expected, self.reg(new), width];
        self.build(op::COMPARE_EXCHANGE, operands)
    }
}
