//! The frame, and the code that builds it and takes it down.
//!
//! From high addresses to low, it holds the slots, the saved registers, whatever is allocated as
//! the function runs, the arguments of calls, and the linkage area. A leaf keeps a small frame
//! below the stack pointer, and never moves that.

use gimli::PowerPc64;
use smallvec::SmallVec;

use super::Writer;
use crate::{
    Result,
    cpu::Framing,
    ir::Slot,
    mir::{self, FrameChange, PhysReg, SlotLayout},
    operands,
    powerpc::{
        convention::{LINKAGE_BYTES, SAVED_LINK},
        fields::halves,
        registers::{
            FRAME_POINTER, SAVED_FLOATS, SAVED_GENERAL, SAVED_VECTORS, SCRATCH, SP, dwarf_number,
            r, vs,
        },
        shape::{LOADS, STORES, Transfer, is_short},
        table::op,
    },
};

/// Signal handlers leave so many bytes below the stack pointer alone.
const RED_ZONE: i64 = 288;

pub struct Frame {
    /// Each with its offset. These, like the slots', count from the lowest saved register.
    saved: SmallVec<[(PhysReg, Transfer, i64); 8]>,
    slots: SlotLayout,
    /// Where that is, from the stack pointer after the prologue.
    pub start: i64,
    /// How far the prologue moves the stack pointer.
    size: i64,
    saves_link: bool,
    has_frame_pointer: bool,
}

impl Frame {
    pub fn new(function: &mir::Function) -> Result<Self> {
        let frame = &function.frame;
        let has_frame_pointer = frame.has_frame_pointer();
        let red_zone = if frame.protections.shuns_red_zone {
            0
        } else {
            RED_ZONE
        };
        let vectors = SAVED_VECTORS.map(|index| (vs(index), Transfer::Vector, 16));
        let floats = SAVED_FLOATS.map(|index| (vs(index), Transfer::Double, 8));
        // The frame pointer is last, so that it is restored last.
        let general = SAVED_GENERAL.map(|index| (r(index), Transfer::U64, 8));
        let (mut saved, mut end) = (SmallVec::new(), 0);
        for (register, transfer, bytes) in vectors.chain(floats).chain(general) {
            if frame.uses(register) || (register == FRAME_POINTER && has_frame_pointer) {
                saved.push((register, transfer, end));
                end += bytes;
            }
        }
        let mut slots = SlotLayout::new(function, end as u64)?;
        slots.place_incoming(function, LINKAGE_BYTES.into());
        let start = if frame.has_calls || has_frame_pointer || slots.end > red_zone {
            (LINKAGE_BYTES + frame.outgoing_bytes)
                .next_multiple_of(16)
                .into()
        } else {
            -slots.end
        };
        Ok(Self {
            saved,
            start,
            size: start + slots.end,
            slots,
            saves_link: frame.has_calls,
            has_frame_pointer,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.size == 0 && self.saved.is_empty()
    }

    /// Each saved register, and its offset from the caller's frame.
    fn saved_offsets(&self) -> impl Iterator<Item = (gimli::Register, i64)> {
        let saved = self.saved.iter();
        saved.map(|&(register, _, offset)| (dwarf_number(register), offset - self.slots.end))
    }

    fn base(&self) -> PhysReg {
        if self.has_frame_pointer {
            FRAME_POINTER
        } else {
            SP
        }
    }

    /// The register and offset that reach `offset` bytes into `slot`.
    pub fn locate(&self, slot: Slot, offset: i32) -> (PhysReg, i64) {
        (
            self.base(),
            self.start + self.slots.offsets[slot] + i64::from(offset),
        )
    }
}

impl Framing for Writer<'_> {
    fn has_frame(&self) -> bool {
        !self.frame.is_empty()
    }

    fn frame_bytes(&self) -> i64 {
        self.frame.size
    }

    fn probe(&mut self, count: i64, step: i64) {
        self.put_integer(SCRATCH, count);
        self.put(op::MTCTR, operands![SCRATCH]);
        self.put(op::MR, operands![SCRATCH, SP]);
        self.put(op::LOAD_UPDATE_U8, operands![r(0), SCRATCH, -step]);
        self.put(op::BDNZ, operands![-4]);
    }

    fn prologue(&mut self) {
        let frame = self.frame;
        if frame.saves_link {
            self.put(op::MFLR, operands![r(0)]);
            self.put(op::STORE_U64, operands![r(0), SP, SAVED_LINK]);
        }
        if !is_short(-frame.size) {
            self.put_integer(SCRATCH, -frame.size);
            self.put(op::STDUX, operands![SP, SP, SCRATCH]);
        } else if frame.size > 0 {
            self.put(op::STORE_UPDATE_U64, operands![SP, SP, -frame.size]);
        }
        if frame.size > 0 {
            self.describe(FrameChange::Depth(frame.size));
        }
        for &(register, transfer, offset) in &frame.saved {
            self.access(
                STORES,
                transfer,
                register,
                SP,
                (frame.start + offset).into(),
            );
        }
        if frame.saves_link {
            self.describe(FrameChange::Saved(PowerPc64::LR, SAVED_LINK));
        }
        self.describe_saved(frame.saved_offsets());
        if frame.has_frame_pointer {
            self.put(op::MR, operands![FRAME_POINTER, SP]);
            self.describe(FrameChange::Base(dwarf_number(FRAME_POINTER), frame.size));
        }
    }

    fn epilogue(&mut self) {
        let frame = self.frame;
        if frame.has_frame_pointer {
            // Something must lead to the caller's frame once the frame pointer is restored.
            self.put(op::LOAD_U64, operands![r(0), SP, 0]);
            self.describe(FrameChange::Base(dwarf_number(r(0)), 0));
        }
        for &(register, transfer, offset) in &frame.saved {
            self.access(
                LOADS,
                transfer,
                register,
                frame.base(),
                (frame.start + offset).into(),
            );
        }
        self.describe_restored(frame.saved_offsets());
        if frame.has_frame_pointer {
            self.put(op::MR, operands![SP, r(0)]);
        } else if !is_short(frame.size) {
            self.put(op::LOAD_U64, operands![SP, SP, 0]);
        } else if frame.size > 0 {
            self.put(op::ADDI, operands![SP, SP, frame.size]);
        }
        if frame.size > 0 {
            self.describe(FrameChange::Base(dwarf_number(SP), 0));
        }
        if frame.saves_link {
            self.put(op::LOAD_U64, operands![r(0), SP, SAVED_LINK]);
            self.put(op::MTLR, operands![r(0)]);
        }
    }
}

impl Writer<'_> {
    /// `to = from + offset`, for any offset.
    pub(super) fn add_offset(&mut self, to: PhysReg, from: PhysReg, offset: i64) {
        match halves(offset) {
            Some([0, low]) => self.put(op::ADDI, operands![to, from, low]),
            Some([high, low]) => {
                self.put(op::ADDIS, operands![SCRATCH, from, high]);
                self.put(op::ADDI, operands![to, SCRATCH, low]);
            }
            None => {
                self.put_integer(SCRATCH, offset);
                self.put(op::ADD, operands![to, from, SCRATCH]);
            }
        }
    }
}
