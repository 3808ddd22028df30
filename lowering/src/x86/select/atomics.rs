//! Atomic updates and fences. A locked instruction is a full fence by itself.

use dialects::Type;

use super::Selector;
use crate::{
    cpu::Atomics,
    ir::{Access, AtomicOp, Ordering, Scope, Value},
    mir::{Family, Operand, VReg},
    x86::{
        registers::{RAX, class},
        shape::Size,
        table::op,
    },
};

impl Atomics for Selector<'_> {
    fn update(&mut self, value: Value, update: AtomicOp, _: Access) -> VReg {
        let (ty, [address, operand]) = (self.ty(value), self.function.operand_array(value));
        let family = match update {
            AtomicOp::Exchange => op::XCHG,
            AtomicOp::Add => op::XADD,
            _ => unreachable!("legalization makes a loop of {update:?}"),
        };
        let operand = self.reg(operand);
        let old = self.locked(family, ty, address, operand);
        match Size::of_lane(ty) {
            narrow @ (Size::B | Size::W) => self.cleared_above(old, narrow),
            _ => old,
        }
    }

    fn compare_exchange(&mut self, value: Value, _: Access) -> VReg {
        let [address, expected, new] = self.function.operand_array(value);
        let (size, old) = (
            Size::of_lane(self.ty(value)),
            self.machine.new_vreg(class::GENERAL),
        );
        let [found, expected] = [old, self.reg(expected)].map(|vreg| Operand::fixed(vreg, RAX));
        let leading = [found, expected, self.reg(new).into()];
        let address = self.address(address);
        self.emit(op::CMPXCHG.row(size), leading.into_iter().chain(address));
        // If it succeeds, it does not write `rax` at all.
        self.cleared_above(old, size)
    }

    fn fence(&mut self, ordering: Ordering, scope: Scope) {
        let orders_store_and_load = ordering == Ordering::Sequential && scope != Scope::Thread;
        self.emit(
            if orders_store_and_load {
                op::MFENCE
            } else {
                op::KEEP_ORDER
            },
            [],
        );
    }
}

impl Selector<'_> {
    /// A row that exchanges `operand` for what was at `address`.
    pub(super) fn locked(
        &mut self,
        family: Family,
        ty: Type,
        address: Value,
        operand: VReg,
    ) -> VReg {
        let address = self.address(address);
        let row = family.row(Size::of_bytes(ty.bytes()));
        self.build(row, [operand.into()].into_iter().chain(address))
    }
}
