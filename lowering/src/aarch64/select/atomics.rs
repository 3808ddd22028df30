//! Atomic access and fences, with the instructions of Armv8.1.

use dialects::Type;

use super::Selector;
use crate::{
    aarch64::{registers::is_simd, shape::Transfer, table::op},
    cpu::Atomics,
    ir::{Access, AtomicOp, Ordering, Scope, Value},
    mir::VReg,
    operands,
};

fn order(access: Access) -> i64 {
    i64::from(access.ordering.acquires()) << 1 | i64::from(access.ordering.releases())
}

impl Atomics for Selector<'_> {
    fn update(&mut self, value: Value, update: AtomicOp, access: Access) -> VReg {
        let [address, operand] = self
            .function
            .operand_array(value)
            .map(|value| self.reg(value));
        let width = self.shape(value);
        let (family, operand) = match update {
            AtomicOp::Exchange => (op::SWP, operand),
            AtomicOp::Add => (op::LDADD, operand),
            AtomicOp::Sub => (op::LDADD, self.apply(op::NEG, width, operands![operand])),
            AtomicOp::And => (op::LDCLR, self.apply(op::MVN, width, operands![operand])),
            AtomicOp::Or => (op::LDSET, operand),
            AtomicOp::Xor => (op::LDEOR, operand),
            AtomicOp::SMin => (op::LDSMIN, operand),
            AtomicOp::SMax => (op::LDSMAX, operand),
            AtomicOp::UMin => (op::LDUMIN, operand),
            AtomicOp::UMax => (op::LDUMAX, operand),
            _ => unreachable!("legalization makes a loop of {update:?}"),
        };
        self.build(
            family.row(Transfer::of(self.ty(value))),
            operands![operand, address, order(access)],
        )
    }

    fn compare_exchange(&mut self, value: Value, access: Access) -> VReg {
        let [address, expected, new] = self
            .function
            .operand_array(value)
            .map(|value| self.reg(value));
        self.build(
            op::CAS.row(Transfer::of(self.ty(value))),
            operands![expected, new, address, order(access)],
        )
    }

    fn fence(&mut self, ordering: Ordering, scope: Scope) {
        let opcode = match (ordering, scope) {
            (_, Scope::Thread) => op::KEEP_ORDER,
            (Ordering::Acquire, _) => op::DMB_LOADS,
            _ => op::DMB_ALL,
        };
        self.emit(opcode, []);
    }
}

impl Selector<'_> {
    pub(super) fn load_acquiring(&mut self, ty: Type, address: VReg) -> VReg {
        let bits = self.build(
            op::LDAR.row(Transfer::general(ty.bytes())),
            operands![address],
        );
        if is_simd(ty) {
            self.move_to_simd(bits, ty)
        } else {
            bits
        }
    }

    pub(super) fn store_releasing(&mut self, address: Value, value: Value) {
        let (ty, register, address) = (self.ty(value), self.reg(value), self.reg(address));
        let bits = if is_simd(ty) {
            self.move_to_general(register, ty)
        } else {
            register
        };
        self.emit(
            op::STLR.row(Transfer::general(ty.bytes())),
            operands![bits, address],
        );
    }
}
