//! How a random nest reads and writes its arrays.

use dialects::{IntCondition, Op, Type};

use super::{Array, Writer};
use crate::ir::{Access, Opcode, Position, Value};

impl Writer<'_> {
    pub(super) fn convert(&mut self, value: Value, to: Type) -> Value {
        let from = self.b.ty(value);
        let op = match (from.is_float(), to.is_float()) {
            _ if from == to => return value,
            (false, false) => return self.b.resize(value, to, Op::SExt),
            (false, true) => Op::SIToFP,
            (true, false) => Op::FPToSISat,
            (true, true) if from.bits() < to.bits() => Op::FExt,
            (true, true) => Op::FTrunc,
        };
        self.b.emit(op, to, &[value])
    }

    pub(super) fn read(&mut self, variable: Value) -> Value {
        self.b.load(self.ty, variable, Access::default())
    }

    pub(super) fn read_element(&mut self, array: usize, offset: i64) -> Value {
        let address = self.element(array, offset);
        let Array { ty, extension, .. } = self.arrays[array];
        let value = self.b.load(ty, address, Access::default());
        match ty.is_float() || self.ty.is_float() {
            true => self.convert(value, self.ty),
            false => self.b.resize(value, self.ty, extension),
        }
    }

    pub(super) fn write_element(&mut self, array: usize, offset: i64, value: Value) {
        let address = self.element(array, offset);
        let value = self.convert(value, self.arrays[array].ty);
        self.b.store(address, value, Access::default());
    }

    fn element(&mut self, array: usize, offset: i64) -> Value {
        let offset = offset + self.field;
        let (mut index, mut used) = (self.b.int(Type::I64, offset), [offset; 2]);
        for (level, &counter) in self.counters.iter().enumerate() {
            if let Some(stride) = self.arrays[array].strides[level] {
                let mut counter = self.b.resize(counter, Type::I64, Op::SExt);
                if level > 0 && self.row != 0 {
                    counter = self.b.binary_int(Op::Add, counter, self.row);
                    used = used.map(|end| end + self.row * stride.is);
                }
                let term = self.b.binary(Op::Mul, counter, stride.value);
                index = self.b.binary(Op::Add, index, term);
                let travel = stride.is * (self.counts[level].is - 1).max(0);
                used[usize::from(travel > 0)] += travel;
            }
        }
        if self.is_checked && self.rng.bool() {
            self.check(index, used);
        }
        self.address(array, index, used)
    }

    /// Returns early unless an index, or a counter, is within a bound that it nearly always keeps to.
    fn check(&mut self, index: Value, [low, high]: [i64; 2]) {
        use IntCondition::*;
        let level = self.rng.usize(..self.counters.len());
        let (ahead, short) = (
            self.pick(&[0, 0, 1, -1]),
            self.pick(&[0, 0, 0, 0, 0, 0, 0, 1]),
        );
        let is_hidden = self.rng.bool();
        let (condition, tested, bound) = match self.rng.u8(..4) {
            0 => (Sge, index, self.number(low + short, is_hidden).value),
            1 => {
                let (counter, ty) = (self.counters[level], self.b.ty(self.counters[level]));
                let count = self.b.resize(self.counts[level].value, ty, Op::SExt);
                let tested = self.b.binary_int(Op::Add, counter, ahead);
                (
                    self.pick(&[Slt, Ult]),
                    tested,
                    self.b.binary_int(Op::Add, count, ahead - short),
                )
            }
            _ => (
                self.pick(&[Slt, Ult]),
                index,
                self.number(high + 1 - short, is_hidden).value,
            ),
        };
        let ty = self.pick(&[Type::I32, self.b.ty(tested), self.b.ty(tested)]);
        let [tested, bound] = [tested, bound].map(|each| self.b.resize(each, ty, Op::SExt));
        let passes = self.b.compare(condition, tested, bound);
        let [within, beyond] = [(); 2].map(|()| self.b.add_block());
        self.b.branch(passes, within, beyond);
        self.b.position = Position::End(beyond);
        self.b.terminate(Opcode::Return, &[], &[]);
        self.b.position = Position::End(within);
    }

    pub(super) fn address(&mut self, array: usize, index: Value, [low, high]: [i64; 2]) -> Value {
        let array = &mut self.arrays[array];
        array.used = [array.used[0].min(low), array.used[1].max(high)];
        let bytes = self.b.binary_int(Op::Mul, index, array.ty.bytes().into());
        self.b.binary(Op::PtrAdd, array.start, bytes)
    }
}
