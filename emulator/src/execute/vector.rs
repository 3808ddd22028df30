//! The vector ALU: which operand is what, the modifiers on the way in and out, and the lanes.

use super::{compare, float, integer, lanes, matrix, narrow, packed, scaled};
use crate::{
    Result, fail,
    number::{Kind, Type},
    syntax::{Inst, Operand},
    wave::{EXEC, Lanes, SATURATE_SMALL_FLOATS, VCC, Wave},
};

/// A write that waits until both halves of a dual-issue pair have read their sources.
pub struct Write {
    pub to: Operand,
    pub values: Lanes,
    pub lanes: u64,
}

impl Write {
    pub fn scalar(to: Operand, value: u64) -> Self {
        Self {
            to,
            values: [value; 64],
            lanes: 1,
        }
    }
}

pub fn execute(wave: &mut Wave, inst: &Inst) -> Result<()> {
    let mut writes = Vec::new();
    for half in std::iter::once(inst).chain(inst.partner.as_deref()) {
        match half.name.as_str() {
            "nop" => {}
            name if name.starts_with("cmp") => compare_lanes(wave, half, &mut writes)?,
            name if name.starts_with("mfma") || name.starts_with("wmma") => {
                matrix::execute(wave, half)?
            }
            name if scaled::handles(name) => writes.push(scaled::execute(wave, half)?),
            name if narrow::handles(name) => writes.push(narrow::execute(wave, half)?),
            name if lanes::crosses_lanes(name) => lanes::execute(wave, half, &mut writes)?,
            name if packed::is_packed(name) => writes.push(packed::execute(wave, half)?),
            _ => compute_lanes(wave, half, &mut writes)?,
        }
    }
    writes
        .iter()
        .try_for_each(|write| wave.write(write.to, &write.values, write.lanes))
}

fn compare_lanes(wave: &mut Wave, inst: &Inst, writes: &mut Vec<Write>) -> Result<()> {
    let ((ty, _), (form, condition)) = (
        inst.signature()?,
        inst.name.split_once('_').unwrap_or_default(),
    );
    let (results, sources) = inst.operands.split_at(inst.operands.len() - 2);
    let a = read_source(wave, inst, 0, sources[0], ty)?;
    let b = read_source(
        wave,
        inst,
        1,
        sources[1],
        if condition == "class" { Type::U32 } else { ty },
    )?;
    let number = |bits| {
        ty.float(if wave.flushes(ty) {
            ty.flush(bits)
        } else {
            bits
        })
    };
    let mut mask = 0;
    for lane in wave.active_lanes() {
        let (a, b) = (a[lane], b[lane]);
        let holds = match ty.kind {
            _ if condition == "class" => b >> compare::class_bit(ty, a) & 1 != 0,
            Kind::Float => compare::holds(condition, number(a).partial_cmp(&number(b)))?,
            _ => compare::holds(condition, Some(ty.integer(a).cmp(&ty.integer(b))))?,
        };
        mask |= u64::from(holds) << lane;
    }
    let exec = (form == "cmpx").then(|| wave.mask_at(EXEC));
    writes.extend(
        results
            .iter()
            .copied()
            .chain(exec)
            .map(|to| Write::scalar(to, mask)),
    );
    Ok(())
}

