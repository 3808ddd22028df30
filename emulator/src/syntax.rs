//! Parses LLVM's disassembly.

use crate::{
    Result, fail,
    number::Type,
    wave::{self, Reg},
};

/// One instruction. The mnemonic `v_cvt_f32_i32_e32` has the name `cvt` and two types.
#[derive(Debug)]
pub struct Inst {
    pub text: String,
    pub size: u64,
    /// Of its encoding, for a field whose text is harder to read than its bits.
    pub first_word: u32,
    pub unit: Unit,
    pub name: String,
    pub types: Vec<Type>,
    pub operands: Vec<Operand>,
    modifiers: Vec<(String, String)>,
    /// The second half of a dual-issue pair.
    pub partner: Option<Box<Inst>>,
}

/// The part of the machine that runs an instruction, from the start of its mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Scalar,
    ScalarMemory,
    Vector,
    Local,
    Global,
    Flat,
    Scratch,
    Buffer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand {
    pub place: Place,
    pub negated: bool,
    pub absolute: bool,
    pub sign_extended: bool,
    /// Set by `.l` and `.h`.
    pub high_half: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// The first of some consecutive registers, and how many.
    Registers(Reg, u16),
    /// An inline constant, which is sign-extended.
    Integer(i64),
    Float(f64),
    /// Bits that follow the instruction.
    Literal(u64),
    /// Reads as zero and ignores writes.
    Null,
    Off,
    Scc,
    SharedBase,
    PrivateBase,
}

impl Unit {
    pub fn is_vector_memory(self) -> bool {
        matches!(
            self,
            Self::Global | Self::Flat | Self::Scratch | Self::Buffer
        )
    }
}

impl Inst {
    /// Parses a line of `llvm-objdump -d`, and gives its address too. Other lines give `None`.
    pub fn parse_line(line: &str) -> Option<(u64, Self)> {
        let (text, comment) = line.strip_prefix('\t')?.split_once("//")?;
        let (address, words) = comment.trim().split_once(':')?;
        let words = words
            .split_whitespace()
            .take_while(|word| !word.starts_with(['<', ';']));
        let mut halves = text.split("::").map(Self::parse);
        let mut inst = halves.next()?;
        inst.partner = halves.next().map(Box::new);
        inst.first_word = u32::from_str_radix(words.clone().next()?, 16).ok()?;
        inst.size = 4 * words.count() as u64;
        inst.text = text.trim().to_owned();
        Some((u64::from_str_radix(address, 16).ok()?, inst))
    }

    fn parse(text: &str) -> Self {
        let (mnemonic, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let is_encoding = |word: &&str| matches!(*word, "e32" | "e64" | "sdwa" | "dpp" | "dual");
        let mut words: Vec<&str> = mnemonic
            .split('_')
            .filter(|word| !is_encoding(word))
            .collect();
        let mut types = Vec::new();
        // These have more to say than a list of types can.
        let keeps_name = [
            "mfma",
            "wmma",
            "_dot",
            "fp8",
            "bf8",
            "fp4",
            "_tr_",
            "bf16",
            "cvt_pk_f16",
        ]
        .iter()
        .any(|piece| mnemonic.contains(piece));
        while !keeps_name && let Some(ty) = words.last().and_then(|word| Type::parse(word)) {
            types.insert(0, ty);
            words.pop();
        }
        let unit = match words[..] {
            ["s", "load" | "memtime", ..] => Unit::ScalarMemory,
            ["v", ..] => Unit::Vector,
            ["ds", ..] => Unit::Local,
            ["global", ..] => Unit::Global,
            ["flat", ..] => Unit::Flat,
            ["scratch", ..] => Unit::Scratch,
            ["buffer", ..] => Unit::Buffer,
            _ => Unit::Scalar,
        };
        let (mut operands, mut modifiers) = (Vec::new(), Vec::new());
        for token in tokens(rest) {
            let is_cache_bit = token == "scc" && unit != Unit::Scalar && unit != Unit::Vector;
            if let Some(operand) = Operand::parse(token).filter(|_| !is_cache_bit) {
                operands.push(operand);
            } else {
                let (key, value) = token.split_once([':', '(']).unwrap_or((token, ""));
                modifiers.push((key.into(), value.trim_matches(['[', ']', ')']).into()));
            }
        }
        let name = match words.get(1..).unwrap_or_default().join("_") {
            // GFX12's names for what is the same as before.
            name if name == "mad_co" => "mad".into(),
            name if unit == Unit::Scalar && name.contains("_co") && !types.is_empty() => name
                .replace("_co_ci", "c")
                .replace("subc", "subb")
                .replace("_co", ""),
            name => name,
        };
        Self {
            text: String::new(),
            size: 0,
            first_word: 0,
            unit,
            name,
            types,
            operands,
            modifiers,
            partner: None,
        }
    }

    /// The text in `key:text`, `key:[text]` or `key(text)`; empty for a bare `key`.
    pub fn modifier(&self, key: &str) -> Option<&str> {
        let found = self.modifiers.iter().find(|(name, _)| name == key);
        found.map(|(_, value)| value.as_str())
    }

    /// Text that was taken for a modifier, but that nothing here reads or knows to be harmless.
    pub fn unknown_modifier(&self) -> Option<&str> {
        const KNOWN: &str = "bank_mask bound_ctrl clamp depctr div dlc dst_sel dst_unused expcnt fi \
            glc hwreg inst lgkmcnt mul neg_hi neg_lo nt offen offset op_sel quad_perm row_ sc0 sc1 \
            sendmsg slc src0_sel src1_sel vmcnt | abid blgp cbsz scc wave_ bitop3 byte_sel th scope \
            dpp8 lds";
        let mut keys = self.modifiers.iter().map(|(key, _)| key.as_str());
        keys.find(|key| !KNOWN.split(' ').any(|known| key.starts_with(known)))
    }

    pub fn has(&self, key: &str) -> bool {
        self.modifier(key).is_some()
    }

    pub fn number(&self, key: &str) -> Option<i64> {
        parse_number(self.modifier(key)?)
    }

    /// One entry of a list such as `op_sel:[0,1]`.
    pub fn listed(&self, key: &str, index: usize) -> Option<i64> {
        parse_number(self.modifier(key)?.split(',').nth(index)?)
    }

    pub fn is_data_parallel(&self) -> bool {
        self.has("row_mask") || self.has("dpp8")
    }

    /// The types of the result and of the sources.
    pub fn signature(&self) -> Result<(Type, Type)> {
        match self.types[..] {
            [ty] => Ok((ty, ty)),
            [result, source] => Ok((result, source)),
            _ => fail!("the instruction is not emulated"),
        }
    }
}

impl Operand {
    pub fn registers(first: Reg, count: u16) -> Self {
        Self::plain(Place::Registers(first, count))
    }

