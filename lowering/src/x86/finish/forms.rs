//! Gives a real instruction the form that suits its registers: with the operand that stayed in
//! memory, with its sources commuted, or after the move that a two-address row needs.

use smallvec::SmallVec;

use super::Writer;
use crate::{
    mir::{Constraint, Inst, Opcode, Operand, PhysReg},
    x86::{
        encoding::{Encoding, memory_form},
        fields::{Address, PREDICATES},
        shape::Size,
        table::{Kind, op},
    },
};

/// An operand that may be either.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Register(PhysReg),
    Memory(Address),
}

impl Source {
    pub fn register(self) -> Operand {
        match self {
            Self::Register(register) => register.into(),
            Self::Memory(_) => unreachable!("an instruction has one operand in memory"),
        }
    }

    pub fn is_memory(self) -> bool {
        matches!(self, Self::Memory(_))
    }
}

type Operands = SmallVec<[Operand; 8]>;

impl Writer<'_> {
    pub(super) fn choose_form(&mut self, inst: Inst) {
        let listed = self.function.info(inst).operands;
        let previous = Opcode(inst.opcode.0 - 1);
        let is_twin = Encoding::of(previous).contains(Encoding::HAS_MEMORY_FORM);
        let row = if is_twin { previous } else { inst.opcode };
        let is_hinted = listed
            .first()
            .is_some_and(|to| to.constraint == Constraint::Prefer(1));
        let operands = self.function.operands_mut(inst);
        if !Encoding::of(row).contains(Encoding::HAS_MEMORY_FORM) {
            if let [.., base, index, scale, place @ Operand::Slot(..)] = operands {
                [*base, _, _, *place] = self.frame.locate([*base, *index, *scale, *place]);
            } else if is_hinted {
                let (to, from) = (operands[0].reg(), operands[1].reg().phys);
                operands[1] = operands[0];
                self.move_register(to, from);
            }
            return self.code.push(inst);
        }

        let is_in_memory = |operand: &Operand| match operand {
            Operand::Reg(reg) => reg.phys.index == PhysReg::IN_MEMORY,
            other => matches!(other, Operand::Slot(..)),
        };
        let is_fused = Encoding::of(row).contains(Encoding::FUSED);
        if !is_hinted && !is_fused && !operands.iter().any(is_in_memory) {
            // Two bytes of VEX prefix cannot name a high register in the last place.
            let is_high = |operand: Operand| operand.reg().phys.index >= 8;
            let last = operands.len() - 1;
            if !is_twin
                && commutes(row, operands, listed.get(2).map(Kind::of))
                && is_high(operands[last])
                && !is_high(operands[1])
            {
                operands.swap(1, last);
            }
            return self.code.push(inst);
        }

        let mut leading = Operands::from_slice(operands);
        let last = if is_twin {
            let address = leading[leading.len() - 4..].try_into();
            leading.truncate(leading.len() - 4);
            Source::Memory(address.expect("an address has four parts"))
        } else {
            let last = leading.pop().expect("the row has a source");
            self.source(last, row)
        };
        if is_fused {
            let [first, second] = [1, 2].map(|index| self.source(leading[index], row));
            self.put_fused(row, leading[0].reg(), [first, second, last]);
        } else if is_hinted {
            self.put_overwriting(row, &leading, last);
        } else if commutes(row, &leading, listed.get(2).map(Kind::of))
            && let first @ Source::Memory(_) = self.source(leading[1], row)
        {
            leading[1] = last.register();
            self.put_with(row, leading, first);
        } else {
            self.put_with(row, leading, last);
        }
    }

    /// A register operand of `row`, or the memory that the allocator left it in.
    fn source(&mut self, operand: Operand, row: Opcode) -> Source {
        let register = operand.reg().phys;
        if register.index != PhysReg::IN_MEMORY {
            return Source::Register(register);
        }
        let is_pending = |inst: &Inst| matches!(inst.opcode, op::LITERAL | op::ARGUMENT);
        let position = self.code.iter().rposition(is_pending);
        let load = self.code.remove(position.expect("its load came first"));
        Source::Memory(self.address_of(load, Encoding::of(row).bytes()))
    }

    pub(super) fn put_with(
        &mut self,
        row: Opcode,
        leading: impl IntoIterator<Item = Operand>,
        last: Source,
    ) {
        match last {
            Source::Memory(address) => self.put_access(memory_form(row), leading, address),
            _ => self.put(row, leading.into_iter().chain([last.register()])),
        }
    }

    /// For a row of general registers whose sources commute.
    fn put_overwriting(&mut self, row: Opcode, leading: &[Operand], last: Source) {
        let (to, first) = (leading[0].reg().phys, self.source(leading[1], row));
        // An address may use the result's register, so memory is read before that is written.
        let is_taken_first =
            last == Source::Register(to) || last.is_memory() && first != Source::Register(to);
        let (first, last) = if is_taken_first {
            (last, first)
        } else {
            (first, last)
        };
        if first != Source::Register(to) {
            let size = Size::of_bytes(Encoding::of(row).bytes());
            self.put_with(op::MOV.row(size), [to.into()], first);
        }
        self.put_with(row, [to.into(); 2], last);
    }
}

fn commutes(row: Opcode, leading: &[Operand], third: Option<Kind>) -> bool {
    let is_symmetric = || {
        let (condition, _) = PREDICATES[leading[2].imm() as usize];
        condition == condition.swapped()
    };
    Encoding::of(row).contains(Encoding::COMMUTES)
        || third == Some(Kind::Predicate) && is_symmetric()
}
