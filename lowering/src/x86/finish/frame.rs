//! The frame, and the code that builds it and takes it down.
//!
//! From high addresses to low, it holds the return address, the saved registers, the slots,
//! whatever is allocated as the function runs, and the arguments of calls. A function that calls
//! nothing keeps a few slots below the stack pointer, in the red zone.

use smallvec::SmallVec;

use super::Writer;
use crate::{
    Result,
    cpu::{Framing, Landing},
    mir::{self, FrameChange, Operand, PhysReg, SlotLayout},
    operands,
    x86::{
        fields::{Address, based},
        registers::{CALLEE_SAVED, R11, RBP, RSP, dwarf_number, general},
        table::op,
    },
};

/// How far below the stack pointer no signal handler writes.
const RED_ZONE: i64 = 128;
/// How far below the caller's frame `rbp` points.
const FRAME_POINTER_DEPTH: i64 = 16;

pub struct Frame {
    saved: SmallVec<[PhysReg; 6]>,
    slots: SlotLayout,
    /// How far below the caller's frame the slots start.
    slots_depth: i64,
    /// The same for the stack pointer, once the frame is built.
    depth: i64,
    pub outgoing_bytes: i64,
    /// What the stack pointer is a multiple of at a call.
    pub alignment: i64,
    has_frame_pointer: bool,
}

impl Frame {
    pub fn new(function: &mir::Function) -> Result<Self> {
        let frame = &function.frame;
        let has_frame_pointer = frame.has_frame_pointer();
        let is_used = |&each: &PhysReg| frame.uses(each) || (each == RBP && has_frame_pointer);
        let saved: SmallVec<_> = CALLEE_SAVED
            .map(general)
            .into_iter()
            .filter(is_used)
            .collect();
        let pushed = 8 + 8 * saved.len() as i64;
        let aligned = (pushed + 15) & -16;
        let mut slots = SlotLayout::new(function, 0)?;
        slots.place_incoming(function, aligned);
        let alignment = 16.max(1 << frame.outgoing_align_log2);
        let outgoing_bytes = frame.outgoing_bytes.next_multiple_of(alignment).into();
        let slots_depth = aligned + slots.end;
        let is_leaf = !frame.has_calls && !frame.is_dynamic;
        let has_red_zone = !frame.protections.shuns_red_zone;
        let fits_below = slots.end == 0 || has_red_zone && slots_depth - pushed <= RED_ZONE;
        let depth = if is_leaf && fits_below {
            pushed
        } else {
            slots_depth + outgoing_bytes
        };
        Ok(Self {
            saved,
            slots,
            slots_depth,
            depth,
            outgoing_bytes,
            alignment: alignment.into(),
            has_frame_pointer,
        })
    }

    /// The most that the prologue can take below the return address.
    pub fn bytes(&self) -> i64 {
        self.depth - 8 + self.alignment - 16
    }

    pub fn is_empty(&self) -> bool {
        self.depth == 8
    }

    /// `address`, with a register and an offset for any slot.
    #[inline]
    pub fn locate(&self, address: Address) -> Address {
        let [_, index, scale, Operand::Slot(slot, offset)] = address else {
            return address;
        };
        let (base, depth) = match self.has_frame_pointer {
            true => (RBP, FRAME_POINTER_DEPTH),
            false => (RSP, self.depth),
        };
        let offset = depth - self.slots_depth + self.slots.offsets[slot] + i64::from(offset);
        [base.into(), index, scale, offset.into()]
    }

    /// Each saved register, with the depth of the stack pointer once it is pushed.
    fn pushes(&self) -> impl DoubleEndedIterator<Item = (PhysReg, i64)> {
        let saved = self.saved.iter().enumerate();
        saved.map(|(index, &register)| (register, 16 + 8 * index as i64))
    }

    fn pushed_depth(&self) -> i64 {
        8 + 8 * self.saved.len() as i64
    }
}

impl Framing for Writer<'_> {
    fn has_frame(&self) -> bool {
        !self.frame.is_empty()
    }

    fn frame_bytes(&self) -> i64 {
        self.frame.bytes()
    }

    /// No argument is in `r10` or `r11`. A step is too long for the form with one byte.
    fn probe(&mut self, count: i64, step: i64) {
        self.put(op::MOV_Q, operands![R11, RSP]);
        self.put(op::MOV_IMM_D, operands![general(10), count]);
        self.put(op::ADD_IMM_Q, operands![R11, R11, -step]);
        self.put(op::PROBE, []);
    }

    fn landing_pad(&mut self, _: Landing) {
        self.put(op::ENDBR, []);
    }

    fn prologue(&mut self) {
        let frame = self.frame;
        for (register, depth) in frame.pushes() {
            self.put(op::PUSH, operands![register]);
            if !frame.has_frame_pointer || register == RBP {
                self.describe(FrameChange::Depth(depth));
            }
            self.describe(FrameChange::Saved(dwarf_number(register), -depth));
            if frame.has_frame_pointer && register == RBP {
                self.put(op::MOV_Q, operands![RBP, RSP]);
                self.describe(FrameChange::Base(dwarf_number(RBP), FRAME_POINTER_DEPTH));
            }
        }
        self.move_stack(frame.pushed_depth(), frame.depth);
        self.align_stack();
    }

    fn epilogue(&mut self) {
        let frame = self.frame;
        if self.function.frame.is_dynamic {
            let pushes_end = based(RBP, FRAME_POINTER_DEPTH - frame.pushed_depth());
            self.put_access(op::LEA_Q, [RSP.into()], pushes_end);
        } else {
            self.move_stack(frame.depth, frame.pushed_depth());
        }
        for (register, depth) in frame.pushes().rev() {
            self.put(op::POP, operands![register]);
            if !frame.has_frame_pointer {
                self.describe(FrameChange::Depth(depth - 8));
            } else if register == RBP {
                self.describe(FrameChange::Base(dwarf_number(RSP), depth - 8));
            }
            self.describe(FrameChange::Restored(dwarf_number(register)));
        }
    }
}

impl Writer<'_> {
    /// Rounds the stack pointer down, if some argument needs more than the ABI's 16 bytes.
    pub(super) fn align_stack(&mut self) {
        if self.frame.alignment > 16 {
            self.put(op::AND_IMM_Q, operands![RSP, RSP, -self.frame.alignment]);
        }
    }

    /// Moves the stack pointer from one depth below the caller's frame to another.
    fn move_stack(&mut self, from: i64, to: i64) {
        if from != to {
            self.put(op::ADD_IMM_Q, operands![RSP, RSP, from - to]);
            if !self.frame.has_frame_pointer {
                self.describe(FrameChange::Depth(to));
            }
        }
    }
}
