//! The sources of ALU instructions, and the limits on how many may be scalars or literals.

use dialects::{Op, Type};
use smallvec::SmallVec;

use super::{Select, words};
use crate::{
    amdgpu::{
        chip::Quirks,
        constants::{Encoded, is_inline},
        registers::{SCALAR, VECTOR, class, tuple_class},
        table::{Kind, modifier, op, short_forms},
    },
    ir::{Opcode, Value},
    mir::{Bank, Opcode as Row, Operand, Role, VReg},
    operands,
};

/// No value has this type, so it can stand for a constant in a vector register.
pub const VECTOR_LITERAL: Type = Type::I32.vector(1);

/// How many casts or sign changes to look through.
const SEARCH_LIMIT: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Constant(i64),
    Register(VReg, Bank),
}

#[derive(Clone, Copy)]
pub struct Source {
    pub place: Place,
    pub negated: bool,
    pub absolute: bool,
    /// In a packed instruction, whether each half of the result reads this one's high half.
    pub takes_high: [bool; 2],
}

impl Source {
    pub fn new(place: Place) -> Self {
        Self {
            place,
            negated: false,
            absolute: false,
            takes_high: [false, true],
        }
    }

    pub fn constant(bits: i64) -> Self {
        Self::new(Place::Constant(bits))
    }

    pub fn scalar(vreg: VReg) -> Self {
        Self::new(Place::Register(vreg, SCALAR))
    }

    pub fn vector(vreg: VReg) -> Self {
        Self::new(Place::Register(vreg, VECTOR))
    }

    pub fn is_vector(self) -> bool {
        matches!(self.place, Place::Register(_, VECTOR))
    }

    pub fn as_constant(self) -> Option<i64> {
        match self.place {
            Place::Constant(bits) => Some(bits),
            Place::Register(..) => None,
        }
    }

    /// A constant takes its new sign at once. `ty` is its float type.
    pub fn negate(mut self, ty: Type) -> Self {
        match &mut self.place {
            Place::Constant(bits) => *bits ^= sign_bits(ty),
            Place::Register(..) => self.negated = !self.negated,
        }
        self
    }

    pub fn operand(self) -> Operand {
        match self.place {
            Place::Constant(bits) => Operand::Imm(bits),
            Place::Register(vreg, _) => vreg.into(),
        }
    }
}

/// The sign bit of each lane.
pub fn sign_bits(ty: Type) -> i64 {
    if ty.is_vector() {
        0x8000_8000
    } else {
        1 << (ty.bits() - 1)
    }
}

impl Select<'_, '_> {
    /// `value` as a source, past the casts that need no code.
    pub(super) fn source(&mut self, mut value: Value) -> Source {
        let function = self.function;
        for _ in 0..SEARCH_LIMIT {
            match function.op(value) {
                Some(Op::Trunc) if function.ty(function.operand(value, 0)) == Type::I64 => {
                    return self.half(function.operand(value, 0), 0);
                }
                Some(Op::Trunc | Op::Bitcast | Op::IntToPtr) => value = function.operand(value, 0),
                _ => break,
            }
        }
        match (function.as_packed(value), function.opcode(value)) {
            (Some(bits), _) if function.ty(value).is_float() || function.ty(value).is_vector() => {
                Source::constant(bits as i64)
            }
            // A small negative number is inline only once it is extended.
            (Some(bits), _) => Source::constant(function.ty(value).signed(bits) as i64),
            (_, Opcode::Undefined) => Source::constant(0),
            _ => Source::new(Place::Register(self.reg(value), self.bank_of(value))),
        }
    }

    /// The same for an instruction that can negate a float or take its magnitude.
    pub(super) fn float_source(&mut self, mut value: Value) -> Source {
        let function = self.function;
        let (mut negated, mut absolute) = (false, false);
        for _ in 0..SEARCH_LIMIT {
            match function.op(value) {
                Some(Op::FNeg) => negated ^= !absolute,
                Some(Op::FAbs) if !function.ty(value).is_vector() => absolute = true,
                _ => break,
            }
            value = function.operand(value, 0);
        }
        let mut source = self.source(value);
        match &mut source.place {
            Place::Constant(bits) if absolute => *bits &= !sign_bits(function.ty(value)),
            _ => source.absolute = absolute,
        }
        if negated {
            source.negate(function.ty(value))
        } else {
            source
        }
    }

