//! Static block frequencies: how often each block runs, guessed from hints, loops and conditions.

use cranelift_entity::SecondaryMap;
use dialects::IntCondition;

use super::Comparison;
use crate::{
    cfg::{Block, Loop, Loops},
    ir::{Function, Opcode},
};

/// How often a loop's header runs each time that the loop is entered.
const ROUNDS: f32 = 12.0;
/// The odds of a way out of a branch, beside an ordinary one.
const COLD_ODDS: f32 = 1.0 / 1024.0;
const EXIT_ODDS: f32 = 1.0 / ROUNDS;
const SPECIAL_VALUE_ODDS: f32 = 0.6;
const CALL_ODDS: f32 = 0.5;
const CALL_REACH: usize = 16;
/// It keeps the sums of a deep nest finite.
const HIGHEST: f32 = 1e24;

/// The blocks that are only reached against a hint, or on the way to a trap or an abort.
/// `order` is a reverse postorder.
pub fn cold_blocks(function: &Function, order: &[Block]) -> SecondaryMap<Block, bool> {
    let cfg = function.cfg();
    let mut is_cold = cfg.block_table::<bool>();
    for &block in order.iter().rev() {
        is_cold[block] = match cfg.successors(block) {
            [] => function.opcode(function.terminator(block)) == Opcode::Unreachable,
            successors => successors.iter().all(|&to| is_cold[to]),
        };
    }
    // A function that never returns has nothing better to do.
    if is_cold[Block::ENTRY] {
        is_cold.clear();
    }
    let mut is_reached = cfg.block_table::<bool>();
    is_reached[Block::ENTRY] = true;
    for &block in order {
        is_cold[block] |= !is_reached[block];
        let rare = function.rare_successor(block);
        for (index, &to) in cfg.successors(block).iter().enumerate() {
            is_reached[to] |= !is_cold[block] && rare != Some(index);
        }
    }
    is_cold
}

#[derive(Clone, Default)]
pub struct Frequencies {
    /// For each call of the function.
    pub runs: SecondaryMap<Block, f32>,
    pub is_cold: SecondaryMap<Block, bool>,
}

/// A loop that the sweep is in.
struct OpenLoop {
    id: Loop,
    entries: f32,
    /// Where its exits start among those of all open loops.
    first_exit: usize,
}

impl Frequencies {
    /// No edge may be critical, so that an edge runs as often as the rarer of its two ends.
    pub fn new(function: &Function, loops: &Loops) -> Self {
        let mut this = Self {
            runs: function.cfg().block_table(),
            is_cold: cold_blocks(function, loops.nested_order()),
        };
        this.runs[Block::ENTRY] = 1.0;
        let mut is_done = function.cfg().block_table::<bool>();
        let (mut open, mut exits) = (Vec::<OpenLoop>::new(), Vec::<Block>::new());
        for &block in loops.nested_order() {
            while let Some(left) = open.pop_if(|inner| !loops.contains(inner.id, block)) {
                // A loop is left as often as it is entered.
                let own = exits.split_off(left.first_exit);
                let total: f32 = own.iter().map(|&exit| this.runs[exit]).sum();
                for exit in own {
                    this.runs[exit] = this.runs[exit] / total.max(f32::MIN_POSITIVE) * left.entries;
                    let goes_further = |outer: &OpenLoop| !loops.contains(outer.id, exit);
                    exits.extend(open.last().is_some_and(goes_further).then_some(exit));
                }
            }
            if let Some(id) = loops.headed_by(block) {
                open.push(OpenLoop {
                    id,
                    entries: this.runs[block],
                    first_exit: exits.len(),
                });
                this.runs[block] = (this.runs[block] * ROUNDS).min(HIGHEST);
            }
            is_done[block] = true;
            let successors = function.cfg().successors(block);
            let leaves = |to| {
                open.last()
                    .is_some_and(|inner| !loops.contains(inner.id, to))
            };
            let special = way_of_special_value(function, block);
            let odds = |index: usize| match successors[index] {
                to if this.is_cold[to] && !this.is_cold[block] => COLD_ODDS,
                to if leaves(to) => EXIT_ODDS,
                to if successors.len() == 2
                    && special.is_none_or(|way| way == index)
                    && calls(function, to) =>
                {
                    CALL_ODDS
                }
                _ if special == Some(index) => SPECIAL_VALUE_ODDS,
                _ => 1.0,
            };
            let share = this.runs[block] / (0..successors.len()).map(odds).sum::<f32>();
            for (index, &to) in successors
                .iter()
                .enumerate()
                .filter(|(_, to)| !is_done[**to])
            {
                this.runs[to] += share * odds(index);
                exits.extend(leaves(to).then_some(to));
            }
        }
        this
    }
}

/// Whether `block` soon makes a call, as a slow path does.
fn calls(function: &Function, block: Block) -> bool {
    let mut start = function.instructions(block).take(CALL_REACH);
    !function.calls.is_empty() && start.any(|v| matches!(function.opcode(v), Opcode::Call(_)))
}

/// The way that a branch takes when two addresses or variables are equal, or when one is negative.
fn way_of_special_value(function: &Function, block: Block) -> Option<usize> {
    let branch = function.terminator(block);
    if function.opcode(branch) != Opcode::Branch {
        return None;
    }
    let test = Comparison::of(function, function.operand(branch, 0), true)?;
    // A tag is as likely to have the value that is asked for as not.
    let is_tag = function.ty(test.left).bits() < 64 && function.as_bits(test.right).is_some();
    match (test.condition, function.as_signed(test.right)) {
        (IntCondition::Eq | IntCondition::Ne, _) if is_tag => None,
        (IntCondition::Eq, _) | (IntCondition::Slt, Some(0 | 1)) => Some(0),
        (IntCondition::Ne, _) | (IntCondition::Sgt, Some(-1 | 0)) => Some(1),
        _ => None,
    }
}
