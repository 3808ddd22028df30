//! CRC recognition: a few rounds of a shift register become one shift and one lookup.
//!
//! No spelling is matched. A round qualifies if each bit of its result is an exclusive or of bits
//! of its input. Such a function is known everywhere once it is known for each single bit.

use dialects::{IntCondition, Op, Type, semantics};
use smallvec::SmallVec;

use super::Tables;
use crate::{
    cfg::Block,
    ir::{Builder, Function, Opcode, Value},
    optimize::loops::rehearse,
};

const ROUNDS: std::ops::RangeInclusive<u32> = 4..=8;
const LONGEST_BLOCK: usize = 20;

/// A value where the register is zero, and then where it has just one bit, the lowest first.
type Samples = Vec<u128>;

pub(super) fn may_occur(function: &Function) -> bool {
    function.may_have(Op::Xor) && function.cfg().block_count() > 2
}

/// Returns whether anything changed. The loops that are left do nothing.
pub(super) fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let mut changed = false;
    for header in function.cfg().blocks() {
        if let Some(shifts) = ShiftLoop::at(function, header) {
            changed |= shifts.replace(function, tables).is_some();
        }
    }
    changed
}

/// A loop of one or two blocks that carries a counter and one other value.
struct ShiftLoop {
    entry: Block,
    header: Block,
    latch: Block,
    register: Value,
    rounds: u32,
}

impl ShiftLoop {
    fn at(function: &Function, header: Block) -> Option<Self> {
        let cfg = function.cfg();
        let (&[a, b], &[first, _]) = (cfg.predecessors(header), cfg.successors(header)) else {
            return None;
        };
        let is_latch = |block| {
            block == header
                || cfg.predecessors(block) == [header] && cfg.successors(block).len() == 1
        };
        let (entry, latch) = [(a, b), (b, a)].into_iter().find(|way| is_latch(way.1))?;
        let phis = SmallVec::<[Value; 3]>::from_iter(function.phis(header).take(3));
        let (&[x, y], branch) = (&phis[..], function.terminator(header)) else {
            return None;
        };
        let is_short = |block| function.instructions(block).nth(LONGEST_BLOCK).is_none();
        (function.opcode(branch) == Opcode::Branch && is_short(header) && is_short(latch))
            .then_some(())?;
        [(x, y), (y, x)]
            .into_iter()
            .find_map(|(counter, register)| {
                let mut count = function.as_bits(function.incoming(counter, entry))?;
                for done in 0..=*ROUNDS.end() {
                    let now = |value| rehearse::evaluate(function, &[(counter, count)], value);
                    if (now(function.operand(branch, 0))? != 0) != (first == latch) {
                        let rounds = done + u32::from(latch == header);
                        return ROUNDS.contains(&rounds).then_some(Self {
                            entry,
                            header,
                            latch,
                            register,
                            rounds,
                        });
                    }
                    count = now(function.incoming(counter, latch))?;
                }
                None
            })
    }

    fn replace(&self, function: &mut Function, tables: &mut Tables) -> Option<()> {
        let (ty, next) = (
            function.ty(self.register),
            function.incoming(self.register, self.latch),
        );
        matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64).then_some(())?;
        let round = self.sample(function, next).filter(|round| round[0] == 0)?;
        let apply = |input: u128| {
            let set = (0..ty.bits()).filter(|bit| input >> bit & 1 != 0);
            set.fold(0, |sum, bit| sum ^ round[1 + bit as usize])
        };
        let whole = |input| (0..self.rounds).fold(input, |bits, _| apply(bits));
        let kept = (0..ty.bits()).fold(0, |all, bit| all | whole(1 << bit));
        // What the table must add to the plain shift, and the few bits that this depends on.
        let rest = |shift, input: u128| {
            let shifted = if shift == Op::Shl {
                input << self.rounds
            } else {
                input >> self.rounds
            };
            whole(input) ^ shifted & kept
        };
        let (shift, lowest) = [Op::LShr, Op::Shl].into_iter().find_map(|shift| {
            let mut read = (0..ty.bits()).filter(|bit| rest(shift, 1 << bit) != 0);
            let lowest = read.next()?;
            (read.all(|bit| bit < lowest + self.rounds)).then_some((shift, lowest))
        })?;
        let entry = |index: u128| rest(shift, index << lowest & ty.lane_mask());
        let entries = Vec::from_iter((0..1 << self.rounds).map(entry));

