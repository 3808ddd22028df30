//! Conversions of narrow floats that also take a scale, or a random number to round by.

use super::{narrow::Format, vector::Write};
use crate::{
    Result, fail,
    number::Type,
    syntax::Inst,
    wave::{Lanes, SATURATE_SMALL_FLOATS, Wave},
};

pub fn handles(name: &str) -> bool {
    name.starts_with("cvt_scalef32") || name.starts_with("cvt_sr")
}

pub fn execute(wave: &mut Wave, inst: &Inst) -> Result<Write> {
    let mut names = inst.name.split('_').rev();
    let mut format = || Format::named(names.next().unwrap_or_default(), wave.chip, false);
    let (from, to) = (format()?, format()?);
    let mut inputs = Vec::new();
    for &operand in &inst.operands[1..] {
        if operand.negated || operand.absolute {
            fail!("the modifier is not emulated");
        }
        inputs.push(wave.read(operand, Type::U32)?);
    }
    let Some((last, sources)) = inputs.split_last() else {
        fail!("the operands are not emulated")
    };
    let count = if inst.name.contains("_pk_") { 2 } else { 1 };
    let bit = |index| u32::from(inst.listed("op_sel", index) == Some(1));
    let scale = |lane: usize| 2_f64.powi((last[lane] >> 23 & 0xff) as i32 - 127);
    let pack = |item: &dyn Fn(u32) -> u64| (0..count).map(|at| item(at) << (at * to.bits())).sum();
    let (result, lanes) = (inst.operands[0], wave.exec());
    if to.bits() > from.bits() {
        let start = count * from.bits() * (bit(0) + 2 * bit(1));
        let values = std::array::from_fn(|lane| {
            let item = |at| from.decode(sources[0][lane] >> (start + at * from.bits()));
            pack(&|at| to.encode(item(at) * scale(lane), false))
        });
        return Ok(Write {
            to: result,
            values,
            lanes,
        });
    }
    let width = count * to.bits();
    let part = match inst.number("byte_sel") {
        Some(byte) => byte as u32,
        None if width == 8 => bit(2) + 2 * bit(3),
        None => bit(inputs.len()),
    };
    let number = |lane: usize, at: u32| match (to, sources) {
        (Format::Byte { fraction_bits, .. }, [single]) if count == 1 => {
            let dropped = 23 - fraction_bits;
            let noise = (last[lane] & Type::U32.mask()) >> (32 - dropped);
            from.decode((single[lane] + noise) >> dropped << dropped)
        }
        (_, [halves]) => from.decode(halves[lane] >> (16 * at)) / scale(lane),
        _ => from.decode(sources[at as usize][lane]) / scale(lane),
    };
    let (saturates, old) = (
        wave.mode & SATURATE_SMALL_FLOATS != 0,
        wave.read(result, Type::U32)?,
    );
    wave.touched.reads.pop();
    wave.touched.writes_part = part != 0;
    let values: Lanes = std::array::from_fn(|lane| {
        let new: u64 = pack(&|at| to.encode(number(lane, at), saturates));
        old[lane] & !(((1 << width) - 1) << (part * width)) | new << (part * width)
    });
    Ok(Write {
        to: result,
        values,
        lanes,
    })
}
