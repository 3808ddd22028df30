//! Loop versioning: gives a nest a second copy, which a test ahead of it lets assume more.
//!
//! | The copy assumes | Which is known as |
//! | --- | --- |
//! | that its checks of indices pass, so that each loop has one exit | loop predication |
//! | that a stride is one element | stride speculation |
//! | that its 32-bit indices do not wrap | SCEV predicates |
//! | that a fixed condition holds, and the original that it does not | unswitching |
//!
//! Only small nests without calls qualify, since those are what the vectorizer can then take.

mod checks;
mod wraps;

use dialects::{Flags, IntCondition, Op, Type};
use smallvec::SmallVec;

use super::{bounds::widens_wrapping, copy::Copier, detour::Guard};
use crate::{
    analysis::{Counters, Flow, LoopShape, Polynomial, data_of},
    ir::{Function, Opcode, Value},
    optimize::Context,
};
use checks::Checks;
use wraps::Wraps;

const MOST_INSTRUCTIONS: u32 = 250;
const MOST_STRIDES: usize = 6;

enum Premise {
    /// What nearly always holds: the checks pass, and these values are one.
    Usual(Checks, SmallVec<[Value; 4]>),
    NoWrap(Wraps),
    Either(Value),
}

impl Premise {
    /// For `--explain`.
    fn summary(&self) -> String {
        let assumed = match self {
            Self::NoWrap(_) => "indices that do not wrap",
            Self::Either(_) => "each value of a condition that does not change",
            Self::Usual(checks, _) if checks.is_empty() => "strides of one",
            Self::Usual(_, strides) if strides.is_empty() => "indices that pass their checks",
            Self::Usual(..) => "strides of one, and indices that pass their checks",
        };
        format!("copied: for {assumed}")
    }
}

/// Adds at most `budget` instructions, and takes them off it. Strides are guessed only if this
/// `is_first` for the function. Returns whether anything changed.
pub(in crate::optimize) fn run(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    context: &Context,
    is_first: bool,
    budget: &mut u32,
) -> bool {
    let mut chosen = Vec::<(&LoopShape, Premise)>::new();
    let mut is_taken = vec![
        false;
        shapes
            .last()
            .map_or(0, |last| last.id.as_u32() as usize + 1)
    ];
    for shape in shapes.iter().rev() {
        let around = flow.loops.parent(shape.id).map(|id| id.as_u32() as usize);
        let mut is_copied = around.is_some_and(|index| is_taken.get(index) == Some(&true));
        if !is_copied
            && let Some(size) = candidate_size(function, flow, shape).filter(|size| size <= budget)
            && let Some(premise) = premise(function, flow, shapes, shape, is_first)
            && !super::unroll_fully::is_brief(function, flow, shape)
        {
            (*budget, is_copied) = (*budget - size, true);
            chosen.push((shape, premise));
        }
        is_taken[shape.id.as_u32() as usize] = is_copied;
    }
    let mut copier = Copier::new(flow);
    for (shape, premise) in &chosen {
        context.note_loop(function, shape, || premise.summary());
        version(function, flow, &mut copier, shape, premise);
    }
    copier.finish(function);
    !chosen.is_empty()
}

/// The size of a nest that is small, has no call, and has a branch, a product or a wrap that may go.
fn candidate_size(function: &Function, flow: &Flow, shape: &LoopShape) -> Option<u32> {
    (!shape.stays_rolled(function)).then_some(())?;
    let (mut size, mut may_gain) = (0, shape.header != shape.latch);
    for value in shape.instructions(function, flow) {
        size += 1;
        match function.opcode(value) {
            _ if size > MOST_INSTRUCTIONS => return None,
            Opcode::Pure(Op::Mul) => may_gain = true,
            Opcode::Pure(Op::ZExt | Op::SExt) => {
                may_gain |= widens_wrapping(function, value, &|_| true);
            }
            Opcode::Pure(Op::Add | Op::PtrAdd) => {
                let [base, step] = function.operand_array(value);
                may_gain |= function.is_phi(base) && function.as_bits(step).is_none();
            }
            Opcode::Pure(_) | Opcode::Phi | Opcode::Jump | Opcode::Branch => {}
            Opcode::Load(how) | Opcode::Store(how) if how.is_plain() => {}
            _ => return None,
        }
    }
    may_gain.then_some(size)
}

