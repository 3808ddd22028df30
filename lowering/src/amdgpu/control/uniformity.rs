//! Which values all active lanes agree on, and where lanes wait.
//!
//! The two depend on each other, so one sweep in block order finds both. It repeats only for what
//! flows back round a loop.

use dialects::Type;

use super::{Positions, Waves, insert, unchanging::Unchanging};
use crate::{
    amdgpu::select,
    cfg::{Block, Loop},
    ir::{Conduct, Function, GpuOp, Opcode, Symbols, Value, space},
};

/// After this many sweeps, every loop is taken to diverge, which ends the search.
const HOPEFUL_SWEEPS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniformity {
    /// The same in all lanes, and in a scalar register. An `i1` is never `Uniform`.
    #[default]
    Scalar,
    /// The same in all lanes, but only the vector unit can compute it.
    Uniform,
    Divergent,
}

impl Waves {
    pub fn uniformity(&self, value: Value) -> Uniformity {
        self.values[value]
    }

    /// Whether a later store may reach what a scalar load reads.
    pub fn may_be_overwritten(&self, load: Value) -> bool {
        self.overwritten_loads.contains(&load)
    }

    pub(super) fn propagate(&mut self, function: &Function, symbols: &Symbols) {
        for value in function.values().filter(|_| !function.slots.is_empty()) {
            // A slot's address is worked out in a vector register.
            if matches!(function.opcode(value), Opcode::Slot(_)) {
                self.values[value] = Uniformity::Uniform;
            }
        }
        let unchanging = Unchanging::new(function, symbols, self);
        let mut sweeps = 0;
        while self.sweep(function, &unchanging, sweeps >= HOPEFUL_SWEEPS) {
            sweeps += 1;
        }
        for value in function.values() {
            if matches!(function.opcode(value), Opcode::Load(_))
                && self.values[value] == Uniformity::Scalar
                && unchanging.may_be_overwritten(function, value)
            {
                self.overwritten_loads.insert(value);
            }
        }
    }

    /// Returns whether it learned something too late for a block that it had passed.
    fn sweep(&mut self, function: &Function, unchanging: &Unchanging, gives_up: bool) -> bool {
        let mut is_stale = false;
        for position in 0..self.order().len() as u32 {
            let block = self.block_at(position);
            let headed = self.loops.headed_by(block);
            if let Some(id) = headed {
                self.divergent_loops[id] |= gives_up;
                self.enter_loop(function, id);
            }
            for value in function.instructions(block) {
                let found = match function.opcode(value) {
                    Opcode::Phi if gives_up && headed.is_some() => Uniformity::Divergent,
                    _ => self.classify(function, block, value, unchanging),
                };
                self.values[value] = self.values[value].max(found);
            }
            is_stale |= self.leave(function, block);
        }
        let headers = self.loops.iter().map(|id| self.loops.header(id));
        let mut phis =
            headers.flat_map(|header| function.phis(header).map(move |phi| (header, phi)));
        is_stale
            || phis.any(|(header, phi)| {
                self.classify(function, header, phi, unchanging) > self.values[phi]
            })
    }

    fn classify(
        &self,
        function: &Function,
        block: Block,
        value: Value,
        unchanging: &Unchanging,
    ) -> Uniformity {
        use Uniformity::{Divergent, Scalar, Uniform};
        let seen_here = |&operand: &Value| {
            if self.escapes(function, operand, block) {
                Divergent
            } else {
                self.values[operand]
            }
        };
        let operands = function
            .operands(value)
            .iter()
            .map(seen_here)
            .max()
            .unwrap_or(Scalar);
        let ty = function.ty(value);
        let least = match function.opcode(value) {
            Opcode::Pure(op) if select::has_scalar_form(op, ty) => Scalar,
            Opcode::Pure(_) => Uniform,
            Opcode::Phi if self.blocks[block].is_gathered => Divergent,
            Opcode::Phi | Opcode::Branch => Scalar,
            Opcode::Parameter(_) if function.attributes.kernel.is_some() => Scalar,
            Opcode::Load(_)
                if operands == Scalar && unchanging.allows_scalar_load(function, value) =>
            {
                Scalar
            }
            Opcode::Load(access)
                if access.is_plain() && !matches!(access.space, space::FLAT | space::PRIVATE) =>
            {
                Uniform
            }
            Opcode::Gpu(op) if op.is_uniform() => return Scalar,
            Opcode::Gpu(op) if op.is_arithmetic() => Uniform,
            Opcode::Gpu(GpuOp::Named(_, Conduct::Pure)) => Uniform,
            _ => Divergent,
        };
        match least.max(operands) {
            Uniform if ty == Type::I1 => Scalar,
            found => found,
        }
    }

