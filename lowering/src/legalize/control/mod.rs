//! The instructions whose remedy takes control flow. They go first, and leave plain loads, stores
//! and arithmetic of any type for the sweep.

mod atomics;
mod bulk;
mod full_masks;
mod libatomic;
mod masked;
mod remainder;

use dialects::{Op, Type};
pub use libatomic::is_misaligned_atomic;

use super::{machine::Machine, masked::mask_of};
use crate::{
    Error, Result,
    cfg::Block,
    ir::{Builder, Function, Opcode, Ordering, Position, Value},
};

/// Whether `opcode`, if it is not legal, is this module's to replace.
#[inline]
pub fn handles(opcode: Opcode, machine: Machine) -> bool {
    match opcode {
        Opcode::Pure(op) => op == Op::FRem && !machine.rules.has_runtime(),
        Opcode::Load(access) | Opcode::Store(access) => access.ordering != Ordering::NotAtomic,
        _ => opcode.access().is_some(),
    }
}

pub fn expand(function: &mut Function, machine: Machine) -> Result<()> {
    let mut blocks = function.cfg().blocks();
    blocks.try_for_each(|block| expand_block(function, machine, block, true))
}

fn expand_block(
    function: &mut Function,
    machine: Machine,
    block: Block,
    tests_masks: bool,
) -> Result<()> {
    // Backwards, so that splitting the block moves each instruction once.
    let mut next = function.last(block);
    while let Some(value) = next {
        next = function.previous(value);
        let opcode = function.opcode(value);
        if !handles(opcode, machine) || machine.accepts(function, value) {
            continue;
        }
        let mask = mask_of(function, value);
        let is_full = mask.is_some_and(|mask| function.as_bits(mask) == Some(1));
        // With no branch to save, a gather is no faster than its loads, and on some cores far slower.
        if !is_full && machine.masked_part(function, value).is_some() {
            continue;
        }
        let unknown_mask = mask.filter(|&mask| tests_masks && function.block_of(mask).is_some());
        let mut site = Site {
            build: Builder::before(function, value),
            machine,
            root: value,
            rest: None,
        };
        if site.is_misaligned() && !machine.rules.has_runtime() {
            let message = "on this target, an atomic access must be aligned to its size";
            return Err(Error::new(site.build.loc, message));
        }
        if let Some(mask) = unknown_mask {
            for arm in site.branch_on_full(mask) {
                expand_block(function, machine, arm, false)?;
            }
            next = function.last(block);
            continue;
        }
        let result = match opcode {
            Opcode::Atomic(..) | Opcode::CompareExchange(_) => Some(site.expand_atomic()?),
            Opcode::Load(_) | Opcode::Store(_) if site.needs_libatomic() => {
                site.access_by_library()
            }
            Opcode::Load(_) | Opcode::Store(_) => continue,
            Opcode::Pure(_) => Some(site.expand_remainder()),
            _ if mask.is_some() => site.expand_masked()?,
            _ => {
                site.expand_bulk();
                None
            }
        };
        site.finish(result);
    }
    Ok(())
}

/// The place of one instruction, where code with branches takes over from it.
struct Site<'a> {
    build: Builder<'a>,
    machine: Machine<'a>,
    root: Value,
    /// The block with the root and what follows it, once the root's own block has been split.
    rest: Option<Block>,
}

impl Site<'_> {
    fn finish(mut self, result: Option<Value>) {
        if let Some(rest) = self.rest {
            self.build.jump(rest);
        }
        if let Some(result) = result {
            self.build.replace_uses(self.root, result);
        }
        self.build.remove(self.root);
    }

    /// Leaves the current block without an end, so that it can branch.
    fn open(&mut self) {
        if self.rest.is_none() {
            let (block, rest) = (self.build.block(), self.build.add_block());
            self.build.move_tail(self.root, rest);
            self.build.position = Position::End(block);
            self.rest = Some(rest);
        }
    }

    /// Builds `arm(true)` and `arm(false)`, to run as `condition` says, and merges their values.
    fn choose(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Option<Value>,
    ) -> Option<Value> {
        if let Some(bits) = self.build.as_bits(condition) {
            return arm(self, bits != 0);
        }
        self.open();
        let [yes, no, join] = [(); 3].map(|()| self.build.add_block());
        self.build.branch(condition, yes, no);
        let [a, b] = [(yes, true), (no, false)].map(|(block, holds)| {
            self.build.position = Position::End(block);
            let value = arm(self, holds);
            self.build.jump(join);
            value
        });
        self.build.position = Position::End(join);
        let (a, b) = a.zip(b)?;
        Some(self.build.emit(Opcode::Phi, self.build.ty(a), &[a, b]))
    }

    /// Builds a loop that runs at least once. `body` maps some values to the next ones, and to an
    /// `i1` that says whether to go on. Gives the last ones.
    fn repeat<const N: usize>(
        &mut self,
        first: [Value; N],
        body: impl FnOnce(&mut Self, [Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        self.open();
        let [header, exit] = [(); 2].map(|()| self.build.add_block());
        self.build.jump(header);
        self.build.position = Position::End(header);
        let phis = first.map(|value| self.build.emit(Opcode::Phi, self.build.ty(value), &[value]));
        let (next, goes_on) = body(self, phis);
        self.build.branch(goes_on, header, exit);
        for (phi, value) in phis.into_iter().zip(next) {
            self.build.push_operand(phi, value);
        }
        self.build.position = Position::End(exit);
        next
    }

    fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        match self.build.ty(value) == ty {
            true => value,
            false => self.build.emit(Op::Bitcast, ty, &[value]),
        }
    }
}
