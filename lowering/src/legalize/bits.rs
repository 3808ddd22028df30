//! A value as a string of bits: for bitcasts, and for lanes that are packed in memory.
//!
//! The string is a list of scalar integers of any widths, low bits first.

use dialects::{Flags, IntCondition, Op, Type};

use super::{
    builder::Legalizer,
    machine::{Layout, with_lanes},
    parts::Values,
};
use crate::ir::Value;

impl Legalizer<'_> {
    pub fn lower_bitcast(&mut self, ty: Type, value: Value) -> Value {
        let source = self.ty(value);
        if self
            .machine
            .accepts_pure(self.function, Op::Bitcast, ty, &[value])
        {
            return self.emit(Op::Bitcast, ty, &[value], Flags::NONE);
        }
        let fills_carrier = |ty| match self.machine.layout(ty) {
            Layout::Carried(carrier) if carrier.bits() == ty.bits() => Some(carrier),
            _ => None,
        };
        if let Some(carrier) = fills_carrier(ty) {
            let carrier = self.bitcast(value, carrier);
            return self.bundle(ty, &[carrier]);
        }
        if fills_carrier(source).is_some() {
            let carrier = self.part(value, 0);
            return self.bitcast(carrier, ty);
        }
        let plain_part = |ty| match self.machine.layout(ty) {
            Layout::Legal => Some(ty),
            Layout::Parts(part) => Some(part),
            _ => None,
        };
        if let (Some(from), Some(to)) = (plain_part(source), plain_part(ty))
            && from.bits() == to.bits()
            && (from, to) != (source, ty)
        {
            let parts = self.parts(value).into_iter();
            let parts: Values = parts.map(|part| self.bitcast(part, to)).collect();
            return self.bundle(ty, &parts);
        }
        let bits = self.bits_of(value);
        self.value_of_bits(ty, &bits)
    }

    /// How many lanes of `ty` to take as one group, and the integers that a group is cast to.
    fn grouping(&self, ty: Type) -> (u32, Type) {
        let lanes = self.machine.register_lanes(ty);
        let group = with_lanes(ty, lanes);
        if group.is_vector() && ty.lanes().is_multiple_of(lanes) {
            let words = with_lanes(Type::int(group.bits().min(64)), group.bits().div_ceil(64));
            let casts = |to, from| self.machine.converts(Op::Bitcast, to, from);
            if casts(words, group) && casts(group, words) {
                return (lanes, words);
            }
        }
        (1, ty.scalar().as_int())
    }

    /// The mask for `lanes` lanes that have a bit each of an integer as wide as they are.
    fn lane_weights(&mut self, bits: u32, lanes: u32) -> Value {
        let weights = (0..lanes).map(|lane| 1 << lane).collect();
        self.function
            .constant(Type::int(bits).vector(lanes), weights)
    }

    pub fn bits_of(&mut self, value: Value) -> Values {
        let ty = self.ty(value);
        let mut bits = Values::new();
        if !ty.is_vector() {
            bits.push(self.as_int(value));
        } else if self.machine.is_mask(ty) {
            let carrier = self.part(value, 0);
            let width = self.ty(carrier).lane_bits();
            let lanes = self.machine.register_lanes(self.ty(carrier));
            if self.has_sign_bits(self.ty(carrier).vector(lanes)) {
                for start in (0..ty.lanes()).step_by(lanes as usize) {
                    let group = self.piece(carrier, start, lanes);
                    let signs = self.build(Op::SignBits, Type::I32, &[group]);
                    bits.push(self.resize(signs, lanes.min(ty.lanes() - start), Op::ZExt));
                }
                return bits;
            }
            for start in (0..ty.lanes()).step_by(width as usize) {
                let lanes = width.min(ty.lanes() - start);
                let group = self.gather_run(carrier, start, lanes);
                let weights = self.lane_weights(width, lanes);
                let weighted = self.binary(Op::And, group, weights);
                let sum = self.build(Op::ReduceAdd, Type::int(width), &[weighted]);
                bits.push(self.resize(sum, lanes, Op::ZExt));
            }
        } else {
            let (lanes, words) = self.grouping(ty);
            for start in (0..ty.lanes()).step_by(lanes as usize) {
                let group = self.piece(value, start, lanes);
                match self.bitcast(group, words) {
                    word if !words.is_vector() => bits.push(word),
                    vector => bits.extend((0..words.lanes()).map(|i| self.lane(vector, i))),
                }
            }
        }
        bits
    }

    pub fn has_sign_bits(&self, ty: Type) -> bool {
        self.machine.converts(Op::SignBits, Type::I32, ty)
    }

    pub fn lower_sign_bits(&mut self, vector: Value) -> Value {
        let ty = self.ty(vector);
        if self.has_sign_bits(ty) {
            return self.emit(Op::SignBits, Type::I32, &[vector], Flags::NONE);
        }
        let signs = self.compare_bits(IntCondition::Slt, vector, 0);
        let bits = self.bitcast(signs, Type::int(ty.lanes()));
        self.resize(bits, 32, Op::ZExt)
    }

    /// Like `piece`, but a vector even of one lane.
    fn gather_run(&mut self, vector: Value, start: u32, lanes: u32) -> Value {
        let start = self.function.int(Type::I64, start.into());
        self.build(Op::Slice, self.ty(vector).vector(lanes), &[vector, start])
    }

    /// The value of type `ty` that starts the string `bits`.
    pub fn value_of_bits(&mut self, ty: Type, bits: &[Value]) -> Value {
        let mut pieces = Values::new();
        if self.machine.is_mask(ty) {
            let width = self.mask_bits_for(ty);
            let lanes = width.min(ty.lanes());
            let count = ty.lanes().div_ceil(lanes) as usize;
            for word in self.regroup(bits, std::iter::repeat_n(width, count)) {
                let weights = self.lane_weights(width, lanes);
                let everywhere = self.build(Op::Splat, self.ty(weights), &[word]);
                let own = self.binary(Op::And, everywhere, weights);
                pieces.push(self.compare(IntCondition::Eq, own, weights));
            }
            return self.join_pieces(ty, &pieces);
        }
        let (lanes, words) = self.grouping(ty);
        let count = (ty.lanes() / lanes * words.lanes()) as usize;
        let all = self.regroup(bits, std::iter::repeat_n(words.lane_bits(), count));
        for group in all.chunks(words.lanes() as usize) {
            let group = match words.is_vector() {
                true => self.join_pieces(words, group),
                false => group[0],
            };
            pieces.push(self.bitcast(group, with_lanes(ty, lanes)));
        }
        match ty.is_vector() {
            true => self.join_pieces(ty, &pieces),
            false => pieces[0],
        }
    }

    /// The string `bits` as integers of other widths, with zeros past its end.
    pub fn regroup(&mut self, mut bits: &[Value], widths: impl Iterator<Item = u32>) -> Values {
        let mut taken = 0;
        let mut regrouped = Values::new();
        for width in widths {
            let mut word = self.function.bits(Type::int(width), 0);
            let mut filled = 0;
            while filled < width
                && let [source, rest @ ..] = bits
            {
                let available = self.ty(*source).lane_bits() - taken;
                let field = self.binary_bits(Op::LShr, *source, taken);
                let field = self.resize(field, width, Op::ZExt);
                let field = self.binary_bits(Op::Shl, field, filled);
                word = self.binary(Op::Or, word, field);
                let used = available.min(width - filled);
                (filled, taken) = (filled + used, taken + used);
                if used == available {
                    (bits, taken) = (rest, 0);
                }
            }
            regrouped.push(word);
        }
        regrouped
    }
}
