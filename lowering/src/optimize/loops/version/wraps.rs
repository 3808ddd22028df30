//! The 32-bit indices of a nest that might wrap, and a test ahead of it that none does (SCEV
//! predicates).
//!
//! C's `unsigned` and MLIR's plain `arith` promise nothing, so such an index is not seen to move
//! evenly. The test bounds each step of it in 64 bits, and wants all bounds to be natural numbers of
//! 31 bits. The copy can then read as if it were written with C's `int`.

use dialects::{Flags, IntCondition, Op, Type};
use rustc_hash::FxHashMap;

use crate::{
    analysis::{EQUAL, Flow, GREATER, LESS, LoopShape, orders},
    ir::{Builder, Function, Opcode, Value},
    optimize::loops::{bounds::widens_wrapping, copy::Copier},
};

const MOST_VALUES: usize = 48;

/// Where a value's bounds come from.
#[derive(Clone, Copy)]
enum Source {
    /// It is the same throughout the nest.
    Fixed,
    /// It rises from `start` while its next value passes `test`, against `bound`.
    Counter {
        start: Value,
        next: Value,
        test: Value,
        bound: Value,
        is_strict: bool,
    },
    Arithmetic(Op),
}

pub(super) struct Wraps {
    /// Each comes after those that its bounds come from.
    values: Vec<(Value, Source)>,
}

struct Search<'a> {
    function: &'a Function,
    flow: &'a Flow,
    shapes: &'a [LoopShape],
    top: &'a LoopShape,
    found: Wraps,
}

impl Wraps {
    /// `None` if no index needs it, or if a loop further in may do better.
    pub fn of(
        function: &Function,
        flow: &Flow,
        shapes: &[LoopShape],
        top: &LoopShape,
    ) -> Option<Self> {
        let mut search = Search {
            function,
            flow,
            shapes,
            top,
            found: Self { values: Vec::new() },
        };
        let is_inside = |value| top.defines(function, flow, value);
        for value in top.instructions(function, flow) {
            if widens_wrapping(function, value, &is_inside) && is_index(function, value) {
                let settled = search.found.values.len();
                if search.add(function.operand(value, 0)).is_none() {
                    (!flow.loops.has_inner_loop(top.id)).then_some(())?;
                    search.found.values.truncate(settled);
                }
            }
        }
        (!search.found.values.is_empty()).then_some(search.found)
    }

    /// Builds the test.
    pub fn build(&self, b: &mut Builder) -> Value {
        let mut bounds = FxHashMap::<Value, [Value; 2]>::default();
        let mut all_bits = b.int(Type::I64, 0);
        for &(value, source) in &self.values {
            let own = match source {
                Source::Fixed => {
                    let fixed = b.unary(Op::Freeze, value);
                    [b.resize(fixed, Type::I64, Op::SExt); 2]
                }
                Source::Counter {
                    start,
                    bound,
                    is_strict,
                    ..
                } => {
                    let last = b.binary_int(Op::Add, bounds[&bound][1], -i64::from(is_strict));
                    let [low, high] = bounds[&start];
                    [low, b.binary(Op::SMax, high, last)]
                }
                Source::Arithmetic(op) => {
                    let [x, y] = b.operand_array(value);
                    let mut right = match b.as_signed(y) {
                        Some(constant) => [b.int(Type::I64, constant); 2],
                        None => bounds[&y],
                    };
                    if op == Op::Sub {
                        right.reverse();
                    }
                    [0, 1].map(|end| b.binary(op, bounds[&x][end], right[end]))
                }
            };
            let both = b.binary(Op::Or, own[0], own[1]);
            all_bits = b.binary(Op::Or, all_bits, both);
            bounds.insert(value, own);
        }
        let limit = b.int(Type::I64, 1 << 31);
        b.compare(IntCondition::Ult, all_bits, limit)
    }

