//! Loads and stores, and memory on the stack.

use dialects::{Op, Signedness, Type};

use super::{
    Selector,
    addressing::{LOADS, STORES},
};
use crate::{
    aarch64::{
        immediates::is_arithmetic,
        registers::{ZERO, is_simd},
        shape::{Shape, Transfer},
        table::op,
    },
    cpu::Memory,
    ir::{Access, Value},
    mir::{Operand, VReg},
    operands,
};

impl Memory for Selector<'_> {
    fn load(&mut self, load: Value, access: Access) -> VReg {
        let (address, transfer) = (self.function.operand(load, 0), Transfer::of(self.ty(load)));
        if access.is_plain() {
            return self.load_from(address, transfer);
        }
        let address = self.reg(address);
        if access.ordering.acquires() {
            self.load_acquiring(self.ty(load), address)
        } else {
            self.build(op::LDR_VOLATILE.row(transfer), operands![address])
        }
    }

    fn store(&mut self, store: Value, access: Access) {
        let [address, value] = self.function.operand_array(store);
        if access.ordering.releases() {
            return self.store_releasing(address, value);
        }
        if !access.is_plain() {
            let operands = operands![self.reg(value), self.reg(address)];
            return self.emit(op::STR_VOLATILE.row(Transfer::of(self.ty(value))), operands);
        }
        if let Some((vector, lane @ 1..)) = self.as_lane(value)
            && self.can_absorb(value)
            && self.is_computed(address)
        {
            let operands = operands![self.reg(vector), lane, self.reg(address)];
            return self.emit(op::ST1.row(Shape::lane_of(self.ty(value))), operands);
        }
        let (transfer, data) = self.stored(value);
        let (opcode, [base, offset]) = self.addressed(&STORES, transfer, address);
        self.emit(opcode, [data, base, offset]);
    }

    fn allocate(&mut self, bytes: Value, align_log2: u8) -> VReg {
        let align = 1_i64 << align_log2.max(4);
        let bytes = self.extended(bytes, Signedness::Unsigned, Shape::X);
        let bytes = self.round_down(bytes, align - 1, 16);
        let address = self.build(op::ALLOCATE, operands![bytes]);
        if align == 16 {
            address
        } else {
            self.round_down(address, align - 16, align)
        }
    }

    fn stack_guard(&mut self) -> VReg {
        let guard = self
            .machine
            .data
            .runtime_function("__stack_chk_guard".into());
        let address = self.build(op::FAR_ADDRESS, operands![guard]);
        self.build(op::LDR_VOLATILE_X, operands![address])
    }

    fn save_stack(&mut self) -> VReg {
        self.build(op::GET_SP, [])
    }

    fn restore_stack(&mut self, token: VReg) {
        self.emit(op::SET_SP, operands![token]);
    }
}

impl Selector<'_> {
    pub(super) fn load_from(&mut self, address: Value, transfer: Transfer) -> VReg {
        let (opcode, address) = self.addressed(&LOADS, transfer, address);
        self.build(opcode, address)
    }

    /// Whether `address` needs a register even for an access that has every addressing mode.
    pub(super) fn is_computed(&self, address: Value) -> bool {
        !matches!(self.function.op(address), Some(Op::PtrAdd | Op::Add))
    }

    /// The register to store for `value`, from whichever bank has its bits first.
    pub(super) fn stored(&mut self, value: Value) -> (Transfer, Operand) {
        let (ty, bytes) = (self.ty(value), self.ty(value).bytes());
        if let Some(bits) = self.function.as_packed(value)
            && bytes <= 8
            && (bits == 0 || bytes <= 4)
        {
            let data = match bits {
                0 => ZERO.into(),
                _ => self.literal(Type::I32, bits).into(),
            };
            return (Transfer::general(bytes), data);
        }
        if !is_simd(ty)
            && self.function.op(value).is_some()
            && self.can_absorb(value)
            && let Some(register) = self.in_simd_register(value)
        {
            return (Transfer::simd(bytes), register.into());
        }
        let source = self
            .function
            .matches(value, Op::Bitcast)
            .map_or(value, |[source]| source);
        (Transfer::of(self.ty(source)), self.reg(source).into())
    }

    pub(super) fn store_at(
        &mut self,
        transfer: Transfer,
        data: Operand,
        base: Operand,
        offset: u32,
    ) {
        let (opcode, [base, offset]) = self.at_offset(&STORES, transfer, base, offset.into());
        self.emit(opcode, [data, base, offset]);
    }

    pub(super) fn load_at(&mut self, transfer: Transfer, base: Operand, offset: u32) -> VReg {
        let (opcode, address) = self.at_offset(&LOADS, transfer, base, offset.into());
        self.build(opcode, address)
    }

    /// `(register + addend) & -align`
    fn round_down(&mut self, register: VReg, addend: i64, align: i64) -> VReg {
        let sum = if is_arithmetic(addend) {
            self.apply(op::ADD_IMM, Shape::X, operands![register, addend])
        } else {
            let addend = self.literal(Type::I64, addend as u128);
            self.apply(op::ADD, Shape::X, operands![register, addend])
        };
        self.apply(op::AND_IMM, Shape::X, operands![sum, -align])
    }
}
