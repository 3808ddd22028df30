//! Constants. Each is one pseudo-instruction, so that it can be built again instead of spilled.

use dialects::Type;

use super::{Selector, sources::Source};
use crate::{
    cpu::Constants,
    ir::Value,
    mir::{Opcode, Operand, VReg},
    operands,
    x86::{
        encoding::Encoding,
        fields::fixed,
        registers::{class_for, is_in_vector_bank},
        shape::{Size, Width},
        table::op,
    },
};

/// A constant's bytes, repeated to fill the widest register.
pub type Pattern = [u8; 32];

fn repeated(bytes: &[u8]) -> Pattern {
    std::array::from_fn(|index| bytes[index % bytes.len()])
}

impl Constants for Selector<'_> {
    fn build_literal(&mut self, ty: Type, bits: u128) -> VReg {
        if !is_in_vector_bank(ty) {
            return self.build(op::INTEGER, operands![bits as i64]);
        }
        self.build_pattern(
            ty,
            repeated(&bits.to_le_bytes()[..ty.bytes().min(16) as usize]),
        )
    }

    fn wide_constant(&mut self, value: Value) -> VReg {
        let pattern = self.pattern(value).expect("the value is a constant");
        self.build_pattern(self.ty(value), pattern)
    }
}

impl Selector<'_> {
    pub(super) fn build_pattern(&mut self, ty: Type, pattern: Pattern) -> VReg {
        let class = class_for(ty);
        if let Some(row) = idiom(&pattern) {
            return self.build_in(class, row, []);
        }
        let quadwords = pattern
            .as_chunks()
            .0
            .iter()
            .map(|&word| i64::from_le_bytes(word));
        let operands = std::iter::once(ty.bytes().max(4).into()).chain(quadwords);
        self.build_in(class, op::LITERAL, operands.map(Operand::Imm))
    }

    fn pattern(&self, value: Value) -> Option<Pattern> {
        let (constant, ty) = (self.function.as_constant(value)?, self.ty(value));
        let (lane_bytes, lanes) = (ty.scalar().bytes() as usize, ty.lanes() as usize);
        Some(std::array::from_fn(|byte| {
            constant.lane(byte / lane_bytes % lanes).to_le_bytes()[byte % lane_bytes]
        }))
    }

    /// A register with `bits` in each lane, shared and hoisted as the SSA's constants are.
    pub(super) fn lanes_of(&mut self, width: Width, lane: Size, bits: u64) -> VReg {
        let pattern = repeated(&bits.to_le_bytes()[..lane.bytes() as usize]);
        self.table(width, u128::from_le_bytes(pattern.as_chunks().0[0]))
    }

    /// That as the last operand of a row on whole registers.
    pub(super) fn lanes_as_source(&mut self, width: Width, lane: Size, bits: u64) -> Source {
        if self.is_in_loop() {
            return self.lanes_of(width, lane, bits).into();
        }
        let pattern = repeated(&bits.to_le_bytes()[..lane.bytes() as usize]);
        self.in_pool(&pattern[..width.bytes() as usize])
    }

    fn in_pool(&mut self, bytes: &[u8]) -> Source {
        Source::Memory(fixed(self.machine.data.constant(bytes).into()))
    }

    /// A register with 16 bytes in each half, shared likewise.
    pub(super) fn table(&mut self, width: Width, bytes: u128) -> VReg {
        self.literal(Type::I8.vector(width.bytes()), bytes)
    }

    /// A constant as the memory operand of `row`. In a loop it is better kept in a register.
    pub(super) fn pooled(&mut self, row: Opcode, value: Value) -> Option<Source> {
        let encoding = Encoding::of(row);
        let may_pool = encoding.contains(Encoding::HAS_MEMORY_FORM)
            && is_in_vector_bank(self.ty(value))
            && !self.is_in_loop();
        let pattern = may_pool.then(|| self.pattern(value))??;
        (idiom(&pattern).is_none()).then(|| self.in_pool(&pattern[..encoding.bytes() as usize]))
    }

    /// `value` as an immediate for an operation of its own size, if it fits in one.
    #[inline]
    pub(super) fn as_immediate(&self, value: Value) -> Option<i64> {
        let number = self.function.as_signed(value)?;
        i32::try_from(number).is_ok().then_some(number)
    }
}

fn idiom(pattern: &Pattern) -> Option<Opcode> {
    let is_all = |byte| *pattern == [byte; 32];
    (is_all(0).then_some(op::ZEROS)).or(is_all(0xff).then_some(op::ONES))
}
