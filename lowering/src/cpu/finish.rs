//! The pass over allocated code that adds the frame and replaces the pseudo-instructions.

use cranelift_entity::SecondaryMap;
use gimli::Register;

use crate::{
    SourceLoc,
    cfg::Block,
    ir::{Slot, Symbols},
    mir::{self, FrameChange, FrameState, Inst, Opcode, Operand, PhysReg, Properties, Reg, pseudo},
};

/// Appends finished instructions to one block's new code. `F` is the target's plan of the frame.
pub struct Writer<'f, F> {
    pub function: &'f mut mir::Function,
    pub symbols: &'f Symbols,
    pub frame: &'f F,
    pub code: Vec<Inst>,
    loc: SourceLoc,
    is_last_block: bool,
    state: FrameState,
}

/// What kind of indirect branch may arrive somewhere.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Landing {
    Call,
    Jump,
}

/// How a CPU's [`Writer`] enters and leaves a function.
pub trait Framing {
    /// How far below the stack pointer, as the function finds it, the frame ends.
    fn frame_bytes(&self) -> i64;

    /// Before the prologue, reads `count` bytes below the stack pointer, `step` apart and downwards.
    fn probe(&mut self, count: i64, step: i64);

    /// Only for an architecture that has a bit for them in its `BranchProperty`.
    fn landing_pad(&mut self, _landing: Landing) {
        unreachable!("this CPU has no landing pads")
    }

    fn prologue(&mut self);

    /// Takes the frame down, short of the branch that leaves.
    fn epilogue(&mut self);

    /// Whether the epilogue describes any [`FrameChange`].
    fn has_frame(&self) -> bool;
}

/// What it does with the instructions between.
pub trait Finishing: Framing {
    /// The unconditional branch to a block.
    const JUMP: Opcode;

    /// Between two registers that differ, of any banks.
    fn copy(&mut self, to: Reg, from: PhysReg);

    fn swap(&mut self, a: Reg, b: Reg);

    /// Spills or reloads a register.
    fn transfer_spill(&mut self, is_load: bool, register: Reg, slot: Slot, offset: i32);

    /// Replaces one of the target's own pseudo-instructions. `operands` are its first ones, and
    /// then zeros. A return ends in [`Writer::leave`].
    fn expand(&mut self, inst: Inst, operands: [Operand; 8]);

    /// Appends a real instruction, with offsets for its slots, in the form that suits its registers.
    fn rewrite(&mut self, inst: Inst);

    /// Improves a block's finished code, which was made from `original`.
    fn merge(&mut self, _block: Block, _original: &[Inst]) {}
}

pub fn finish<F>(function: &mut mir::Function, symbols: &Symbols, frame: &F)
where
    for<'f> Writer<'f, F>: Finishing,
{
    let mut writer = Writer {
        function,
        symbols,
        frame,
        code: Vec::new(),
        loc: SourceLoc::default(),
        is_last_block: false,
        state: FrameState::Absent,
    };
    let mut is_in_table = SecondaryMap::<Block, bool>::new();
    for &block in writer.function.data.jump_tables.iter().flatten() {
        is_in_table[block] = true;
    }
    let block_count = writer.function.layout.len();
    for position in 0..block_count {
        writer.is_last_block = position + 1 == block_count;
        let block = writer.function.layout[position];
        writer.finish_block(block, is_in_table[block]);
    }
}

