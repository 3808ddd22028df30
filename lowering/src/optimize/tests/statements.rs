//! Random statements: assignments, branches, calls, and loops with every kind of exit test.

use dialects::{Flags, IntCondition, Op, Type};

use super::program::{
    RECORD_BYTES, Style, VECTOR, Writer, helper_symbol, shared_symbols, table_symbol,
};
use crate::{
    cfg::Block,
    ir::{CallSite, Callee, MemoryEffect, Opcode, Position, SwitchTable, Value},
};

impl Writer<'_> {
    pub fn statement(&mut self, depth: u32) {
        match (self.style, self.rng.u8(..12)) {
            (Style::Expressions, _) => (0..3).for_each(|_| self.assign(4)),
            (Style::Loops, 0..7) | (Style::Branches, 0) if depth > 0 => self.repeat(depth - 1),
            (Style::Loops, 7) | (Style::Branches, 1..5) if depth > 0 => self.branch(depth - 1),
            (Style::Branches, 5) if depth > 0 => self.switch(depth - 1),
            (Style::Branches, 10) if depth > 0 => self.dispatch(depth - 1),
            (Style::Branches, 11) if self.rng.bool() => self.classify(),
            (Style::Branches, 11) => self.move_in_pieces(),
            (Style::Branches, 6) => self.move_record(),
            (Style::Branches, 7) if self.helper.is_some() => self.call(),
            (_, 8) if !self.loop_exits.is_empty() && self.one_in(2) => self.leave_early(),
            (_, 9) if self.one_in(3) => self.store_by_another_name(),
            _ => match self.rng.u8(..4) {
                0 => self.assign(2),
                1 => self.accumulate(),
                _ => self.update_memory(),
            },
        }
    }

    fn statements(&mut self, depth: u32) {
        let outer = self.recent.len();
        for _ in 0..self.rng.u32(1..3) {
            self.statement(depth);
        }
        self.recent.truncate(outer);
    }

    fn start(&mut self, block: Block) {
        self.b.position = Position::End(block);
    }

    fn assign(&mut self, depth: u32) {
        let (address, ty) = self.pick(&self.variables.clone());
        let mut value = self.expression(ty, depth);
        if self.style == Style::Expressions {
            // The interpreter's memory would forget that a value is poison, and promotion does not.
            value = self.b.unary(Op::Freeze, value);
        }
        self.store(address, value);
    }

    fn accumulate(&mut self) {
        let (variable, ty) = self.pick(&self.variables.clone()[1..]);
        let op = self.pick(&[Op::Add, Op::Sub, Op::Mul, Op::Mul, Op::Xor, Op::SMax]);
        let address = self.address(ty, false);
        let (total, term) = (self.load(ty, variable), self.load(ty, address));
        let total = self.b.binary(op, total, term);
        self.store(variable, total);
    }

    fn update_memory(&mut self) {
        let ty = self.pick(&[Type::I8, Type::I32, Type::I32, Type::I64, VECTOR]);
        let (address, mut value) = (self.address(ty, true), self.expression(ty, 1));
        if self.rng.bool() {
            let old = self.load(ty, address);
            value = self.b.binary(Op::Add, old, value);
        }
        self.store(address, value);
    }

    /// Writes some bytes under one name and then another, and reads them under the first.
    fn store_by_another_name(&mut self) {
        let (variable, ty) = self.pick(&self.variables.clone()[1..]);
        let [own, other] = if self.rng.bool() {
            let mut symbols = shared_symbols();
            self.rng.shuffle(&mut symbols);
            symbols.map(|symbol| self.b.floating(Opcode::Symbol(symbol), Type::I64))
        } else {
            let own = self.address(ty, true);
            [own, self.chosen_over_a_twin(own)]
        };
        for address in [own, other] {
            let value = self.expression(ty, 0);
            self.store(address, value);
        }
        let seen = self.load(ty, own);
        self.store(variable, seen);
    }

    /// `address`, as a select chooses it over an equal one that belongs to another object.
    fn chosen_over_a_twin(&mut self, address: Value) -> Value {
        let stranger = self.b.floating(Opcode::Symbol(table_symbol()), Type::I64);
        let distance = self.b.binary(Op::Sub, address, stranger);
        let twin = self.b.binary(Op::PtrAdd, stranger, distance);
        let (condition, arms) = self.pick(&[
            (IntCondition::Eq, [address, twin]),
            (IntCondition::Ne, [twin, address]),
        ]);
        let mut sides = arms;
        self.rng.shuffle(&mut sides);
        let holds = self.b.compare(condition, sides[0], sides[1]);
        self.b.select(holds, arms[0], arms[1])
    }

    fn move_record(&mut self) {
        let bytes = self.rng.i64(0..=RECORD_BYTES);
        let [to, from] = [(); 2].map(|()| {
            self.b
                .offset(self.record, self.rng.i64(0..=RECORD_BYTES - bytes))
        });
        if self.rng.bool() {
            self.move_bytes(Opcode::MemoryMove, to, from, bytes);
        } else {
            let byte = self.constant(Type::I8);
            self.move_bytes(Opcode::MemorySet, to, byte, bytes);
        }
    }

    fn call(&mut self) {
        let mut arguments = self.parameters.clone();
        arguments[4] = self.expression(Type::I64, 1);
        if self.rng.bool() {
            arguments[3] = self.b.int(Type::I64, self.rng.i64(1..3));
        }
        arguments.push(self.record);
        let site = CallSite {
            callee: Callee::Symbol(helper_symbol()),
            signature: self.helper.clone().expect("only `main` calls"),
            memory: MemoryEffect::Writes,
            marks: Default::default(),
        };
        for (index, result) in self.b.call(site, &arguments).into_iter().enumerate() {
            if self.rng.bool() {
                self.store(self.variables[index].0, result);
            }
        }
    }

    fn branch(&mut self, depth: u32) {
        let condition = self.expression(Type::I1, 2);
        let [if_true, if_false, join] = [(); 3].map(|()| self.b.add_block());
        self.b.branch(condition, if_true, if_false);
        if self.one_in(4) {
            let head = self.b.block();
            self.b.expect_not(head, self.rng.usize(..2));
        }
        for arm in [if_true, if_false] {
            self.start(arm);
            match self.rng.u8(..8) {
                0 | 1 => {}
                2 | 3 => {
                    let flag = self.constant(Type::I1);
                    self.store(self.variables[0].0, flag);
                }
                _ => self.statements(depth),
            }
            if self.one_in(12) {
                self.return_variables();
            } else {
                self.b.jump(join);
            }
        }
        self.start(join);
    }

    /// Its cases may fall through, or go back to an earlier one, which makes cycles with several
    /// entries.
    fn switch(&mut self, depth: u32) {
        let tested = self.expression(Type::I8, 2);
        let tested = self.b.binary_int(Op::And, tested, 3);
        let cases = vec![(0, 1), (1, 2), (2, 1)];
        let table = self.b.switches.push(SwitchTable { cases });
        let blocks = [(); 4].map(|()| self.b.add_block());
        self.b
            .terminate(Opcode::Switch(table), &[tested], &blocks[..3]);
        for index in 0..3 {
            self.start(blocks[index]);
            self.statements(depth);
            let next = self.pick(&[blocks[index + 1], blocks[3]]);
            if self.one_in(6) {
                let outer = self.recent.len();
                let again = self.expression(Type::I1, 1);
                self.recent.truncate(outer);
                self.b.branch(again, blocks[0], next);
            } else {
                self.b.jump(next);
            }
        }
        self.start(blocks[3]);
    }

    /// A run of switches, each on a number that the arms of the one before mostly set to a constant,
    /// as the cleanups of C's scopes do.
    fn dispatch(&mut self, depth: u32) {
        let (state, ty) = self.pick(&self.variables.clone()[1..6]);
        for _ in 0..self.rng.u32(1..4) {
            let (mut tested, ways) = (self.load(ty, state), self.rng.u32(2..6));
            let (first, is_covered) = (self.pick(&[0, 0, 1, 30, 250]), self.one_in(3));
            if is_covered || self.rng.bool() {
                let low = self.b.binary_int(Op::And, tested, 3);
                tested = self.b.binary_int(Op::Add, low, first);
            }
            let count = if is_covered { 4 } else { self.rng.i64(1..7) };
            let spacing = if is_covered {
                1
            } else {
                self.pick(&[1, 1, 2, 9])
            };
            let mut cases = Vec::from_iter((0..count).map(|index| {
                let bits = (first + index * spacing) as u128 & ty.lane_mask();
                (bits, self.rng.u32(1..ways))
            }));
            let mut arms = vec![0];
            for (_, way) in &mut cases {
                arms.extend((!arms.contains(way)).then_some(*way));
                *way = arms.iter().position(|arm| arm == way).unwrap() as u32;
            }
            let arms = Vec::from_iter(arms.iter().map(|_| self.b.add_block()));
            let (table, join) = (
                self.b.switches.push(SwitchTable { cases }),
                self.b.add_block(),
            );
            self.b.terminate(Opcode::Switch(table), &[tested], &arms);
            let is_lookup = self.rng.bool();
            for (index, &arm) in arms.iter().enumerate() {
                self.start(arm);
                if index == 0 && is_covered {
                    self.b.terminate(Opcode::Unreachable, &[], &[]);
                    continue;
                }
                if !is_lookup && self.rng.bool() {
                    self.statements(depth);
                }
                if is_lookup || !self.one_in(4) {
                    let next = self.b.int(ty, self.rng.i64(0..5));
                    self.store(state, next);
                }
                self.b.jump(join);
            }
            self.start(join);
        }
    }

    /// A chain of tests of one value against close constants, each of which may settle a flag.
    fn classify(&mut self) {
        use IntCondition::*;
        let ty = self.pick(&[Type::I8, Type::I32, Type::I64]);
        let (first, tested) = (self.pick(&[0, -5, 60, 100]), self.expression(ty, 0));
        let tested = self.b.binary_int(Op::And, tested, 15);
        let tested = self.b.binary_int(Op::Mul, tested, self.rng.i64(1..7));
        let tested = self.b.binary_int(Op::Add, tested, first);
        let [yes, no, join] = [(); 3].map(|()| self.b.add_block());
        for _ in 0..self.rng.u32(2..6) {
            let (bound, next) = (
                self.b.int(ty, first + self.rng.i64(0..40)),
                self.b.add_block(),
            );
            let condition = self.pick(&[Eq, Eq, Eq, Eq, Eq, Slt, Ugt]);
            let settled = if self.one_in(6) { no } else { yes };
            let (condition, ways) = self.pick(&[
                (condition, [settled, next]),
                (condition.inverse(), [next, settled]),
            ]);
            let holds = self.b.compare(condition, tested, bound);
            self.b.branch(holds, ways[0], ways[1]);
            self.start(next);
        }
        self.b.jump(no);
        for (block, flag) in [(yes, 1), (no, 0)] {
            self.start(block);
            let flag = self.b.int(Type::I1, flag);
            self.store(self.variables[0].0, flag);
            self.b.jump(join);
        }
        self.start(join);
    }

    /// Loads or stores a variable a few bytes at a time, in either order, and sometimes with a flaw.
    fn move_in_pieces(&mut self) {
        let (variable, ty) = self.pick(&self.variables.clone()[2..6]);
        let (piece, base) = (
            self.pick(&[Type::I8, Type::I8, Type::I16]),
            self.address(ty, true),
        );
        let (size, count) = (
            i64::from(piece.bytes()),
            i64::from(ty.bytes() / piece.bytes()),
        );
        let (count, is_swapped) = (self.pick(&[count, count, 2]), self.rng.bool());
        let (mut whole, kind) = (self.b.int(ty, 0), self.rng.u8(..3));
        let source = self.load(ty, variable);
        for index in 0..count {
            let place = if self.one_in(20) { 0 } else { index };
            let address = self.b.offset(base, size * place);
            let shift = 8 * size * if is_swapped { count - 1 - index } else { index };
            if kind == 0 {
                let part = self.load(piece, address);
                let part = self.b.resize(part, ty, Op::ZExt);
                let part = self.b.binary_int(Op::Shl, part, shift);
                whole = self.b.binary(Op::Or, whole, part);
            } else {
                let part = self.b.binary_int(Op::LShr, source, shift);
                let parts = [self.b.resize(part, piece, Op::ZExt), self.constant(piece)];
                self.store(address, parts[usize::from(kind - 1)]);
            }
            if self.one_in(12) {
                let other = self.constant(piece);
                self.store(base, other);
            }
        }
        self.store(variable, if kind == 0 { whole } else { source });
    }

    fn leave_early(&mut self) {
        let exits = self.pick(&self.loop_exits.clone());
        let (condition, to) = (self.expression(Type::I1, 1), self.pick(&exits));
        let rest = self.b.add_block();
        self.b.branch(condition, to, rest);
        self.start(rest);
    }

    /// A loop whose counter runs a short way from a start that may be about to wrap.
    fn repeat(&mut self, depth: u32) {
        use IntCondition::*;
        let ty = self.pick(&[
            Type::I8,
            Type::I32,
            Type::I32,
            Type::I64,
            Type::I64,
            Type::I64,
        ]);
        let step: i64 = self.pick(&[1, 1, 1, 1, 2, 3, 4, -1, -1, -2]);
        let condition = self.pick(&[Slt, Slt, Slt, Ult, Sle, Ule, Ne]);
        let condition = if step < 0 {
            condition.swapped()
        } else {
            condition
        };
        let start = match self.rng.u8(..6) {
            0 => self.constant(ty),
            1 => self.expression(ty, 0),
            2 => self.b.resize(self.parameters[3], ty, Op::SExt),
            _ => self.b.int(ty, 0),
        };
        let length = match self.rng.u8(..3) {
            0 => self.b.int(ty, self.rng.i64(-1..13)),
            _ => self.b.resize(self.parameters[2], ty, Op::SExt),
        };
        let scale = if condition == Ne { step } else { step.signum() };
        let length = self.b.binary_int(Op::Mul, length, scale);
        let bound = self.b.binary(Op::Add, start, length);
        let counter = self.slot(ty.bytes().into());
        self.store(counter, start);

        let [header, body, latch, exit] = [(); 4].map(|()| self.b.add_block());
        let tests_first = condition == Ne || !self.one_in(4);
        self.b.jump(if tests_first { header } else { body });
        self.start(header);
        let tested = self.load(ty, counter);
        let more = self.b.compare(condition, tested, bound);
        self.b.branch(more, body, exit);

        self.start(body);
        let current = self.load(ty, counter);
        let travelled = self.b.binary(Op::Sub, current, start);
        let travelled = self.b.resize(travelled, Type::I64, Op::SExt);
        self.counters.push(travelled);
        self.loop_exits.push([latch, exit]);
        self.statements(depth);
        self.loop_exits.pop();
        self.counters.pop();
        self.b.jump(latch);

        self.start(latch);
        let flags = self.pick(&[Flags::NONE, Flags::NONE, Flags::NSW]);
        let step = self.b.int(ty, step);
        let next = self.b.emit_flagged(Op::Add, ty, &[current, step], flags);
        self.store(counter, next);
        if !tests_first && self.rng.bool() {
            let more = self.b.compare(condition, current, bound);
            self.b.branch(more, body, exit);
        } else {
            self.b.jump(header);
        }
        self.start(exit);
        if self.one_in(4) {
            let last = self.load(ty, counter);
            let last = self.b.resize(last, Type::I64, Op::ZExt);
            self.store(self.variables[4].0, last);
        }
    }
}