    /// Whether `block` is outside a loop around `value` that lanes leave at different times. Each
    /// lane then sees the value from its own last round.
    #[inline]
    pub(super) fn escapes(&self, function: &Function, value: Value, block: Block) -> bool {
        let home = function.block_of(value).filter(|&home| home != block);
        home.is_some_and(|home| {
            self.loops_left(home, block)
                .any(|id| self.divergent_loops[id])
        })
    }

    /// The loops around `from` that `to` is outside of.
    fn loops_left(&self, from: Block, to: Block) -> impl Iterator<Item = Loop> {
        let around = std::iter::successors(self.loops.innermost(from), |&id| self.loops.parent(id));
        around.take_while(move |&id| !self.loops.contains(id, to))
    }

    /// From its second round on, lanes may wait at any exit of a divergent loop.
    fn enter_loop(&mut self, function: &Function, id: Loop) {
        let header = self.loops.header(id);
        for &block in self
            .loops
            .blocks(id)
            .iter()
            .take_while(|_| self.divergent_loops[id])
        {
            for &exit in function
                .cfg()
                .successors(block)
                .iter()
                .filter(|&&to| !self.loops.contains(id, to))
            {
                insert(&mut self.blocks[header].waiting, self.positions[exit]);
                self.blocks[exit].is_gathered = true;
            }
        }
    }

    /// Passes the waiting lanes on. Returns whether a loop turned out to diverge.
    fn leave(&mut self, function: &Function, block: Block) -> bool {
        let waiting = self.blocks[block].waiting.clone();
        if self.may_be_skipped(block) {
            self.proceed(&waiting);
        }
        let terminator = function.terminator(block);
        let diverges = function.opcode(terminator) == Opcode::Branch
            && self.values[terminator] == Uniformity::Divergent;
        let mut is_stale = false;
        for taken in function
            .cfg()
            .successors(block)
            .chunks(if diverges { 2 } else { 1 })
        {
            if self.positions[taken[0]] <= self.positions[block] {
                continue;
            }
            let mut bound = waiting.clone();
            taken
                .iter()
                .for_each(|&to| insert(&mut bound, self.positions[to]));
            let next = self.proceed(&bound);
            self.blocks[next].is_gathered |= diverges;
            for &to in taken {
                let goes_on =
                    |&id: &Loop| self.loops.contains(id, next) && !self.divergent_loops[id];
                for id in self
                    .loops_left(block, to)
                    .filter(goes_on)
                    .collect::<Vec<_>>()
                {
                    self.divergent_loops[id] = true;
                    is_stale = true;
                }
            }
        }
        is_stale
    }

    /// Whether a wave can come to `block` and find no lanes for it.
    pub(super) fn may_be_skipped(&self, block: Block) -> bool {
        let visit = &self.blocks[block];
        visit.is_gathered && visit.anchor.is_none() && !visit.waiting.is_empty()
    }

    /// Goes on to the first block that lanes are bound for, and leaves the others waiting.
    fn proceed(&mut self, bound: &Positions) -> Block {
        let next = self.block_at(bound[0]);
        for &position in &bound[1..] {
            insert(&mut self.blocks[next].waiting, position);
            let later = self.block_at(position);
            self.blocks[later].is_gathered = true;
        }
        next
    }
}