impl<F> Writer<'_, F>
where
    Self: Finishing,
{
    #[inline]
    pub fn put(&mut self, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) {
        let inst = self.function.make(opcode, operands, self.loc);
        self.code.push(inst);
    }

    pub fn describe(&mut self, change: FrameChange) {
        let inst = self.function.make_frame_change(change, self.loc);
        self.code.push(inst);
    }

    /// Says where registers are saved, by their offsets from the caller's frame.
    pub fn describe_saved(&mut self, saved: impl IntoIterator<Item = (Register, i64)>) {
        for (register, offset) in saved {
            self.describe(FrameChange::Saved(register, offset));
        }
    }

    pub fn describe_restored(&mut self, saved: impl IntoIterator<Item = (Register, i64)>) {
        for (register, _) in saved {
            self.describe(FrameChange::Restored(register));
        }
    }

    /// Takes the frame down, and leaves the function by this branch.
    pub fn leave(&mut self, branch: Opcode, target: Option<Operand>) {
        if self.state == FrameState::Absent {
            return self.put(branch, target);
        }
        let is_needed_later = self.has_frame() && !self.is_last_block;
        if is_needed_later {
            self.describe(FrameChange::Remember);
        }
        self.epilogue();
        self.put(branch, target);
        if is_needed_later {
            self.describe(FrameChange::Recall);
        }
    }

    /// Copies a register, unless it is there already.
    pub fn move_register(&mut self, to: Reg, from: PhysReg) {
        if to.phys != from {
            self.copy(to, from);
        }
    }

    /// Exchanges two registers by three of the row `mov`.
    pub fn swap_through(&mut self, scratch: PhysReg, mov: Opcode, [a, b]: [PhysReg; 2]) {
        for (to, from) in [(scratch, a), (a, b), (b, scratch)] {
            self.put(mov, [to.into(), from.into()]);
        }
    }

    /// The same by three of the row `xor`, where no register is free.
    pub fn swap_in_place(&mut self, xor: Opcode, [a, b]: [PhysReg; 2]) {
        for to in [a, b, a] {
            self.put(xor, [to, a, b].map(Operand::from));
        }
    }

    fn allow(&mut self, landing: Landing) {
        if self.function.frame.protections.has_landing_pads {
            self.landing_pad(landing);
        }
    }

    /// Two small frames in a row are less than an interval, and a caller touches its own.
    fn probe_frame(&mut self) {
        let Some(interval) = self.function.frame.protections.probe_interval else {
            return;
        };
        let (bytes, interval) = (self.frame_bytes() as u64, u64::from(interval));
        if bytes > interval / 4 {
            let count = bytes.div_ceil(interval);
            self.probe(count as i64, bytes.div_ceil(count) as i64);
        }
    }

    /// An unwinder reads the blocks in their order in memory, whether or not one leads to the next.
    fn describe_frame_in(&mut self, block: Block) {
        let state = self.function.frame.state_in(block);
        let before = std::mem::replace(&mut self.state, state);
        let goes_on = state == FrameState::Present && before != FrameState::Absent;
        if block == Block::ENTRY || goes_on || !self.has_frame() {
            return;
        }
        if before != FrameState::Absent {
            self.describe(FrameChange::Recall);
        }
        if state != FrameState::Absent {
            self.describe(FrameChange::Remember);
        }
        if state == FrameState::Present {
            self.prologue();
            self.code.retain(|inst| inst.opcode == pseudo::FRAME_CHANGE);
        }
    }

    fn finish_block(&mut self, block: Block, is_in_table: bool) {
        let mut original = std::mem::take(&mut self.function.blocks[block]);
        self.code.reserve(original.len());
        self.loc = original.first().map_or(self.loc, |inst| inst.loc);
        self.describe_frame_in(block);
        if block == Block::ENTRY {
            self.allow(Landing::Call);
        } else if is_in_table {
            self.allow(Landing::Jump);
        }
        if self.state == FrameState::Opens {
            self.probe_frame();
            self.prologue();
        }
        for &inst in &original {
            self.loc = inst.loc;
            if self.function.info(inst).is_pseudo() {
                self.replace(inst);
            } else {
                self.rewrite(inst);
            }
            // `longjmp` comes back by a jump.
            if self.function.frame.is_reentered && self.function.info(inst).is(Properties::CALL) {
                self.allow(Landing::Jump);
            }
        }
        self.merge(block, &original);
        // The old vector's memory serves the next block.
        original.clear();
        self.function.blocks[block] = std::mem::replace(&mut self.code, original);
    }

    fn replace(&mut self, inst: Inst) {
        let mut operands = [Operand::Imm(0); 8];
        for (to, from) in operands.iter_mut().zip(self.function.operands(inst)) {
            *to = *from;
        }
        let [first, second, ..] = operands;
        match (inst.opcode, second) {
            (pseudo::ENTRY | pseudo::UNDEFINED, _) => {}
            (pseudo::JUMP, _) => self.put(Self::JUMP, [first]),
            (pseudo::MOVE | pseudo::COPY, _) => self.move_register(first.reg(), second.reg().phys),
            (pseudo::SWAP, _) => self.swap(first.reg(), second.reg()),
            (pseudo::SPILL | pseudo::RELOAD, Operand::Slot(slot, offset)) => {
                self.transfer_spill(inst.opcode == pseudo::RELOAD, first.reg(), slot, offset);
            }
            _ => self.expand(inst, operands),
        }
    }
}
