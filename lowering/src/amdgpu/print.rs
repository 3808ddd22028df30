//! Spells each kind of operand as LLVM's assembler reads it.

use super::{
    chip::{Chip, Generation, Quirks},
    constants::Encoded,
    dpp,
    finish::WaitCounts,
    registers::{
        EXEC, FLAT_SCRATCH, M0, NULL, PRIVATE_BASE, SCALAR, SHARED_BASE, VCC, WORKGROUP_X,
        WORKGROUP_YZ,
    },
    table::{Kind, cache, modifier},
};
use crate::{
    emit::Text,
    mir::{Inst, InstructionInfo, Operand, PhysReg, Properties, Role},
};

impl Chip {
    pub(super) fn print(self, text: &mut Text, inst: Inst, index: usize) {
        let (info, operands) = (text.function.info(inst), text.function.operands(inst));
        let kind = Kind::of(&info.operands[index]);
        match operands[index] {
            Operand::Reg(reg) => {
                let (is_negated, is_absolute) = sign_modifiers(info, operands, index);
                let bar = if is_absolute { "|" } else { "" };
                write!(text, "{}{bar}", if is_negated { "-" } else { "" });
                self.print_register(text, reg.phys, self.operand_words(info, operands, index));
                let is_half = matches!(kind, Kind::V16 | Kind::SrcF16) && reg.phys.bank != SCALAR;
                write!(
                    text,
                    "{}{bar}",
                    if is_half && self.generation() == Generation::Gfx11 {
                        ".l"
                    } else {
                        ""
                    }
                );
            }
            Operand::Imm(0) if kind.is_source() && sign_modifiers(info, operands, index).0 => {
                write!(text, "neg(0)")
            }
            Operand::Imm(number) => self.print_number(text, kind, number, info, operands),
            Operand::Block(block) if kind == Kind::Label => text.block(block),
            Operand::Block(block) => {
                write!(text, "(");
                text.block(block);
                write!(
                    text,
                    "{}-.){}",
                    if self.bytes_after_getpc() > 0 {
                        "+4"
                    } else {
                        ""
                    },
                    if kind == Kind::FarHigh { ">>32" } else { "" }
                );
            }
            Operand::Address(reference, addend) => {
                text.address(reference, 0);
                let table = if matches!(kind, Kind::GotLow | Kind::GotHigh) {
                    "gotpcrel32"
                } else {
                    "rel32"
                };
                let half = if matches!(kind, Kind::GotLow | Kind::NearLow) {
                    "lo"
                } else {
                    "hi"
                };
                write!(text, "@{table}@{half}{addend:+}");
            }
            Operand::Slot(..) => unreachable!("finishing replaces slots"),
        }
    }

    /// How many consecutive registers a listed operand names.
    pub(super) fn operand_words(
        self,
        info: &InstructionInfo,
        operands: &[Operand],
        index: usize,
    ) -> u8 {
        match Kind::of(&info.operands[index]) {
            // Beside a scalar base, it is an offset.
            Kind::GlobalLaneAddress if operands[index + 1].as_reg().is_some() => 1,
            // As wide as the result.
            Kind::Hidden | Kind::Addend => Kind::of(&info.operands[0]).words(self.wave_size()),
            kind => kind.words(self.wave_size()),
        }
    }

    fn print_register(self, text: &mut Text, register: PhysReg, words: u8) {
        let low = if words == 1 { "_lo" } else { "" };
        let (prefix, first) = (
            ['s', 'v', 'a'][usize::from(register.bank.0)],
            register.index,
        );
        match register {
            VCC => write!(text, "vcc{low}"),
            _ if self.is_gfx9() && register.bank == SCALAR && first & !1 == FLAT_SCRATCH.index => {
                write!(
                    text,
                    "flat_scratch_{}",
                    ["lo", "hi"][usize::from(first & 1)]
                )
            }
            EXEC => write!(text, "exec{low}"),
            WORKGROUP_X => write!(text, "ttmp9"),
            WORKGROUP_YZ => write!(text, "ttmp7"),
            M0 => write!(text, "m0"),
            NULL => write!(text, "null"),
            SHARED_BASE => write!(text, "src_shared_base"),
            PRIVATE_BASE => write!(text, "src_private_base"),
            _ if register.bank == SCALAR && first == VCC.index + 1 => write!(text, "vcc_hi"),
            _ if words == 1 => write!(text, "{prefix}{first}"),
            _ => write!(text, "{prefix}[{first}:{}]", first + (words - 1)),
        }
    }

