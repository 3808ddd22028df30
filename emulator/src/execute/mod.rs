//! Runs a wave. Every instruction takes effect at once; `check` then says if it came too soon.

mod access;
mod buffer;
mod compare;
mod control;
mod float;
mod integer;
mod lanes;
mod matrix;
mod narrow;
mod packed;
mod scalar;
mod scaled;
mod vector;

use std::collections::HashMap;

use crate::{
    Fault, Result,
    check::has_sources_of_one_parity,
    fail,
    memory::Workgroup,
    syntax::{Inst, Unit},
    wave::{ACCUMULATOR, VECTOR, Wave, register_name},
};

/// Where a function that the host called returns to.
pub const RETURN_ADDRESS: u64 = 0x5_0000_1000;
/// More instructions than this between two barriers are taken for an endless loop.
const STEP_LIMIT: usize = 5_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Barrier,
    End,
    Return,
}

pub fn run(wave: &mut Wave, group: &mut Workgroup, code: &HashMap<u64, Inst>) -> Result<Stop> {
    for _ in 0..STEP_LIMIT {
        let address = wave.pc;
        let Some(inst) = code.get(&address) else {
            if address == RETURN_ADDRESS {
                return Ok(Stop::Return);
            }
            fail!("no instruction starts at {address:#x}");
        };
        wave.pc += inst.size;
        let place = |fault| {
            Fault(format!(
                "{fault}, at {:#x}: `{}`",
                address as u32, inst.text
            ))
        };
        if let Some(stop) = step(wave, group, inst).map_err(place)? {
            return Ok(stop);
        }
    }
    fail!("the wave is still running after {STEP_LIMIT} instructions")
}

fn step(wave: &mut Wave, group: &mut Workgroup, inst: &Inst) -> Result<Option<Stop>> {
    if let Some(text) = inst.unknown_modifier() {
        fail!("`{text}` is not emulated");
    }
    let only_waits = ["wait", "nop", "delay_alu", "clause"]
        .iter()
        .any(|start| inst.name.starts_with(start));
    wave.instructions += u64::from(!only_waits);
    let (mut stop, mut request) = (None, None);
    let done = match inst.unit {
        Unit::Scalar => control::execute(wave, inst).map(|found| stop = found),
        Unit::Vector => vector::execute(wave, inst),
        _ => access::execute(wave, group, inst).map(|made| request = made),
    };
    // A missing wait is the better explanation of a wild address.
    let touched = std::mem::take(&mut wave.touched);
    wave.waits.step(wave.chip, &touched, request)?;
    done?;
    let is_unreserved = |&&reg: &&u16| match reg {
        ACCUMULATOR.. => reg - ACCUMULATOR >= wave.reserved[1],
        VECTOR.. => reg - VECTOR >= wave.reserved[0],
        _ => false,
    };
    if let Some(&reg) = touched
        .reads
        .iter()
        .chain(&touched.writes)
        .find(is_unreserved)
    {
        fail!("the descriptor does not reserve {}", register_name(reg));
    }
    if wave.chip.generation() >= 11
        && !wave.conditions.excuses_llvm
        && has_sources_of_one_parity(inst)
    {
        fail!("hazard: a port of a dual instruction reads two registers of one parity");
    }
    wave.hazards.step(wave.chip, inst, touched)?;
    Ok(stop)
}
