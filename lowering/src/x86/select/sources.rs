//! The last operand of most rows, which may be a register or memory.

use dialects::Op;

use super::Selector;
use crate::{
    ir::Value,
    mir::{Opcode, Operand, VReg},
    x86::{
        encoding::{Encoding, memory_form},
        fields::Address,
    },
};

#[derive(Clone, Copy)]
pub enum Source {
    Register(VReg),
    Memory(Address),
}

impl From<VReg> for Source {
    fn from(register: VReg) -> Self {
        Self::Register(register)
    }
}

impl Selector<'_> {
    /// Whether `row` could read `value` by itself, in place of the load that gives it.
    #[inline]
    pub(super) fn folds(&self, row: Opcode, value: Value) -> bool {
        let encoding = Encoding::of(row);
        self.can_absorb_load(value)
            && encoding.contains(Encoding::HAS_MEMORY_FORM)
            && encoding.bytes() <= self.ty(value).bytes()
    }

    /// `value` as the last operand of `row`, which must be the next row to touch memory.
    #[inline]
    pub(super) fn source(&mut self, row: Opcode, value: Value) -> Source {
        if self.folds(row, value) {
            let address = self.absorb_load(value).expect("it folds");
            return Source::Memory(self.address(address));
        }
        (self.pooled(row, value)).unwrap_or_else(|| self.reg(value).into())
    }

    /// Emits `row`, or its twin if `last` is in memory.
    #[inline]
    pub(super) fn emit_with(
        &mut self,
        row: Opcode,
        leading: impl IntoIterator<Item = Operand>,
        last: impl Into<Source>,
    ) {
        let leading = leading.into_iter();
        match last.into() {
            Source::Register(register) => self.emit(row, leading.chain([register.into()])),
            Source::Memory(address) => self.emit(memory_form(row), leading.chain(address)),
        }
    }

    /// The same for a row that defines one register.
    #[inline]
    pub(super) fn apply(
        &mut self,
        row: Opcode,
        leading: impl IntoIterator<Item = Operand>,
        last: impl Into<Source>,
    ) -> VReg {
        let leading = leading.into_iter();
        match last.into() {
            Source::Register(register) => self.build(row, leading.chain([register.into()])),
            Source::Memory(address) => self.build(memory_form(row), leading.chain(address)),
        }
    }

    /// That with `last` taken from wherever is best.
    #[inline]
    pub(super) fn apply_to(
        &mut self,
        row: Opcode,
        leading: impl IntoIterator<Item = Operand>,
        last: Value,
    ) -> VReg {
        let last = self.source(row, last);
        self.apply(row, leading, last)
    }

    /// A row on two registers.
    #[inline]
    pub(super) fn combine(&mut self, row: Opcode, a: VReg, b: VReg) -> VReg {
        self.build(row, [a.into(), b.into()])
    }

    /// A row on two values. If they commute, a load goes last, and else one that dies goes first.
    pub(super) fn binary(&mut self, row: Opcode, [a, b]: [Value; 2]) -> VReg {
        let swaps = Encoding::of(row).contains(Encoding::COMMUTES)
            && !self.folds(row, b)
            && self.function.as_constant(b).is_none()
            && (self.folds(row, a) || !self.is_last_use(a) && self.is_last_use(b));
        let [a, b] = if swaps { [b, a] } else { [a, b] };
        let first = self.reg(a);
        self.apply_to(row, [first.into()], b)
    }

    /// Selects `value` as the row that `selects` its op, which may read memory too.
    pub(super) fn direct(&mut self, op: Op, value: Value) -> Option<VReg> {
        let row = self.target.subtarget()?.row_for(op, self.ty(value))?;
        Some(match *self.function.operands(value) {
            [a, b] => self.binary(row, [a, b]),
            ref operands => self.apply_to(row, [], operands[0]),
        })
    }
}
