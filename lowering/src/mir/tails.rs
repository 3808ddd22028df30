//! Saves jumps in allocated code, by speculating an arm's moves and by tail duplication.

use smallvec::SmallVec;

use super::{FrameState, Function, Inst, Operand, PhysReg, Properties, Role, pseudo};
use crate::cfg::Block;

const MOST_SPECULATED: usize = 2;
/// How far into the other arm a register is followed.
const REACH: usize = 12;
/// With its branches. A dispatch through a table is longer, and gains more.
const LONGEST_TAIL: usize = 6;
const LONGEST_DISPATCH: usize = 10;
/// A copy is made for a jump that has at least this share of the tail's runs.
const LEAST_SHARE: f32 = 1.0 / 64.0;

/// Where `inst` goes, if it is an unconditional jump.
pub(super) fn jump_target(function: &Function, inst: Inst) -> Option<Block> {
    (inst.opcode == pseudo::JUMP).then(|| function.operands(inst)[0].as_block())?
}

/// Whether `inst` reads `register`, and whether it writes it.
fn touches(function: &Function, inst: Inst, register: PhysReg) -> [bool; 2] {
    let registers = function.operands(inst).iter().filter_map(|o| o.as_reg());
    let covering = registers.filter(|&reg| {
        reg.phys.bank == register.bank && function.span_of(reg).contains(register.index)
    });
    covering.fold([false; 2], |[reads, writes], reg| {
        let is_swapped = inst.opcode == pseudo::SWAP;
        [
            reads || is_swapped || reg.role == Role::Use,
            writes || is_swapped || reg.role != Role::Use,
        ]
    })
}

/// Whether `inst` becomes one with the reload before it.
fn reads_in_place(function: &Function, inst: Inst) -> bool {
    let mut registers = function.operands(inst).iter().filter_map(|o| o.as_reg());
    registers.any(|reg| reg.phys.index == PhysReg::IN_MEMORY)
}

/// Where one arm of a diamond only sets registers that the other overwrites, sets them before the
/// branch. The other arm then needs no jump around it.
pub(super) fn speculate_moves(function: &mut Function) {
    for position in 0..function.layout.len() {
        let head = function.layout[position];
        if let &[a, b] = function.cfg.successors(head)
            && let [_] = function.cfg.successors(a)
            && function.cfg.successors(a) == function.cfg.successors(b)
            && (function.frequencies.as_ref()).is_some_and(|f| !f.is_cold[a] && !f.is_cold[b])
        {
            speculate(function, head, a, b).or_else(|| speculate(function, head, b, a));
        }
    }
}

fn speculate(function: &mut Function, head: Block, arm: Block, other: Block) -> Option<()> {
    let (_, moves) = function.blocks[arm].split_last()?;
    (1..=MOST_SPECULATED).contains(&moves.len()).then_some(())?;
    let end = function.terminators_start(head);
    let mut may_precede_test =
        end > 0 && function.info(function.blocks[head][end - 1]).status_writes != 0;
    for &inst in moves {
        let (to, from) = match *function.operands(inst) {
            [Operand::Reg(to), Operand::Reg(from)] if inst.opcode == pseudo::MOVE => {
                (to.phys, Some(from.phys))
            }
            [Operand::Reg(to), Operand::Imm(_)]
                if function.info(inst).is(Properties::REMATERIALIZABLE) =>
            {
                (to.phys, None)
            }
            _ => return None,
        };
        let is_apart = |&each: &Inst| {
            touches(function, each, to) == [false; 2]
                && from.is_none_or(|from| !touches(function, each, from)[1])
                && !function.info(each).is(Properties::CALL)
                && !reads_in_place(function, each)
        };
        let first_touch = (function.blocks[other].iter().take(REACH))
            .map(|&each| touches(function, each, to))
            .find(|&how| how != [false; 2]);
        let is_safe = first_touch == Some([false, true])
            && function.info(inst).status_writes == 0
            && (function.operands(inst).iter().filter_map(|o| o.as_reg()))
                .all(|reg| function.size_of(reg) == 1)
            && !reads_in_place(function, inst)
            && function.blocks[head][end..].iter().all(is_apart);
        is_safe.then_some(())?;
        may_precede_test = may_precede_test && is_apart(&function.blocks[head][end - 1]);
    }
    // A comparison runs as one with the branch that follows it.
    let (at, count) = (end - usize::from(may_precede_test), moves.len());
    let moves = SmallVec::<[Inst; 2]>::from_iter(function.blocks[arm].drain(..count));
    function.blocks[head].splice(at..at, moves);
    Some(())
}

/// Replaces a jump with a copy of the short block that it leads to, if that ends in a branch that
/// is usually taken too. The blocks are in their final order, and none falls through yet.
pub(super) fn duplicate(function: &mut Function, is_frameless: bool) {
    let mut follower = function.cfg.block_table::<Option<Block>>();
    for pair in function.layout.windows(2) {
        follower[pair[0]] = Some(pair[1]);
    }
    for position in (0..function.layout.len()).rev() {
        let block = function.layout[position];
        // A latch, and then the dispatch that it goes back to.
        for _ in 0..2 {
            let start = function.terminators_start(block);
            let [jump] = function.blocks[block][start..] else {
                break;
            };
            let Some(tail) = jump_target(function, jump).filter(|&to| {
                Some(to) != follower[block]
                    && is_worth_copying(function, block, (to, follower[to]), is_frameless)
            }) else {
                break;
            };
            function.blocks[block].pop();
            for index in 0..function.blocks[tail].len() {
                let copy = function.copy(function.blocks[tail][index]);
                function.blocks[block].push(copy);
            }
        }
    }
}

fn is_worth_copying(
    function: &Function,
    from: Block,
    (tail, follower): (Block, Option<Block>),
    is_frameless: bool,
) -> bool {
    let (code, state) = (&function.blocks[tail], function.frame.state_in(tail));
    let Some((frequencies, &last)) = function.frequencies.as_ref().zip(code.last()) else {
        return false;
    };
    if tail == from
        || code.len() > LONGEST_DISPATCH
        || state == FrameState::Opens
        || frequencies.is_cold[from]
        || frequencies.runs[from] < LEAST_SHARE * frequencies.runs[tail]
        || code
            .iter()
            .any(|&inst| function.info(inst).is(Properties::CALL))
    {
        return false;
    }
    let successors = function.cfg.successors(tail);
    if successors.is_empty() {
        return code.len() <= LONGEST_TAIL / 2 && (is_frameless || state == FrameState::Absent);
    }
    let Some(around) = function.loops.innermost(from) else {
        return false;
    };
    if jump_target(function, last).is_none() {
        return true;
    }
    // Where the tail goes on to the block that follows it, a copy would only move the jump.
    let ends = &code[function.terminators_start(tail)..];
    let mut targets = (ends.iter()).filter_map(|&inst| function.operands(inst).last()?.as_block());
    let header = function.loops.header(around);
    code.len() <= LONGEST_TAIL
        && function.loops.innermost(tail) == Some(around)
        && targets.any(|to| {
            Some(to) != follower
                && (to == header || frequencies.runs[to] >= 0.9 * frequencies.runs[header])
                && function.loops.contains(around, to)
        })
}
