//! Atomic access and fences, with the instructions of Armv8.1 or else with loops.

use dialects::{Signedness, Type};

use super::Selector;
use crate::{
    aarch64::{
        feature,
        registers::{class, is_simd},
        shape::Transfer,
        table::op,
    },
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
        if !self.has(feature::LSE) {
            return self.update_exclusively(value, update, access, [address, operand]);
        }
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
        if !self.has(feature::LSE) {
            return self.exchange_exclusively(value, access);
        }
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
    fn update_exclusively(
        &mut self,
        value: Value,
        update: AtomicOp,
        access: Access,
        [address, operand]: [VReg; 2],
    ) -> VReg {
        let combiner = match update {
            AtomicOp::Exchange => None,
            AtomicOp::Add => Some(op::ADD_X),
            AtomicOp::Sub => Some(op::SUB_X),
            AtomicOp::And => Some(op::AND_X),
            AtomicOp::Or => Some(op::ORR_X),
            AtomicOp::Xor => Some(op::EOR_X),
            _ => unreachable!("legalization makes a loop of {update:?}"),
        };
        let combiner = combiner.map_or(0, |row| i64::from(row.0));
        let (new, transfer) = (
            self.machine.new_vreg(class::GENERAL),
            Transfer::of(self.ty(value)),
        );
        self.build(
            op::EXCLUSIVE_UPDATE,
            operands![
                new,
                address,
                operand,
                combiner,
                transfer as i64,
                order(access)
            ],
        )
    }

    fn exchange_exclusively(&mut self, value: Value, access: Access) -> VReg {
        let [address, expected, new] = self.function.operand_array(value);
        let expected = self.extended(expected, Signedness::Unsigned, self.shape(value));
        let transfer = Transfer::of(self.ty(value)) as i64;
        let operands = operands![
            self.reg(address),
            expected,
            self.reg(new),
            transfer,
            order(access)
        ];
        self.build(op::EXCLUSIVE_EXCHANGE, operands)
    }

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
