//! Every row of every chip's table, against LLVM's assembler.

use crate::amdgpu::{
    Chip, Model,
    constants::Encoded,
    dpp,
    finish::WaitCounts,
    registers::{M0, VCC, agpr, sgpr, vgpr},
    table::{Kind, cache, modifier},
};
use crate::{
    emit::round_trip::{self, Sampler},
    mir::{Operand, Role},
};

#[test]
fn llvm_assembles_every_row_to_our_bytes() {
    use Model::*;
    for model in [Gfx1010, Gfx1030, Gfx1100, Gfx1200, Gfx90a, Gfx942, Gfx950] {
        let chip = model.chip();
        let arguments = ["-triple=amdgcn-amd-amdhsa", "-mcpu", chip.names().name];
        round_trip::check_every_row(chip, &arguments, |s| sample(*chip, s));
    }
}

fn sample(chip: Chip, s: &mut Sampler) -> Operand {
    use Kind::*;
    let kind = Kind::of(s.operand);
    let sized = if kind == Addend {
        Kind::of(&s.row.operands[0])
    } else {
        kind
    };
    let (words, name) = (sized.words(chip.wave_size()), s.row.name);
    // Each operand keeps to registers of its own.
    let scalar = sgpr(16 * (s.earlier.len() as u8 % 6) + s.rng.u8(..16) / words * words).into();
    let within = s.rng.u8(..=32 - words.max(4)) / words.min(2) * words.min(2);
    let vector = vgpr(32 * (s.earlier.len() as u8 % 8) + within).into();
    let number = |s: &mut Sampler, range| Operand::Imm(s.rng.i64(range));
    match kind {
        // The two halves read and write different banks.
        V32 | DualResult | Src32 if name.contains("DUAL") => {
            vgpr(4 * s.rng.u8(..64) + [0, 1, 0, 1, 1, 2][s.earlier.len()]).into()
        }

        S32 | S64 | S128 | S256 | S512 | Mask | ScalarBase | Descriptor => scalar,
        V16 | V32 | DualResult | V64 | V96 | V128 | V256 | V512 | V1024 | GlobalLaneAddress => {
            vector
        }
        Addend | BufferLaneOffset if s.rng.bool() => vector,
        Addend | BufferLaneOffset => Operand::Imm(0),
        DppControl => loop {
            let control = s.rng.i64(0..0x170);
            if dpp::spell(chip, control).is_some() {
                break Operand::Imm(control);
            }
        },
        Zero | Bit | ByteIndex | ByteChoice | LaneChoices | Nibble | Clamp | DppBound
        | BroadcastSize | BroadcastBlock | LanePattern => {
            number(s, 0..1 << kind.field_bits().unwrap())
        }
        Vcc => VCC.into(),
        Hidden => Operand::Imm(0),
        SSrc32 if name.contains("BUFFER") && chip.is_gfx12() => scalar,
        SSrc32 | SSrc64 if name.contains("LANE") && s.earlier.len() == 2 => number(s, 0..32),
        SSrc32 | SSrc64 if name.contains("PC") || has_literal(s) || s.rng.bool() => scalar,
        SSrc32 | SSrc64 => constant(
            s,
            kind,
            !name.contains("LANE") && !name.contains("BUFFER") && !name.starts_with("S_ADD_"),
        ),
        Src32 | Src64 | SrcF16 | SrcF64 | SrcPackedI16 | SrcPackedF16 | SrcPackedF32 => {
            // One source may use the constant bus, if no mask or literal does.
            let reads_bus = |kind| matches!(kind, Mask | Vcc | Literal);
            let is_bus_taken = s
                .row
                .operands
                .iter()
                .any(|listed| listed.role == Role::Use && reads_bus(Kind::of(listed)));
            let is_first = s.row.operands[..s.earlier.len()]
                .iter()
                .all(|listed| listed.role != Role::Use);
            let needs_vector = ["LANE", "SWAP", "DIV_", "MIX"]
                .iter()
                .any(|stem| name.contains(stem));
            match s.rng.u8(..3) {
                _ if needs_vector || is_bus_taken || !is_first => vector,
                0 => constant(s, kind, s.row.size == 4 || chip.has_long_literals()),
                1 => scalar,
                _ => vector,
            }
        }
        Modifiers | PackedModifiers | MixedModifiers => modifiers(s, kind),
        Literal => number(s, 0x1_0000..0x3000_0000),
        Immediate16 if name.contains("DEPCTR") => Operand::Imm(0xff03),
        Immediate16 => number(s, 0..8),
        Kind::WaitCounts => {
            let counts = self::WaitCounts {
                vector: Some(s.rng.u8(..63)),
                local: s.rng.bool().then(|| s.rng.u8(..15)),
            };
            Operand::Imm(
                if s.rng.bool() {
                    counts
                } else {
                    self::WaitCounts::EVERYTHING
                }
                .pack(),
            )
        }
        Label | FarLow | FarHigh => s.block(),
        NearLow | NearHigh | GotLow | GotHigh => s.symbol(4),
        ScalarOffset => Operand::Imm(4 * s.rng.i64(0..1 << 18)),
        GlobalBase if s.rng.bool() => scalar,
        PrivateLaneAddress if s.rng.bool() => vector,
        PrivateBase if s.earlier[1].as_reg().is_none() && s.rng.bool() => scalar,
        GlobalBase | PrivateLaneAddress | PrivateBase => Operand::Imm(0),
        FlatOffset if name.contains("GLOBAL") => number(s, -2048..2048),
        FlatOffset if name.contains("FLAT") => number(
            s,
            0..if chip.model == Model::Gfx1010 {
                1
            } else {
                2048
            },
        ),
        FlatOffset | BufferOffset => number(s, 0..4096),
        LocalOffset => number(s, 0..1 << 16),
        FirstOffset | SecondOffset => number(s, 0..256),
        Accumulator => agpr(s.rng.u8(..)).into(),
        LocalTarget => M0.into(),
        CachePolicy | BufferPolicy if name.ends_with("RTN") => Operand::Imm(cache::COHERENT),
        CachePolicy | BufferPolicy if name.starts_with("ATOMIC") || name.ends_with("PRIVATE") => {
            Operand::Imm(0)
        }
        CachePolicy | BufferPolicy if chip.is_gfx12() => {
            let hint = s.rng.i64(0..if name.starts_with("GLOBAL") { 1 } else { 3 });
            Operand::Imm(hint + cache::scoped::ENGINE * s.rng.i64(0..4))
        }
        CachePolicy | BufferPolicy if chip.model == Model::Gfx90a => {
            Operand::Imm(s.rng.i64(0..8) & !cache::DEVICE)
        }
        CachePolicy | BufferPolicy => number(s, 0..8),
    }
}

