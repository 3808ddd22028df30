//! How a target's prologue and epilogue tell an unwinder where the caller's state is.
//!
//! The finishing pass puts each change right after the instruction that makes it, so that the
//! description holds wherever a signal, a profiler or a debugger stops the function.

use gimli::Register;

use super::{Function, Inst, pseudo};
use crate::SourceLoc;

/// Registers have DWARF's numbers. The base is the stack pointer as it was at the call.
#[derive(Clone, Copy, Debug)]
pub enum FrameChange {
    /// The base is this far above a register.
    Base(Register, i64),
    /// The base is this far above the same register as before.
    Depth(i64),
    /// The caller's value of a register is at this offset from the base.
    Saved(Register, i64),
    /// The register holds the caller's value again.
    Restored(Register),
    /// The return address has been signed, or is plain again.
    ToggleSigned,
    /// Opens an epilogue that other code follows.
    Remember,
    /// Closes it: all is again as it was at `Remember`.
    Recall,
}

impl Function {
    /// Makes an instruction of no size that stands for `change`, for the caller to place.
    pub fn make_frame_change(&mut self, change: FrameChange, loc: SourceLoc) -> Inst {
        let index = self.frame.changes.len() as i64;
        self.frame.changes.push(change);
        self.make(pseudo::FRAME_CHANGE, [index.into()], loc)
    }

    /// The change that a pseudo-instruction in finished code stands for.
    pub fn frame_change(&self, inst: Inst) -> FrameChange {
        assert!(
            inst.opcode == pseudo::FRAME_CHANGE,
            "`{}` was left",
            self.display(inst)
        );
        self.frame.changes[self.operands(inst)[0].imm() as usize]
    }
}
