//! Checks every row of the table against both assemblers.

use crate::{
    emit::round_trip::{self, Sampler},
    mir::{Constraint, Operand},
    x86::{
        TARGET,
        encoding::{Encoding, Field},
        fields::ABSENT,
        registers::{RSP, general, xmm},
        table::Kind,
    },
};

#[test]
fn llvm_assembles_our_text_to_our_bytes() {
    round_trip::check_every_row(&TARGET, &["-triple=x86_64-linux-gnu"], sample);
}

#[test]
fn gnu_assembles_our_text_to_our_bytes() {
    round_trip::check_every_row_with_gnu(&TARGET, sample);
}

fn sample(s: &mut Sampler) -> Operand {
    let encoding = Encoding::from_bits_retain(s.row.encoding);
    let overwrites = s.row.operands[0].constraint == Constraint::Prefer(1);
    let is_present = |from_end: usize| s.earlier[s.earlier.len() - from_end] != ABSENT;
    let has_vector_index = (s.row.operands.iter())
        .any(|operand| matches!(Kind::of(operand), Kind::XmmIndex | Kind::YmmIndex));
    // Short, long and extreme, so that each form is taken.
    let mut number = |bits: u32| {
        let kept = [1, 2, 8, 9, bits, bits][s.rng.usize(..6)].min(bits);
        Operand::Imm(s.rng.i64(..) >> (64 - kept))
    };
    match Kind::of(s.operand) {
        _ if overwrites && s.earlier.len() == 1 => s.earlier[0],
        Kind::Number | Kind::ShortNumber => number(8 * encoding.bytes().min(4)),
        Kind::Quad => number(64),
        Kind::Displacement if is_present(3) || is_present(2) => number(32),
        Kind::Displacement => s.symbol(24),
        Kind::Byte => s.rng.i64(0..256).into(),
        Kind::Amount => s.rng.i64(1..5).into(),
        // As the finishing pass does, keeps a symmetric comparison from being commuted.
        Kind::Predicate if s.earlier[1].reg().phys.index < 8 => {
            (4 * s.rng.i64(0..4) + s.rng.i64(1..3)).into()
        }
        Kind::Condition | Kind::Predicate => s.rng.i64(0..16).into(),
        Kind::ScaleLog2 if is_present(1) => s.rng.i64(0..4).into(),
        Kind::ScaleLog2 => 0.into(),
        Kind::Base if s.rng.u8(..4) == 0 && !has_vector_index => ABSENT,
        Kind::Base => general(s.rng.u8(..16)).into(),
        Kind::Index => match general(s.rng.u8(..24)) {
            register if register == RSP || register.index >= 16 => ABSENT,
            register => register.into(),
        },
        Kind::NearTarget | Kind::FarTarget => s.block(),
        Kind::Callee if s.row.name == "TLS_CALL" => s.thread_local_finder(),
        Kind::Callee | Kind::GotEntry => s.symbol(0),
        Kind::ThreadLocal => s.thread_local(),
        Kind::R8 | Kind::R16 | Kind::R32 | Kind::R64 if s.row.name == "XCHG_RAX" => {
            general(s.rng.u8(1..16)).into()
        }
        Kind::R8 | Kind::R16 | Kind::R32 | Kind::R64 => {
            let count = if s.rng.bool() { 2 } else { 16 };
            general(s.rng.u8(..count)).into()
        }
        Kind::Xmm | Kind::Ymm | Kind::XmmIndex | Kind::YmmIndex => {
            let would_commute = encoding.contains(Encoding::COMMUTES)
                && Field::of(s.operand) == Field::Rm
                && s.earlier[1].reg().phys.index < 8;
            s.unused_register(xmm, if would_commute { 8 } else { 16 })
        }
    }
}
