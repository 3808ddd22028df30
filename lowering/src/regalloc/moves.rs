//! Turns a parallel move into a sequence: registers first, then reloads. Tuples move a register at
//! a time, which is what lets them overlap.

use super::{
    Allocator,
    value::{Recovery, Value},
};
use crate::mir::{Bank, Opcode, Operand, PhysReg, RegClass, RegSet, VReg, pseudo};

#[derive(Clone, Copy)]
struct Move {
    bank: Bank,
    to: u8,
    from: u8,
    /// Its class says how much of the register matters.
    vreg: VReg,
}

/// `part` of `whole`, from its register number `offset` on, is wanted at `to`.
#[derive(Clone, Copy)]
struct Load {
    whole: VReg,
    offset: u8,
    part: VReg,
    to: u8,
}

#[derive(Default)]
pub struct ParallelMove {
    moves: Vec<Move>,
    loads: Vec<Load>,
    /// For each bank, a virtual register that stands for one register of a tuple.
    units: Vec<(Bank, VReg)>,
}

impl Allocator<'_> {
    /// Adds a value to the parallel move, from a register or else from wherever it is recovered.
    #[inline]
    pub(super) fn move_value(&mut self, vreg: VReg, from: Option<u8>, to: u8) {
        if from != Some(to) {
            self.move_part(vreg, from, 0, vreg, to);
        }
    }

    pub(super) fn move_part(
        &mut self,
        whole: VReg,
        from: Option<u8>,
        offset: u8,
        part: VReg,
        to: u8,
    ) {
        let Value { bank, size, .. } = self.values[part];
        if self.values[whole].recovery == Recovery::Undefined {
            return;
        }
        let Some(from) = from.map(|from| from + offset) else {
            return self.moves.loads.push(Load {
                whole,
                offset,
                part,
                to,
            });
        };
        if from != to {
            let vreg = if size == 1 { part } else { self.unit(bank) };
            self.moves.moves.extend((0..size).map(|index| Move {
                bank,
                to: to + index,
                from: from + index,
                vreg,
            }));
        }
    }

    /// Emits the parallel move. It may overwrite free registers that are not locked.
    #[inline]
    pub(super) fn emit_moves(&mut self) {
        if !self.moves.moves.is_empty() {
            let mut moves = std::mem::take(&mut self.moves.moves);
            moves.sort_unstable_by_key(|step| (step.bank, step.to));
            for bank in moves.chunk_by_mut(|a, b| a.bank == b.bank) {
                self.sequence(bank);
            }
            moves.clear();
            self.moves.moves = moves;
        }
        while let Some(Load {
            whole,
            offset,
            part,
            to,
        }) = self.moves.loads.pop()
        {
            self.recover(whole, offset, part, to);
        }
    }

    /// Orders one bank's moves. Each is marked done by making it move to itself.
    fn sequence(&mut self, moves: &mut [Move]) {
        if let [only] = *moves {
            return self.emit_move(pseudo::MOVE, only);
        }
        let mut readers = [0_u16; 256];
        let mut writers = [u16::MAX; 256];
        for (index, step) in (0..).zip(&*moves) {
            readers[usize::from(step.from)] += 1;
            writers[usize::from(step.to)] = index;
        }
        let writer = |register: u8| usize::from(writers[usize::from(register)]);
        for mut index in 0..moves.len() {
            while let Some(step) = moves.get_mut(index)
                && step.from != step.to
                && readers[usize::from(step.to)] == 0
            {
                self.emit_move(pseudo::MOVE, *step);
                readers[usize::from(step.from)] -= 1;
                index = writer(std::mem::replace(&mut step.from, step.to));
            }
        }
        // Only cycles are left.
        let targets: RegSet = moves.iter().map(|step| step.to).collect();
        for first in 0..moves.len() {
            let head = moves[first];
            if head.from == head.to {
                continue;
            }
            let spare = (self.spare_registers(head.vreg) - targets).lowest();
            if let Some(spare) = spare {
                self.bank_mut(head.bank).used.insert(spare);
                self.emit_move(pseudo::MOVE, Move { to: spare, ..head });
            }
            moves[first].from = head.to;
            let mut index = writer(head.from);
            while index != first {
                let step = moves[index];
                moves[index].from = step.to;
                index = writer(step.from);
                if spare.is_some() {
                    self.emit_move(pseudo::MOVE, step);
                } else {
                    // The value for `head.to` travels down the cycle with each exchange.
                    let vreg = self.wider(step.vreg, head.vreg);
                    self.emit_move(pseudo::SWAP, Move { vreg, ..step });
                }
            }
            if let Some(spare) = spare {
                self.emit_move(
                    pseudo::MOVE,
                    Move {
                        from: spare,
                        ..head
                    },
                );
            }
        }
    }

    /// The registers of the value's class that can be overwritten at no cost.
    fn spare_registers(&self, vreg: VReg) -> RegSet {
        let bank = self.bank(self.values[vreg].bank);
        let is_per_lane = self.registers.banks[usize::from(self.values[vreg].bank.0)].is_per_lane;
        // One more per-lane register can cost a wave.
        let cheap = if is_per_lane {
            bank.used
        } else {
            bank.used | (bank.allocatable - bank.costly)
        };
        (self.class_of(vreg).starts & bank.free & cheap) - bank.locked_in
    }

    fn wider(&self, a: VReg, b: VReg) -> VReg {
        let bytes = |vreg: &VReg| self.registers.class(self.values[*vreg].class).spill_bytes;
        std::cmp::max_by_key(a, b, bytes)
    }

    /// A virtual register that stands for the whole of any one register of the bank.
    pub(super) fn unit(&mut self, bank: Bank) -> VReg {
        if let Some(&(_, vreg)) = self.moves.units.iter().find(|unit| unit.0 == bank) {
            return vreg;
        }
        let class = self.bank(bank).unit_class;
        let vreg = self.temporary(class.expect("each bank has a class of single registers"));
        self.moves.units.push((bank, vreg));
        vreg
    }

    /// A new value that lives only at the current position.
    pub(super) fn temporary(&mut self, class: RegClass) -> VReg {
        self.function.new_vreg(class);
        self.values.push(Value {
            start: self.position,
            end: self.position,
            ..Value::new(self.function, class, self.run)
        })
    }

    fn emit_move(
        &mut self,
        opcode: Opcode,
        Move {
            bank,
            to,
            from,
            vreg,
        }: Move,
    ) {
        let [to, from] = [to, from].map(|index| Operand::fixed(vreg, PhysReg { bank, index }));
        let inst = self.function.make(opcode, [to.defined(), from], self.loc);
        self.code.push(inst);
    }
}
