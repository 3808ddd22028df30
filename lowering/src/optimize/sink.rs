//! Code sinking: moves pure instructions down to where they run less often, or where selection can
//! fold them.

use dialects::Op;
use smallvec::SmallVec;

use super::{Limits, duplicate::copy_instruction};
use crate::{
    analysis::{Flow, block_of_use, first_after_phis},
    cfg::{Block, Loop, Loops},
    ir::{Function, Opcode, Position, Value, space},
};

/// How far a step is moved.
const REACH: usize = 12;

pub(super) fn run(function: &mut Function, flow: &Flow, limits: &Limits) {
    for &block in flow.order.blocks().iter().rev() {
        // With one way on, whatever follows runs as often.
        if function.cfg().successors(block).len() > 1 {
            let mut next = function.previous(function.terminator(block));
            let mut may_load = limits.has_divergent_branches;
            while let Some(value) = next {
                next = function.previous(value);
                may_load &= !function.opcode(value).has_effect();
                let is_load = may_load && reads_lds(function, value);
                let follows =
                    |home: &Block| !is_load || function.cfg().predecessors(*home) == [block];
                if (is_load || function.op(value).is_some())
                    && let Some(home) = colder_home(function, flow, value, block).filter(follows)
                {
                    let first = first_after_phis(function, home);
                    function.place(value, Position::Before(first));
                }
            }
        }
    }
    for &block in flow.order.blocks() {
        // A GPU branches on a mask, and repeats a scalar comparison by itself.
        if !limits.has_divergent_branches {
            bring_comparison_to_branch(function, block);
            step_counters_last(function, block);
        }
        if let Some(id) = flow.loops.headed_by(block) {
            step_pointers_last(function, &flow.loops, id);
        }
    }
}

/// A load from further away is better started early.
fn reads_lds(function: &Function, value: Value) -> bool {
    matches!(function.opcode(value), Opcode::Load(how) if how.is_plain() && how.space == space::LOCAL)
}

/// The one block that uses `value`, if it runs less often than `block`.
fn colder_home(function: &Function, flow: &Flow, value: Value, block: Block) -> Option<Block> {
    let mut homes = (function.uses(value)).map(|(user, i)| block_of_use(function, user, i));
    let home = homes.next().filter(|&home| home != block)?;
    if !homes.all(|other| other == home) {
        return None;
    }
    let around = flow.loops.innermost(home);
    if around.is_some_and(|id| !flow.loops.contains(id, block)) {
        return None;
    }
    let is_colder = if around == flow.loops.innermost(block) {
        function.cfg().predecessors(home).len() == 1
    } else {
        // A phi that outlives its next value costs a copy in every iteration.
        let is_phi = |&operand: &Value| function.is_phi(operand);
        !function.operands(value).iter().any(is_phi)
    };
    is_colder.then_some(home)
}

/// Repeats a comparison with a constant before its branch. Machines compare and branch as fast as
/// they test a saved condition, which takes an instruction to save and a register to keep.
fn bring_comparison_to_branch(function: &mut Function, block: Block) {
    let branch = function.terminator(block);
    if function.opcode(branch) != Opcode::Branch {
        return;
    }
    let condition = function.operand(branch, 0);
    if function.block_of(condition) == Some(block) && function.use_count(condition) == 1 {
        return;
    }
    if matches!(function.op(condition), Some(Op::ICmp(_)))
        && function.as_bits(function.operand(condition, 1)).is_some()
    {
        let copy = copy_instruction(function, condition, Position::Before(branch), |same| same);
        function.set_operand(branch, 0, copy);
        function.remove_if_dead(condition);
    }
}

/// Moves each input of the phis of `block`, if it only adds a constant, past the other uses of
/// what it adds to. The two can then share a register.
fn step_counters_last(function: &mut Function, block: Block) {
    let mut next = function.first(block);
    while let Some(phi) = next.filter(|&value| function.is_phi(value)) {
        next = function.next(phi);
        for column in 0..function.operands(phi).len() {
            let step = function.operand(phi, column);
            if !matches!(function.op(step), Some(Op::Add | Op::PtrAdd))
                || function.as_bits(function.operand(step, 1)).is_none()
            {
                continue;
            }
            let old = function.operand(step, 0);
            let uses = |user: Value, value| function.operands(user).contains(&value);
            let later = std::iter::successors(function.next(step), |&value| function.next(value));
            let unaffected = later.take(REACH).take_while(|&user| !uses(user, step));
            let last_use = unaffected.filter(|&user| uses(user, old)).last();
            if let Some(after) = last_use.and_then(|user| function.next(user))
                && !matches!(function.opcode(after), Opcode::CallResult(_))
            {
                function.place(step, Position::Before(after));
            }
        }
    }
}

/// Where a pointer's next value doubles as an address, gives the accesses a copy, which they fold.
/// The old and the new pointer are then never live together, and can share a register.
fn step_pointers_last(function: &mut Function, loops: &Loops, id: Loop) {
    let is_inside =
        |block: Option<Block>| block.and_then(|block| loops.innermost(block)) == Some(id);
    for phi in function
        .phis(loops.header(id))
        .collect::<SmallVec<[Value; 8]>>()
    {
        let is_step = |&next: &Value| match function.matches(next, Op::PtrAdd) {
            Some([base, step]) => base == phi && function.as_bits(step).is_some(),
            None => false,
        };
        let Some(next) = function.operands(phi).iter().copied().find(is_step) else {
            continue;
        };
        let accesses: SmallVec<[(Value, usize); 4]> = (function.uses(next))
            .filter(|&(user, index)| index == 0 && function.opcode(user).access().is_some())
            .filter(|&(user, _)| is_inside(function.block_of(user)))
            .collect();
        if accesses.is_empty() {
            continue;
        }
        for (access, index) in accesses {
            let address = copy_instruction(function, next, Position::Before(access), |same| same);
            function.set_operand(access, index, address);
        }
        let home = function.block_of(next).expect("the step is in a block");
        let is_later = |user| user == phi || function.block_of(user) != Some(home);
        if function.users(next).all(is_later) {
            let last = match SmallVec::<[_; 2]>::from_iter(function.uses(next).take(2))[..] {
                [(user, column)] if user == phi => block_of_use(function, phi, column),
                _ => home,
            };
            function.place(next, Position::Before(function.terminator(last)));
        }
    }
}