    /// `value` in registers of `bank`.
    pub(super) fn register(&mut self, value: Value, bank: Bank) -> VReg {
        let (source, words) = (self.source(value), words(self.function.ty(value)));
        match source.place {
            Place::Constant(bits) if bank == VECTOR && words == 1 => {
                self.literal(VECTOR_LITERAL, (bits as u32).into())
            }
            _ => self.place(source, bank, words),
        }
    }

    /// The same, but a constant is built afresh.
    pub(super) fn private_register(&mut self, value: Value, bank: Bank) -> VReg {
        let source = self.source(value);
        self.place(source, bank, words(self.function.ty(value)))
    }

    /// Puts a source in `bank`, which is the vector one unless it is there already.
    pub(super) fn place(&mut self, source: Source, bank: Bank, words: u32) -> VReg {
        match source.place {
            Place::Constant(bits) => self.constant(bank, words, bits),
            Place::Register(vreg, own) if own == bank => vreg,
            Place::Register(vreg, _) => {
                self.build_in(tuple_class(bank, words), op::COPY, operands![vreg])
            }
        }
    }

    pub(super) fn constant(&mut self, bank: Bank, words: u32, bits: i64) -> VReg {
        let row = match (bank, words) {
            (SCALAR, 1) => op::S_CONSTANT_B32,
            (SCALAR, _) => op::S_CONSTANT_B64,
            (_, 1) => op::V_CONSTANT_B32,
            _ => op::V_CONSTANT_B64,
        };
        self.build(row, operands![bits])
    }

    /// A scalar register with a constant in it, which is built outside any loop.
    pub(super) fn shared_constant(&mut self, kind: Kind, bits: i64) -> Source {
        let ty = Type::int(32 * u32::from(kind.words(self.state.chip.wave_size())));
        Source::scalar(self.literal(ty, bits as u128 & ty.lane_mask()))
    }

    /// The operands of a scalar instruction, which has room for one literal.
    pub(super) fn scalar_operands<const N: usize>(
        &mut self,
        row: Row,
        sources: [Source; N],
    ) -> [Operand; N] {
        let listed = self.machine.table[usize::from(row.0)].operands;
        let mut kinds = listed[listed.len() - N..].iter().map(Kind::of);
        let mut literal = None;
        sources.map(|source| {
            let kind = kinds.next().expect("the row lists each source");
            let Some(bits) = source.as_constant() else {
                return source.operand();
            };
            match Encoded::new(kind, bits).map(Encoded::literal) {
                Some(None) => source.operand(),
                Some(Some(word)) if *literal.get_or_insert(word) == word => source.operand(),
                _ => self.shared_constant(kind, bits).operand(),
            }
        })
    }

    pub(super) fn salu<const N: usize>(&mut self, row: Row, sources: [Source; N]) -> Source {
        let operands = self.scalar_operands(row, sources);
        Source::scalar(self.build(row, operands))
    }

    /// A scalar instruction whose result is a lane mask.
    pub(super) fn mask_salu<const N: usize>(
        &mut self,
        rows: [Row; 2],
        sources: [Source; N],
    ) -> VReg {
        let row = self.state.chip.by_wave(rows[0], rows[1]);
        let operands = self.scalar_operands(row, sources);
        self.build_in(class::MASK, row, operands)
    }

    pub(super) fn valu<const N: usize>(&mut self, row: Row, sources: [Source; N]) -> Source {
        Source::vector(self.valu_results(row, &sources, 0)[0])
    }

    /// Emits a vector instruction with more `modifiers`, and returns all that it defines.
    pub(super) fn valu_results(
        &mut self,
        row: Row,
        sources: &[Source],
        mut modifiers: i64,
    ) -> SmallVec<[VReg; 2]> {
        let listed = self.machine.table[usize::from(row.0)].operands;
        let definitions = listed.iter().take_while(|info| info.role != Role::Use);
        let results: SmallVec<[VReg; 2]> = definitions
            .map(|info| {
                self.machine
                    .new_vreg(info.class.expect("a result has a class"))
            })
            .collect();
        let is_packed = Kind::of(&listed[listed.len() - 1]) == Kind::PackedModifiers;
        let mut sources = SmallVec::<[Source; 3]>::from_slice(sources);
        for (index, source) in sources.iter().enumerate() {
            let set_if = |condition: bool, bit: i64| if condition { bit } else { 0 };
            modifiers |= set_if(source.negated, modifier::negate(index));
            modifiers |= set_if(
                if is_packed {
                    source.negated
                } else {
                    source.absolute
                },
                modifier::absolute(index),
            );
            for half in 0..2 {
                modifiers |= set_if(
                    is_packed && source.takes_high[half],
                    modifier::take_high(index, half),
                );
            }
        }
        if is_packed && sources.len() == 2 {
            modifiers |= modifier::take_high(2, 1);
        }
        self.fit_constant_bus(row, &mut sources, results.len(), modifiers == 0);
        let uses = sources.iter().map(|source| source.operand());
        self.emit(
            row,
            results
                .iter()
                .map(|&result| result.into())
                .chain(uses)
                .chain([modifiers.into()]),
        );
        results
    }

