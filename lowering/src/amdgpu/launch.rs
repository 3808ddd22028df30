//! The scalar registers that the hardware fills before a kernel starts.

use super::{
    chip::{Chip, Quirks},
    registers::sgpr,
};
use crate::{
    ir::GpuOp,
    mir::{Launch, PhysReg},
};

pub const MOST_USER_REGISTERS: u8 = 16;

/// Where each input would be. The hardware packs those that a kernel enables, in a fixed order.
pub struct ScalarInputs {
    dispatch_packet: u8,
    arguments: u8,
    pub flat_scratch: u8,
    pub preloaded: u8,
    /// How many the descriptor counts as the user's. The rest are the system's.
    pub user_count: u8,
    workgroup_ids: [u8; 3],
    pub wave_offset: u8,
}

impl Chip {
    pub fn scalar_inputs(self, launch: &Launch) -> ScalarInputs {
        let mut next = 0;
        let mut take = |is_enabled: bool, count: u8| {
            let first = next;
            next += if is_enabled { count } else { 0 };
            first
        };
        // The scratch buffer is always asked for, since spills come to light too late to ask.
        take(!self.is_architected(), 4);
        let dispatch_packet = take(launch.uses_dispatch_packet, 2);
        let arguments = take(launch.uses_arguments, 2);
        let flat_scratch = take(launch.uses_flat_scratch && !self.is_architected(), 2);
        let preloaded = take(true, launch.preloaded_words);
        let system_count = launch
            .uses_workgroup_ids
            .iter()
            .filter(|&&is_used| is_used)
            .count() as u8;
        let enabled = take(false, 0);
        take(
            self.has_quirk(Quirks::NEEDS_16_INPUTS),
            MOST_USER_REGISTERS.saturating_sub(system_count + enabled),
        );
        let user_count = take(false, 0);
        let workgroup_ids = launch.uses_workgroup_ids.map(|is_used| take(is_used, 1));
        ScalarInputs {
            dispatch_packet,
            arguments,
            flat_scratch,
            preloaded,
            user_count,
            workgroup_ids,
            wave_offset: next,
        }
    }
}

impl ScalarInputs {
    pub fn register(&self, input: GpuOp) -> PhysReg {
        sgpr(match input {
            GpuOp::WorkgroupId(axis) => self.workgroup_ids[axis as usize],
            GpuOp::DispatchPacket => self.dispatch_packet,
            _ => self.arguments,
        })
    }
}