    fn print_number(
        self,
        text: &mut Text,
        kind: Kind,
        number: i64,
        info: &InstructionInfo,
        operands: &[Operand],
    ) {
        let uses_buffers = !self.is_architected();
        let mut offset = |name: &str| {
            if number != 0 {
                write!(text, " {name}:{number}");
            }
        };
        match kind {
            Kind::FlatOffset | Kind::BufferOffset => {
                let has_lane_offset =
                    info.operands.iter().zip(operands).any(|(listed, operand)| {
                        let kind = Kind::of(listed);
                        (kind == Kind::BufferLaneOffset
                            || uses_buffers && kind == Kind::PrivateLaneAddress)
                            && operand.as_reg().is_some()
                    });
                write!(text, "{}", if has_lane_offset { " offen" } else { "" });
                if number != 0 {
                    write!(text, " offset:{number}");
                }
            }
            Kind::ByteChoice if !self.is_gfx12() => write!(text, "{},{}", number & 1, number >> 1),
            Kind::LaneChoices => (0..8).for_each(|lane| {
                let comma = if lane == 0 { "" } else { "," };
                write!(text, "{comma}{}", number >> (3 * lane) & 7)
            }),
            Kind::BroadcastSize => offset("cbsz"),
            Kind::BroadcastBlock => offset("abid"),
            Kind::LanePattern => offset("blgp"),
            Kind::DppBound => offset("bound_ctrl"),
            Kind::DppControl => write!(
                text,
                "{}",
                dpp::spell(self, number).expect("selection checked it")
            ),
            Kind::Clamp => write!(text, "{}", if number != 0 { " clamp" } else { "" }),
            Kind::LocalOffset => offset("offset"),
            Kind::FirstOffset => offset("offset0"),
            Kind::SecondOffset => offset("offset1"),
            Kind::PrivateBase if uses_buffers => write!(text, "0"),
            Kind::GlobalBase
            | Kind::PrivateBase
            | Kind::PrivateLaneAddress
            | Kind::BufferLaneOffset => write!(text, "off"),
            Kind::CachePolicy | Kind::BufferPolicy if self.is_gfx12() => {
                print_scoped_policy(text, number, info)
            }
            Kind::CachePolicy | Kind::BufferPolicy => {
                let names = if self.has_quirk(Quirks::SCOPED_CACHES) {
                    ["sc0", "sc1", "nt"]
                } else {
                    ["glc", "dlc", "slc"]
                };
                for (bit, name) in cache::ALL.into_iter().zip(names) {
                    if number & bit != 0 {
                        write!(text, " {name}");
                    }
                }
            }
            Kind::Modifiers | Kind::PackedModifiers | Kind::MixedModifiers => {
                if kind != Kind::Modifiers {
                    print_packed_modifiers(text, kind, number, info.operands.len() - 2);
                }
                write!(
                    text,
                    "{}",
                    if number & modifier::CLAMP != 0 {
                        " clamp"
                    } else {
                        ""
                    }
                );
            }
            Kind::WaitCounts => write!(text, "{}", WaitCounts::unpack(number)),
            Kind::Label => write!(text, "{number}"),
            _ if kind.is_source() => write!(
                text,
                "{}",
                Encoded::new(kind, number).expect("selection checked it")
            ),
            _ if (0..10).contains(&number) => write!(text, "{number}"),
            _ => write!(text, "{:#x}", number as u32),
        }
    }
}

fn print_scoped_policy(text: &mut Text, policy: i64, info: &InstructionInfo) {
    let hints = match info.properties & (Properties::LOADS | Properties::STORES) {
        Properties::LOADS => ["LOAD_NT", "LOAD_HT", ""],
        Properties::STORES => ["STORE_NT", "STORE_HT", ""],
        _ => ["ATOMIC_RETURN", "ATOMIC_NT", "ATOMIC_NT_RETURN"],
    };
    if let hint @ 1.. = policy & cache::scoped::HINT {
        write!(text, " th:TH_{}", hints[hint as usize - 1]);
    }
    if let scope @ 1.. = policy / cache::scoped::ENGINE {
        write!(
            text,
            " scope:SCOPE_{}",
            ["SE", "DEV", "SYS"][scope as usize - 1]
        );
    }
}

/// Whether a source is negated, and whether its magnitude is taken first.
fn sign_modifiers(info: &InstructionInfo, operands: &[Operand], index: usize) -> (bool, bool) {
    let last = info.operands.len() - 1;
    let has_signs = matches!(
        Kind::of(&info.operands[last]),
        Kind::Modifiers | Kind::MixedModifiers
    );
    if !has_signs || info.operands[index].role != Role::Use {
        return (false, false);
    }
    let source = info.operands[..index]
        .iter()
        .filter(|listed| listed.role == Role::Use)
        .count();
    let bits = operands[last].imm();
    (
        bits & modifier::negate(source) != 0,
        bits & modifier::absolute(source) != 0,
    )
}

fn print_packed_modifiers(text: &mut Text, kind: Kind, bits: i64, sources: usize) {
    let mut list = |name: &str, default: bool, bit: fn(usize) -> i64| {
        let values = (0..sources).map(|source| bits & bit(source) != 0);
        if values.clone().any(|value| value != default) {
            let digits: Vec<_> = values.map(|value| if value { "1" } else { "0" }).collect();
            write!(text, " {name}:[{}]", digits.join(","));
        }
    };
    list("op_sel", false, |source| modifier::take_high(source, 0));
    let is_packed = kind == Kind::PackedModifiers;
    list("op_sel_hi", is_packed, |source| {
        modifier::take_high(source, 1)
    });
    if is_packed {
        list("neg_lo", false, modifier::negate);
        list("neg_hi", false, modifier::absolute);
    }
}

/// Whether the assembler would read a symbol of this name as a register or a modifier.
pub fn is_keyword(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let prefixes = [
        "vcc",
        "exec",
        "src_",
        "flat_scratch",
        "xnack_mask",
        "tba",
        "tma",
        "shared_",
        "private_",
        "lds_direct",
    ];
    matches!(
        stem,
        "v" | "s"
            | "a"
            | "m"
            | "acc"
            | "ttmp"
            | "null"
            | "off"
            | "scc"
            | "pc"
            | "abs"
            | "neg"
            | "sext"
            | "lit"
    ) || prefixes.iter().any(|prefix| name.starts_with(prefix))
}