    /// Moves to registers the constants that cannot be encoded, and to vector registers the
    /// scalars that are too many.
    pub(super) fn fit_constant_bus(
        &mut self,
        row: Row,
        sources: &mut [Source],
        result_count: usize,
        is_plain: bool,
    ) {
        let chip = self.state.chip;
        let listed = &self.machine.table[usize::from(row.0)].operands[result_count..];
        let is_wide_shift = matches!(
            row,
            op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64
        );
        let capacity = if is_wide_shift {
            1
        } else {
            chip.constant_bus()
        };
        let mut bus = SmallVec::<[Place; 3]>::new();
        bus.extend(
            sources
                .iter()
                .zip(listed)
                .filter(|(_, info)| Kind::of(info) == Kind::Mask)
                .map(|(mask, _)| mask.place),
        );
        let mut literal = None;
        for index in 0..sources.len() {
            let (kind, mut source) = (Kind::of(&listed[index]), sources[index]);
            let is_free = source.is_vector()
                || !kind.is_source()
                || source
                    .as_constant()
                    .is_some_and(|bits| is_inline(kind, bits));
            // Sources of different widths may need different words for one number.
            let encoded = source
                .as_constant()
                .and_then(|bits| Encoded::new(kind, bits));
            let is_shared = match source.place {
                Place::Constant(_) => encoded.is_some() && encoded == literal,
                register => bus.contains(&register),
            };
            if is_free || is_shared {
                continue;
            }
            if bus.len() == capacity {
                let vreg = match (source.as_constant(), kind.words(chip.wave_size())) {
                    (Some(bits), 1) => self.literal(VECTOR_LITERAL, (bits as u32).into()),
                    (_, words) => self.place(source, VECTOR, words.into()),
                };
                sources[index].place = Place::Register(vreg, VECTOR);
                continue;
            }
            if let Some(bits) = source.as_constant() {
                let has_room = match chip.has_long_literals() {
                    true => literal.is_none(),
                    false => is_plain && self.shortens_with_literal(row, sources, index),
                };
                match encoded.filter(|_| has_room) {
                    Some(word) => literal = Some(word),
                    None => source.place = self.shared_constant(kind, bits).place,
                }
            }
            bus.push(source.place);
            sources[index] = source;
        }
        if is_wide_shift && chip.has_quirk(Quirks::FAULTY_WIDE_SHIFT) && sources[0].is_vector() {
            // The first of a pair is never the last register.
            let pair = [sources[0], Source::vector(self.undefined(class::V32))];
            sources[0] = Source::vector(self.collect(VECTOR, &pair));
        }
    }

    /// Whether finishing is sure to find a short form that takes a literal for this source.
    fn shortens_with_literal(&self, row: Row, sources: &[Source], index: usize) -> bool {
        let are_others_vectors = sources
            .iter()
            .enumerate()
            .all(|(other, source)| other == index || source.is_vector());
        let mut forms = short_forms(self.machine.table, row);
        match row {
            op::V_FMA_F32 => are_others_vectors && self.state.chip.has(op::V_FMAMK_F32),
            _ => {
                are_others_vectors
                    && index == 0
                    && forms.any(|(_, info)| {
                        info.operands
                            .iter()
                            .all(|listed| Kind::of(listed) != Kind::Vcc)
                            && sources.len() < 3
                    })
            }
        }
    }
}

/// The two in the order that suits the short forms, whose second source is a vector register.
pub fn vector_last(a: Source, b: Source) -> [Source; 2] {
    if b.is_vector() { [a, b] } else { [b, a] }
}
