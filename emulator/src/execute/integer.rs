//! Integer operations by name, for the scalar and vector units alike.

use crate::{
    Result, fail,
    number::{Kind, Type},
};

/// The exact result, which the caller wraps or saturates. `ty` is the sources' type.
pub fn compute(name: &str, ty: Type, [a, b, c]: [i128; 3]) -> Result<i128> {
    let amount = |shift: i128| shift as u32 % ty.bits;
    let unsigned = |number: i128| number as u64 & ty.mask();
    let position = |count: u32| if count < ty.bits { count.into() } else { -1 };
    let leading_zeros = |number: i128| position(unsigned(number).leading_zeros() - (64 - ty.bits));
    Ok(match name {
        "mov" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => a,
        "add" | "add_nc" | "add_co" | "add_co_ci" | "addc_co" | "add3" => a + b + c,
        "sub" | "sub_nc" | "sub_co" | "sub_co_ci" | "subb_co" => a - b - c,
        "subrev" | "subrev_nc" | "subrev_co" | "subrev_co_ci" | "subbrev_co" => b - a - c,
        "mul" | "mul_lo" | "mad" | "mad_legacy" => a * b + c,
        "mul_hi" => (a * b) >> 32,
        "min" => a.min(b),
        "max" => a.max(b),
        "min3" => a.min(b).min(c),
        "max3" => a.max(b).max(c),
        "med3" => a.min(b).max(a.max(b).min(c)),
        "minmax" => a.min(b).max(c),
        "maxmin" => a.max(b).min(c),
        "sad" if ty.bits > 8 => (a - b).abs() + c,
        "not" => !a,
        "and" => a & b,
        "or" | "or3" => a | b | c,
        "xor" | "xor3" => a ^ b ^ c,
        "nand" => !(a & b),
        "nor" => !(a | b),
        "xnor" => !(a ^ b),
        "andn2" | "and_not1" => a & !b,
        "orn2" | "or_not1" => a | !b,
        "andn1" | "and_not0" => !a & b,
        "orn1" | "or_not0" => !a | b,
        "and_or" => a & b | c,
        "xad" => (a ^ b) + c,
        "bfi" => a & b | !a & c,
        "lshl" => a << amount(b),
        "lshr" | "ashr" => a >> amount(b),
        "lshlrev" => b << amount(a),
        "lshrrev" | "ashrrev" => b >> amount(a),
        "lshl_add" if ty.bits == 64 && b & 7 > 4 => fail!("a 64-bit shift-add shifts by at most 4"),
        "lshl_add" => {
            (a << if ty.bits == 64 {
                b as u32 & 7
            } else {
                amount(b)
            }) + c
        }
        "add_lshl" => (a + b) << amount(c),
        "lshl_or" => a << amount(b) | c,
        "alignbit" => (a << 32 | b) >> amount(c),
        "alignbyte" => (a << 32 | b) >> (8 * (c & 3)),
        "bfe" => bit_field(ty, a, amount(b), amount(c)),
        "bfm" => ((1 << amount(a)) - 1) << amount(b),
        "brev" | "bfrev" => (unsigned(a).reverse_bits() >> (64 - ty.bits)).into(),
        "bcnt" => i128::from(unsigned(a).count_ones()) + b,
        "ff1" | "ffbl" | "ctz" => position(unsigned(a).trailing_zeros()),
        "flbit" | "ffbh" | "clz" | "cls" => leading_zeros(if a < 0 { !a } else { a }),
        "perm" => permute_bytes((a << 32 | b) as u64, c as u32).into(),
        "cndmask" => [a, b][c as usize],
        _ => fail!("the instruction is not emulated"),
    })
}

/// Bit `4a + 2b + c` of `table`, in each place.
pub fn truth_table(table: u64, [a, b, c]: [u64; 3]) -> u64 {
    let literal = |word: u64, row: u64, bit: u64| if row & bit != 0 { word } else { !word };
    let rows = (0..8).filter(|row| table >> row & 1 != 0);
    rows.fold(0, |any, row| {
        any | literal(a, row, 4) & literal(b, row, 2) & literal(c, row, 1)
    })
}

pub fn bit_field(ty: Type, value: i128, offset: u32, width: u32) -> i128 {
    match width.min(ty.bits) {
        0 => 0,
        bits => Type { bits, ..ty }.integer((value >> offset) as u64),
    }
}

fn permute_bytes(source: u64, selectors: u32) -> u32 {
    let sign_of_half = |half: u8| {
        Type {
            kind: Kind::Signed,
            bits: 1,
        }
        .integer(source >> (16 * half + 15)) as u8
    };
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match selector {
        0..=7 => (source >> (8 * selector)) as u8,
        8..=11 => sign_of_half(selector - 8),
        12 => 0,
        _ => 0xff,
    }))
}
