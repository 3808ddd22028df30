//! Unwind tables: each function's frame changes as `.eh_frame`, or as directives that make it.

use std::fmt::{self, Display};

use gimli::{
    Encoding, Format, Register,
    write::{
        CallFrameInstruction, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable,
    },
};

use super::{
    dwarf::{DwarfFormat, Table, function_start},
    sections::Plan,
};
use crate::mir::FrameChange;

/// Registers are saved at multiples of this, most of them below the base.
const SAVE_STEP: i8 = -4;

pub(super) fn eh_frame(plan: &Plan, format: &DwarfFormat) -> Table {
    let encoding = Encoding {
        address_size: 8,
        format: Format::Dwarf32,
        version: 1,
    };
    let mut common = CommonInformationEntry::new(
        encoding,
        format.instruction_align,
        SAVE_STEP,
        format.return_address,
    );
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    let pushed = 8 * i32::from(format.pushes_return_address);
    common.add_instruction(CallFrameInstruction::Cfa(format.stack_pointer, pushed));
    if format.pushes_return_address {
        common.add_instruction(CallFrameInstruction::Offset(format.return_address, -pushed));
    }
    let mut frames = FrameTable::default();
    let common = frames.add_cie(common);
    for (index, fragment) in plan.functions().enumerate() {
        let mut entry = FrameDescriptionEntry::new(function_start(index), fragment.size);
        for &(offset, change) in &fragment.frame_changes {
            entry.add_instruction(offset, instruction(change));
        }
        frames.add_fde(common, entry);
    }
    let mut section = EhFrame(Table::new());
    let written = frames.write_eh_frame(&mut section);
    written.expect("instructions and saved registers are aligned");
    section.0
}

fn instruction(change: FrameChange) -> CallFrameInstruction {
    let narrow = |offset| i32::try_from(offset).expect("a frame is smaller than 2 GiB");
    match change {
        FrameChange::Base(register, offset) => CallFrameInstruction::Cfa(register, narrow(offset)),
        FrameChange::Depth(offset) => CallFrameInstruction::CfaOffset(narrow(offset)),
        FrameChange::Saved(register, at) => CallFrameInstruction::Offset(register, narrow(at)),
        FrameChange::Restored(register) => CallFrameInstruction::Restore(register),
        FrameChange::ToggleSigned => CallFrameInstruction::NegateRaState,
        FrameChange::Remember => CallFrameInstruction::RememberState,
        FrameChange::Recall => CallFrameInstruction::RestoreState,
    }
}

pub(super) fn directive(change: FrameChange) -> impl Display {
    fmt::from_fn(move |f| match change {
        FrameChange::Base(Register(number), offset) => write!(f, ".cfi_def_cfa {number}, {offset}"),
        FrameChange::Depth(offset) => write!(f, ".cfi_def_cfa_offset {offset}"),
        FrameChange::Saved(Register(number), at) => write!(f, ".cfi_offset {number}, {at}"),
        FrameChange::Restored(Register(number)) => write!(f, ".cfi_restore {number}"),
        FrameChange::ToggleSigned => f.write_str(".cfi_negate_ra_state"),
        FrameChange::Remember => f.write_str(".cfi_remember_state"),
        FrameChange::Recall => f.write_str(".cfi_restore_state"),
    })
}
