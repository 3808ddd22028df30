//! Replaces each pseudo-instruction.

use strum::VariantArray;

use super::Writer;
use crate::{
    mir::{Inst, Opcode, Operand, PhysReg, Reference},
    operands,
    powerpc::{
        convention::{SAVED_TOC, shares_toc},
        fields::{self, Condition},
        registers::{SCRATCH, SP, TOC, ZERO},
        shape::{FUSED_FORMS, LOADS, Shape, Transfer, Width},
        table::op,
    },
};

impl Writer<'_> {
    pub(super) fn expand_pseudo(&mut self, inst: Inst, operands: [Operand; 8]) {
        let [first, second, third, ..] = operands;
        let phys = |index: usize| operands[index].reg().phys;
        let number = |index: usize| operands[index].imm() as usize;
        match (inst.opcode, second) {
            (op::KEEP_ORDER, _) => {}
            (op::ARGUMENT, _) => {
                self.access(LOADS, Transfer::VARIANTS[number(2)], phys(0), SP, second)
            }
            (op::INTEGER, _) => self.put_integer(phys(0), second.imm()),
            (op::VIA_GENERAL, _) => {
                self.put_integer(SCRATCH, second.imm());
                match third.imm() {
                    4 => self.put(op::MTVSRWS, operands![first, SCRATCH]),
                    _ => self.put(op::MTVSRDD, operands![first, SCRATCH, SCRATCH]),
                }
            }
            (op::LITERAL, Operand::Address(Reference::Constant(index), _)) => {
                self.put(op::TOC_HIGH, operands![SCRATCH, second]);
                match self.function.data.constants[index as usize].len() {
                    4 => self.access(LOADS, Transfer::Single, phys(0), SCRATCH, second),
                    8 => self.access(LOADS, Transfer::Double, phys(0), SCRATCH, second),
                    // The TOC pointer may be less aligned than the offset of `lxv` must be.
                    _ => {
                        self.put(op::TOC_LOW, operands![SCRATCH, SCRATCH, second]);
                        self.put(op::LOAD_VECTOR, operands![first, SCRATCH, 0]);
                    }
                }
            }
            (op::SLOT_ADDRESS, Operand::Slot(slot, offset)) => {
                let (base, offset) = self.frame.locate(slot, offset);
                let align_log2 = i64::from(self.function.frame.slots[slot].align_log2);
                self.add_offset(phys(0), base, offset + ((1 << align_log2) - 16).max(0));
                if align_log2 > 4 {
                    self.put(op::RLDICR, operands![first, first, 0, 63 - align_log2]);
                }
            }
            (op::NEAR_ADDRESS, _) => self.in_halves([op::TOC_HIGH, op::TOC_LOW], first, second),
            (op::FAR_ADDRESS, _) => self.in_halves([op::GOT_HIGH, op::GOT_LOW], first, second),
            (op::THREAD_ADDRESS, _) => {
                let finder = self.function.data.runtime_function("__tls_get_addr".into());
                self.put(op::TLS_HIGH, [second]);
                self.put(op::TLS_LOW, [second]);
                self.put(op::TLS_CALL, operands![second, finder]);
                self.put(op::NOP, []);
            }
            (op::FUSED_ON_FACTOR | op::FUSED_ON_ADDEND, _) => {
                self.fused(
                    [0, 1, 2, 3].map(phys),
                    number(4),
                    Shape::VARIANTS[number(5)],
                );
            }
            // The back chain moves with the stack pointer.
            (op::ALLOCATE, _) => {
                self.put(op::LOAD_U64, operands![SCRATCH, SP, 0]);
                self.put(op::STDUX, operands![SCRATCH, SP, second]);
                self.add_offset(phys(0), SP, self.frame.start);
            }
            (op::RESTORE_STACK, _) => {
                self.put(op::LOAD_U64, operands![SCRATCH, SP, 0]);
                self.put(op::MR, operands![SP, first]);
                self.put(op::STORE_U64, operands![SCRATCH, SP, 0]);
            }
            (op::UPDATE, _) => {
                let combiner = (number(4) != 0).then(|| Opcode(number(4) as u16));
                self.update([0, 1, 2].map(phys), Width::VARIANTS[number(3)], combiner);
            }
            (op::COMPARE_EXCHANGE, _) => {
                self.compare_exchange([0, 1, 2, 3].map(phys), Width::VARIANTS[number(4)])
            }
            (op::CALL, _) => self.call(first),
            (op::RETURN, _) => self.leave(op::BLR, None),
            (op::TAIL_CALL, _) => self.leave(op::B_TAIL, Some(first)),
            _ => unreachable!("`{}` outlived allocation", self.function.display(inst)),
        }
    }

    pub(super) fn put_integer(&mut self, to: PhysReg, number: i64) {
        for (opcode, numbers) in fields::integer(number) {
            let count = self.function.table[usize::from(opcode.0)].operands.len() - numbers.len();
            let registers = std::iter::repeat_n(to.into(), count);
            self.put(
                opcode,
                registers.chain(numbers.into_iter().map(Operand::Imm)),
            );
        }
    }

    fn in_halves(&mut self, [high, low]: [Opcode; 2], to: Operand, address: Operand) {
        self.put(high, [to, address]);
        self.put(low, [to, to, address]);
    }

    fn fused(&mut self, registers @ [to, a, b, addend]: [PhysReg; 4], form: usize, shape: Shape) {
        let [on_addend, on_factor, classic] = FUSED_FORMS[form];
        let classic = classic.member(shape);
        let are_low = registers.iter().all(|register| register.index < 32);
        if to != addend && (to == a || to == b) {
            self.put(
                on_factor.row(shape),
                operands![to, if to == a { b } else { a }, addend],
            );
        } else if let Some(classic) = classic.filter(|_| to != addend && are_low) {
            self.put(classic, registers.map(Operand::from));
        } else {
            self.copy_bits(to, addend, classic.is_some());
            self.put(on_addend.row(shape), operands![to, a, b]);
        }
    }

    fn update(
        &mut self,
        [old, address, operand]: [PhysReg; 3],
        width: Width,
        combiner: Option<Opcode>,
    ) {
        self.put(op::LARX.row(width), operands![old, ZERO, address]);
        let (new, back) = match combiner {
            Some(combiner) => {
                self.put(combiner, operands![SCRATCH, operand, old]);
                (SCRATCH, -12)
            }
            None => (operand, -8),
        };
        self.put(op::STCX.row(width), operands![new, ZERO, address]);
        self.put(op::B_IF, operands![Condition::UNEQUAL, back]);
    }

    fn compare_exchange(&mut self, [old, address, expected, new]: [PhysReg; 4], width: Width) {
        let compare = if width == Width::D {
            op::CMPD_0
        } else {
            op::CMPW_0
        };
        self.put(op::LARX.row(width), operands![old, ZERO, address]);
        self.put(compare, operands![old, expected]);
        self.put(op::B_IF, operands![Condition::UNEQUAL, 12]);
        self.put(op::STCX.row(width), operands![new, ZERO, address]);
        self.put(op::B_IF, operands![Condition::UNEQUAL, -16]);
    }

    fn call(&mut self, callee: Operand) {
        if let Operand::Address(reference, _) = callee {
            self.put(op::BL, [callee]);
            // The linker may put the load of the TOC pointer here.
            if !matches!(reference, Reference::Symbol(id) if shares_toc(&self.symbols[id])) {
                self.put(op::NOP, []);
            }
        } else {
            self.put(op::STORE_U64, operands![TOC, SP, SAVED_TOC]);
            self.put(op::MTCTR, [callee]);
            self.put(op::MR, operands![SCRATCH, callee]);
            self.put(op::BCTRL, []);
            self.put(op::LOAD_U64, operands![TOC, SP, SAVED_TOC]);
        }
    }
}
