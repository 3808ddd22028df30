//! Splits global addresses into a base that all lanes share and a 32-bit offset for each lane.
//!
//! A global access adds the two for free, and the base is then the scalar unit's work. The split
//! is plain algebra, so a wrong guess about what lanes share costs only speed.

use cranelift_entity::SecondaryMap;
use dialects::{Flags, Op, Type};

use super::small_buffers;
use crate::{
    amdgpu::chip::Chip,
    analysis::{Induction, Range, Ranges},
    cfg::Order,
    ir::{Builder, Function, Opcode, Value, space},
};

/// How a value, read as signed, is a shared part plus a lane's part.
#[derive(Clone, Copy, Default, PartialEq)]
enum Spread {
    #[default]
    Shared,
    /// All of it is the lane's.
    Lane(Range),
    /// It splits as its operands do. The range is that of the lane's part.
    Sum(Range),
}

#[derive(Clone, Copy, Default)]
struct Parts {
    /// An `i64`.
    shared: Option<Value>,
    /// The low 32 bits.
    lane: Option<Value>,
    constant: i64,
}

struct Splitter<'a> {
    function: &'a mut Function,
    spreads: SecondaryMap<Value, Spread>,
    parts: SecondaryMap<Value, Parts>,
}

/// Returns whether any address changed.
pub fn split(function: &mut Function, order: &Order, chip: Chip) -> bool {
    let is_global = |&value: &Value| match function.opcode(value) {
        Opcode::Load(how)
        | Opcode::Store(how)
        | Opcode::Atomic(_, how)
        | Opcode::CompareExchange(how) => {
            matches!(how.space, space::GLOBAL | space::CONSTANT)
        }
        _ => false,
    };
    let mut accesses: Vec<Value> = function.values().filter(is_global).collect();
    let count = accesses.len();
    if count == 0 {
        return false;
    }
    let ranges = Ranges::new(function, order);
    accesses.retain(|&access| !small_buffers::shorten(function, access, &ranges, chip));
    (accesses.len() < count)
        | (!accesses.is_empty() && split_by_lanes(function, accesses, order, &ranges, chip))
}

fn split_by_lanes(
    function: &mut Function,
    mut accesses: Vec<Value>,
    order: &Order,
    ranges: &Ranges,
    chip: Chip,
) -> bool {
    let values: Vec<Value> = order
        .blocks()
        .iter()
        .flat_map(|&block| function.instructions(block))
        .collect();
    let mut splitter = Splitter {
        spreads: function.value_table(),
        parts: function.value_table(),
        function,
    };
    for &value in &values {
        splitter.spreads[value] = splitter.spread(value, ranges, order);
    }
    accesses.retain(|&access| splitter.gains(access));
    let mut is_needed = splitter.function.value_table::<bool>();
    for &access in &accesses {
        is_needed[splitter.function.operand(access, 0)] = true;
    }
    for &value in values.iter().rev() {
        if is_needed[value] {
            splitter
                .terms(value)
                .into_iter()
                .flatten()
                .for_each(|term| is_needed[term] = true);
        }
    }
    for &value in values.iter().filter(|&&value| is_needed[value]) {
        splitter.parts[value] = splitter.build_parts(value);
    }
    for &access in &accesses {
        splitter.rebuild_address(access, chip);
    }
    // What is left of the old addresses would keep their terms from being narrowed.
    for &value in values.iter().rev().filter(|&&value| is_needed[value]) {
        if let Some(Induction {
            next,
            start,
            back_edge,
            ..
        }) = Induction::of(function, value)
            && function.use_count(value) + function.use_count(next) == 2
        {
            function.set_operand(value, back_edge, start);
            function.remove_if_dead(next);
        }
        function.remove_if_dead(value);
    }
    !accesses.is_empty()
}