fn compute_lanes(wave: &mut Wave, inst: &Inst, writes: &mut Vec<Write>) -> Result<()> {
    let name = inst.name.as_str();
    let (result, source) = match name.strip_prefix("cvt_f32_ubyte") {
        Some(_) => (Type::F32, Type::U32),
        None => inst.signature()?,
    };
    let has_mask_result =
        name.contains("_co") || name == "div_scale" || name == "mad" && result.bits == 64;
    let mut sources = inst.operands[1 + usize::from(has_mask_result)..].to_vec();
    let mask_source = match name {
        "div_fmas" => Some(wave.mask_at(VCC)),
        "cndmask" if sources.len() == 2 => Some(wave.mask_at(VCC)),
        "cndmask" => sources.pop(),
        _ if name.contains("_co") && sources.len() == 3 => sources.pop(),
        _ => None,
    };
    let mask = mask_source.map_or(Ok(0), |operand| wave.read_scalar(operand, Type::U64))?;
    if name.starts_with("fmac") || name.starts_with("mac") {
        sources.push(inst.operands[0]);
    }
    let types: [Type; 3] = std::array::from_fn(|index| match (name, index) {
        ("ldexp", 1) => Type {
            kind: Kind::Signed,
            bits: source.bits.min(32),
        },
        ("trig_preop", 1) => Type::U32,
        ("mad", 2) => result,
        _ => source,
    });
    let mut inputs = [[0; 64]; 3];
    for (index, &operand) in sources.iter().enumerate() {
        inputs[index] = read_source(wave, inst, index, operand, types[index])?;
    }
    let enabled = if inst.is_data_parallel() {
        lanes::permute(wave, inst, &mut inputs[0])?
    } else {
        wave.exec()
    };

    if name == "bitop3" {
        let table = inst.number("bitop3").unwrap_or(0) as u64;
        inputs[0] = std::array::from_fn(|lane| {
            integer::truth_table(table, inputs.each_ref().map(|input| input[lane]))
        });
    }
    let operation = Operation {
        name: if name == "bitop3" { "mov" } else { name },
        result,
        types,
        clamps: inst.has("clamp"),
        scale: output_scale(inst),
    };
    let (mut values, mut mask_result) = ([0; 64], 0);
    for lane in (0..64).filter(|lane| enabled >> lane & 1 != 0) {
        let mut flag = mask >> lane & 1 != 0;
        let mut bits = [inputs[0][lane], inputs[1][lane], inputs[2][lane]];
        if mask_source.is_some() && !source.is_float() {
            bits[2] = flag.into();
        }
        values[lane] = operation.apply(wave, bits, &mut flag)?;
        mask_result |= u64::from(flag) << lane;
    }
    place_result(wave, inst, result, sources.len(), &mut values)?;
    writes.push(Write {
        to: inst.operands[0],
        values,
        lanes: enabled,
    });
    writes.extend(has_mask_result.then(|| Write::scalar(inst.operands[1], mask_result)));
    Ok(())
}

/// What one lane computes.
pub struct Operation<'a> {
    pub name: &'a str,
    pub result: Type,
    pub types: [Type; 3],
    pub clamps: bool,
    pub scale: f64,
}

impl Operation<'_> {
    /// `flag` is the lane's bit of the mask source, and becomes that of the mask result.
    pub fn apply(&self, wave: &Wave, bits: [u64; 3], flag: &mut bool) -> Result<u64> {
        let Self {
            name,
            result,
            types,
            ..
        } = *self;
        if let Some(byte) = name.strip_prefix("cvt_f32_ubyte") {
            return Ok(result.round(f64::from((bits[0] >> (8 * byte.parse::<u32>()?)) as u8)));
        }
        if !result.is_float() && !types[0].is_float() {
            let numbers = std::array::from_fn(|index| types[index].integer(bits[index]));
            let exact = if name == "cvt" {
                numbers[0]
            } else {
                integer::compute(name, types[0], numbers)?
            };
            let saturated = result.saturate(exact);
            *flag = saturated != exact;
            return Ok(if self.clamps { saturated } else { exact } as u64 & result.mask());
        }
        if wave.mode & 0xf != 0 {
            fail!("only rounding to nearest is emulated");
        }
        let flushes = |ty| wave.flushes(ty) || float::always_flushes(name, ty);
        let numbers = std::array::from_fn(|index| match (types[index], bits[index]) {
            (ty, bits) if !ty.is_float() => ty.integer(bits) as f64,
            (ty, bits) => ty.float(if flushes(ty) && name != "div_fmas" {
                ty.flush(bits)
            } else {
                bits
            }),
        });
        let mut number = float::compute(
            name,
            types[0],
            numbers,
            flag,
            wave.conditions.estimates_high,
        )?;
        if float::is_selection(name) && bits.iter().any(|&bits| result.is_signaling(bits)) {
            number = f64::NAN;
        }
        if !result.is_float() {
            return Ok(result.saturate(number as i128) as u64 & result.mask());
        }
        // An output multiplier is ignored unless subnormals are flushed, and loses -0.0.
        if self.scale != 1.0 && flushes(result) {
            number = result.float(result.round(number)) * self.scale + 0.0;
        }
        if self.clamps {
            number = float::min(float::max(number, 0.0), 1.0);
        }
        let mut rounded = result.round(number);
        if result == Type::F16 && wave.mode & SATURATE_SMALL_FLOATS != 0 && number.is_finite() {
            rounded -= u64::from(result.float(rounded).is_infinite());
        }
        Ok(if flushes(result) {
            result.flush(rounded)
        } else {
            rounded
        })
    }
}

