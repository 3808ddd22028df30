//! Shrink-wrapping: finds the ways through a function that need no frame, so that the prologue can
//! wait until they have branched off.
//!
//! It reads allocated code whose CFG has no critical edge. Once built, the frame stays until the
//! function returns, so no prologue is in a loop.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::{Function, Operand, Properties, RegSet};
use crate::{Target, cfg::Block, ir::Functions};

const MOST_PROLOGUES: usize = 3;

/// Whether the frame is there while a block runs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FrameState {
    Absent,
    /// The block starts with the prologue.
    Opens,
    #[default]
    Present,
}

/// For each bank, the registers that a function must restore, or that its prologue needs.
fn saved_registers(function: &Function, target: &dyn Target) -> SmallVec<[RegSet; 4]> {
    let mut saved: SmallVec<[RegSet; 4]> = smallvec![RegSet::default(); function.frame.used.len()];
    for class in &function.registers.classes {
        saved[usize::from(class.bank.0)] |= class.preserved;
    }
    if let Some(link) = target.return_address_register() {
        saved[usize::from(link.bank.0)].insert(link.index);
    }
    saved
}

/// Whether the epilogue will be next to nothing.
pub fn is_frameless(function: &Function, target: &dyn Target) -> bool {
    let saved = saved_registers(function, target);
    let mut banks = saved.iter().zip(&function.frame.used);
    !function.frame.has_calls && banks.all(|(&saved, &used)| (saved & used).is_empty())
}

/// `None` if the prologue is to come first.
pub fn plan(function: &Function, target: &dyn Target) -> Option<SecondaryMap<Block, FrameState>> {
    let (cfg, frame) = (&function.cfg, &function.frame);
    let is_plain = !frame.has_frame_pointer()
        && !frame.is_reentered
        && frame.guard.is_none()
        && frame.protections.probe_interval.is_none()
        && frame.protections.signed_return == Functions::None;
    is_plain.then_some(())?;
    let saved = saved_registers(function, target);
    let needs_frame = |block: Block| {
        let is_in_frame = |operand: &Operand| match operand {
            Operand::Slot(..) => true,
            Operand::Reg(reg) => (saved.get(usize::from(reg.phys.bank.0)))
                .is_some_and(|&set| !(set & function.span_of(*reg)).is_empty()),
            _ => false,
        };
        function.blocks[block].iter().any(|&inst| {
            function.info(inst).is(Properties::CALL)
                || function.operands(inst).iter().any(is_in_frame)
        })
    };

    // The layout has each block after all that lead to it, other than round a cycle.
    let mut states = SecondaryMap::<Block, FrameState>::new();
    let mut bare = Vec::new();
    for &block in &function.layout {
        if (cfg.predecessors(block).iter()).all(|&from| states[from] == FrameState::Absent)
            && !needs_frame(block)
        {
            states[block] = FrameState::Absent;
            bare.push(block);
        }
    }
    // Where every way on needs the frame, one prologue serves them all.
    for &block in bare.iter().rev() {
        let successors = cfg.successors(block);
        if !successors.is_empty() && (successors.iter()).all(|&to| states[to] != FrameState::Absent)
        {
            states[block] = FrameState::Present;
        }
    }
    // A block that remains has a bare successor, so any other is reached from it alone.
    let mut prologues = 0;
    bare.retain(|&block| states[block] == FrameState::Absent);
    for &to in bare.iter().flat_map(|&block| cfg.successors(block)) {
        if states[to] == FrameState::Present {
            states[to] = FrameState::Opens;
            prologues += 1;
        }
    }
    (1..=MOST_PROLOGUES).contains(&prologues).then_some(states)
}