impl Splitter<'_> {
    fn lane_range(&self, value: Value) -> Range {
        match self.spreads[value] {
            Spread::Shared => Range::exactly(0),
            Spread::Lane(range) | Spread::Sum(range) => range,
        }
    }

    fn is_shared(&self, value: Value) -> bool {
        self.spreads[value] == Spread::Shared
    }

    fn spread(&self, value: Value, ranges: &Ranges, order: &Order) -> Spread {
        let function = &*self.function;
        let are_shared = || {
            function
                .operands(value)
                .iter()
                .all(|&operand| self.is_shared(operand))
        };
        let position = |value| function.block_of(value).map(|block| order.position(block));
        let has_shared_step = |counter: &Induction| {
            position(counter.step) < position(value) && self.is_shared(counter.step)
        };
        let counter = Induction::of(function, value).filter(has_shared_step);
        let is_shared = match function.opcode(value) {
            Opcode::Pure(_) => are_shared(),
            Opcode::Load(access) => access.space != space::PRIVATE && are_shared(),
            Opcode::Parameter(_) => function.attributes.kernel.is_some(),
            Opcode::Phi => counter.is_some_and(|counter| self.is_shared(counter.start)),
            Opcode::Gpu(op) => op.is_uniform(),
            _ => false,
        };
        let sum = match (function.ty(value), counter) {
            _ if is_shared => return Spread::Shared,
            (Type::I64, Some(counter)) => Some(self.lane_range(counter.start)),
            (Type::I32 | Type::I64, _) => self.sum_range(value, ranges),
            _ => return Spread::Lane(Range::signed(64)),
        };
        sum.map_or(Spread::Lane(ranges.of(function, value)), Spread::Sum)
    }

    fn sum_range(&self, value: Value, ranges: &Ranges) -> Option<Range> {
        let function = &*self.function;
        let (op, operands) = (function.op(value)?, function.operands(value));
        let is_exact = function.ty(value) == Type::I64
            || function.flags(value).contains(Flags::NSW)
            || ranges.is_bounded(value);
        let first = self.lane_range(operands[0]);
        let extends_word = function.ty(operands[0]) == Type::I32;
        match op {
            Op::SExt if extends_word => Some(first),
            Op::ZExt if extends_word && ranges.of(function, operands[0]).low >= 0 => Some(first),
            Op::Add | Op::PtrAdd | Op::Sub if is_exact => {
                first.combine(op, self.lane_range(operands[1]))
            }
            Op::Mul | Op::Shl if is_exact => {
                first.combine(op, Range::exactly(function.as_signed(operands[1])?))
            }
            _ => None,
        }
    }

    /// The operands whose parts make those of a sum.
    fn terms(&self, value: Value) -> [Option<Value>; 2] {
        let operands = self.function.operands(value);
        match (self.spreads[value], Induction::of(self.function, value)) {
            (Spread::Sum(_), Some(counter)) => [Some(counter.start), None],
            (Spread::Sum(_), None) => [operands.first().copied(), operands.get(1).copied()],
            _ => [None; 2],
        }
    }

    fn gains(&self, access: Value) -> bool {
        let spread = self.spreads[self.function.operand(access, 0)];
        matches!(spread, Spread::Sum(range) if range.is_within(Range::unsigned(32)))
    }

    fn parts_of(&self, value: Value) -> Parts {
        match self.function.as_signed(value) {
            Some(constant) => Parts {
                constant,
                ..Parts::default()
            },
            None if self.function.block_of(value).is_some() => self.parts[value],
            None if self.function.ty(value) == Type::I64 => Parts {
                shared: Some(value),
                ..Parts::default()
            },
            None => Parts {
                lane: Some(value),
                ..Parts::default()
            },
        }
    }

    fn build_parts(&mut self, value: Value) -> Parts {
        let [a, b] = self
            .terms(value)
            .map(|term| term.map(|term| self.parts_of(term)).unwrap_or_default());
        let mut builder = self.function.builder_after(value);
        match (self.spreads[value], builder.op(value)) {
            (Spread::Shared, _) => shared_parts(&mut builder, value),
            (Spread::Lane(_), _) => Parts {
                lane: Some(builder.resize(value, Type::I32, Op::SExt)),
                ..Parts::default()
            },
            (_, None) => Parts {
                shared: Some(shared_counter(&mut builder, value, a.shared)),
                ..a
            },
            (_, Some(Op::SExt | Op::ZExt)) => a,
            (_, Some(op @ (Op::Mul | Op::Shl))) => {
                let factor = if op == Op::Mul {
                    b.constant
                } else {
                    1 << b.constant
                };
                let mut scale = |part: Option<Value>| {
                    part.map(|part| builder.binary_int(Op::Mul, part, factor))
                };
                Parts {
                    shared: scale(a.shared),
                    lane: scale(a.lane),
                    constant: a.constant.wrapping_mul(factor),
                }
            }
            (_, Some(op)) => Parts {
                shared: combine(&mut builder, op, a.shared, b.shared),
                lane: combine(
                    &mut builder,
                    if op == Op::Sub { op } else { Op::Add },
                    a.lane,
                    b.lane,
                ),
                constant: a.constant.wrapping_add(if op == Op::Sub {
                    b.constant.wrapping_neg()
                } else {
                    b.constant
                }),
            },
        }
    }

    fn rebuild_address(&mut self, access: Value, chip: Chip) {
        let old = self.function.operand(access, 0);
        let Parts {
            shared: Some(shared),
            lane: Some(lane),
            constant,
        } = self.parts[old]
        else {
            return;
        };
        // Rounding what does not fit lets neighbouring accesses share a base.
        let near = if chip.folds_offset(space::GLOBAL, constant) {
            constant
        } else {
            constant & 0x7ff
        };
        let mut builder = Builder::before(self.function, access);
        let base = builder.offset(shared, constant.wrapping_sub(near));
        let lane = builder.emit(Op::ZExt, Type::I64, &[lane]);
        let address = builder.binary(Op::PtrAdd, base, lane);
        let address = builder.offset(address, near);
        self.function.set_operand(access, 0, address);
    }
}

fn shared_parts(builder: &mut Builder, value: Value) -> Parts {
    let sum = builder
        .matches(value, Op::Add)
        .or(builder.matches(value, Op::PtrAdd));
    let peeled = sum
        .filter(|_| builder.ty(value) == Type::I64)
        .and_then(|[base, step]| Some((base, builder.as_signed(step)?)));
    let (base, constant) = peeled.unwrap_or((value, 0));
    Parts {
        shared: Some(builder.resize(base, Type::I64, Op::SExt)),
        lane: None,
        constant,
    }
}

/// A counter that steps as `phi` does, from the shared part of its start.
fn shared_counter(builder: &mut Builder, phi: Value, start: Option<Value>) -> Value {
    let old = Induction::of(builder, phi).expect("only counters split");
    let start = start.unwrap_or_else(|| builder.int(Type::I64, 0));
    let header = builder.block();
    let counter = builder.add_phi(header, Type::I64, &[start, start]);
    let op = builder.op(old.next).expect("it is a sum");
    let next = Builder::before(builder, old.next).binary(op, counter, old.step);
    builder.set_operand(counter, old.back_edge, next);
    counter
}

fn combine(builder: &mut Builder, op: Op, a: Option<Value>, b: Option<Value>) -> Option<Value> {
    match (a, b) {
        (Some(a), Some(b)) => Some(builder.binary(op, a, b)),
        (None, Some(b)) if op == Op::Sub => Some(builder.binary_int(Op::Mul, b, -1)),
        _ => a.or(b),
    }
}
