//! Loads and stores, their addressing modes, and memory on the stack.

use dialects::{Op, Signedness};

use super::Selector;
use crate::{
    cpu::Memory,
    ir::{Access, Value},
    mir::{Opcode, Operand, Reference, VReg},
    operands,
    powerpc::{
        registers::{SP, ZERO, is_vsx, r},
        shape::{LOADS, Modes, STORES, Transfer, is_short},
        table::op,
    },
};

/// A row, and its two operands for the address.
type Addressed = (Opcode, [Operand; 2]);

impl Memory for Selector<'_> {
    fn load(&mut self, load: Value, access: Access) -> VReg {
        self.ordered(access, true, |s| s.load_plainly(load))
    }

    fn store(&mut self, store: Value, access: Access) {
        self.ordered(access, false, |s| s.store_plainly(store));
    }

    fn allocate(&mut self, bytes: Value, align_log2: u8) -> VReg {
        let slack = (1_i64 << align_log2.max(4)) - 16;
        let bytes = self.extended(bytes, Signedness::Unsigned);
        let step = self.build(op::NEG, operands![bytes]);
        let step = self.round_down(step, -slack, 4);
        let address = self.build(op::ALLOCATE, operands![step]);
        if slack == 0 {
            address
        } else {
            self.round_down(address, slack, align_log2)
        }
    }

    /// It is in the thread's control block, which `r13` points past.
    fn stack_guard(&mut self) -> VReg {
        self.build(op::LOAD_U64, operands![r(13), -0x7010])
    }

    fn save_stack(&mut self) -> VReg {
        self.build(op::MR, operands![SP])
    }

    fn restore_stack(&mut self, token: VReg) {
        self.emit(op::RESTORE_STACK, operands![token]);
    }
}

impl Selector<'_> {
    fn load_plainly(&mut self, load: Value) -> VReg {
        let (address, ty) = (self.function.operand(load, 0), self.ty(load));
        match ty.bytes() {
            _ if !ty.is_vector() => self.load_from(address, Transfer::of(ty)),
            16 => self.load_from(address, Transfer::Vector),
            4 => self.load_from(address, Transfer::SplatWord),
            bytes => {
                let left = self.load_from(address, Transfer::left_half(bytes));
                self.slide([left, left], 8)
            }
        }
    }

    pub(super) fn load_from(&mut self, address: Value, transfer: Transfer) -> VReg {
        let (opcode, address) = self.addressed(LOADS, transfer, address);
        self.build(opcode, address)
    }

    fn store_plainly(&mut self, store: Value) {
        let [address, value] = self.function.operand_array(store);
        let (transfer, data) = self.stored(value);
        let (opcode, [base, offset]) = self.addressed(STORES, transfer, address);
        self.emit(opcode, [data.into(), base, offset]);
    }

    /// The register to store for `value`, from whichever bank has its bits first.
    pub(super) fn stored(&mut self, value: Value) -> (Transfer, VReg) {
        let value = self
            .function
            .matches(value, Op::Bitcast)
            .map_or(value, |[source]| source);
        let (ty, bytes) = (self.ty(value), self.ty(value).bytes());
        if let Some(bits) = self.function.as_packed(value)
            && is_vsx(ty)
            && (bytes <= 4 || (bytes == 8 && bits == 0))
        {
            return (Transfer::general(bytes), self.number((bits as i32).into()));
        }
        if let Some([swapped]) = self.absorb(value, Op::ByteSwap).filter(|_| !ty.is_vector()) {
            return (Transfer::reversed(bytes), self.reg(swapped));
        }
        if bytes < 16 && (ty.is_vector() || self.is_made_in_left_half(value)) {
            return (Transfer::left_half(bytes), self.in_left_half(value));
        }
        (Transfer::of(ty), self.reg(value))
    }

    pub(super) fn store_at(
        &mut self,
        (transfer, data): (Transfer, VReg),
        base: Operand,
        offset: u32,
    ) {
        let (opcode, [base, offset]) = self.at_offset(STORES, transfer, base, offset.into());
        self.emit(opcode, [data.into(), base, offset]);
    }

    pub(super) fn load_at(&mut self, transfer: Transfer, base: Operand, offset: u32) -> VReg {
        let (opcode, address) = self.at_offset(LOADS, transfer, base, offset.into());
        self.build(opcode, address)
    }

    fn addressed(&mut self, modes: Modes, transfer: Transfer, address: Value) -> Addressed {
        let (base, offset) = self.split_offset(address, |base, offset| {
            is_short(offset) || self.fixed_address(base, offset).is_some()
        });
        match self.fixed_address(base, offset) {
            // The finishing pass picks the form, once it knows the offset.
            Some(slot @ Operand::Slot(..)) => {
                return (modes.indexed.row(transfer), [SP.into(), slot]);
            }
            // A loop does better with the whole address in a register.
            Some(symbol) if !self.is_in_loop() && self.holds_low_half(transfer, symbol) => {
                let high = self.build(op::TOC_HIGH, [symbol]);
                return (modes.offset.row(transfer), [high.into(), symbol]);
            }
            _ => {}
        }
        if offset == 0
            && let Some([base, index]) = self.split_index(base)
        {
            return (
                modes.indexed.row(transfer),
                operands![self.reg(base), self.reg(index)],
            );
        }
        let base = self.reg(base);
        self.at_offset(modes, transfer, base.into(), offset)
    }

    /// Whether the linker can put the low half of `address` in this access.
    fn holds_low_half(&self, transfer: Transfer, address: Operand) -> bool {
        let Operand::Address(Reference::Symbol(symbol), offset) = address else {
            return false;
        };
        let is_aligned = self.symbols[symbol].align_log2 >= 2 && offset % 4 == 0;
        // A float's access may yet become its twin, whose offset is a multiple of four.
        let is_float = matches!(transfer, Transfer::Single | Transfer::Double);
        transfer.holds(if is_aligned { 4 } else { 1 }) && (is_aligned || !is_float)
    }

    /// An access at any constant distance from a register.
    fn at_offset(
        &mut self,
        modes: Modes,
        transfer: Transfer,
        base: Operand,
        offset: i64,
    ) -> Addressed {
        if transfer.holds(offset) {
            (modes.offset.row(transfer), operands![base, offset])
        } else if offset == 0 {
            (modes.indexed.row(transfer), operands![ZERO, base])
        } else {
            (
                modes.indexed.row(transfer),
                operands![base, self.number(offset)],
            )
        }
    }

    /// `(register + addend) & -align`
    fn round_down(&mut self, register: VReg, addend: i64, align_log2: u8) -> VReg {
        let sum = if addend == 0 {
            register
        } else {
            self.add_number(register, addend)
        };
        self.build(op::RLDICR, operands![sum, 0, 63 - i64::from(align_log2)])
    }
}
