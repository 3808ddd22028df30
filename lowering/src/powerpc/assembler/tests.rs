//! Checks every row of the table against LLVM's assembler.

use crate::{
    emit::round_trip::{self, Sampler},
    mir::Operand,
    powerpc::{
        TARGET,
        registers::{ZERO, r, v, vs},
        table::Kind,
    },
};

#[test]
fn text_assembles_to_our_bytes() {
    round_trip::check_every_row(&TARGET, &["-triple=powerpc64le-linux-gnu"], sample);
}

fn sample(s: &mut Sampler) -> Operand {
    use Kind::*;
    let mut range =
        |range: std::ops::Range<i64>, scale: i64| Operand::Imm(s.rng.i64(range) * scale);
    match Kind::of(s.operand) {
        U2 => range(0..4, 1),
        U3 | Condition => range(0..8, 1),
        U4 => range(0..16, 1),
        BytePosition => range(0..13, 1),
        U5 => range(0..32, 1),
        Rotation | MaskEnd => range(0..64, 1),
        U8 => range(0..256, 1),
        U16 => range(0..1 << 16, 1),
        S5 => range(-16..16, 1),
        S16 => range(-1 << 15..1 << 15, 1),
        Offset16 => range(-1 << 11..1 << 11, 16),
        Offset1 | Offset4 if s.rng.u8(..4) == 0 => s.symbol(16),
        Offset1 => s.rng.i64(-1 << 15..1 << 15).into(),
        Offset4 => (4 * s.rng.i64(-1 << 13..1 << 13)).into(),
        Target14 | Target24 => s.block(),
        TocHigh | TocLow | EntryLow => s.symbol(24),
        Callee | GotHigh | GotLow | EntryHigh => s.symbol(0),
        TlsHigh | TlsLow | TlsMark => s.thread_local(),
        TlsCallee => s.thread_local_finder(),
        Base if s.rng.u8(..8) == 0 => ZERO.into(),
        Base => s.unused_register(|index| r(index + 1), 31),
        Gpr | Twice => s.unused_register(r, 32),
        Scalar | Vsr | MovedVsr => s.unused_register(vs, 64),
        Fpr | MovedFpr => s.unused_register(vs, 32),
        Vr => s.unused_register(v, 32),
    }
}
