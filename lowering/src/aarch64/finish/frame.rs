//! The frame, and the code that builds it and takes it down.
//!
//! From high addresses to low, it holds the slots, the saved registers, whatever is allocated as
//! the function runs, and the arguments of calls. With the saved registers at the bottom of the
//! fixed part, one store can both make room and save, and every slot has a positive offset from
//! `x29` in the functions that need a frame pointer.

use smallvec::SmallVec;
use strum::VariantArray;

use super::Writer;
use crate::{
    Result,
    aarch64::{
        access,
        fields::Condition,
        immediates::{is_pair_offset, is_scaled_offset, is_unscaled_offset},
        registers::{
            FRAME_POINTER, GENERAL_BANK, LINK, SCRATCH, SP, ZERO, dwarf_number, is_callee_saved, v,
            x,
        },
        shape::Transfer,
        table::op,
    },
    cpu::{Framing, Landing},
    ir::Slot,
    mir::{self, Family, FrameChange, Inst, Opcode, Operand, PhysReg, Properties, SlotLayout},
    operands,
};

/// Two registers of one bank, or one, in 16 bytes.
type Saved = (PhysReg, Option<PhysReg>);

pub struct Frame {
    saved: SmallVec<[Saved; 10]>,
    /// Offsets count from the saved registers, and the end is where the caller's frame starts.
    slots: SlotLayout,
    pub outgoing_bytes: i64,
    has_frame_pointer: bool,
    signs_return: bool,
    /// Whether the jump tables, which follow the code, are surely within the reach of `adr`.
    pub has_near_tables: bool,
}

impl Frame {
    pub fn new(function: &mir::Function) -> Result<Self> {
        let frame = &function.frame;
        let is_used = |register: &PhysReg| {
            is_callee_saved(*register) && frame.uses(*register)
                || (*register == LINK && frame.has_calls)
                || (matches!(*register, FRAME_POINTER | LINK) && frame.has_frame_pointer())
        };
        let general: SmallVec<[_; 12]> = (29..31).chain(19..29).map(x).filter(is_used).collect();
        let simd: SmallVec<[_; 12]> = (8..16).map(v).filter(is_used).collect();
        let pairs = general.chunks(2).chain(simd.chunks(2));
        let saved: SmallVec<[Saved; 10]> =
            pairs.map(|pair| (pair[0], pair.get(1).copied())).collect();
        let mut slots = SlotLayout::new(function, 16 * saved.len() as u64)?;
        slots.place_incoming(function, 0);
        let outgoing_bytes = frame.outgoing_bytes.next_multiple_of(16).into();
        Ok(Self {
            saved,
            slots,
            outgoing_bytes,
            has_frame_pointer: frame.has_frame_pointer(),
            signs_return: (frame.protections.signed_return).includes(!general.contains(&LINK)),
            has_near_tables: has_near_tables(function),
        })
    }

    fn bytes(&self) -> i64 {
        self.slots.end + self.outgoing_bytes
    }

    /// The register and offset that reach `offset` bytes into `slot`.
    pub fn locate(&self, slot: Slot, offset: i32) -> (PhysReg, i64) {
        let offset = self.slots.offsets[slot] + i64::from(offset);
        if self.has_frame_pointer {
            (FRAME_POINTER, offset)
        } else {
            (SP, offset + self.outgoing_bytes)
        }
    }

    /// Each saved register, and its offset from the caller's frame.
    fn saved_offsets(&self) -> impl Iterator<Item = (gimli::Register, i64)> {
        let places = self
            .saved
            .iter()
            .flat_map(|&(first, second)| [Some(first), second]);
        let offsets = (-self.slots.end..).step_by(8);
        places
            .zip(offsets)
            .filter_map(|(register, offset)| Some((dwarf_number(register?), offset)))
    }

    /// Whether the first save can move the stack pointer, and the last restore move it back.
    fn saves_step(&self) -> bool {
        match self.saved.first() {
            Some((_, Some(_))) => is_pair_offset(self.slots.end, Transfer::X),
            Some((_, None)) => is_unscaled_offset(self.slots.end),
            None => false,
        }
    }
}

fn has_near_tables(function: &mir::Function) -> bool {
    // No instruction, however it is expanded or lengthened, averages this many bytes.
    const MOST_BYTES: usize = 64;
    let tables = &function.data.jump_tables;
    let instructions: usize = function.blocks.values().map(Vec::len).sum();
    MOST_BYTES * instructions + 4 * tables.iter().map(Vec::len).sum::<usize>() < 1 << 20
}

