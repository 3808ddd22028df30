//! Each value's uses, live range and hints, from one backward sweep.
//!
//! Uses follow their definition in the layout, so when the sweep reaches a definition it can trace
//! that value's range at once. Tracing has a budget, which keeps time and memory linear: past it, a
//! long range is taken to cover every block in its interval that its definition dominates.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::{
    flow::{Flow, Position, Rank},
    value::{Recovery, Value, result, vreg_at},
};
use crate::mir::{Constraint, Function, Inst, Operand, Properties, Role, VReg, pseudo};

pub const NO_USE: u32 = u32::MAX;

/// A range of at most this many blocks is always traced.
const SHORT_RANGE: u32 = 32;
/// How many blocks of longer ranges are traced for each instruction in the function.
const BUDGET_PER_INSTRUCTION: usize = 8;
const BASE_BUDGET: usize = 4096;

const LIVE_IN: u8 = 1;
const LIVE_OUT: u8 = 2;

/// Where a value's marks start, if it has any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Extent(u32);

impl Extent {
    pub const LOCAL: Self = Self(u32::MAX);
    const ESTIMATED: Self = Self(u32::MAX - 1);
}

/// The reading of one value by one instruction, or by the phis after one block.
#[derive(Clone, Copy)]
struct Use {
    position: Position,
    rank: Rank,
    next: u32,
    is_last: bool,
}

pub struct Liveness {
    uses: Vec<Use>,
    /// For each traced value, a byte for each block of its interval.
    marks: Vec<u8>,
    /// In falling order.
    calls: Vec<Position>,
    /// The definitions that can be repeated.
    pub recipes: FxHashMap<VReg, Inst>,
    pub splits: Vec<Inst>,
}

impl Liveness {
    pub fn new(function: &Function, flow: &Flow, values: &mut PrimaryMap<VReg, Value>) -> Self {
        let mut sweep = Sweep {
            function,
            flow,
            values,
            liveness: Self {
                uses: Vec::with_capacity(2 * flow.position_count()),
                marks: Vec::new(),
                calls: Vec::new(),
                recipes: FxHashMap::default(),
                splits: Vec::new(),
            },
            budget: BASE_BUDGET + BUDGET_PER_INSTRUCTION * flow.position_count(),
            pending: Vec::new(),
            rank: 0,
            position: 0,
        };
        flow.ranks().rev().for_each(|rank| sweep.visit_block(rank));
        sweep.liveness
    }

    #[inline]
    pub fn is_live_in(&self, flow: &Flow, value: &Value, rank: Rank) -> bool {
        rank > value.rank
            && flow.span(rank).start <= value.end
            && match value.extent {
                Extent::ESTIMATED => flow.dominates(value.rank, rank),
                Extent(first) => self.marks[(first + rank - value.rank) as usize] & LIVE_IN != 0,
            }
    }

    /// Steps past the value's use at `position`, unless that is done. Says whether it dies there.
    #[inline]
    pub fn pass_use(&self, value: &mut Value, position: Position) -> bool {
        if value.last_use == position {
            return false;
        }
        let passed = self.uses[value.next_use as usize];
        debug_assert_eq!(passed.position, position);
        (value.next_use, value.last_use) = (passed.next, position);
        passed.is_last
    }

    /// The position of the value's next use in the layout.
    #[inline]
    pub fn next_use(&self, value: &Value) -> Position {
        let next = self.uses.get(value.next_use as usize);
        next.map_or(Position::MAX, |next| next.position)
    }

    /// Where a value that the sweep has not reached dies for the last time up to `limit`, if it
    /// does. It may live again later, as a phi does that is read after its loop.
    #[inline]
    pub fn death_by(&self, value: &Value, limit: Position) -> Position {
        if value.extent == Extent::LOCAL {
            return value.end;
        }
        let get = |index: u32| self.uses.get(index as usize);
        let uses = std::iter::successors(get(value.next_use), |found| get(found.next));
        let last = uses.take_while(|found| found.position <= limit).last();
        last.filter(|last| last.is_last)
            .map_or(value.end, |last| last.position)
    }

    pub fn call_after(&self, position: Position) -> Position {
        let later = self.calls.partition_point(|&call| call > position);
        self.calls[..later].last().copied().unwrap_or(Position::MAX)
    }
}

struct Sweep<'a> {
    function: &'a Function,
    flow: &'a Flow<'a>,
    values: &'a mut PrimaryMap<VReg, Value>,
    liveness: Liveness,
    budget: usize,
    pending: Vec<Rank>,
    rank: Rank,
    position: Position,
}