fn has_literal(s: &Sampler) -> bool {
    s.earlier.iter().any(|operand| operand.as_imm().is_some())
}

fn constant(s: &mut Sampler, kind: Kind, allows_literal: bool) -> Operand {
    const PATTERNS: [i64; 10] = [
        0,
        64,
        -16,
        0x3c00,
        0x1234,
        0x3f00_0000,
        0x3e22_f983,
        0x1234_5678,
        0x4010 << 48,
        0x4123 << 48,
    ];
    let fits = |&bits: &i64| {
        Encoded::new(kind, bits)
            .is_some_and(|encoded| allows_literal || encoded.literal().is_none())
    };
    Operand::Imm(
        s.rng
            .choice(PATTERNS.into_iter().filter(fits).collect::<Vec<_>>())
            .unwrap(),
    )
}

fn modifiers(s: &mut Sampler, kind: Kind) -> Operand {
    let name = s.row.name;
    let takes_floats = ["ADD_F", "MUL_F", "FMA_F", "MIX", "MIN_F", "RCP", "CMP_F"]
        .iter()
        .any(|stem| name.contains(stem));
    let sources = s
        .row
        .operands
        .iter()
        .zip(s.earlier)
        .filter(|(listed, _)| listed.role == Role::Use);
    let mut bits = if kind == Kind::PackedModifiers && s.earlier.len() == 3 {
        modifier::take_high(2, 1)
    } else {
        0
    };
    for (index, (_, operand)) in sources.enumerate() {
        let signs = [modifier::negate(index), modifier::absolute(index)];
        let signs = signs
            .into_iter()
            .filter(|_| takes_floats && operand.as_reg().is_some());
        let halves = (0..2)
            .filter(|_| kind != Kind::Modifiers)
            .map(|half| modifier::take_high(index, half));
        bits |= signs.chain(halves).filter(|_| s.rng.bool()).sum::<i64>();
    }
    Operand::Imm(
        bits | if name.contains("ADD_") && !name.contains("LSHL") && s.rng.bool() {
            modifier::CLAMP
        } else {
            0
        },
    )
}
