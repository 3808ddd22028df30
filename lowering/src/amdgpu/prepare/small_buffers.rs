//! Reaches a buffer of at most 2 GiB as its base plus a 32-bit offset.
//!
//! The whole offset is known to fit, so its terms may wrap, and no range is needed for them.

use dialects::{Op, Type};
use smallvec::SmallVec;

use crate::{
    amdgpu::chip::Chip,
    analysis::{Range, Ranges},
    ir::{Builder, Function, Opcode, Value, space},
};

/// How many additions to look through for a buffer, and for the constant part of an offset.
const SEARCH_DEPTH: u32 = 6;

/// The small buffer that `address` is in, and what is added to it.
fn offsets_of(function: &Function, mut address: Value) -> Option<(Value, SmallVec<[Value; 4]>)> {
    let buffers = &function.attributes.kernel.as_ref()?.small_buffers;
    let mut offsets = SmallVec::new();
    for _ in 0..SEARCH_DEPTH {
        if let Opcode::Parameter(index) = function.opcode(address) {
            return buffers
                .binary_search(&index)
                .ok()
                .map(|_| (address, offsets));
        }
        let [base, offset] = function.matches(address, Op::PtrAdd)?;
        offsets.push(offset);
        address = base;
    }
    None
}

/// Returns whether it changed the address of `access`, which is a global one.
pub fn shorten(function: &mut Function, access: Value, ranges: &Ranges, chip: Chip) -> bool {
    let old = function.operand(access, 0);
    let Some((buffer, offsets)) = offsets_of(function, old) else {
        return false;
    };
    let range = offsets.iter().try_fold(Range::exactly(0), |sum, &offset| {
        sum.combine(Op::Add, ranges.of(function, offset))
    });
    let b = &mut Builder::before(function, access);
    let total = offsets.iter().rev().fold(Sum::default(), |sum, &offset| {
        let term = Sum::of(b, offset, SEARCH_DEPTH);
        sum.plus(b, term)
    });
    let Some(variable) = total.variable else {
        return false;
    };
    // The access adds its constant in 64 bits, so the rest must not fall below zero.
    let near = match i64::from(total.constant) {
        constant if constant > range.map_or(0, |range| range.low.max(0)) => 0,
        constant if chip.folds_offset(space::GLOBAL, constant) => constant,
        constant => constant.max(0) & 0x7ff,
    };
    let word = b.binary_int(Op::Add, variable, i64::from(total.constant) - near);
    let offset = b.emit(Op::ZExt, Type::I64, &[word]);
    let address = b.binary(Op::PtrAdd, buffer, offset);
    let address = b.offset(address, near);
    function.set_operand(access, 0, address);
    function.remove_if_dead(old);
    true
}

/// The low 32 bits of a value.
#[derive(Clone, Copy, Default)]
struct Sum {
    variable: Option<Value>,
    constant: i32,
}

impl Sum {
    fn of(b: &mut Builder, value: Value, depth: u32) -> Self {
        if let Some(bits) = b.as_bits(value) {
            return Self {
                variable: None,
                constant: bits as i32,
            };
        }
        Self::with_constant(b, value, depth).unwrap_or_else(|| Self {
            variable: Some(b.resize(value, Type::I32, Op::ZExt)),
            constant: 0,
        })
    }

    /// `None` if there is no constant part, so that `value` serves as it is.
    fn with_constant(b: &mut Builder, value: Value, depth: u32) -> Option<Self> {
        let (op, depth) = (b.op(value)?, depth.checked_sub(1)?);
        let operands = b.operands(value);
        let (x, y) = (operands[0], operands[operands.len() - 1]);
        match (op, b.as_bits(y)) {
            (Op::SExt | Op::ZExt, _) if b.ty(x) == Type::I32 => Self::with_constant(b, x, depth),
            (Op::Add, Some(_)) => {
                let [x, y] = [x, y].map(|term| Self::of(b, term, depth));
                Some(x.plus(b, y))
            }
            (Op::Add, None) => {
                let found = [x, y].map(|term| Self::with_constant(b, term, depth));
                found[0].or(found[1])?;
                let x = found[0].unwrap_or_else(|| Self::of(b, x, 0));
                let y = found[1].unwrap_or_else(|| Self::of(b, y, 0));
                Some(x.plus(b, y))
            }
            (Op::Mul, Some(factor)) => {
                Some(Self::with_constant(b, x, depth)?.times(b, factor as i32))
            }
            (Op::Shl, Some(by @ 0..32)) => {
                Some(Self::with_constant(b, x, depth)?.times(b, 1 << by))
            }
            _ => None,
        }
    }

    fn plus(self, b: &mut Builder, other: Self) -> Self {
        Self {
            variable: match (self.variable, other.variable) {
                (Some(x), Some(y)) => Some(b.binary(Op::Add, x, y)),
                (x, y) => x.or(y),
            },
            constant: self.constant.wrapping_add(other.constant),
        }
    }

    fn times(self, b: &mut Builder, factor: i32) -> Self {
        Self {
            variable: (self.variable)
                .map(|variable| b.binary_int(Op::Mul, variable, factor.into())),
            constant: self.constant.wrapping_mul(factor),
        }
    }
}