    /// Records in the copy what the test has shown.
    pub fn promise(&self, function: &mut Function, copier: &Copier) {
        for &(original, source) in &self.values {
            let value = copier.twin(original);
            match source {
                Source::Fixed => continue,
                Source::Arithmetic(_) => {
                    let constant = function.as_signed(function.operand(value, 1));
                    let promises = match constant {
                        Some(..0) => Flags::NSW,
                        _ => Flags::NSW | Flags::NUW,
                    };
                    function.set_flags(value, function.flags(value) | promises);
                }
                Source::Counter { test, next, .. } => {
                    narrow_test(function, copier.twin(test), copier.twin(next));
                }
            }
            // One kind of extension for all, so that neighbouring addresses have the same terms.
            for user in Vec::from_iter(function.users(value)) {
                if function.op(user) == Some(Op::ZExt) {
                    function.set_opcode(user, Opcode::Pure(Op::SExt));
                    function.set_flags(user, Flags::NONE);
                }
            }
        }
    }
}

/// Whether `value` is scaled and added to a pointer, or is compared.
fn is_index(function: &Function, value: Value) -> bool {
    let ends = |user| matches!(function.op(user), Some(Op::PtrAdd | Op::ICmp(_)));
    let scales = |user| matches!(function.op(user), Some(Op::Shl | Op::Mul));
    function.ty(function.operand(value, 0)) == Type::I32
        && (function.users(value).take(4))
            .any(|user| ends(user) || scales(user) && function.users(user).take(4).any(ends))
}

/// Makes a test of the extended `next` against a wide bound a test of `next` itself.
fn narrow_test(function: &mut Function, test: Value, next: Value) {
    for index in 0..2 {
        let side = function.operand(test, index);
        let narrow = match extended(function, side) == next {
            true => next,
            false => Builder::before(function, test).resize(side, Type::I32, Op::Trunc),
        };
        function.set_operand(test, index, narrow);
    }
}

/// What `value` extends, or itself.
fn extended(function: &Function, value: Value) -> Value {
    match function.op(value) {
        Some(Op::ZExt | Op::SExt) => function.operand(value, 0),
        _ => value,
    }
}

impl Search<'_> {
    fn add(&mut self, value: Value) -> Option<()> {
        let function = self.function;
        if self.found.values.iter().any(|&(known, _)| known == value) {
            return Some(());
        }
        let source = match function.op(value) {
            _ if !self.top.defines(function, self.flow, value) => Source::Fixed,
            _ if function.ty(value) != Type::I32 => return None,
            Some(op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl)) => {
                let [x, y] = function.operand_array(value);
                match (op, function.as_signed(y)) {
                    (Op::Add, Some(_)) | (Op::Sub | Op::Mul, Some(0..)) | (_, Some(0..31)) => {}
                    (Op::Shl, _) | (_, Some(_)) => return None,
                    _ => self.add(y)?,
                }
                self.add(x)?;
                Source::Arithmetic(op)
            }
            _ => self.counter(value)?,
        };
        // A counter's step has been added on the way to itself.
        if self.found.values.iter().all(|&(known, _)| known != value) {
            self.found.values.push((value, source));
        }
        if let Source::Counter { next, .. } = source {
            self.add(next)?;
        }
        (self.found.values.len() <= MOST_VALUES).then_some(())
    }

    fn counter(&mut self, phi: Value) -> Option<Source> {
        let (function, flow) = (self.function, self.flow);
        let shape = LoopShape::find(self.shapes, flow.loops.headed_by(function.block_of(phi)?)?)?;
        let counter = shape.induction(function, flow, phi)?;
        let (test, passes) = shape.latch_test(function, flow)?;
        let rises_to_bound = counter.op == Op::Add
            && function.as_signed(counter.step)? > 0
            && extended(function, passes.left) == counter.next
            && orders(passes.condition) & (LESS | GREATER) == LESS
            && function.ty(passes.right).bits() <= 64;
        rises_to_bound.then_some(())?;
        self.add(counter.start)?;
        self.add(passes.right)?;
        Some(Source::Counter {
            start: counter.start,
            next: counter.next,
            test,
            bound: passes.right,
            is_strict: orders(passes.condition) & EQUAL == 0,
        })
    }
}
