//! `D = A B + C`, with each matrix spread over the lanes of a wave.
//!
//! Sums are taken in double precision and rounded once, which is at least as exact as any chip.

use super::narrow::Format;
use crate::{
    Result, fail,
    number::Type,
    syntax::{Inst, Operand, Place},
    wave::Wave,
};

/// For each lane, the numbers in its registers.
type Items = Vec<Vec<f64>>;

/// Several square products, side by side.
struct MatrixShape {
    size: usize,
    blocks: usize,
}

pub fn execute(wave: &mut Wave, inst: &Inst) -> Result<()> {
    let [to, a, b, c] = inst.operands[..] else {
        fail!("the operands are not emulated")
    };
    let Place::Registers(first, count) = to.place else {
        fail!("the destination is not a register")
    };
    if inst.name.starts_with("mfma_f64") {
        check_overlaps(to, [a, b, c], count)?;
        return multiply_doubles(wave, (first, count), [a, b, c]);
    }
    let ([result, a_format, b_format], size) = parse_name(wave, inst)?;
    let is_wmma = inst.name.starts_with("wmma");
    if is_wmma && wave.active_lanes().count() != wave.size() {
        fail!("a matrix instruction needs every lane");
    }
    check_overlaps(to, [a, b, c], count)?;
    let (a, b) = (read(wave, a, a_format, 0)?, read(wave, b, b_format, 0)?);
    let factor_reads = wave.touched.reads.len();
    let mut sums = read(wave, c, result, count)?;
    wave.touched.accumulators = wave.touched.reads[factor_reads..].to_vec();
    if is_wmma && wave.chip.generation() == 12 {
        add_shared_wmma([&a, &b], &mut sums);
    } else if is_wmma {
        add_wmma(inst, [&a, &b], &mut sums);
    } else {
        let blocks = 64 * usize::from(count) / (size * size);
        add_mfma(inst, MatrixShape { size, blocks }, [&a, &b], &mut sums);
    }
    wave.touched.writes.extend(first..first + count);
    for (lane, sums) in sums.iter().enumerate() {
        for (reg, sums) in (first..).zip(sums.chunks(32 / result.bits() as usize)) {
            let encoded = sums
                .iter()
                .rev()
                .map(|&sum| result.encode(sum, inst.has("clamp")));
            *wave.word(reg, lane) = encoded.fold(0, |high, low| high << result.bits() | low) as u32;
        }
    }
    Ok(())
}

/// Each row of 16 lanes has one step of the sum, for one product of 16 by 16 or four of 4 by 4.
fn multiply_doubles(
    wave: &mut Wave,
    (first, count): (u16, u16),
    [a, b, c]: [Operand; 3],
) -> Result<()> {
    let [a, b] =
        [wave.read(a, Type::F64)?, wave.read(b, Type::F64)?].map(|lanes| lanes.map(f64::from_bits));
    let factor_reads = wave.touched.reads.len();
    for item in 0..count / 2 {
        let addend = match c.place {
            Place::Registers(addend, _) => Operand::registers(addend + 2 * item, 2),
            _ => c,
        };
        let mut sums = wave.read(addend, Type::F64)?;
        for (lane, sum) in sums.iter_mut().enumerate() {
            let row = lane / 16
                + if count == 2 {
                    lane & 12
                } else {
                    4 * usize::from(item)
                };
            let steps = (0..64).step_by(16);
            *sum = steps
                .fold(f64::from_bits(*sum), |sum, step| {
                    a[step + row].mul_add(b[step + lane % 16], sum)
                })
                .to_bits();
        }
        wave.write(Operand::registers(first + 2 * item, 2), &sums, u64::MAX)?;
    }
    wave.touched.accumulators = wave.touched.reads[factor_reads..].to_vec();
    Ok(())
}

