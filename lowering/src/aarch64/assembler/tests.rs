//! Checks every row of the table against LLVM's assembler.

use dialects::Signedness;
use strum::VariantArray;

use crate::{
    aarch64::{
        TARGET,
        fields::{self, Bitfield, Direction, Halfword, Shift},
        registers::{SP, v, x},
        table::Kind,
    },
    emit::round_trip::{self, Sampler},
    mir::Operand,
};

#[test]
fn text_assembles_to_our_bytes() {
    round_trip::check_every_row(&TARGET, &["-triple=aarch64-linux-gnu"], sample);
}

fn sample(s: &mut Sampler) -> Operand {
    use Kind::*;
    let kind = Kind::of(s.operand);
    let is_64 = matches!(
        kind,
        Bitmask64 | Halfword64 | Shift64 | Extracted64 | Inserted64 | Left64
    );
    let width = if is_64 { 64 } else { 32 };
    let mut range =
        |range: std::ops::Range<i64>, scale: i64| Operand::Imm(s.rng.i64(range) * scale);
    match kind {
        U1 | FactorD | MovedD | ByteShift16 => range(0..2, 1),
        U2 | FactorS | MovedS | ByteShift32 | UpdateOrder | SwapOrder => range(0..4, 1),
        U3 | FactorH | MovedH => range(0..8, 1),
        U4 | MovedB => range(0..16, 1),
        U5 | Left32 => range(0..32, 1),
        U6 | Left64 => range(0..64, 1),
        HighBit => range(32..64, 1),
        Right8 => range(1..9, 1),
        Right16 => range(1..17, 1),
        Right32 => range(1..33, 1),
        Right64 => range(1..65, 1),
        Float | VectorFloat | VectorByte | VectorMask => range(0..256, 1),
        PairOffset4 => range(-64..64, 4),
        PairOffset8 => range(-64..64, 8),
        PairOffset16 => range(-64..64, 16),
        Unscaled => range(-256..256, 1),
        Target14 | Target19 | Target26 => s.block(),
        Offset1 | Offset2 | Offset4 | Offset8 | Offset16 if s.rng.u8(..4) == 0 => s.symbol(16),
        Offset1 | Offset2 | Offset4 | Offset8 | Offset16 => {
            (s.rng.i64(0..4096) << (kind as u8 - Offset1 as u8)).into()
        }
        Arithmetic => (s.rng.i64(0..4096) << (12 * s.rng.u8(..2))).into(),
        Bitmask32 | Bitmask64 => {
            let period = 2 << s.rng.u32(..u32::ilog2(width));
            let run = u64::MAX >> (64 - s.rng.u32(1..period));
            let mask = (0..64)
                .step_by(period as usize)
                .fold(0, |mask, at| mask | run << at);
            (mask.rotate_left(s.rng.u32(..64)) as i64).into()
        }
        Halfword32 | Halfword64 => Halfword {
            bits: s.rng.u16(1..),
            index: s.rng.u32(..width / 16),
        }
        .into(),
        Shift32 | Shift64 => {
            use Direction::*;
            let is_additive = s.row.encoding >> 24 & 1 == 1;
            let direction = [Left, Right, SignedRight, RotateRight]
                [s.rng.usize(..4 - usize::from(is_additive))];
            Shift {
                direction,
                amount: s.rng.u32(..width),
            }
            .into()
        }
        Extracted32 | Extracted64 | Inserted32 | Inserted64 => {
            let start = s.rng.u32(..width);
            Bitfield {
                start,
                width: s.rng.u32(1..=width - start),
            }
            .into()
        }
        Extend => {
            let signedness = [Signedness::Signed, Signedness::Unsigned][s.rng.usize(..2)];
            fields::Extend {
                signedness,
                bits: 8 << s.rng.u32(..3),
                shift: s.rng.u32(..5),
            }
            .into()
        }
        Condition | InverseCondition => fields::Condition::VARIANTS[s.rng.usize(..14)].into(),
        NearTable => s.jump_table(),
        Page | Low12 => s.symbol(24),
        Callee | TailCallee | GotPage | GotLow12 => s.symbol(0),
        TlsPage | TlsLoadLow12 | TlsLow12 | TlsCallee => s.thread_local(),
        // These rows name the scratch register themselves.
        W | X | XSp if s.row.syntax.contains("w16") => s.unused_register(x, 16),
        WSp | XSp if s.rng.u8(..8) == 0 => SP.into(),
        WSp | XSp => s.unused_register(x, 31),
        W | X => s.unused_register(x, 32),
        List2B | List2D | List2H | List2S => s.unused_register(v, 31),
        List3B | List3D | List3H | List3S => s.unused_register(v, 30),
        List4B | List4D | List4H | List4S => s.unused_register(v, 29),
        LowLaneH => s.unused_register(v, 16),
        B | H | S | D | Q | V8B | V16B | V4H | V8H | V2S | V4S | V2D | Twice | LaneB | LaneH
        | LaneS | LaneD | Lane4B | Lane2H => s.unused_register(v, 32),
    }
}
