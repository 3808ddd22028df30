//! Which numbers instructions can hold, and how the others are built.

use smallvec::{SmallVec, smallvec};

use super::{
    fields::{Bitfield, Halfword},
    registers::ZERO,
    shape::{Shape, Transfer},
    table::op,
};
use crate::{
    mir::{Opcode, Operand},
    operands,
};

/// An instruction, without the register that it defines.
pub type Step = (Opcode, SmallVec<[Operand; 2]>);

/// Whether `add` and `sub` can hold `number`.
pub fn is_arithmetic(number: i64) -> bool {
    number & !0xfff == 0 || number & !0xff_f000 == 0
}

/// Whether a load or store holds `offset` as a multiple of its size.
pub fn is_scaled_offset(offset: i64, transfer: Transfer) -> bool {
    offset & !(0xfff * transfer.bytes()) == 0
}

pub fn is_unscaled_offset(offset: i64) -> bool {
    (-256..256).contains(&offset)
}

pub fn is_pair_offset(offset: i64, transfer: Transfer) -> bool {
    (offset + 64 * transfer.bytes()) & !(127 * transfer.bytes()) == 0
}

/// The fields `N:immr:imms` of a bitwise instruction with the mask `bits`, if it has one.
pub fn bitmask(bits: u64, width: Shape) -> Option<u32> {
    let bits = if width == Shape::X {
        bits
    } else {
        (bits & 0xffff_ffff) * 0x1_0000_0001
    };
    if bits == 0 || bits == u64::MAX {
        return None;
    }
    // Rotated so that a run of ones starts at bit 0, the pattern must repeat after one gap.
    let rotation = (bits & !bits.rotate_left(1)).trailing_zeros();
    let aligned = bits.rotate_right(rotation);
    let ones = aligned.trailing_ones();
    let period = ones + aligned.leading_zeros();
    (period.is_power_of_two() && bits.rotate_right(period) == bits).then(|| {
        let length = (!(2 * period - 1) | (ones - 1)) & 0x3f;
        (period >> 6) << 12 | (rotation.wrapping_neg() & (period - 1)) << 6 | length
    })
}

/// The instructions that put `bits` in a general register.
pub fn integer(bits: u64) -> SmallVec<[Step; 4]> {
    let (width, count) = if bits >> 32 == 0 {
        (Shape::W, 2)
    } else {
        (Shape::X, 4)
    };
    let halfword = |bits: u64, index| Halfword {
        bits: (bits >> (16 * index)) as u16,
        index,
    };
    let differing = |from: u64| {
        let halfwords = (0..count).map(move |index| halfword(bits, index));
        halfwords.filter(move |own| own.bits != halfword(from, own.index).bits)
    };
    let keep = |halfword: Halfword| (op::MOVK.row(width), smallvec![halfword.into()]);

    let is_inverted = differing(u64::MAX).count() < differing(0).count();
    let mut rest = differing(if is_inverted { u64::MAX } else { 0 });
    let first = rest.next().unwrap_or(halfword(bits, 0));
    let mut steps: SmallVec<[Step; 4]> = smallvec![if is_inverted {
        (
            op::MOVN.row(width),
            smallvec![halfword(!bits, first.index).into()],
        )
    } else {
        (op::MOVZ.row(width), smallvec![first.into()])
    }];
    steps.extend(rest.map(keep));
    if steps.len() > 1 {
        // A mask may come closer: the number itself, or one of its halves repeated.
        let repeated = |half: u64| (half & 0xffff_ffff) * 0x1_0000_0001;
        for mask in [bits, repeated(bits), repeated(bits >> 32)] {
            if differing(mask).count() + 1 < steps.len() && bitmask(mask, width).is_some() {
                let start = SmallVec::from(operands![ZERO, mask as i64]);
                steps = smallvec![(op::ORR_IMM.row(width), start)];
                steps.extend(differing(mask).map(keep));
            }
        }
    }
    steps
}

/// The eight bits that `fmov` holds for a float of `width` bits, if it has such a form.
pub fn float(bits: u64, width: u32) -> Option<i64> {
    let exponent_bits = [5, 8, 11][width.ilog2() as usize - 4];
    let dropped = width - exponent_bits - 5;
    // The exponent's high bits are one bit, and then its inverse repeated.
    let high = bits >> (dropped + 6) & ((1 << (exponent_bits - 2)) - 1);
    let lone = 1 << (exponent_bits - 3);
    let fits = bits.trailing_zeros() >= dropped && (high == lone || high == lone - 1);
    fits.then(|| (bits >> (width - 1) << 7 | bits >> dropped & 0x7f) as i64)
}

/// The number that those eight bits stand for.
pub fn float_value(byte: i64) -> f64 {
    let magnitude = (16 + (byte & 15)) as f64 * f64::from(1 << (byte >> 4 & 7 ^ 4)) / 128.0;
    if byte & 0x80 == 0 {
        magnitude
    } else {
        -magnitude
    }
}

/// The fewest bits, from 8 to 64, that `pattern` repeats after.
pub fn period(pattern: u64) -> u32 {
    let repeats = |&bits: &u32| pattern.rotate_right(bits) == pattern;
    [8, 16, 32].into_iter().find(repeats).unwrap_or(64)
}

/// The instruction, if any, that fills half a SIMD register or both halves with `pattern`.
pub fn vector(pattern: u64, is_whole: bool) -> Option<Step> {
    let bytes = pattern.to_le_bytes();
    if bytes.iter().all(|&byte| byte == 0 || byte == 0xff) {
        let mask = bytes
            .iter()
            .rev()
            .fold(0, |mask, &byte| mask << 1 | i64::from(byte & 1));
        let shape = if is_whole { Shape::V2D } else { Shape::D };
        return Some((op::MOVI_MASK.row(shape), smallvec![mask.into()]));
    }
    let lane_bits = period(pattern);
    let shape = Shape::vector(lane_bits, is_whole);
    let all = u64::MAX >> (64 - lane_bits);
    let lane = pattern & all;
    if lane_bits == 8 {
        return Some((op::MOVI.row(shape), smallvec![(lane as i64).into()]));
    }
    let forms = [
        (lane, op::MOVI, [op::MOVI_ONES8, op::MOVI_ONES16]),
        (!lane & all, op::MVNI, [op::MVNI_ONES8, op::MVNI_ONES16]),
    ];
    for (lane, shifted, with_ones) in forms.into_iter().filter(|_| lane_bits < 64) {
        let top = i64::from(lane.ilog2() / 8);
        let (byte, below) = (lane as i64 >> (8 * top), lane & ((1 << (8 * top)) - 1));
        if below == 0 {
            return Some((shifted.row(shape), operands![byte, top].into()));
        }
        let is_filled = Bitfield::of_mask(below).is_some_and(|run| i64::from(run.width) == 8 * top);
        if is_filled && lane_bits == 32 && top < 3 {
            return Some((
                with_ones[top as usize - 1].row(shape),
                smallvec![byte.into()],
            ));
        }
    }
    let shape = if lane_bits == 64 && !is_whole {
        Shape::D
    } else {
        shape
    };
    Some((
        op::FMOV_IMM.row(shape),
        smallvec![float(lane, lane_bits)?.into()],
    ))
}
