//! Scalar arithmetic, and what it leaves in `scc`.

use super::{compare, integer, vector::Operation};
use crate::{
    Result,
    number::{Kind, Type},
    syntax::{Inst, Operand, Place},
    wave::{EXEC, Wave},
};

pub fn execute(wave: &mut Wave, inst: &Inst) -> Result<()> {
    let (result_type, ty) = inst.signature()?;
    let (name, operands) = (inst.name.as_str(), &inst.operands[..]);
    if ty.is_float() || result_type.is_float() {
        return execute_float(wave, inst, result_type, ty);
    }
    if let Some((form @ ("cmp" | "cmpk"), condition)) = name.split_once('_') {
        let a = read(wave, operands[0], ty)?;
        let b = read(
            wave,
            operands[1],
            if form == "cmpk" {
                Type { bits: 16, ..ty }
            } else {
                ty
            },
        )?;
        wave.scc = compare::holds(condition, Some(a.cmp(&b)))?;
        return Ok(());
    }
    if let Some(bit @ ("0" | "1")) = name.strip_prefix("bitcmp") {
        let (a, index) = (
            read(wave, operands[0], ty)?,
            read(wave, operands[1], Type::U32)?,
        );
        wave.scc = (a >> (index as u32 % ty.bits) & 1 == 1) == (bit == "1");
        return Ok(());
    }
    if let Some(name) = name.strip_suffix("_saveexec") {
        let exec = Operand::registers(EXEC, ty.bits as u16 / 32);
        let (a, old) = (read(wave, operands[1], ty)?, read(wave, exec, ty)?);
        let new = integer::compute(name, ty, [a, old, 0])? as u64 & ty.mask();
        wave.write_scalar(operands[0], old as u64)?;
        wave.scc = new != 0;
        return wave.write_scalar(exec, new);
    }

    let [a, b] = sources(wave, inst, ty)?;
    let carry = i128::from(wave.scc);
    let (result, flag) = match name {
        "add" | "addk" => (a + b, Flag::Overflow),
        "addc" => (a + b + carry, Flag::Overflow),
        "sub" => (a - b, Flag::Overflow),
        "subb" => (a - b - carry, Flag::Overflow),
        "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => {
            ((a << (name.as_bytes()[4] - b'0')) + b, Flag::Overflow)
        }
        "min" => (a.min(b), Flag::Is(a < b)),
        "max" => (a.max(b), Flag::Is(a > b)),
        "cselect" => (if wave.scc { a } else { b }, Flag::Kept),
        "cmov" | "cmovk" => (if wave.scc { b } else { a }, Flag::Kept),
        "movk" | "sext" => (a, Flag::Kept),
        "add_nc" => (a + b, Flag::Kept),
        "sub_nc" => (a - b, Flag::Kept),
        "mulk" => (a * b, Flag::Kept),
        "bitset0" => (a & !(1 << (b as u32 % ty.bits)), Flag::Kept),
        "bitset1" => (a | 1 << (b as u32 % ty.bits), Flag::Kept),
        "pack_ll" | "pack_lh" | "pack_hl" | "pack_hh" => {
            let half = |at: usize, word: i128| {
                (word >> if name.as_bytes()[at] == b'h' { 16 } else { 0 }) & 0xffff
            };
            (half(5, a) | half(6, b) << 16, Flag::Kept)
        }
        "bfe" => (
            integer::bit_field(ty, a, b as u32 % ty.bits, (b >> 16) as u32 & 0x7f),
            Flag::NonZero,
        ),
        "abs" => (a.abs(), Flag::NonZero),
        "absdiff" => ((a - b).abs(), Flag::NonZero),
        "bcnt1" => ((a as u64).count_ones().into(), Flag::NonZero),
        "mov" | "mul" | "mul_hi" | "brev" | "bfm" | "ff1" | "ctz" | "flbit" | "clz" | "cls" => {
            (integer::compute(name, ty, [a, b, 0])?, Flag::Kept)
        }
        _ => (integer::compute(name, ty, [a, b, 0])?, Flag::NonZero),
    };
    wave.scc = match flag {
        Flag::Kept => wave.scc,
        Flag::Is(flag) => flag,
        Flag::NonZero => result as u64 & result_type.mask() != 0,
        Flag::Overflow => ty.saturate(result) != result,
    };
    wave.write_scalar(operands[0], result as u64)
}

/// From RDNA 3.5 on, the scalar unit has some of the vector unit's float operations.
fn execute_float(wave: &mut Wave, inst: &Inst, result: Type, ty: Type) -> Result<()> {
    let condition = inst.name.strip_prefix("cmp_");
    let mut sources = inst.operands[usize::from(condition.is_none())..].to_vec();
    sources.extend((inst.name == "fmac").then_some(inst.operands[0]));
    let mut bits = [0; 3];
    for (bits, operand) in bits.iter_mut().zip(sources) {
        *bits = match inst.name.as_str() {
            "cvt_hi" => wave.read_scalar(operand, Type::U32)? >> 16,
            _ => wave.read_scalar(operand, ty)?,
        };
    }
    if let Some(condition) = condition {
        let [a, b, _] = bits.map(|bits| {
            ty.float(if wave.flushes(ty) {
                ty.flush(bits)
            } else {
                bits
            })
        });
        wave.scc = compare::holds(condition, a.partial_cmp(&b))?;
        return Ok(());
    }
    let operation = Operation {
        name: inst.name.trim_start_matches("s_").trim_end_matches("_hi"),
        result,
        types: [ty; 3],
        clamps: false,
        scale: 1.0,
    };
    let value = operation.apply(wave, bits, &mut false)?;
    wave.write_scalar(inst.operands[0], value)
}

enum Flag {
    Kept,
    Is(bool),
    NonZero,
    /// A carry, for an unsigned type.
    Overflow,
}

fn read(wave: &mut Wave, operand: Operand, ty: Type) -> Result<i128> {
    Ok(ty.integer(wave.read_scalar(operand, ty)?))
}

fn sources(wave: &mut Wave, inst: &Inst, ty: Type) -> Result<[i128; 2]> {
    let name = inst.name.as_str();
    let updates = matches!(
        name,
        "addk" | "mulk" | "cmov" | "cmovk" | "bitset0" | "bitset1"
    );
    let mut values = [0; 2];
    for (value, &operand) in values
        .iter_mut()
        .zip(&inst.operands[usize::from(!updates)..])
    {
        let ty = match operand.place {
            Place::Registers(..) if name.starts_with("pack") => Type::U32,
            Place::Registers(..) => ty,
            _ if name.ends_with('k') => Type {
                kind: Kind::Signed,
                bits: 16,
            },
            _ if name.starts_with("pack") => Type::U32,
            _ => ty,
        };

        *value = read(wave, operand, ty)?;
    }
    Ok(values)
}
