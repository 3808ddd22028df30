//! Turns switches into a search tree, whose leaves test a range or a bit, or index a jump table.
//!
//! Each `Switch` that remains is dense: its `i64` operand is known to be less than the number of
//! its cases, which count up from zero.

use dialects::{IntCondition, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Selection, Selector};
use crate::{
    SourceLoc,
    analysis::KnownBits,
    cfg::{Block, Order},
    ir::{Builder, Function, Opcode, Position, SwitchId, SwitchTable, Value},
    mir::Reference,
    optimize::Members,
};

/// A table has at most so many entries for each range that it serves.
const SPARSEST_TABLE: u64 = 8;
/// The same where no other value can come, as for a computed `goto`: one table then needs no test.
const SPARSEST_UNTESTED_TABLE: u64 = 32;
const MOST_IN_SEQUENCE: usize = 3;

/// Consecutive values that go to one block.
#[derive(Clone, Copy)]
struct Range {
    low: i64,
    high: i64,
    to: Block,
}

/// Fewer ranges than `fewest_in_table` are tested faster than an indirect jump is taken.
pub fn lower_switches(function: &mut Function, fewest_in_table: usize) {
    if function.switches.is_empty() {
        return;
    }
    let fewest_in_table = match function.attributes.shuns_jump_tables {
        true => usize::MAX,
        false => fewest_in_table,
    };
    for block in function.blocks().collect::<Vec<_>>() {
        if let Opcode::Switch(id) = function.opcode(function.terminator(block)) {
            lower_switch(function, block, id, fewest_in_table);
        }
    }
    function.remove_unreachable_blocks(&Order::new(function.cfg()));
}

fn lower_switch(function: &mut Function, block: Block, id: SwitchId, fewest_in_table: usize) {
    let switch = function.terminator(block);
    let (selector, loc) = (function.operand(switch, 0), function.loc(switch));
    let successors = function.cfg().successors(block).to_vec();
    let ranges = ranges(&function.switches[id], function.ty(selector), &successors);
    let incoming = |to| {
        function
            .phis(to)
            .map(|phi| (phi, function.incoming(phi, block)))
            .collect()
    };
    let phi_inputs = successors.iter().map(|&to| (to, incoming(to))).collect();
    function.remove(switch);
    function.remove_edges_from(block);

    let default = successors[0];
    let sparsest = match function.is_dead_end(default) {
        true => SPARSEST_UNTESTED_TABLE,
        false => SPARSEST_TABLE,
    };
    let mut tree = Tree {
        function,
        selector,
        loc,
        default,
        phi_inputs,
    };
    let mut pending = vec![(block, &ranges[..])];
    while let Some((block, ranges)) = pending.pop() {
        if let Some(members) = members(ranges) {
            tree.test_bit(block, members, ranges[0].to);
        } else if ranges.len() >= fewest_in_table && is_dense(ranges, sparsest) {
            tree.index_table(block, ranges);
        } else if ranges.len() <= MOST_IN_SEQUENCE {
            tree.test_in_turn(block, ranges);
        } else {
            let (low, high) = ranges.split_at(split_point(ranges));
            let [below, above] = [(); 2].map(|()| tree.function.add_block());
            tree.branch(
                block,
                IntCondition::Slt,
                selector,
                high[0].low,
                [below, above],
            );
            pending.extend([(below, low), (above, high)]);
        }
    }
}

/// The cases that do not go to the default block, in rising order.
fn ranges(table: &SwitchTable, ty: Type, successors: &[Block]) -> Vec<Range> {
    let cases = table.cases.iter().filter(|&&(_, successor)| successor != 0);
    let mut ranges: Vec<_> = cases
        .map(|&(bits, successor)| {
            let value = ty.signed(bits) as i64;
            Range {
                low: value,
                high: value,
                to: successors[successor as usize],
            }
        })
        .collect();
    ranges.sort_unstable_by_key(|range| range.low);
    ranges.dedup_by(|next, range| {
        let continues = range.to == next.to && range.high + 1 == next.low;
        if continues {
            range.high = next.high;
        }
        continues
    });
    ranges
}

/// The cases as a set, if there are several, which are close and all go one way.
fn members(ranges: &[Range]) -> Option<Members> {
    let is_uniform = ranges.len() >= 3 && ranges.iter().all(|range| range.to == ranges[0].to);
    is_uniform.then(|| Members::of(ranges.iter().map(|range| (range.low, range.high))))?
}

fn is_dense(ranges: &[Range], sparsest: u64) -> bool {
    ranges[ranges.len() - 1].high.abs_diff(ranges[0].low) < sparsest * ranges.len() as u64
}

/// The widest gap in the middle three quarters, which tends to leave dense runs whole.
fn split_point(ranges: &[Range]) -> usize {
    let count = ranges.len();
    let gap = |at: usize| ranges[at].low.abs_diff(ranges[at - 1].high).ilog2();
    let candidates = count.div_ceil(8)..count - count / 8;
    let best = candidates.max_by_key(|&at| (gap(at), at.min(count - at)));
    best.expect("there are several ranges")
}

