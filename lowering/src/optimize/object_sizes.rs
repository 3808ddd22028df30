//! Answers `llvm.objectsize`, which `_FORTIFY_SOURCE` rests on, once inlining and slot promotion
//! have shown where each address points.

use dialects::{IntCondition, Op, Type};

use super::ConstantData;
use crate::ir::{Builder, Function, Opcode, Passing, SizeQuery, Value};

/// How many definitions one query may look at.
const SEARCH_STEPS: u32 = 32;

pub(super) fn resolve(function: &mut Function, data: &ConstantData) {
    for value in function.values().collect::<Vec<_>>() {
        let Opcode::ObjectSize(query) = function.opcode(value) else {
            continue;
        };
        let (ty, address) = (function.ty(value), function.operand(value, 0));
        let mut search = Search {
            builder: Builder::before(function, value),
            data,
            query,
            steps_left: SEARCH_STEPS,
        };
        let room = search.room(address, &[]);
        let b = &mut search.builder;
        let answer = match room {
            Some(room) => b.resize(room, ty, Op::ZExt),
            None => b.int(ty, if query.errs_low { 0 } else { -1 }),
        };
        function.replace(value, answer);
    }
}

struct Search<'a> {
    builder: Builder<'a>,
    data: &'a ConstantData<'a>,
    query: SizeQuery,
    steps_left: u32,
}

impl Search<'_> {
    /// The bytes that are left after `base` plus `offsets`, as an `i64`.
    fn room(&mut self, base: Value, offsets: &[Value]) -> Option<Value> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        match self.builder.opcode(base) {
            Opcode::Pure(Op::PtrAdd) => {
                let [base, offset] = self.builder.operand_array(base);
                let offset = self.number(offset, Op::SExt)?;
                self.room(base, &[offsets, &[offset]].concat())
            }
            Opcode::Pure(Op::Select) => {
                let [condition, a, b] = self.builder.operand_array(base);
                let (a, b) = (self.room(a, offsets)?, self.room(b, offsets)?);
                Some(match self.query.is_dynamic {
                    true => self.builder.select(condition, a, b),
                    false => self.bound(a, b),
                })
            }
            // What a predecessor computes cannot be used here.
            Opcode::Phi => {
                let was_dynamic = std::mem::replace(&mut self.query.is_dynamic, false);
                let count = self.builder.operands(base).len();
                let rooms: Option<Vec<_>> = (0..count)
                    .map(|index| self.room(self.builder.operand(base, index), offsets))
                    .collect();
                self.query.is_dynamic = was_dynamic;
                rooms?.into_iter().reduce(|a, b| self.bound(a, b))
            }
            _ => {
                let size = self.size(base)?;
                let b = &mut self.builder;
                let zero = b.int(Type::I64, 0);
                let offset = (offsets.iter()).fold(zero, |sum, &more| b.binary(Op::Add, sum, more));
                let (is_inside, rest) = (
                    b.compare(IntCondition::Ule, offset, size),
                    b.binary(Op::Sub, size, offset),
                );
                Some(b.select(is_inside, rest, zero))
            }
        }
    }

    fn bound(&mut self, a: Value, b: Value) -> Value {
        let op = if self.query.errs_low {
            Op::UMin
        } else {
            Op::UMax
        };
        self.builder.binary(op, a, b)
    }

    /// The size of the object that starts at `start`.
    fn size(&mut self, start: Value) -> Option<Value> {
        let b = &self.builder;
        let bytes = match b.opcode(start) {
            Opcode::Slot(slot) => b.slots[slot].size,
            Opcode::Symbol(symbol) => self.data.sizes[symbol]?,
            Opcode::Parameter(index) => match b.signature.parameters[index as usize].passing {
                Passing::Copy { size, .. } => size.into(),
                _ => return None,
            },
            Opcode::Allocate(_) => return self.number(b.operand(start, 0), Op::ZExt),
            Opcode::CallResult(0) => return self.allocated(b.operand(start, 0)),
            _ => return None,
        };
        Some(self.builder.bits(Type::I64, bytes.into()))
    }

    fn allocated(&mut self, call: Value) -> Option<Value> {
        let Opcode::Call(site) = self.builder.opcode(call) else {
            return None;
        };
        let (size, count) = self.builder.calls[site].marks.allocates?;
        let mut factor = |index: u8| {
            let operand = *self.builder.operands(call).get(usize::from(index))?;
            self.number(operand, Op::ZExt)
        };
        let size = factor(size)?;
        let Some(count) = count else {
            return Some(size);
        };
        let count = factor(count)?;
        Some(self.builder.binary(Op::Mul, size, count))
    }

    /// `value` as an `i64`, if the answer may depend on it.
    fn number(&mut self, value: Value, extension: Op) -> Option<Value> {
        let ty = self.builder.ty(value);
        let is_known = self.query.is_dynamic || self.builder.as_bits(value).is_some();
        (is_known && !ty.is_float() && !ty.is_vector())
            .then(|| self.builder.resize(value, Type::I64, extension))
    }
}