impl Framing for Writer<'_> {
    fn has_frame(&self) -> bool {
        self.frame.bytes() > 0 || self.frame.signs_return
    }

    fn frame_bytes(&self) -> i64 {
        self.frame.bytes()
    }

    /// No argument is in `x17`.
    fn probe(&mut self, count: i64, step: i64) {
        self.put(op::GET_SP, operands![SCRATCH]);
        self.put_integer(x(17), count as u64);
        self.put(op::SUB_IMM_X, operands![SCRATCH, SCRATCH, step]);
        self.put(op::LDR_VOLATILE_U8, operands![ZERO, SCRATCH]);
        self.put(op::SUBS_IMM_X, operands![x(17), x(17), 1]);
        self.put(op::B_IF, operands![Condition::Ne, -12]);
    }

    fn landing_pad(&mut self, landing: Landing) {
        self.put(
            if landing == Landing::Call {
                op::LAND_CALL
            } else {
                op::LAND_JUMP
            },
            [],
        );
    }

    fn prologue(&mut self) {
        self.toggle_signed(op::SIGN_RETURN);
        let frame = self.frame;
        if !frame.saves_step() {
            self.move_stack(0, frame.slots.end);
        }
        for (index, &saved) in (0..).zip(&frame.saved) {
            match index {
                0 if frame.saves_step() => {
                    self.transfer_saved([op::STR_PRE, op::STP_PRE], saved, -frame.slots.end);
                    self.describe(FrameChange::Depth(frame.slots.end));
                }
                _ => self.transfer_saved([op::STR, op::STP], saved, 16 * index),
            }
        }
        self.describe_saved(frame.saved_offsets());
        if frame.has_frame_pointer {
            self.put(op::GET_SP, operands![FRAME_POINTER]);
            self.describe(FrameChange::Base(
                dwarf_number(FRAME_POINTER),
                frame.slots.end,
            ));
            self.add_offset(SP, SP, -frame.outgoing_bytes);
        } else {
            self.move_stack(frame.slots.end, frame.slots.end + frame.outgoing_bytes);
        }
    }

    fn epilogue(&mut self) {
        let frame = self.frame;
        if frame.has_frame_pointer {
            if self.function.frame.is_dynamic || frame.outgoing_bytes > 0 {
                self.put(op::SET_SP, operands![FRAME_POINTER]);
            }
            self.describe(FrameChange::Base(dwarf_number(SP), frame.slots.end));
        } else {
            self.move_stack(frame.slots.end + frame.outgoing_bytes, frame.slots.end);
        }
        for (index, &saved) in frame.saved.iter().enumerate().rev() {
            match index {
                0 if frame.saves_step() => {
                    self.transfer_saved([op::LDR_POST, op::LDP_POST], saved, frame.slots.end);
                    self.describe(FrameChange::Depth(0));
                }
                _ => self.transfer_saved([op::LDR, op::LDP], saved, 16 * index as i64),
            }
        }
        self.describe_restored(frame.saved_offsets());
        if !frame.saves_step() {
            self.move_stack(frame.slots.end, 0);
        }
        self.toggle_signed(op::CHECK_RETURN);
    }
}

impl Writer<'_> {
    fn toggle_signed(&mut self, row: Opcode) {
        if self.frame.signs_return {
            self.put(row, []);
            self.describe(FrameChange::ToggleSigned);
        }
    }

    /// Moves the stack pointer from one depth below the caller's frame to another.
    fn move_stack(&mut self, mut depth: i64, to: i64) {
        let whole = to - depth;
        // Each step must write the stack pointer once.
        let low = if whole.abs() < 1 << 24 {
            whole % 0x1000
        } else {
            0
        };
        for step in [whole - low, low].into_iter().filter(|&step| step != 0) {
            self.add_offset(SP, SP, -step);
            depth += step;
            self.describe(FrameChange::Depth(depth));
        }
    }

    fn transfer_saved(&mut self, [single, pair]: [Family; 2], saved: Saved, offset: i64) {
        let transfer = if saved.0.bank == GENERAL_BANK {
            Transfer::X
        } else {
            Transfer::D
        };
        match saved {
            (first, Some(second)) => {
                self.put(pair.row(transfer), operands![first, second, SP, offset])
            }
            (only, None) => self.put(single.row(transfer), operands![only, SP, offset]),
        }
    }

    /// `to = from + offset`, for any offset. Either register may be the stack pointer.
    pub(super) fn add_offset(&mut self, to: PhysReg, mut from: PhysReg, offset: i64) {
        let (size, is_negative) = (offset.abs(), offset < 0);
        if size >= 1 << 24 {
            self.put_integer(SCRATCH, size as u64);
            return self.put(
                if is_negative { op::SUB_SP } else { op::ADD_SP },
                operands![to, from, SCRATCH],
            );
        }
        let opcode = if is_negative {
            op::SUB_IMM_X
        } else {
            op::ADD_IMM_X
        };
        for part in [size & !0xfff, size & 0xfff]
            .into_iter()
            .filter(|&part| part != 0)
        {
            self.put(
                opcode,
                operands![to, std::mem::replace(&mut from, to), part],
            );
        }
        if from != to {
            self.put(opcode, operands![to, from, 0]);
        }
    }

    /// Rewrites a load or store whose offset is a slot.
    pub(super) fn access_slot(&mut self, inst: Inst, slot: Slot, offset: i32) {
        let is_load = self.function.info(inst).is(Properties::LOADS);
        let member = if is_load { op::LDR } else { op::STR }.position(inst.opcode);
        let transfer = Transfer::VARIANTS[member.expect("a slot is reached by the scaled form")];
        self.transfer_slot(
            is_load,
            transfer,
            self.function.operands(inst)[0],
            slot,
            offset,
        );
        self.code.last_mut().expect("the access is there").location = inst.location;
    }

    pub(super) fn transfer_slot(
        &mut self,
        is_load: bool,
        transfer: Transfer,
        data: Operand,
        slot: Slot,
        offset: i32,
    ) {
        let (mut base, mut offset) = self.frame.locate(slot, offset);
        if !is_scaled_offset(offset, transfer) && !is_unscaled_offset(offset) {
            let low = if offset % transfer.bytes() == 0 {
                offset & 0xfff
            } else {
                0
            };
            self.add_offset(SCRATCH, base, offset - low);
            (base, offset) = (SCRATCH, low);
        }
        let opcode = access::single(is_load, transfer, offset).expect("the offset fits");
        self.put(opcode, operands![data, base, offset]);
    }
}