impl Sweep<'_> {
    fn visit_block(&mut self, rank: Rank) {
        let (function, flow) = (self.function, self.flow);
        let span = flow.span(rank);
        (self.rank, self.position) = (rank, span.end);
        for to in flow.successors(rank) {
            for &phi in flow.phis(to) {
                let input = vreg_at(function, phi, 1 + span.column as usize);
                self.visit_phi_input(result(function, phi), input, to <= rank);
            }
        }
        for &inst in function.blocks[span.block][span.phi_count as usize..]
            .iter()
            .rev()
        {
            self.position -= 1;
            self.visit_instruction(inst);
        }
        self.position = span.start;
        for &phi in flow.phis(rank) {
            self.define(result(function, phi));
        }
    }

    fn visit_phi_input(&mut self, phi: VReg, input: VReg, is_backward: bool) {
        assert_eq!(
            self.values[phi].bank, self.values[input].bank,
            "{phi} takes {input} from another bank"
        );
        self.add_use(input);
        self.note_destination(input, phi);
        self.values[input].needs_own_register = true;
        let wanted = self.values[phi].wanted.or(self.values[input].wanted);
        if is_backward {
            self.values[phi].wanted = wanted;
        }
        // The innermost loop's phi matters most, and is the last backward one to be seen.
        let value = &mut self.values[input];
        if is_backward || value.partner.is_none() {
            (value.partner, value.partner_offset, value.wanted) = (phi.into(), 0, wanted);
        }
    }

    #[inline]
    fn visit_instruction(&mut self, inst: Inst) {
        let function = self.function;
        let operands = function.operands(inst);
        for operand in operands {
            let Operand::Reg(reg) = operand else { continue };
            let Some(vreg) = reg
                .vreg
                .expand()
                .filter(|&vreg| self.values[vreg].is_allocated)
            else {
                continue;
            };
            if reg.role == Role::Use {
                self.add_use(vreg);
                if reg.constraint == Constraint::Fixed {
                    let value = &mut self.values[vreg];
                    value.wanted = Some(reg.phys.index);
                    value.needs_own_register = true;
                    value.is_unrepeatable |= !function
                        .registers
                        .class(value.class)
                        .allowed
                        .contains(reg.phys.index);
                }
                continue;
            }
            self.define(vreg);
            if let Constraint::Tied(index) | Constraint::Prefer(index) = reg.constraint
                && let Some(input) = operands[usize::from(index)].as_vreg()
            {
                self.values[input].needs_own_register |= reg.constraint == Constraint::Tied(index);
                self.flows_into(input, vreg, 0);
            }
        }
        let info = function.info(inst);
        if info.is(Properties::CALL) {
            self.liveness.calls.push(self.position);
        } else if info.is(Properties::REMATERIALIZABLE) && info.status_writes == 0 {
            self.note_recipe(inst);
        } else if matches!(inst.opcode, pseudo::COPY | pseudo::COLLECT) {
            let mut offset = 0;
            for part in operands[1..].iter().filter_map(|part| part.as_vreg()) {
                let whole = result(function, inst);
                self.values[part].needs_own_register |=
                    self.values[part].bank == self.values[whole].bank;
                self.flows_into(part, whole, offset);
                offset += self.values[part].size;
            }
        } else if inst.opcode == pseudo::SPLIT {
            // A part can be read from the tuple's slot, but cannot be built alone.
            let tuple = vreg_at(function, inst, operands.len() - 1);
            let wanted = self.values[result(function, inst)].wanted;
            let tuple = &mut self.values[tuple];
            tuple.wanted = tuple.wanted.or(wanted);
            (tuple.is_unrepeatable, tuple.needs_own_register) = (true, true);
            self.liveness
                .splits
                .extend(tuple.is_allocated.then_some(inst));
        }
    }

    fn note_recipe(&mut self, inst: Inst) {
        let Some(vreg) = self.function.operands(inst)[0].as_vreg() else {
            return;
        };
        let value = &mut self.values[vreg];
        let is_fixed = self.function.operands(inst)[0].reg().constraint == Constraint::Fixed;
        if inst.opcode == pseudo::UNDEFINED {
            value.recovery = Recovery::Undefined;
        } else if value.is_allocated && !value.is_unrepeatable && !is_fixed {
            value.recovery = Recovery::Rematerialize;
            self.liveness.recipes.insert(vreg, inst);
        }
    }

    /// A recipe can only build its value in the value's own class.
    #[inline]
    fn note_destination(&mut self, input: VReg, output: VReg) {
        let (from, to) = (self.values[input].class, self.values[output].class);
        if from != to {
            let [from, to] = [from, to].map(|class| self.function.registers.class(class));
            let is_aligned = from.size == to.size || from.size == 1;
            self.values[input].is_unrepeatable |=
                from.bank == to.bank && !(is_aligned && to.allowed.is_subset(&from.allowed));
        }
    }

    /// Hints that `input`, if it may die here, should be where `output` will be.
    #[inline]
    fn flows_into(&mut self, input: VReg, output: VReg, offset: u8) {
        self.note_destination(input, output);
        let (from, to) = (&self.values[input], &self.values[output]);
        let next = self.liveness.next_use(from);
        let is_used_later = next > self.position && next <= self.flow.span(self.rank).end;
        if from.bank != to.bank || is_used_later || from.partner.is_some() {
            return;
        }
        let wanted = to.wanted.and_then(|start| start.checked_add(offset));
        // Skips to the end of a chain, so that following partners takes constant time.
        let (partner, offset) = match to.partner.expand() {
            Some(partner) if from.size == to.size => (partner, to.partner_offset),
            _ => (output, offset),
        };
        let from = &mut self.values[input];
        (from.partner, from.partner_offset) = (partner.into(), offset);
        from.wanted = wanted.or(from.wanted);
    }

    #[inline]
    fn add_use(&mut self, vreg: VReg) {
        let value = &mut self.values[vreg];
        if self.liveness.next_use(value) == self.position {
            return;
        }
        let uses = &mut self.liveness.uses;
        uses.push(Use {
            position: self.position,
            rank: self.rank,
            next: value.next_use,
            is_last: value.next_use == NO_USE,
        });
        value.next_use = uses.len() as u32 - 1;
        value.end = value.end.max(self.position);
    }

    #[inline]
    fn define(&mut self, vreg: VReg) {
        let value = &mut self.values[vreg];
        (value.start, value.rank) = (self.position, self.rank);
        value.end = value.end.max(self.position);
        let is_global = value.end > self.flow.span(self.rank).end;
        if let Some(partner) = value.partner.expand()
            && self.values[partner].start == 0
        {
            self.values[partner].contested_from = self.position;
        }
        if is_global {
            self.trace(vreg);
        }
    }

    /// Finds the blocks in which a value is live, and the uses at which it dies.
    fn trace(&mut self, vreg: VReg) {
        let (flow, value) = (self.flow, &mut self.values[vreg]);
        let Liveness { uses, marks, .. } = &mut self.liveness;
        let mut index = value.next_use;
        while let Some(found) = uses.get(index as usize) {
            self.pending.push(found.rank);
            index = found.next;
        }
        let mut last = *self.pending.last().expect("it has a use");
        let around = flow.cycles_around(last);
        if let Some(cycle) = around.take_while(|cycle| cycle.first > value.rank).last() {
            (last, value.end) = (cycle.last, cycle.end);
        }

        let length = last - value.rank + 1;
        let first = marks.len();
        if length <= SHORT_RANGE || length as usize <= self.budget {
            self.budget -= if length > SHORT_RANGE {
                length as usize
            } else {
                0
            };
            value.extent = Extent(first as u32);
            marks.resize(first + length as usize, 0);
            let marks = &mut marks[first..];
            while let Some(rank) = self.pending.pop() {
                let mark = &mut marks[(rank - value.rank) as usize];
                if rank == value.rank || *mark & LIVE_IN != 0 {
                    continue;
                }
                *mark |= LIVE_IN;
                for from in flow.predecessors(rank) {
                    let index = from.checked_sub(value.rank);
                    marks[index.expect("a definition dominates its uses") as usize] |= LIVE_OUT;
                    self.pending.push(from);
                }
            }
        } else {
            value.extent = Extent::ESTIMATED;
            self.pending.clear();
        }

        let mut index = value.next_use;
        while let Some(&Use {
            position,
            rank,
            next,
            ..
        }) = uses.get(index as usize)
        {
            let is_last_in_block = uses.get(next as usize).is_none_or(|next| next.rank != rank);
            uses[index as usize].is_last = match marks.get(first + (rank - value.rank) as usize) {
                Some(mark) => is_last_in_block && mark & LIVE_OUT == 0,
                None => position == value.end,
            };
            index = next;
        }
    }
}