struct Tree<'f> {
    function: &'f mut Function,
    selector: Value,
    loc: SourceLoc,
    default: Block,
    /// What the phis of each of the switch's successors took from it.
    phi_inputs: FxHashMap<Block, SmallVec<[(Value, Value); 2]>>,
}

impl Tree<'_> {
    fn test_in_turn(&mut self, mut block: Block, ranges: &[Range]) {
        if ranges.is_empty() {
            return self.terminate(block, Opcode::Jump, &[], &[self.default]);
        }
        for (index, range) in ranges.iter().enumerate() {
            if index + 1 == ranges.len() && self.function.is_dead_end(self.default) {
                return self.terminate(block, Opcode::Jump, &[], &[range.to]);
            }
            let next = if index + 1 < ranges.len() {
                self.function.add_block()
            } else {
                self.default
            };
            if range.low == range.high {
                self.branch(
                    block,
                    IntCondition::Eq,
                    self.selector,
                    range.low,
                    [range.to, next],
                );
            } else {
                self.test_range(block, *range, next);
            }
            block = next;
        }
    }

    fn test_bit(&mut self, block: Block, members: Members, to: Block) {
        let within = Range {
            low: members.first,
            high: members.first + members.span(),
            to: self.function.add_block(),
        };
        let distance = self.test_range(block, within, self.default);
        let is_set = members.test(&mut self.at(within.to), distance, IntCondition::Ne);
        self.terminate(within.to, Opcode::Branch, &[is_set], &[to, self.default]);
    }

    fn index_table(&mut self, block: Block, ranges: &[Range]) {
        // A few entries more save a subtraction.
        let low = if (1..4).contains(&ranges[0].low) {
            0
        } else {
            ranges[0].low
        };
        let high = ranges[ranges.len() - 1].high;
        let jumper = self.function.add_block();
        let index = self.test_range(
            block,
            Range {
                low,
                high,
                to: jumper,
            },
            self.default,
        );
        let index = self.at(jumper).resize(index, Type::I64, Op::ZExt);

        let mut targets = vec![self.default; (high - low) as usize + 1];
        for range in ranges {
            targets[(range.low - low) as usize..=(range.high - low) as usize].fill(range.to);
        }
        let (mut successors, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut number = |to| {
            *numbers.entry(to).or_insert_with(|| {
                successors.push(to);
                successors.len() as u32 - 1
            })
        };
        let cases = (0..).zip(targets.into_iter().map(&mut number)).collect();
        let table = self.function.switches.push(SwitchTable { cases });
        self.terminate(jumper, Opcode::Switch(table), &[index], &successors);
    }

    /// Returns the selector's distance from the start of the range.
    fn test_range(&mut self, block: Block, range: Range, otherwise: Block) -> Value {
        let mut distance = self.selector;
        if range.low != 0 {
            distance = self
                .at(block)
                .binary_int(Op::Add, distance, range.low.wrapping_neg());
        }
        let highest = KnownBits::of(self.function, distance).maximum(self.function.ty(distance));
        if self.function.is_dead_end(otherwise) || highest <= range.high.abs_diff(range.low).into()
        {
            self.terminate(block, Opcode::Jump, &[], &[range.to]);
            return distance;
        }
        self.branch(
            block,
            IntCondition::Ule,
            distance,
            range.high - range.low,
            [range.to, otherwise],
        );
        distance
    }

    fn branch(
        &mut self,
        block: Block,
        test: IntCondition,
        value: Value,
        bound: i64,
        to: [Block; 2],
    ) {
        let bound = self.function.int(self.function.ty(value), bound);
        let condition = self.at(block).compare(test, value, bound);
        self.terminate(block, Opcode::Branch, &[condition], &to);
    }

    fn terminate(
        &mut self,
        block: Block,
        opcode: Opcode,
        operands: &[Value],
        successors: &[Block],
    ) {
        self.at(block).terminate(opcode, operands, successors);
        for inputs in successors.iter().filter_map(|to| self.phi_inputs.get(to)) {
            for &(phi, input) in inputs {
                self.function.push_operand(phi, input);
            }
        }
    }

    fn at(&mut self, block: Block) -> Builder<'_> {
        Builder::new(self.function, Position::End(block), self.loc)
    }
}

impl<T: Selection> Selector<'_, T> {
    /// The jump table for the dense switch that ends the current block.
    pub fn jump_table(&mut self, switch: SwitchId) -> Reference {
        let successors = self.function.cfg().successors(self.block);
        let cases = self.function.switches[switch].cases.iter();
        let targets = cases.map(|&(_, successor)| successors[successor as usize]);
        self.machine.data.jump_table(targets.collect())
    }
}
