//! Words that shifts and masks put together from whole bytes of at most two others.

use dialects::{Op, Type};

use super::{Select, sources::Source};
use crate::{
    amdgpu::table::op,
    ir::{Function, Value},
};

/// Enough for eight bytes, each of which is cut out, widened and shifted.
const SEARCH_DEPTH: u32 = 12;
/// Bounds the search of a tree that is wide as well as deep.
const SEARCH_STEPS: u32 = 128;
/// In a selector, a byte of zeros.
const ZEROS: i64 = 0x0c;

/// A value, and which of its bytes. `None` stands for zeros.
type Byte = Option<(Value, u32)>;

fn trace(function: &Function, value: Value, index: u32, depth: u32, steps: &mut u32) -> Byte {
    let (ty, own) = (function.ty(value), Some((value, index)));
    if 8 * index >= ty.bits()
        || function
            .as_bits(value)
            .is_some_and(|bits| bits >> (8 * index) & 0xff == 0)
    {
        return None;
    }
    let operands = function.operands(value);
    let is_plain = |ty: Type| !ty.is_vector() && ty.bits() >= 8;
    let Some(op) = function
        .op(value)
        .filter(|_| depth > 0 && *steps > 0 && is_plain(function.ty(operands[0])))
    else {
        return own;
    };
    *steps -= 1;
    let constant = operands.get(1).and_then(|&second| function.as_bits(second));
    let mut from =
        |operand: usize, index| trace(function, operands[operand], index, depth - 1, steps);
    match (op, constant) {
        (Op::ZExt | Op::Trunc, _) => from(0, index),
        (Op::Shl, Some(by @ 0..64)) if by % 8 == 0 => from(0, index.checked_sub(by as u32 / 8)?),
        (Op::LShr, Some(by @ 0..64)) if by % 8 == 0 => from(0, index + by as u32 / 8),
        (Op::And, Some(mask)) if mask >> (8 * index) & 0xff == 0 => None,
        (Op::And, Some(mask)) if mask >> (8 * index) & 0xff == 0xff => from(0, index),
        (Op::Or, None) => match (from(0, index), from(1, index)) {
            (None, only) | (only, None) => only,
            _ => own,
        },
        _ => own,
    }
}

impl Select<'_, '_> {
    /// For an `Or` of words in vector registers.
    pub(super) fn gather_bytes(&mut self, value: Value) -> Option<Source> {
        let function = self.function;
        let (mut words, mut selector) = (smallvec::SmallVec::<[(Value, u32); 4]>::new(), 0);
        for index in 0..4 {
            let code = match trace(function, value, index, SEARCH_DEPTH, &mut { SEARCH_STEPS }) {
                None => ZEROS,
                Some((source, _)) if source == value || function.opcode(source).floats() => {
                    return None;
                }
                Some((source, byte)) => {
                    let word = (source, byte / 4);
                    if !words.contains(&word) {
                        words.push(word);
                    }
                    (4 * words.iter().position(|&known| known == word)? as u32 + byte % 4).into()
                }
            };
            selector |= code << (8 * index);
        }
        // One instruction may do as well, and need no selector.
        let is_direct = function
            .operands(value)
            .iter()
            .any(|operand| words.iter().any(|word| word.0 == *operand));
        if words.is_empty() || words.len() > 2 || is_direct {
            return None;
        }
        let [low, high] = [words[0], words[words.len() - 1]].map(|(source, half)| {
            match function.ty(source).bits() {
                64 => self.half(source, half as usize),
                _ => self.source(source),
            }
        });
        Some(match selector {
            0x0302_0100 => low,
            _ => self.valu(op::V_PERM_B32, [high, low, Source::constant(selector)]),
        })
    }
}
