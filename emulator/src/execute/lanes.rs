//! Vector instructions that know which lane they are in, or reach into others.

use super::vector::Write;
use crate::{
    Result, fail,
    number::Type,
    syntax::{Inst, Place},
    wave::{Lanes, Wave},
};

pub fn crosses_lanes(name: &str) -> bool {
    name.contains("lane") || name.starts_with("mbcnt") || name == "swap"
}

pub fn execute(wave: &mut Wave, inst: &Inst, writes: &mut Vec<Write>) -> Result<()> {
    let (to, exec) = (inst.operands[0], wave.exec());
    let mut sources = [[0; 64]; 3];
    for (source, &operand) in sources.iter_mut().zip(&inst.operands[1..]) {
        *source = wave
            .read(operand, Type::U32)?
            .map(|bits| bits & Type::U32.mask());
    }
    let [a, b, c] = sources;
    let name = inst.name.as_str();
    if let ("readlane" | "writelane", Some(Place::Registers(reg, _))) =
        (name, inst.operands.get(2).map(|o| o.place))
    {
        wave.touched.lane_selectors.push(reg);
    }
    let chosen = b[0] as usize % wave.size();
    let each = |value: &dyn Fn(usize) -> u64| Write {
        to,
        values: std::array::from_fn(value),
        lanes: exec,
    };
    let count_below = |mask: u64, lane: usize| u64::from((mask & ((1 << lane) - 1)).count_ones());
    let write = match name {
        "readfirstlane" => Write::scalar(to, a[exec.trailing_zeros() as usize % 64]),
        "readlane" => Write::scalar(to, a[chosen]),
        "writelane" => Write {
            to,
            values: a,
            lanes: 1 << chosen,
        },
        "mbcnt_lo" => each(&|lane| count_below(a[lane], lane) + b[lane]),
        "mbcnt_hi" => each(&|lane| count_below(a[lane] << 32, lane) + b[lane]),
        "permlane16" | "permlanex16" | "permlane16_var" | "permlanex16_var" => {
            let other_row = if name.contains('x') { 16 } else { 0 };
            let column = |lane: usize| match name.ends_with("var") {
                true => b[lane],
                false => (c[0] << 32 | b[0]) >> (4 * (lane % 16)),
            };
            let from = |lane: usize| (lane & !15 ^ other_row) + column(lane) as usize % 16;
            let is_on = |flag| inst.listed("op_sel", flag) == Some(1);
            let is_fetched = |lane: usize| is_on(0) || exec >> from(lane) & 1 != 0;
            let written = wave
                .active_lanes()
                .filter(|&lane| is_fetched(lane) || is_on(1));
            let lanes = written.fold(0, |mask, lane| mask | 1 << lane);
            Write {
                lanes,
                ..each(&|lane| if is_fetched(lane) { a[from(lane)] } else { 0 })
            }
        }
        "permlane16_swap" | "permlane32_swap" => {
            // The odd rows or halves of the first register change places with the even ones of the second.
            let (step, first) = (
                if name == "permlane16_swap" { 16 } else { 32 },
                wave.read(to, Type::U32)?,
            );
            writes.push(Write {
                to: inst.operands[1],
                ..each(&|lane| {
                    if lane & step == 0 {
                        first[lane ^ step]
                    } else {
                        a[lane]
                    }
                })
            });
            each(&|lane| {
                if lane & step == 0 {
                    first[lane]
                } else {
                    a[lane ^ step]
                }
            })
        }
        "swap" if inst.types[0].bits == 32 => {
            writes.push(Write {
                to: inst.operands[1],
                values: wave.read(to, Type::U32)?,
                lanes: exec,
            });
            each(&|lane| a[lane])
        }
        _ => fail!("the instruction is not emulated"),
    };
    writes.push(write);
    Ok(())
}

/// Applies an instruction's DPP control to its first source. Returns the lanes that it writes.
pub fn permute(wave: &Wave, inst: &Inst, source: &mut Lanes) -> Result<u64> {
    let original = *source;
    let is_in = |key, index: usize| inst.number(key).unwrap_or(15) >> index & 1 != 0;
    let mut enabled = 0;
    for lane in wave
        .active_lanes()
        .filter(|lane| is_in("row_mask", lane / 16) && is_in("bank_mask", lane / 4 % 4))
    {
        let from =
            source_lane(inst, lane)?.filter(|from| wave.exec() >> from & 1 != 0 || inst.has("fi"));
        source[lane] = from.map_or(0, |from| original[from]);
        enabled |= u64::from(from.is_some() || inst.has("bound_ctrl") || inst.has("dpp8")) << lane;
    }
    Ok(enabled)
}

fn source_lane(inst: &Inst, lane: usize) -> Result<Option<usize>> {
    let (row, column) = (lane & !15, lane as i64 % 16);
    let column = if let Some(chosen) = inst.listed("quad_perm", lane % 4) {
        column & !3 | chosen
    } else if let Some(chosen) = inst.listed("dpp8", lane % 8) {
        column & !7 | chosen
    } else if let Some(distance) = inst
        .number("row_shl")
        .or(inst.number("row_shr").map(|n| -n))
    {
        column + distance
    } else if let Some(distance) = inst.number("row_ror") {
        (column - distance) & 15
    } else if let Some(chosen) = inst.number("row_share").or(inst.number("row_newbcast")) {
        chosen
    } else if let Some(mask) = inst.number("row_xmask") {
        column ^ mask
    } else if inst.has("row_mirror") {
        column ^ 15
    } else if inst.has("row_half_mirror") {
        column ^ 7
    } else if inst.has("wave_shl") || inst.has("wave_rol") {
        return Ok((lane < 63 || inst.has("wave_rol")).then_some((lane + 1) % 64));
    } else if inst.has("wave_shr") || inst.has("wave_ror") {
        return Ok((lane > 0 || inst.has("wave_ror")).then_some((lane + 63) % 64));
    } else if let Some(last) = inst.number("row_bcast") {
        return Ok((lane & !(last as usize)).checked_sub(1));
    } else {
        fail!("the DPP control is not emulated")
    };
    Ok((0..16).contains(&column).then(|| row + column as usize))
}
