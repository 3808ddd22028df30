//! Bit fields: what a run of shifts, masks and casts leaves of a word takes one instruction.

use dialects::{Op, Type};

use super::{Select, sources::Source};
use crate::{
    analysis::Range,
    ir::{Function, Opcode, Value},
};

const SEARCH_LIMIT: usize = 8;

/// `width` bits of `word`, from `offset` on, with zeros above them.
#[derive(Clone, Copy)]
struct Field {
    word: Value,
    offset: u32,
    width: u32,
}

impl Field {
    /// The same bits, in the operand of its word.
    fn earlier(self, function: &Function) -> Option<Self> {
        let Self {
            mut offset,
            mut width,
            ..
        } = self;
        let (op, operands) = (function.op(self.word)?, function.operands(self.word));
        let (word, ty) = (operands[0], function.ty(operands[0]));
        matches!(ty, Type::I8 | Type::I16 | Type::I32).then_some(())?;
        match (
            op,
            operands.get(1).and_then(|&second| function.as_bits(second)),
        ) {
            (Op::ZExt | Op::Trunc, _) => {}
            (Op::LShr, Some(by @ ..32)) => offset += by as u32,
            (Op::And, Some(mask)) => {
                let kept = mask >> offset & ((1 << width) - 1);
                width = (kept + 1).is_power_of_two().then(|| kept.count_ones())?;
            }
            _ => return None,
        }
        width = width.min(ty.bits().saturating_sub(offset));
        (width > 0 && !function.opcode(word).floats()).then_some(Self {
            word,
            offset,
            width,
        })
    }
}

impl Select<'_, '_> {
    /// `value` with zeros above it, if that passes over at least `steps` of its operations.
    pub(super) fn select_field(&mut self, value: Value, steps: usize) -> Option<Source> {
        let function = self.function;
        let whole = Field {
            word: value,
            offset: 0,
            width: function.ty(value).bits(),
        };
        let found = std::iter::successors(Some(whole), |field| field.earlier(function));
        let Field {
            word,
            offset,
            width,
        } = found.take(SEARCH_LIMIT).skip(steps).last()?;
        let (is_whole, word) = (offset == 0 && self.is_clean(word, width), self.source(word));
        Some(match offset + width {
            _ if is_whole => word,
            32 => self.binary(Op::LShr, word, Source::constant(offset.into())),
            _ => self.extract_field(Op::ZExt, word, offset, width),
        })
    }

    /// Whether the register of `value` has only zeros above its first `width` bits.
    pub(super) fn is_clean(&self, value: Value, width: u32) -> bool {
        let function = self.function;
        let is_loaded = |value| {
            matches!(function.opcode(value), Opcode::Load(_))
                || function.as_signed(value) >= Some(0)
        };
        match function.ty(value).bits() {
            32 => {
                width == 32
                    || width >= 5 && self.is_narrow_lane_count(value)
                    || self.lies_in(Range::unsigned(width), value)
            }
            bits if bits > width => false,
            _ if function.is_phi(value) => function.operands(value).iter().copied().all(is_loaded),
            _ => is_loaded(value),
        }
    }
}