    fn plain(place: Place) -> Self {
        Self {
            place,
            negated: false,
            absolute: false,
            sign_extended: false,
            high_half: None,
        }
    }

    fn parse(token: &str) -> Option<Self> {
        let within = |open, close| token.strip_prefix(open)?.strip_suffix(close);
        if let Some(number) = parse_number(token) {
            let is_literal = token.starts_with("0x");
            let place = if is_literal {
                Place::Literal(number as u64)
            } else {
                Place::Integer(number)
            };
            return Some(Self::plain(place));
        }
        if let Some(number) = token.parse().ok().filter(|_| token.contains('.')) {
            return Some(Self::plain(Place::Float(number)));
        }
        if let Some(inner) = token.strip_prefix('-').or(within("neg(", ")")) {
            return Some(Self {
                negated: true,
                ..Self::parse(inner)?
            });
        }
        if let Some(inner) = within("|", "|").or(within("abs(", ")")) {
            return Some(Self {
                absolute: true,
                ..Self::parse(inner)?
            });
        }
        if let Some(inner) = within("lit(", ")") {
            return Self::parse(inner);
        }
        if let Some(inner) = within("sext(", ")") {
            return Some(Self {
                sign_extended: true,
                ..Self::parse(inner)?
            });
        }
        if let Some((inner, half @ ("l" | "h"))) = token.split_once('.') {
            return Some(Self {
                high_half: Some(half == "h"),
                ..Self::parse(inner)?
            });
        }
        parse_place(token).map(Self::plain)
    }
}

fn parse_place(token: &str) -> Option<Place> {
    Some(match token {
        "vcc" => Place::Registers(wave::VCC, 2),
        "vcc_lo" => Place::Registers(wave::VCC, 1),
        "vcc_hi" => Place::Registers(wave::VCC + 1, 1),
        "exec" => Place::Registers(wave::EXEC, 2),
        "exec_lo" => Place::Registers(wave::EXEC, 1),
        "exec_hi" => Place::Registers(wave::EXEC + 1, 1),
        "flat_scratch_lo" => Place::Registers(wave::FLAT_SCRATCH, 1),
        "flat_scratch_hi" => Place::Registers(wave::FLAT_SCRATCH + 1, 1),
        "m0" => Place::Registers(wave::M0, 1),
        "null" => Place::Null,
        "off" => Place::Off,
        "scc" | "src_scc" => Place::Scc,
        "src_shared_base" => Place::SharedBase,
        "src_private_base" => Place::PrivateBase,
        _ if token.starts_with("ttmp") => {
            Place::Registers(wave::TRAP_TEMPORARY + token[4..].parse::<u16>().ok()?, 1)
        }
        _ => {
            let (bank, range) = token.split_at_checked(1)?;
            let base = [("s", 0), ("v", wave::VECTOR), ("a", wave::ACCUMULATOR)];
            let (_, base) = base.into_iter().find(|&(prefix, _)| prefix == bank)?;
            let range = range.trim_matches(['[', ']']);
            let (first, last) = range.split_once(':').unwrap_or((range, range));
            let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
            Place::Registers(base + first, last - first + 1)
        }
    })
}

pub fn parse_number(text: &str) -> Option<i64> {
    let text = text.trim();
    match text.split_once("0x") {
        Some((sign @ ("" | "-"), digits)) => {
            let magnitude = u64::from_str_radix(digits, 16).ok()? as i64;
            Some(if sign.is_empty() {
                magnitude
            } else {
                -magnitude
            })
        }
        _ => text.parse().ok(),
    }
}

/// Splits at the commas and spaces that are outside brackets.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        depth == 0 && matches!(c, ',' | ' ')
    };
    text.split(is_separator).filter(|token| !token.is_empty())
}
