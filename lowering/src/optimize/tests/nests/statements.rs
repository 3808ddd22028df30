//! What the innermost loop of a random nest does.

use dialects::{FloatCondition, IntCondition, Op, Type};

use fastrand::Rng;

use super::{ARRAYS, Style, Writer};
use crate::ir::{Access, Position, Value};

impl Writer<'_> {
    pub(super) fn innermost_body(&mut self) {
        match self.style {
            Style::Mixed => (0..self.pick(&[1, 1, 1, 2, 3])).for_each(|_| self.statement(2)),
            Style::Regular | Style::Product | Style::Passes => self.update(),
            Style::Chain => self.chain(),
            Style::Scatter => self.scatter(),
            Style::Terms => self.terms(),
            Style::Bulk => {
                let value = match self.rng.bool() {
                    true => self.read_element(1, 0),
                    false => self.b.int(self.ty, self.rng.i64(-1..2)),
                };
                self.write_element(0, 0, value);
            }
            Style::Columns => {
                for _ in 0..self.pick(&[1, 1, 2]) {
                    self.row = self.pick(&[-1, -1, 1, -2]);
                    let offset = self.pick(&[0, 0, 0, 0, 0, 0, 0, 1]);
                    let above = self.read_element(0, offset);
                    self.row = self.pick(&[0, 0, 0, 1]);
                    let other = self.expression(1);
                    let value = self.combine(above, other);
                    self.write_element(0, 0, value);
                }
                self.row = 0;
            }
            Style::Widening => self.widening_sum(),
            Style::Search => self.search(),
            Style::Records => {
                let fields = self.pick(&[2, 2, 3, 3, 4, 4, 4, 8]);
                let start = Rng::with_seed(self.rng.u64(..));
                for field in 0..fields {
                    // Now and then one field differs.
                    if start.get_seed() % 16 != field as u64 {
                        *self.rng = Rng::with_seed(start.get_seed());
                    }
                    self.field = field;
                    self.statement(0);
                }
                self.field = 0;
            }
        }
    }

    /// Enough work on `value` to repay moving single lanes.
    fn laboured(&mut self, mut value: Value) -> Value {
        let other = self.read_element(2, 0);
        for _ in 0..self.pick(&[0, 6, 12, 16]) {
            let mixed = self.combine(value, other);
            value = self.combine(mixed, value);
        }
        value
    }

    fn chain(&mut self) {
        let (term, offset) = (self.read_element(1, 0), self.pick(&[-1, -1, -2, 1, 0]));
        let term = self.laboured(term);
        let old = match offset {
            0 => self.read(self.variables[0]),
            _ => self.read_element(0, offset.min(0)),
        };
        let mut new = self.combine(old, term);
        if offset == 0 {
            self.b.store(self.variables[0], new, Access::default());
        } else {
            self.write_element(0, 0, new);
            if self.rng.bool() {
                new = self.read_element(0, offset.max(0));
            }
        }
        let (result, array) = (self.laboured(new), self.pick(&[1, 2, 2]));
        self.write_element(array, 0, result);
    }

    fn scatter(&mut self) {
        let source = self.read_element(1, 0);
        let mut value = self.laboured(source);
        let (ty, join) = (self.arrays[0].ty, self.b.add_block());
        if self.one_in(4) {
            let (condition, arm) = (self.is_less(source), self.b.add_block());
            self.b.branch(condition, arm, join);
            self.b.position = Position::End(arm);
        }
        let address = self.uneven_address(0);
        if self.one_in(3) {
            let old = self.b.load(ty, address, Access::default());
            let old = self.convert(old, self.ty);
            value = self.combine(old, value);
        }
        let value = self.convert(value, ty);
        self.b.store(address, value, Access::default());
        self.b.jump(join);
        self.b.position = Position::End(join);
    }

    fn terms(&mut self) {
        use Op::*;
        let op = match self.ty.is_float() {
            true => self.pick(&[Maximum, Minimum]),
            false => self.pick(&[Add, Add, Add, Mul, Xor, SMax, UMin]),
        };
        let mut offsets = Vec::from_iter(0..self.pick(&[4, 5, 8, 11, 16]));
        if self.one_in(3) {
            self.rng.shuffle(&mut offsets);
        }
        // Through memory, so that the loop stays scalar.
        let (mut total, start) = (self.read_element(0, -1), self.rng.u64(..));
        for offset in offsets {
            *self.rng = Rng::with_seed(start);
            let mut term = self.read_element(1, offset);
            if self.rng.bool() {
                let other = self.read_element(2, offset);
                term = self.combine(term, other);
            }
            total = self.b.binary(op, total, term);
        }
        self.write_element(0, 0, total);
    }

    fn widening_sum(&mut self) {
        let [a, b] = [1, 2].map(|array| self.read_element(array, 0));
        let addend = match self.rng.u8(..5) {
            0 => a,
            1 => {
                let difference = self.b.binary(Op::Sub, a, b);
                self.b.unary(Op::Abs, difference)
            }
            2 => {
                let difference = self.b.binary(Op::Sub, a, b);
                self.b.binary(Op::Mul, difference, difference)
            }
            _ => self.b.binary(Op::Mul, a, b),
        };
        let (old, op) = (
            self.read(self.variables[0]),
            self.pick(&[Op::Add, Op::Add, Op::Add, Op::Sub]),
        );
        let new = self.b.binary(op, old, addend);
        self.b.store(self.variables[0], new, Access::default());
    }

    fn search(&mut self) {
        let (value, best) = (self.read_element(1, 0), self.read(self.variables[0]));
        let mut compared = [
            value,
            if self.one_in(5) {
                self.expression(0)
            } else {
                best
            },
        ];
        self.rng.shuffle(&mut compared);
        let op = match self.ty.is_float() {
            true => {
                use FloatCondition::*;
                Op::FCmp(self.pick(&[Olt, Olt, Ole, Ogt, Oge, Ult, Uge, Une]))
            }
            false => {
                use IntCondition::*;
                Op::ICmp(self.pick(&[Slt, Sle, Sgt, Ult, Uge, Ne]))
            }
        };
        let is_taken = self.b.emit(op, Type::I1, &compared);
        let is_inverted = self.one_in(4);
        let other = self.expression(0);
        for (variable, new) in self
            .variables
            .into_iter()
            .zip([value, other])
            .take(self.pick(&[1, 2, 2]))
        {
            let mut sides = [new, self.read(variable)];
            sides.rotate_left(usize::from(is_inverted != self.one_in(12)));
            let chosen = self.b.select(is_taken, sides[0], sides[1]);
            self.b.store(variable, chosen, Access::default());
        }
    }

    fn update(&mut self) {
        let mut value = self.read_element(1, 0);
        for _ in 0..self.rng.u8(..2) {
            let other = if self.one_in(4) {
                self.expression(1)
            } else {
                self.read_element(2, 0)
            };
            value = self.combine(value, other);
        }
        if self.sums_apart {
            let old = self.read(self.variables[0]);
            let new = self.combine(old, value);
            self.b.store(self.variables[0], new, Access::default());
            return;
        }
        if !self.one_in(4) {
            let old = self.read_element(0, 0);
            value = self.combine(old, value);
        }
        self.write_element(0, 0, value);
    }

    fn statement(&mut self, depth: u32) {
        let (array, offset) = (self.pick(&[0, 0, 0, 0, 1]), self.offset());
        let variable = self.variables[usize::from(self.one_in(3))];
        let value = self.expression(2);
        match self.rng.u8(..12) {
            0..2 => self.write_element(array, offset, value),
            2..6 => {
                let old = self.read_element(array, offset);
                let new = self.combine(old, value);
                self.write_element(array, offset, new);
            }
            6..8 => {
                let old = self.read(variable);
                let new = self.combine(old, value);
                self.b.store(variable, new, Access::default());
            }
            8 => {
                let old = self.read(variable);
                let both = self.combine(value, old);
                self.write_element(array, offset, both);
                self.b.store(variable, value, Access::default());
            }
            9 if depth == 2 => {
                let strides = self.arrays[array].strides.iter().flatten();
                let fields = strides.map(|stride| stride.is.abs()).min().unwrap_or(1);
                for field in 0..fields.min(3) {
                    let value = self.expression(1);
                    self.write_element(array, field, value);
                }
            }
            _ if depth == 0 => self.write_element(array, offset, value),
            _ => self.conditional(value, depth - 1),
        }
    }

    fn conditional(&mut self, tested: Value, depth: u32) {
        let condition = match self.one_in(4) {
            true => {
                let (flag, zero) = (self.rng.i64(0..2), self.b.int(Type::I64, 0));
                let flag = self.number(flag, true).value;
                self.b.compare(IntCondition::Ne, flag, zero)
            }
            false => self.is_less(tested),
        };
        let [yes, no, join] = [(); 3].map(|()| self.b.add_block());
        self.b.branch(condition, yes, no);
        for arm in [yes, no] {
            self.b.position = Position::End(arm);
            if arm == yes || self.rng.bool() {
                self.statement(depth);
            }
            self.b.jump(join);
        }
        self.b.position = Position::End(join);
    }

    fn is_less(&mut self, value: Value) -> Value {
        let other = self.expression(0);
        let op = match self.ty.is_float() {
            true => Op::FCmp(FloatCondition::Olt),
            false => Op::ICmp(IntCondition::Slt),
        };
        self.b.emit(op, Type::I1, &[value, other])
    }

    fn offset(&mut self) -> i64 {
        self.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, -1, 2, 4, -8])
    }

    pub(super) fn expression(&mut self, depth: u32) -> Value {
        match self.rng.u8(..if depth == 0 { 10 } else { 20 }) {
            0 => {
                let number = self.b.int(Type::I32, self.rng.i64(-4..9));
                self.convert(number, self.ty)
            }
            1 => {
                let counter = self.counters[self.rng.usize(..self.counters.len())];
                let low = self.b.resize(counter, Type::I32, Op::SExt);
                self.convert(low, self.ty)
            }
            2 if self.one_in(3) => self.look_up(),
            2..10 => {
                let (array, offset) = (self.pick(&[0, 1, 1, 1, 1, 2, 2, 2, 2]), self.offset());
                self.read_element(array, offset)
            }
            10 => {
                let [tested, a, b] = [(); 3].map(|()| self.expression(depth - 1));
                let condition = self.is_less(tested);
                self.b.select(condition, a, b)
            }
            _ => {
                let [a, b] = [(); 2].map(|()| self.expression(depth - 1));
                self.combine(a, b)
            }
        }
    }

    fn combine(&mut self, a: Value, b: Value) -> Value {
        use Op::*;
        let op = match self.ty.is_float() {
            true => self.pick(&[FAdd, FAdd, FAdd, FSub, FMul, Maximum]),
            false => self.pick(&[Add, Add, Add, Sub, Mul, Xor, SMax, UMin]),
        };
        self.b.binary(op, a, b)
    }

    /// The address of an element whose index does not move evenly.
    fn uneven_address(&mut self, array: usize) -> Value {
        let counter = self.counters[self.rng.usize(..self.counters.len())];
        let counter = self.b.resize(counter, Type::I64, Op::SExt);
        let index = self.b.binary_int(Op::And, counter, 5);
        self.address(array, index, [0, 5])
    }

    fn look_up(&mut self) -> Value {
        let address = self.uneven_address(ARRAYS - 1);
        let value = (self.b).load(self.arrays[ARRAYS - 1].ty, address, Access::default());
        self.convert(value, self.ty)
    }
}