        let start = function.incoming(self.register, self.entry);
        let b = &mut Builder::before(function, function.terminator(self.entry));
        // The loop may not be entered, or its result not be used.
        let start = b.unary(Op::Freeze, start);
        let index = b.binary_int(Op::LShr, start, lowest.into());
        let index = b.binary_int(Op::And, index, (1 << self.rounds) - 1);
        let index = b.resize(index, Type::I64, Op::ZExt);
        let found = tables.look_up(b, ty, &entries, index);
        let mut result = found;
        if self.rounds < ty.bits() {
            let shifted = b.binary_int(shift, start, self.rounds.into());
            let shifted = b.binary_int(Op::And, shifted, kept as i64);
            result = b.binary(Op::Xor, shifted, found);
        }
        let last = if self.latch == self.header {
            next
        } else {
            self.register
        };
        for (user, index) in Vec::from_iter(function.uses(last)) {
            if ![Some(self.header), Some(self.latch)].contains(&function.block_of(user)) {
                function.set_operand(user, index, result);
            }
        }
        Some(())
    }

    /// `None` unless each bit of `wanted` is an exclusive or of the register's bits and a constant.
    fn sample(&self, function: &Function, wanted: Value) -> Option<Samples> {
        let bits = (0..function.ty(self.register).bits()).map(|bit| 1 << bit);
        let mut known = vec![(
            self.register,
            Samples::from_iter([0].into_iter().chain(bits)),
        )];
        let count = known[0].1.len();
        let blocks =
            std::iter::once(self.header).chain((self.latch != self.header).then_some(self.latch));
        for value in blocks.flat_map(|block| function.instructions(block)) {
            let of = |&operand: &Value| match function.as_bits(operand) {
                Some(bits) => Some(vec![bits; count]),
                None => Some(known.iter().find(|each| each.0 == operand)?.1.clone()),
            };
            let ty = function.ty(value);
            if let Some(op) = function
                .op(value)
                .filter(|op| op.info().lanewise && !op.info().may_trap)
                && !ty.is_vector()
                && !ty.is_float()
                && let Some(inputs) = function
                    .operands(value)
                    .iter()
                    .map(of)
                    .collect::<Option<Vec<_>>>()
                && keeps_linear(op, &inputs, function.ty(function.operand(value, 0)))
            {
                let types = || function.operands(value).iter().map(|&v| function.ty(v));
                let at = |index: usize| {
                    let operands = Vec::from_iter(types().zip(inputs.iter().map(|all| all[index])));
                    semantics::evaluate_lane(op, ty, &operands)
                };
                known.push((value, (0..count).map(at).collect::<Option<_>>()?));
            }
        }
        Some(known.into_iter().find(|each| each.0 == wanted)?.1)
    }
}

/// Whether `op` gives such a value from `inputs` that are. The first has type `ty`.
fn keeps_linear(op: Op, inputs: &[Samples], ty: Type) -> bool {
    let is_constant = |samples: &Samples| samples.iter().all(|&each| each == samples[0]);
    let mut varying = inputs.iter().filter(|input| !is_constant(input));
    let (Some(only), None) = (varying.next(), varying.next()) else {
        return match (op, inputs) {
            (Op::Select, [_, a, b]) => is_constant(&a.iter().zip(b).map(|(a, b)| a ^ b).collect()),
            _ => op == Op::Xor,
        };
    };
    // Any function of a single bit is linear.
    let mut others = only.iter().filter(|&&each| each != only[0]);
    let other = others.next();
    others.all(|each| Some(each) == other)
        || match op {
            Op::Xor | Op::And | Op::Trunc | Op::ZExt | Op::SExt => true,
            Op::Shl | Op::LShr | Op::AShr => is_constant(&inputs[1]),
            Op::ICmp(IntCondition::Slt) => inputs[1].iter().all(|&bound| bound == 0),
            Op::ICmp(IntCondition::Sgt) => inputs[1].iter().all(|&bound| bound == ty.lane_mask()),
            _ => false,
        }
}
