//! Scalar instructions that steer the wave: branches, waits and modes.

use super::{Stop, scalar};
use crate::{
    Result,
    check::Counter,
    fail,
    number::Type,
    syntax::{Inst, parse_number},
    wave::{EXEC, M0, VCC, Wave},
};

/// The number of the wave's queue, and the flag beside it that has the driver abort the queue.
const DOORBELL: u64 = 0x123;
const ABORT_QUEUE: u64 = 0x400;

pub fn execute(wave: &mut Wave, inst: &Inst) -> Result<Option<Stop>> {
    let operands = &inst.operands;
    match inst.name.as_str() {
        "endpgm" => return Ok(Some(Stop::End)),
        "barrier" => return Ok(Some(Stop::Barrier)),
        "barrier_signal" if !wave.has_signaled => wave.has_signaled = true,
        "barrier_wait" if std::mem::take(&mut wave.has_signaled) => return Ok(Some(Stop::Barrier)),
        "barrier_signal" | "barrier_wait" => fail!("signals and waits do not alternate"),
        "wait_alu" | "wait_expcnt" | "wait_samplecnt" | "wait_bvhcnt" => {}
        name if name.starts_with("wait_") => {
            // Each counter has a byte, and the last has the lowest.
            let counts = wave.read_scalar(operands[0], Type::U32)?.to_le_bytes();
            for (name, allowed) in name["wait_".len()..].rsplit('_').zip(counts) {
                let counter = match name {
                    "loadcnt" => Counter::VectorMemory,
                    "storecnt" => Counter::VectorStores,
                    "dscnt" => Counter::LocalAndScalar,
                    "kmcnt" => Counter::Scalar,
                    _ => fail!("the counter is not emulated"),
                };
                wave.waits.wait(counter, allowed.into());
            }
        }
        "getreg" if inst.text.contains("SHADER_CYCLES_HI") => wave.write_scalar(operands[0], 0)?,
        // The driver runs its waves with a privilege under which this chip ignores a trap.
        "trap" if wave.chip.is_gfx110() => {}
        "trap" => fail!("the program trapped"),
        "sendmsg_rtn" => wave.write_scalar(operands[0], DOORBELL | !0x3ff)?,
        "sendmsg" if inst.modifier("sendmsg") == Some("MSG_INTERRUPT") => {
            if u64::from(*wave.word(M0, 0)) == DOORBELL | ABORT_QUEUE {
                fail!("the program trapped");
            }
        }
        "nop"
        | "clause"
        | "delay_alu"
        | "inst_prefetch"
        | "set_inst_prefetch_distance"
        | "sendmsg"
        | "setprio"
        | "sleep"
        | "waitcnt_depctr" => {}
        "waitcnt" => {
            for (key, counter) in [
                ("vmcnt", Counter::VectorMemory),
                ("lgkmcnt", Counter::LocalAndScalar),
            ] {
                if let Some(allowed) = inst.number(key) {
                    wave.waits.wait(counter, allowed as usize);
                }
            }
        }
        "waitcnt_vscnt" => {
            let allowed = wave.read_scalar(operands[1], Type::U32)?;
            wave.waits.wait(Counter::VectorStores, allowed as usize);
        }
        "getreg" if inst.text.contains("SHADER_CYCLES") => {
            wave.write_scalar(operands[0], wave.instructions & 0xf_ffff)?
        }
        "getpc" => wave.write_scalar(operands[0], wave.pc)?,
        "setpc" => wave.pc = wave.read_scalar(operands[0], Type::U64)?,
        "swappc" => {
            let callee = wave.read_scalar(operands[1], Type::U64)?;
            wave.write_scalar(operands[0], wave.pc)?;
            wave.pc = callee;
        }
        "denorm_mode" => {
            wave.mode = wave.mode & !0xf0 | (wave.read_scalar(operands[0], Type::U32)? as u32) << 4
        }
        "setreg" | "setreg_imm32" => set_hardware_register(wave, inst)?,
        name if name.contains("branch") => {
            if is_taken(wave, name)? {
                let words = wave.read_scalar(operands[0], Type::U32)? as i16;
                wave.pc = wave.pc.wrapping_add_signed(4 * i64::from(words));
            }
        }
        _ => scalar::execute(wave, inst)?,
    }
    Ok(None)
}

fn is_taken(wave: &mut Wave, name: &str) -> Result<bool> {
    let mut is_zero = |first| {
        wave.read_scalar(wave.mask_at(first), Type::U64)
            .map(|mask| mask == 0)
    };
    Ok(match name {
        "branch" => true,
        "cbranch_vccz" => is_zero(VCC)?,
        "cbranch_vccnz" => !is_zero(VCC)?,
        "cbranch_execz" => is_zero(EXEC)?,
        "cbranch_execnz" => !is_zero(EXEC)?,
        "cbranch_scc0" => !wave.scc,
        "cbranch_scc1" => wave.scc,
        _ => fail!("the instruction is not emulated"),
    })
}

fn set_hardware_register(wave: &mut Wave, inst: &Inst) -> Result<()> {
    let value = wave.read_scalar(inst.operands[0], Type::U32)?;
    let mut fields = inst.modifier("hwreg").unwrap_or_default().split(',');
    let name = fields.next().unwrap_or_default();
    let mut number = |default| fields.next().and_then(parse_number).unwrap_or(default);
    let (shift, width) = (number(0), number(32));
    let insert = |old: u64, shift: i64| {
        old & !(((1 << width) - 1) << shift) | (value & ((1 << width) - 1)) << shift
    };
    match name {
        "HW_REG_MODE" | "HW_REG_WAVE_MODE" => wave.mode = insert(wave.mode.into(), shift) as u32,
        "HW_REG_FLAT_SCR_LO" => wave.flat_scratch = insert(wave.flat_scratch, shift),
        "HW_REG_FLAT_SCR_HI" => wave.flat_scratch = insert(wave.flat_scratch, shift + 32),
        _ => fail!("the hardware register is not emulated"),
    }
    Ok(())
}
