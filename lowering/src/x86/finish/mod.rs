//! What remains after allocation: the frame, the pseudo-instructions, and the forms that depend on
//! which registers were given and on whether the flags are live.

mod forms;
mod frame;
mod fused;
mod peephole;
mod pseudos;
mod upper_halves;

use super::{
    fields::{Address, fixed},
    registers::{GENERAL_BANK, RAX, class},
    shape::{Size, Width},
    table::op,
};
use crate::{
    Result,
    cfg::Block,
    cpu::{self, Finishing},
    ir::{Slot, Symbols},
    mir::{self, Inst, Opcode, Operand, PhysReg, Reg},
    operands,
};
use frame::Frame;
pub use upper_halves::PASSES_WIDE_VECTOR;

/// Instructions are fetched in blocks of 16 bytes.
const LOOP_ALIGN_LOG2: u8 = 4;
/// A search of a few short blocks takes a fifth longer if it spans two windows of 32 bytes.
const SEARCH_ALIGN_LOG2: u8 = 5;
const LONGEST_SEARCH: usize = 14;

type Writer<'f> = cpu::Writer<'f, Frame>;

pub fn finish(function: &mut mir::Function, symbols: &Symbols) -> Result<()> {
    let frame = Frame::new(function)?;
    upper_halves::clear(function);
    cpu::finish(function, symbols, &frame);
    align_loops(function);
    Ok(())
}

/// Aligns the first block of each innermost loop, which need not be its header.
fn align_loops(function: &mut mir::Function) {
    let (loops, frequencies) = (&function.loops, function.frequencies.as_ref());
    let mut previous = None;
    for &block in &function.layout {
        let around = loops.innermost(block);
        if std::mem::replace(&mut previous, around) != around
            && around.is_some_and(|id| !loops.has_inner_loop(id))
            && frequencies.is_none_or(|known| !known.is_cold[block])
        {
            let is_search = around.is_some_and(|id| {
                let sizes = (loops.blocks(id).iter()).map(|&each| function.blocks[each].len());
                loops.parent(id).is_some()
                    && loops.blocks(id).len() > 2
                    && sizes.take(2 * LONGEST_SEARCH).sum::<usize>() <= LONGEST_SEARCH
            });
            function.block_align_log2[block] = if is_search {
                SEARCH_ALIGN_LOG2
            } else {
                LOOP_ALIGN_LOG2
            };
        }
    }
}

impl Finishing for Writer<'_> {
    const JUMP: Opcode = op::JMP;

    fn copy(&mut self, to: Reg, from: PhysReg) {
        let row = match to.phys.bank {
            GENERAL_BANK => op::MOV_Q,
            _ => op::MOVAPS.row(self.width_of(to)),
        };
        self.put(row, operands![to.phys, from]);
    }

    fn swap(&mut self, a: Reg, b: Reg) {
        if a.phys.bank != GENERAL_BANK {
            let [low, high] = [Ord::min, Ord::max].map(|pick| pick(a.phys, b.phys));
            return self.swap_in_place(op::FXOR.row(self.width_of(a)), [high, low]);
        }
        let others = [a.phys, b.phys, a.phys]
            .into_iter()
            .filter(|&each| each != RAX);
        let count = if a.phys == RAX || b.phys == RAX { 1 } else { 3 };
        for other in others.take(count) {
            self.put(op::XCHG_RAX, operands![other]);
        }
    }

    fn transfer_spill(&mut self, is_load: bool, register: Reg, slot: Slot, offset: i32) {
        let (place, bytes) = (Operand::Slot(slot, offset), self.spill_bytes(register));
        let register = register.phys;
        if is_load {
            // `rewrite` takes this back, if it is left in memory for its user.
            let operands = operands![register, i64::from(bytes), place];
            let reload = self
                .function
                .make(op::ARGUMENT, operands, Default::default());
            return self.expand_load(reload);
        }
        let row = match register.bank {
            GENERAL_BANK => op::STORE.row(Size::Q),
            _ => op::VSTORE.row(Width::holding(bytes)),
        };
        self.put_access(row, [register.into()], fixed(place));
    }

    fn expand(&mut self, inst: Inst, operands: [Operand; 8]) {
        self.expand_pseudo(inst, operands);
    }

    #[inline]
    fn rewrite(&mut self, inst: Inst) {
        self.choose_form(inst);
    }

    fn merge(&mut self, _: Block, _: &[Inst]) {
        peephole::run(self.function, &mut self.code);
    }
}

impl Writer<'_> {
    fn spill_bytes(&self, reg: Reg) -> u32 {
        let vreg = reg.vreg.expand().expect("the register was allocated");
        let function = &self.function;
        function.registers.class(function.classes[vreg]).spill_bytes
    }

    fn width_of(&self, reg: Reg) -> Width {
        match reg.vreg.expand().map(|vreg| self.function.classes[vreg]) {
            Some(class::YMM) => Width::Y,
            _ => Width::X,
        }
    }

    /// Appends a row whose last operand is an address, which may be a slot's.
    fn put_access(
        &mut self,
        row: Opcode,
        leading: impl IntoIterator<Item = Operand>,
        address: Address,
    ) {
        self.put(row, leading.into_iter().chain(self.frame.locate(address)));
    }
}