fn premise(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    top: &LoopShape,
    is_first: bool,
) -> Option<Premise> {
    let wraps = |function: &Function| Wraps::of(function, flow, shapes, top).map(Premise::NoWrap);
    let Some(checks) = Checks::of(function, flow, shapes, top) else {
        // A counter that is extended for its test is not seen to count.
        let is_plain = top.exit.is_some() && !flow.loops.has_inner_loop(top.id);
        return is_plain.then(|| wraps(function))?;
    };
    let mut strides = SmallVec::new();
    for value in top.instructions(function, flow).filter(|_| is_first) {
        let stride = likely_unit_stride(function, flow, shapes, value);
        strides.extend(stride.filter(|each| !strides.contains(each)));
    }
    // A loop further in may have such a stride fixed.
    let varies = |&stride: &Value| top.defines(function, flow, stride);
    if strides.len() > MOST_STRIDES || strides.iter().any(varies) {
        return None;
    }
    if !checks.is_empty() || !strides.is_empty() {
        return Some(Premise::Usual(checks, strides));
    }
    if let Some(premise) = wraps(function) {
        return Some(premise);
    }
    let is_innermost = |&&block: &&_| {
        flow.loops
            .innermost(block)
            .is_some_and(|id| !flow.loops.has_inner_loop(id))
    };
    let branches = flow.loops.blocks(top.id).iter().filter(is_innermost);
    let branches = branches.map(|&block| function.terminator(block));
    (branches.filter(|&branch| function.opcode(branch) == Opcode::Branch))
        .map(|branch| function.operand(branch, 0))
        .find(|&condition| {
            !top.defines(function, flow, condition) && function.as_bits(condition).is_none()
        })
        .map(Premise::Either)
}

/// For an access of an innermost loop that no loop moves by a constant: what would make one do so.
/// Of several it gives the latest, since a descriptor lists its last dimension's stride last.
fn likely_unit_stride(
    function: &Function,
    flow: &Flow,
    shapes: &[LoopShape],
    access: Value,
) -> Option<Value> {
    function.opcode(access).access()?;
    let innermost = flow.loops.innermost(function.block_of(access)?)?;
    (!flow.loops.has_inner_loop(innermost)).then_some(())?;
    let bytes = i64::from(function.ty(data_of(function, access)).bytes());
    let (mut root, mut start, mut stride) =
        (function.operand(access, 0), Polynomial::default(), None);
    for id in std::iter::successors(Some(innermost), |&id| flow.loops.parent(id)) {
        let counters = LoopShape::find(shapes, id).map(|shape| Counters {
            function,
            flow,
            shape,
        });
        let Some(moved) = counters.and_then(|each| each.progression_past(root, &start)) else {
            break;
        };
        (moved.step.constant == 0).then_some(())?;
        if let [term] = &moved.step.terms[..]
            && let ([factor], true) = (&term.factors[..], term.coefficient == bytes)
        {
            stride = stride.max(Some(factor.value));
        }
        // What only an outer loop moves will not fill a vector.
        stride?;
        (root, start) = (moved.root, moved.start);
    }
    stride
}

fn version(
    function: &mut Function,
    flow: &Flow,
    copier: &mut Copier,
    shape: &LoopShape,
    premise: &Premise,
) {
    let b = &mut shape.before_loop(function);
    match premise {
        Premise::Usual(checks, strides) => {
            let mut guard = Guard::default();
            for test in checks.build(b, flow) {
                guard.require_frozen(b, test);
            }
            let mut assumed = SmallVec::<[(Value, Value); 4]>::new();
            for &stride in strides {
                let ty = b.ty(stride);
                let one = b.int(ty, 1);
                let is_one = b.compare(IntCondition::Eq, stride, one);
                guard.require_frozen(b, is_one);
                assumed.push((stride, one));
            }
            let holds = guard.holds(b);
            copier.copy(function, shape, holds, &assumed);
            for &(branch, truth) in &checks.exits {
                let truth = function.bits(Type::I1, truth.into());
                function.set_operand(copier.twin(branch), 0, truth);
            }
            if !checks.is_empty() {
                retire(function, flow, shape);
            }
        }
        Premise::NoWrap(wraps) => {
            let holds = wraps.build(b);
            copier.copy(function, shape, holds, &[]);
            wraps.promise(function, copier);
            retire(function, flow, shape);
        }
        &Premise::Either(condition) => {
            let holds = b.unary(Op::Freeze, condition);
            let [yes, no] = [1, 0].map(|truth| b.bits(Type::I1, truth));
            copier.copy(function, shape, holds, &[(condition, yes)]);
            for user in Vec::from_iter(shape.instructions(function, flow)) {
                for index in 0..function.operands(user).len() {
                    if function.operand(user, index) == condition {
                        function.set_operand(user, index, no);
                    }
                }
            }
        }
    }
}

/// Marks the loops of an original that should seldom run, so that later passes leave them small.
fn retire(function: &mut Function, flow: &Flow, top: &LoopShape) {
    for &block in flow.loops.blocks(top.id) {
        let header = flow.loops.innermost(block).map(|id| flow.loops.header(id));
        if header.is_some_and(|header| function.cfg().has_edge(block, header)) {
            function.set_flags(
                function.terminator(block),
                Flags::VECTORIZED | Flags::SELDOM,
            );
        }
    }
}
