//! Loop idioms: a loop that only counts while it clears a number's lowest bit, or shifts the number
//! right, becomes a count of its ones or of its leading zeros.

use dialects::{IntCondition, Op};
use smallvec::SmallVec;

use crate::{
    analysis::{Comparison, Flow, Induction, LoopShape},
    ir::{Function, Opcode, Value},
    optimize::branches,
};

const MOST_INSTRUCTIONS: usize = 12;

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow, shapes: &[LoopShape]) -> bool {
    let mut changed = false;
    for shape in shapes.iter().filter(|shape| shape.header == shape.latch) {
        changed |= replace(function, flow, shape).is_some();
    }
    changed
}

fn replace(function: &mut Function, flow: &Flow, shape: &LoopShape) -> Option<()> {
    let (exit, branch) = (shape.exit?, function.terminator(shape.latch));
    (function.opcode(branch) == Opcode::Branch).then_some(())?;
    let repeats_if = function.cfg().successors(shape.latch)[0] == shape.header;
    let test = Comparison::of(function, function.operand(branch, 0), repeats_if)?;
    (test.condition == IntCondition::Ne && function.as_bits(test.right) == Some(0)).then_some(())?;
    let (number, count) = consumed(function, test.left)?;
    let is_carried = function.is_phi(number)
        && function.block_of(number) == Some(shape.header)
        && function.incoming(number, shape.latch) == test.left;
    (is_carried && matches!(function.ty(number).bits(), 32 | 64)).then_some(())?;

    let mut results = SmallVec::<[(Value, Induction); 2]>::new();
    for (index, value) in function.instructions(shape.header).enumerate() {
        (index < MOST_INSTRUCTIONS && (value == branch || !function.opcode(value).has_effect()))
            .then_some(())?;
        if function
            .users(value)
            .any(|user| !shape.defines(function, flow, user))
        {
            let counter = shape.induction(function, flow, *function.operands(value).first()?)?;
            (counter.next == value && !function.ty(value).is_vector()).then_some(())?;
            results.push((value, counter));
        }
    }
    let (start, ty) = (
        function.incoming(number, shape.preheader),
        function.ty(number),
    );
    let b = &mut shape.before_loop(function);
    // The body runs once even for zero.
    let rounds = if count == Op::Ctpop {
        let ones = b.unary(count, start);
        b.binary_int(Op::UMax, ones, 1)
    } else {
        let (odd, width) = (b.binary_int(Op::Or, start, 1), b.int(ty, ty.bits().into()));
        let zeros = b.unary(count, odd);
        b.binary(Op::Sub, width, zeros)
    };
    for (value, counter) in results {
        let rounds = b.resize(rounds, b.ty(counter.step), Op::ZExt);
        let distance = b.binary(Op::Mul, rounds, counter.step);
        let last = b.binary(counter.op, counter.start, distance);
        for (user, index) in Vec::from_iter(b.uses(value)) {
            if !shape.defines(b, flow, user) {
                b.set_operand(user, index, last);
            }
        }
    }
    branches::jump_only_to(function, shape.latch, exit);
    Some(())
}

/// The number that `next` takes a bit from, and the operation that counts such bits.
fn consumed(function: &Function, next: Value) -> Option<(Value, Op)> {
    let is_step = |value, op, number| {
        let [from, step] = function.matches(value, op)?;
        (function.as_signed(step) == Some(number)).then_some(from)
    };
    if let Some([a, b]) = function.matches(next, Op::And) {
        let found = [(a, b), (b, a)]
            .into_iter()
            .find(|&(x, less)| is_step(less, Op::Add, -1) == Some(x));
        return found.map(|(number, _)| (number, Op::Ctpop));
    }
    is_step(next, Op::LShr, 1).map(|number| (number, Op::Ctlz))
}
