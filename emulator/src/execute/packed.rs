//! Vector instructions on registers that hold two halves.

use super::vector::{Operation, Write, merge_field, read_source, with_sign_modifiers};
use crate::{
    Result, fail,
    number::Type,
    syntax::Inst,
    wave::{Lanes, Wave},
};

pub fn is_packed(name: &str) -> bool {
    name.starts_with("pk_") || name.starts_with("cvt_pk") || name == "pack" || name.contains("_mix")
}

pub fn execute(wave: &mut Wave, inst: &Inst) -> Result<Write> {
    let values = match inst.name.as_str() {
        name if name.contains("_mix") => mixed_precision(wave, inst)?,
        name if name.starts_with("pk_") => both_halves(wave, inst, &name[3..])?,
        _ => join(wave, inst)?,
    };
    // LLVM waits after these as it does after a write of half a register, whose bit this shares.
    let default = i64::from(inst.name.starts_with("pk_") && inst.name != "pk_fmac");
    wave.touched.writes_part |= inst.listed("op_sel_hi", 0).unwrap_or(default) == 1;
    Ok(Write {
        to: inst.operands[0],
        values,
        lanes: wave.exec(),
    })
}

fn both_halves(wave: &mut Wave, inst: &Inst, name: &str) -> Result<Lanes> {
    let (ty, _) = inst.signature()?;
    let mut sources = inst.operands[1..].to_vec();
    sources.extend((name == "fmac").then_some(inst.operands[0]));
    let inputs = sources
        .iter()
        .map(|&operand| wave.read(operand, ty))
        .collect::<Result<Vec<_>>>()?;
    let operation = Operation {
        name,
        result: ty,
        types: [ty; 3],
        clamps: inst.has("clamp"),
        scale: 1.0,
    };
    let mut values = [0; 64];
    for (half, selector, negation) in [(0, "op_sel", "neg_lo"), (1, "op_sel_hi", "neg_hi")] {
        let source = |index: usize, selector: &str, default: i64| {
            let shift = ty.bits * inst.listed(selector, index).unwrap_or(default) as u32;
            let is_negated = inst.listed(negation, index) == Some(1);
            let lanes = inputs.get(index).unwrap_or(&[0; 64]);
            lanes.map(|bits| with_sign_modifiers(bits >> shift & ty.mask(), ty, false, is_negated))
        };
        let [a, b, c] = match name {
            // Each source gives one half of the result.
            "mov" => [source(half, "op_sel", 0); 3],
            _ => [0, 1, 2].map(|index| source(index, selector, half as i64)),
        };
        for lane in wave.active_lanes() {
            let bits = operation.apply(wave, [a[lane], b[lane], c[lane]], &mut false)?;
            values[lane] |= bits << (ty.bits * half as u32);
        }
    }
    Ok(values)
}

/// Two sources become the two halves of the result.
fn join(wave: &mut Wave, inst: &Inst) -> Result<Lanes> {
    let (result, ty) = inst.signature()?;
    let half: fn(Type, Type, u64) -> u64 = match inst.name.as_str() {
        "pack" => |_, _, bits| bits,
        "cvt_pkrtz" | "cvt_pk_rtz" => {
            |result, ty, bits| result.round(result.truncate(ty.float(bits)))
        }
        "cvt_pk" if !ty.is_float() => {
            |result, ty, bits| result.saturate(ty.integer(bits)) as u64 & 0xffff
        }
        _ => fail!("the instruction is not emulated"),
    };
    let low = read_source(wave, inst, 0, inst.operands[1], ty)?;
    let high = read_source(wave, inst, 1, inst.operands[2], ty)?;
    Ok(std::array::from_fn(|lane| {
        half(result, ty, low[lane]) | half(result, ty, high[lane]) << 16
    }))
}

/// A single-precision FMA whose sources and result may each be a half.
fn mixed_precision(wave: &mut Wave, inst: &Inst) -> Result<Lanes> {
    let mut inputs = [[0; 64]; 3];
    for (index, input) in inputs.iter_mut().enumerate() {
        let operand = inst.operands[1 + index];
        let ty = if inst.listed("op_sel_hi", index) == Some(1) {
            Type::F16
        } else {
            Type::F32
        };
        *input = read_source(wave, inst, index, operand, ty)?
            .map(|bits| Type::F32.round(ty.float(bits)));
    }
    let (name, form) = inst.name.split_once("_mix").unwrap_or_default();
    let operation = Operation {
        name,
        result: Type::F32,
        types: [Type::F32; 3],
        clamps: inst.has("clamp"),
        scale: 1.0,
    };
    let mut values = [0; 64];
    for lane in wave.active_lanes() {
        values[lane] =
            operation.apply(wave, inputs.each_ref().map(|input| input[lane]), &mut false)?;
    }
    if !form.is_empty() {
        values = values.map(|bits| Type::F16.round(Type::F32.float(bits)));
        wave.touched.writes_part = form == "hi";
        let shift = if form == "hi" { 16 } else { 0 };
        merge_field(
            wave,
            inst.operands[0],
            (shift, 16),
            "UNUSED_PRESERVE",
            &mut values,
        )?;
    }
    Ok(values)
}
