//! Random expressions and addresses, rich in the patterns that the folds look for.

use dialects::{Constant, Flags, IntCondition, Op, Type};

use super::program::{RECORD_BYTES, Style, VECTOR, Writer, edge_case, table_symbol};
use crate::ir::{Opcode, Value};

const SCALARS: [Type; 4] = [Type::I1, Type::I8, Type::I32, Type::I64];

impl Writer<'_> {
    pub fn expression(&mut self, ty: Type, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1).filter(|_| !self.one_in(6)) else {
            return self.leaf(ty);
        };
        let value = match self.rng.u8(..10) {
            0..6 if ty == Type::I1 => self.comparison(depth),
            0..5 if ty == VECTOR => self.lane_operation(depth),
            0..6 => self.arithmetic(ty, depth),
            6 => self.selection(ty, depth),
            7 if ty == Type::I32 => {
                let vector = self.expression(VECTOR, depth);
                self.b.extract_lane(vector, self.rng.u32(..4))
            }
            7 | 8 if !ty.is_vector() => {
                let (source, extension) = (self.pick(&SCALARS), self.pick(&[Op::ZExt, Op::SExt]));
                let operand = self.expression(source, depth);
                self.b.resize(operand, ty, extension)
            }
            _ => self.arithmetic(ty, depth),
        };
        self.recent.push(value);
        value
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        let bits = edge_case(self.rng, ty.lane_bits());
        self.b.bits(ty, bits)
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let latest = self.recent.iter().rev().take(8);
        let shared: Vec<Value> = latest.copied().filter(|&v| self.b.ty(v) == ty).collect();
        let value = match self.rng.u8(..10) {
            0..4 if !shared.is_empty() => return self.pick(&shared),
            4 => return self.constant(ty),
            5 | 6 if ty != Type::I1 && self.style != Style::Expressions => {
                let address = self.address(ty, false);
                self.load(ty, address)
            }
            7 if !ty.is_vector() && !self.counters.is_empty() => {
                let counter = self.pick(&self.counters.clone());
                self.b.resize(counter, ty, Op::SExt)
            }
            _ => {
                let fitting = self.variables.iter().filter(|variable| variable.1 == ty);
                let (address, _) = self.pick(&fitting.copied().collect::<Vec<_>>());
                self.load(ty, address)
            }
        };
        self.recent.push(value);
        value
    }

    fn second_operand(&mut self, ty: Type, depth: u32) -> Value {
        if self.rng.bool() {
            self.constant(ty)
        } else {
            self.expression(ty, depth)
        }
    }

    fn arithmetic(&mut self, ty: Type, depth: u32) -> Value {
        use Op::*;
        let op = self.pick(&[
            Add, Add, Add, Sub, Sub, Mul, And, And, Or, Or, Xor, Shl, Shl, LShr, LShr, AShr, SMin,
            SMax, UMin, UMax, SDiv, UDiv, SRem, URem,
        ]);
        let (mut a, mut b) = (self.expression(ty, depth), self.second_operand(ty, depth));
        match op {
            Shl | LShr | AShr => b = self.b.binary_int(And, b, (ty.lane_bits() - 1).into()),
            SDiv | SRem | UDiv | URem if ty == Type::I1 => return a,
            SDiv | SRem | UDiv | URem => b = self.b.binary_int(SMax, b, 1 << self.rng.u32(..3)),
            _ if self.one_in(5) => (a, b) = (b, a),
            _ => {}
        }
        let promises = matches!(op, Add | Sub | Mul | Shl) && self.style == Style::Expressions;
        let flags = match self.rng.u8(..8) {
            0 | 1 if promises => Flags::NSW,
            2 if promises => Flags::NUW,
            _ => Flags::NONE,
        };
        self.b.emit_flagged(op, ty, &[a, b], flags)
    }

    fn comparison(&mut self, depth: u32) -> Value {
        let (ty, condition) = (self.pick(&SCALARS), self.pick(&IntCondition::ALL));
        let (a, b) = (self.expression(ty, depth), self.second_operand(ty, depth));
        let first = self.b.compare(condition, a, b);
        if !self.one_in(4) {
            return first;
        }
        let (condition, bound) = (self.pick(&IntCondition::ALL), self.constant(ty));
        let (second, op) = (
            self.b.compare(condition, a, bound),
            self.pick(&[Op::And, Op::Or]),
        );
        self.b.binary(op, first, second)
    }

    fn selection(&mut self, ty: Type, depth: u32) -> Value {
        let (a, b) = (
            self.second_operand(ty, depth),
            self.second_operand(ty, depth),
        );
        let (condition, other) = if self.rng.bool() {
            (self.expression(Type::I1, depth), b)
        } else {
            // Minima, maxima and absolute values, and their near misses.
            let (condition, zero) = (self.pick(&IntCondition::ALL), self.b.int(ty, 0));
            let other = match self.rng.u8(..3) {
                0 => self.b.binary(Op::Sub, zero, a),
                _ => self.b.binary_int(Op::Add, b, self.rng.i64(-1..2)),
            };
            (self.b.compare(condition, a, b), other)
        };
        let (a, other) = if self.rng.bool() {
            (a, other)
        } else {
            (other, a)
        };
        self.b.select(condition, a, other)
    }

    fn lane_operation(&mut self, depth: u32) -> Value {
        let sources = [(); 4].map(|()| self.expression(VECTOR, depth.min(1)));
        match self.rng.u8(..4) {
            0 => {
                let scalar = self.expression(Type::I32, depth);
                self.b.emit(Op::Splat, VECTOR, &[scalar])
            }
            1 => {
                let count = self.pick(&[2, 4, 8]);
                let inner = self.shuffle([sources[0], sources[1]], count);
                self.shuffle([inner, inner], 4)
            }
            _ => {
                let (column, rows) = (self.rng.u32(..5), self.pick(&[1, 2, 4]));
                (0..self.pick(&[1, 3, 4, 4])).fold(sources[3], |vector, lane| {
                    let from = if column < 4 {
                        column
                    } else {
                        self.rng.u32(..4)
                    };
                    let scalar = self.b.extract_lane(sources[lane as usize % rows], from);
                    self.b.insert_lane(vector, scalar, lane)
                })
            }
        }
    }

    fn shuffle(&mut self, [a, b]: [Value; 2], count: u32) -> Value {
        let available = 2 * self.b.ty(a).lanes();
        let (first, stride) = (self.rng.u32(..available), self.pick(&[0, 1, 1, 1, 2, 3]));
        let mask: Constant = (0..count)
            .map(|lane| u128::from((first + lane * stride) % available))
            .collect();
        let mask = self.b.constant(Type::I32.vector(count), mask);
        (self.b).emit(Op::Shuffle, Type::I32.vector(count), &[a, b, mask])
    }

    /// An address where a `ty` is nearly always in bounds.
    pub fn address(&mut self, ty: Type, is_written: bool) -> Value {
        let size = i64::from(ty.bytes());
        if self.one_in(if self.style == Style::Branches { 2 } else { 8 }) {
            let base = if is_written || self.rng.bool() {
                self.record
            } else {
                self.b.floating(Opcode::Symbol(table_symbol()), Type::I64)
            };
            let unit = if self.one_in(4) { 1 } else { size };
            let offset = self.rng.i64(0..=RECORD_BYTES - size) / unit * unit;
            return self.b.offset(base, offset);
        }
        let index_type = self.pick(&[Type::I64, Type::I64, Type::I32]);
        let flags = self.pick(&[Flags::NONE, Flags::NSW, Flags::NSW]);
        let mut index = self.b.int(index_type, self.rng.i64(0..3));
        for counter in self.counters.clone() {
            let factor = match self.rng.u8(..6) {
                0 | 1 => continue,
                2 => self.b.resize(self.parameters[3], index_type, Op::SExt),
                _ => self.b.int(index_type, [1, 1, 2, -1][self.rng.usize(..4)]),
            };
            let counter = self.b.resize(counter, index_type, Op::SExt);
            let term = (self.b).emit_flagged(Op::Mul, index_type, &[counter, factor], flags);
            index = (self.b).emit_flagged(Op::Add, index_type, &[term, index], flags);
        }
        let index = self.b.resize(index, Type::I64, Op::SExt);
        let offset = self.b.binary_int(Op::Mul, index, size);
        let buffer = self.parameters[self.rng.usize(..2)];
        let middle = self.b.offset(buffer, 768);
        self.b.binary(Op::PtrAdd, middle, offset)
    }
}