fn output_scale(inst: &Inst) -> f64 {
    inst.number("mul").unwrap_or(1) as f64 / inst.number("div").unwrap_or(1) as f64
}

/// The shift and width of the field that a sub-dword selector names.
fn field(selector: Option<&str>) -> Option<(u32, u32)> {
    let (unit, index) = selector?.split_once('_')?;
    let width = if unit == "BYTE" { 8 } else { 16 };
    Some((width * index.parse::<u32>().ok()?, width))
}

pub fn read_source(
    wave: &mut Wave,
    inst: &Inst,
    index: usize,
    operand: Operand,
    ty: Type,
) -> Result<Lanes> {
    let is_high = operand
        .high_half
        .unwrap_or(ty.bits == 16 && inst.listed("op_sel", index) == Some(1));
    let selected = field(inst.modifier(["src0_sel", "src1_sel", "src2_sel"][index]));
    let part = selected.or(is_high.then_some((16, 16)));
    Ok(wave.read(operand, ty)?.map(|mut bits| {
        if let Some((shift, width)) = part {
            let kind = if operand.sign_extended {
                Kind::Signed
            } else {
                Kind::Unsigned
            };
            bits = Type { kind, bits: width }.integer(bits >> shift) as u64;
        }
        with_sign_modifiers(bits & ty.mask(), ty, operand.absolute, operand.negated)
    }))
}

pub fn with_sign_modifiers(bits: u64, ty: Type, absolute: bool, negated: bool) -> u64 {
    let sign_if = |condition| if condition { ty.sign_bit() } else { 0 };
    bits & !sign_if(absolute) ^ sign_if(negated)
}

/// Moves a result that is narrower than its register to its place, and fills the rest.
fn place_result(
    wave: &mut Wave,
    inst: &Inst,
    ty: Type,
    source_count: usize,
    values: &mut Lanes,
) -> Result<()> {
    let to = inst.operands[0];
    let (shift, width, rest) = match inst.modifier("dst_sel") {
        Some(selector) => {
            let (shift, width) = field(Some(selector)).unwrap_or((0, 32));
            (
                shift,
                width,
                inst.modifier("dst_unused").unwrap_or_default(),
            )
        }
        None if ty.bits == 16 => {
            let is_high = to
                .high_half
                .unwrap_or(inst.listed("op_sel", source_count) == Some(1));
            // gfx942 clears the high half, except in the three-operand forms.
            let is_three_operand = source_count == 3 && inst.name != "mac"
                || ty.kind == Kind::Signed && matches!(&*inst.name, "add" | "sub");
            let clears = wave.chip.generation() == 9 && !is_three_operand && !is_high;
            (
                16 * u32::from(is_high),
                16,
                if clears {
                    "UNUSED_PAD"
                } else {
                    "UNUSED_PRESERVE"
                },
            )
        }
        None => return Ok(()),
    };
    wave.touched.writes_part = shift != 0 || inst.has("dst_sel") && width != 32;
    merge_field(wave, to, (shift, width), rest, values)
}

pub fn merge_field(
    wave: &mut Wave,
    to: Operand,
    (shift, bits): (u32, u32),
    rest: &str,
    values: &mut Lanes,
) -> Result<()> {
    let kind = if rest == "UNUSED_SEXT" {
        Kind::Signed
    } else {
        Kind::Unsigned
    };
    let part = Type { kind, bits };
    let old = wave.read(to, Type::U32)?;
    // Keeping the rest is no read that a hazard rule knows of.
    wave.touched.reads.pop();
    for (value, old) in values.iter_mut().zip(old) {
        let kept = if rest == "UNUSED_PRESERVE" {
            old & !(part.mask() << shift)
        } else {
            0
        };
        *value = (part.integer(*value) as u64) << shift | kept;
    }
    Ok(())
}
