//! Loads and stores, and memory on the stack.

use dialects::{Op, Signedness, Type};

use super::{Selector, sources::Source};
use crate::{
    cpu::Memory,
    ir::{Access, Opcode, Ordering, Value},
    mir::{Operand, VReg},
    operands,
    select::both_orders,
    x86::{
        fields::{Address, based},
        registers::{RAX, class, is_in_vector_bank},
        shape::{Size, moving},
        table::op,
    },
};

/// Every load acquires and every store releases. One that is not plain has no location, and so
/// keeps its order among the others.
impl Memory for Selector<'_> {
    fn load(&mut self, load: Value, _: Access) -> VReg {
        let address = self.address(self.function.operand(load, 0));
        self.load_from(self.ty(load), address)
    }

    fn store(&mut self, store: Value, access: Access) {
        let [address, value] = self.function.operand_array(store);
        if access.ordering == Ordering::Sequential {
            let bits = self.in_general_register(value);
            self.locked(op::XCHG, self.ty(value), address, bits);
        } else if !(access.is_plain() && self.update_in_place(address, value)) {
            self.store_value(address, value);
        }
    }

    fn allocate(&mut self, bytes: Value, align_log2: u8) -> VReg {
        let align = 1_i64 << align_log2.max(4);
        let bytes = self.extended(bytes, Signedness::Unsigned, Size::Q);
        let bytes = self.round_down(bytes, align - 1, 16);
        let address = self.build(op::ALLOCATE, operands![bytes]);
        match align {
            16 => address,
            _ => self.round_down(address, align - 16, align),
        }
    }

    fn stack_guard(&mut self) -> VReg {
        let guard = self.machine.new_vreg(class::GENERAL);
        self.emit(op::LOAD_GUARD, [Operand::fixed(guard, RAX).defined()]);
        guard
    }

    fn save_stack(&mut self) -> VReg {
        self.build(op::GET_STACK, [])
    }

    fn restore_stack(&mut self, token: VReg) {
        self.emit(op::SET_STACK, operands![token]);
    }
}

impl Selector<'_> {
    /// `(register + addend) & -align`
    fn round_down(&mut self, register: VReg, addend: i64, align: i64) -> VReg {
        let sum = self.build(op::LEA_Q, based(register, addend));
        self.build(op::AND_IMM_Q, operands![sum, -align])
    }

    pub(super) fn load_from(&mut self, ty: Type, address: Address) -> VReg {
        let row = match (is_in_vector_bank(ty), ty.bytes()) {
            (true, 2) => op::BROADCAST_WX,
            (true, bytes) => return self.build(op::VLOAD.row(moving(bytes)), address),
            (false, bytes @ 4..) => op::MOV.row(Size::of_bytes(bytes)),
            (false, bytes) => op::MOVZX.row(Size::of_bytes(bytes)),
        };
        self.apply(row, [], Source::Memory(address))
    }

    pub(super) fn store_to(&mut self, ty: Type, data: VReg, address: Address) {
        let (row, lane) = match (is_in_vector_bank(ty), ty.bytes()) {
            (true, 2) => (op::STORE_LANE_W, Some(Operand::Imm(0))),
            (true, bytes) => (op::VSTORE.row(moving(bytes)), None),
            (false, bytes) => (op::STORE.row(Size::of_bytes(bytes)), None),
        };
        self.emit(row, [data.into()].into_iter().chain(lane).chain(address));
    }

    /// Stores `value` from wherever its bits are first.
    fn store_value(&mut self, address: Value, mut value: Value) {
        let bytes = self.ty(value).bytes();
        let address = self.address(address);
        if let Some(bits) = self.function.as_packed(value).filter(|_| bytes <= 8)
            && let Ok(number) = i32::try_from(Type::int(8 * bytes).signed(bits))
        {
            let row = op::STORE_IMM.row(Size::of_bytes(bytes));
            return self.emit(row, [i64::from(number).into()].into_iter().chain(address));
        }
        if let Some([source]) = self.function.matches(value, Op::Bitcast) {
            value = source;
        }
        let high_half = (self.absorb(value, Op::Slice))
            .filter(|&[_, start]| bytes == 16 && !self.is_zero(start));
        let (row, data, part) = match (high_half, self.as_lane(value)) {
            (Some([whole, _]), _) => (op::STORE_HALF, self.reg(whole), 1),
            (_, Some((vector, lane))) if self.can_absorb(value) => {
                let (half, lane) = self.half_with(vector, lane);
                if lane == 0 && bytes >= 4 {
                    return self.store_to(Type::I8.vector(bytes), half, address);
                }
                (op::STORE_LANE.row(Size::of_bytes(bytes)), half, lane)
            }
            _ => {
                let data = self.reg(value);
                return self.store_to(self.ty(value), data, address);
            }
        };
        self.emit(row, operands![data, part].into_iter().chain(address));
    }

    /// Emits one instruction that loads, computes and stores, if there is one. Says whether it did.
    fn update_in_place(&mut self, address: Value, value: Value) -> bool {
        let (function, ty) = (self.function, self.ty(value));
        let [plain, immediate] = match function.op(value) {
            _ if is_in_vector_bank(ty) || !self.can_absorb(value) => return false,
            Some(Op::Add | Op::PtrAdd) => [op::ADD_TO, op::ADD_TO_IMM],
            Some(Op::And) => [op::AND_TO, op::AND_TO_IMM],
            Some(Op::Or) => [op::OR_TO, op::OR_TO_IMM],
            Some(Op::Xor) => [op::XOR_TO, op::XOR_TO_IMM],
            Some(Op::Sub) => [op::SUB_FROM, op::SUB_FROM_IMM],
            _ => return false,
        };
        let is_old = |&[old, _]: &[Value; 2]| {
            matches!(function.opcode(old), Opcode::Load(_))
                && function.operand(old, 0) == address
                && self.can_absorb_load(old)
        };
        let orders = if function.op(value) == Some(Op::Sub) {
            1
        } else {
            2
        };
        let mut candidates = both_orders(function.operand_array(value))
            .into_iter()
            .take(orders);
        let Some([_, operand]) = candidates.find(is_old) else {
            return false;
        };
        let (family, operand) = match self.as_immediate(operand) {
            Some(number) => (immediate, Operand::Imm(number)),
            None => (plain, self.reg(operand).into()),
        };
        let address = self.address(address);
        self.emit(
            family.row(Size::of_lane(ty)),
            [operand].into_iter().chain(address),
        );
        true
    }
}