/// The formats of the result and the factors, and the number of rows.
fn parse_name(wave: &Wave, inst: &Inst) -> Result<([Format; 3], usize)> {
    let words: Vec<&str> = inst.name.split('_').collect();
    let size = words[2].split('x').next().unwrap_or_default().parse()?;
    // The older names run the shape and the format together.
    let joined = words[2].trim_start_matches(|c: char| c.is_ascii_digit() || c == 'x');
    let listed = std::iter::once(joined).chain(words[3..].iter().copied());
    let factors: Vec<&str> = listed
        .filter(|word| word.starts_with(char::is_alphabetic))
        .collect();
    let format = |name: &str, source: usize| {
        let name = match (name, inst.number(["cbsz", "blgp", ""][source])) {
            ("f8f6f4", None) => "fp8",
            ("f8f6f4", Some(1)) => "bf8",
            _ => name,
        };
        Format::named(name, wave.chip, inst.listed("neg_lo", source) == Some(1))
    };
    let (a, b) = (factors[0], factors[factors.len() - 1]);
    Ok(([format(words[1], 2)?, format(a, 0)?, format(b, 1)?], size))
}

/// A large result is written while the sources are still being read.
fn check_overlaps(to: Operand, [a, b, c]: [Operand; 3], count: u16) -> Result<()> {
    let overlaps = |other: Operand| match (to.place, other.place) {
        (Place::Registers(x, xs), Place::Registers(y, ys)) => x < y + ys && y < x + xs,
        _ => false,
    };
    if count > 4 && (overlaps(a) || overlaps(b) || overlaps(c) && c != to) {
        fail!("a matrix result overlaps a source");
    }
    Ok(())
}

/// A constant stands for `words` registers.
fn read(wave: &mut Wave, operand: Operand, format: Format, words: u16) -> Result<Items> {
    let mut items = vec![Vec::new(); wave.size()];
    let parts: Vec<Operand> = match operand.place {
        Place::Registers(first, count) => (first..first + count)
            .map(|reg| Operand::registers(reg, 1))
            .collect(),
        _ => vec![operand; words.max(1).into()],
    };
    for part in parts {
        for (items, word) in items.iter_mut().zip(wave.read(part, Type::U32)?) {
            let shifts = (0..32).step_by(format.bits() as usize);
            items.extend(shifts.map(|shift| format.decode(word >> shift)));
        }
    }
    Ok(items)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A lane has a column of the result, in runs of four rows, and a stretch of one row of each factor.
fn add_mfma(
    inst: &Inst,
    MatrixShape { size, blocks }: MatrixShape,
    [a, b]: [&Items; 2],
    sums: &mut Items,
) {
    let field = |key| match inst.name.ends_with("f8f6f4") {
        true => 0,
        false => inst.number(key).unwrap_or(0) as usize,
    };
    let (broadcast, chosen, pattern) = (field("cbsz"), field("abid"), field("blgp"));
    let b_lane = |lane: usize| match pattern {
        0 => lane,
        1 => lane % 32,
        2 => lane % 32 + 32,
        3 => (lane + 16) % 64,
        _ => lane % 16 + 16 * (pattern - 4),
    };
    // How many runs of rows lie side by side in the lanes, and how many a block has.
    let (across, runs) = (64 / size, size / 4);
    for (lane, sums) in sums.iter_mut().enumerate() {
        for (item, sum) in sums.iter_mut().enumerate() {
            let run = item / 4 * across + lane / size;
            let (block, row, column) = (run / runs, run % runs * 4 + item % 4, lane % size);
            let a_block = block >> broadcast << broadcast | chosen;
            for start in (0..64).step_by(size * blocks) {
                let (a, b) = (
                    &a[start + a_block * size + row],
                    &b[b_lane(start + block * size + column)],
                );
                *sum += dot(a, b);
            }
        }
    }
}

/// Each half of the wave has its own copy of the factors, and every other row of the result.
fn add_wmma(inst: &Inst, [a, b]: [&Items; 2], sums: &mut Items) {
    let used = inst.listed("op_sel", 2).unwrap_or(0) as usize;
    for (lane, sums) in sums.iter_mut().enumerate() {
        let (half, stride) = (lane / 16, sums.len() / 8);
        for (item, sum) in sums.iter_mut().skip(used).step_by(stride).enumerate() {
            *sum += dot(&a[16 * half + 2 * item + half], &b[lane]);
        }
    }
}

/// On GFX12, each half of the wave has half of each row of the factors, and eight rows of the result.
fn add_shared_wmma([a, b]: [&Items; 2], sums: &mut Items) {
    for (lane, sums) in sums.iter_mut().enumerate() {
        for (row, sum) in (lane / 16 * 8..).zip(sums) {
            *sum += dot(&a[row], &b[lane % 16]) + dot(&a[16 + row], &b[16 + lane % 16]);
        }
    }
}
