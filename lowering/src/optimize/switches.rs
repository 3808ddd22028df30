//! Simplifies switches, and drops the ways that lead nowhere.
//!
//! A switch that makes one test becomes a branch. One that only picks small constants becomes a
//! lookup in a table, which is the bits of one integer.

use dialects::{IntCondition, Op, Type};
use smallvec::{SmallVec, smallvec};

use super::branches;
use crate::{
    analysis::KnownBits,
    cfg::{Block, Order},
    ir::{Builder, Function, Opcode, Position, SwitchId, Value},
};

/// The most cases that a switch may have for a closer look.
const MOST_CASES: usize = 64;
const MOST_CHOSEN: usize = 4;
/// How many values are followed back from a selector.
const MOST_SOURCES: usize = 96;

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, order: &Order) -> bool {
    let mut changed = false;
    for &block in order.blocks() {
        match function.opcode(function.terminator(block)) {
            Opcode::Branch => changed |= avoid_dead_end(function, block),
            Opcode::Switch(id) if function.switches[id].cases.len() <= MOST_CASES => {
                changed |= avoid_dead_end(function, block)
                    || make_branch(function, block, id).is_some()
                    || make_lookup(function, block, id).is_some()
                    || close_default(function, block, id).is_some();
            }
            _ => {}
        }
    }
    changed
}

/// Jumps to the one successor that is not a dead end.
fn avoid_dead_end(function: &mut Function, block: Block) -> bool {
    let successors = function.cfg().successors(block).iter().copied();
    let mut open = successors.filter(|&to| !function.is_dead_end(to));
    let (Some(only), None) = (open.next(), open.next()) else {
        return false;
    };
    branches::jump_only_to(function, block, only);
    true
}

/// Makes the default a dead end if the selector is always a case, as a state machine's state is.
fn close_default(function: &mut Function, block: Block, id: SwitchId) -> Option<()> {
    let (switch, default) = (
        function.terminator(block),
        function.cfg().successors(block)[0],
    );
    let table = &function.switches[id];
    if function.is_dead_end(default) || table.cases.iter().any(|case| case.1 == 0) {
        return None;
    }
    let mut sources: SmallVec<[Value; 16]> = smallvec![function.operand(switch, 0)];
    let mut visited = 0;
    while let Some(&source) = sources.get(visited) {
        visited += 1;
        let inputs = match function.opcode(source) {
            Opcode::Phi => function.operands(source),
            Opcode::Pure(Op::Select) => &function.operands(source)[1..],
            _ => {
                let known = KnownBits::of(function, source);
                let mut values = known.ones..=known.maximum(function.ty(source));
                values
                    .all(|bits| table.successor_for(bits) != 0)
                    .then_some(())?;
                continue;
            }
        };
        (sources.len() + inputs.len() <= MOST_SOURCES).then_some(())?;
        for input in inputs {
            if !sources.contains(input) {
                sources.push(*input);
            }
        }
    }
    let (dead_end, loc) = (function.add_block(), function.loc(switch));
    Builder::new(function, Position::End(dead_end), loc).terminate(Opcode::Unreachable, &[], &[]);
    function.redirect_edge(block, default, dead_end);
    Some(())
}

fn make_branch(function: &mut Function, block: Block, id: SwitchId) -> Option<()> {
    let switch = function.terminator(block);
    let (selector, table) = (function.operand(switch, 0), &function.switches[id]);
    let successors = SmallVec::<[Block; 4]>::from(function.cfg().successors(block));
    let only_case = |way: u32| {
        let mut cases = table.cases.iter().filter(|case| case.1 == way);
        let (first, second) = (cases.next()?, cases.next());
        second.is_none().then_some(first.0)
    };
    let (condition, ways) = if let Some([condition, a, b]) = function.matches(selector, Op::Select)
        && let Some((a, b)) = function.as_bits(a).zip(function.as_bits(b))
    {
        (condition, [a, b].map(|bits| table.successor_for(bits)))
    } else if let Some([flag]) = function.matches(selector, Op::ZExt)
        && function.ty(flag) == Type::I1
    {
        (flag, [1, 0].map(|bits| table.successor_for(bits)))
    } else {
        let (bits, ways) = match successors[..] {
            [_, _] => (only_case(1)?, [1, 0]),
            [default, _, _] if function.is_dead_end(default) => {
                let first = only_case(1).map(|bits| (bits, [1, 2]));
                first.or(only_case(2).map(|bits| (bits, [2, 1])))?
            }
            _ => return None,
        };
        let case = function.bits(function.ty(selector), bits);
        let mut builder = Builder::before(function, switch);
        (builder.compare(IntCondition::Eq, selector, case), ways)
    };
    let kept = ways.map(|way| successors[way]);
    if kept[0] == kept[1] {
        branches::jump_only_to(function, block, kept[0]);
        return Some(());
    }
    for &to in successors.iter().rev().filter(|to| !kept.contains(to)) {
        function.remove_edge(block, to);
    }
    function.set_opcode(switch, Opcode::Branch);
    function.set_operand(switch, 0, condition);
    if ways[0] > ways[1] {
        function.swap_successors(block);
    }
    Some(())
}

/// A switch whose ways do nothing but give constants to the phis of `join`.
pub(super) struct Choice {
    pub join: Block,
    /// The lowest case, and how many values there are from it to the highest.
    pub low: i64,
    pub count: u32,
    pub has_default: bool,
    /// For each phi, its bits for each of those values, and then for the default.
    pub columns: SmallVec<[(Value, Vec<u128>); 1]>,
}

impl Choice {
    pub fn of(function: &Function, block: Block, id: SwitchId, most: u128) -> Option<Self> {
        let (table, successors) = (&function.switches[id], function.cfg().successors(block));
        let ty = function.ty(function.operand(function.terminator(block), 0));
        // Each way, as the edge by which it reaches a block that does something.
        let last_edge = |to: Block| match function.opcode(function.first(to)?) {
            Opcode::Jump => Some((to, function.cfg().successors(to)[0])),
            _ => Some((block, to)),
        };
        let join = last_edge(*successors.get(1)?)?.1;
        let phis = function.phis(join).take(MOST_CHOSEN + 1).count();
        ((1..=MOST_CHOSEN).contains(&phis) && (8..=64).contains(&ty.bits())).then_some(())?;
        let values = || table.cases.iter().map(|case| ty.signed(case.0));
        let (low, high) = (values().min()?, values().max()?);
        let count = Some(high.abs_diff(low) + 1).filter(|&count| count <= most)?;
        let has_default = !function.is_dead_end(successors[0]);
        let column = |phi: Value| {
            let own = function.ty(phi);
            (!own.is_vector() && matches!(own.bits(), 1 | 8 | 16 | 32 | 64)).then_some(())?;
            let result = |way: usize| {
                let (from, _) = last_edge(successors[way]).filter(|&(_, to)| to == join)?;
                function.as_bits(function.incoming(phi, from))
            };
            let default = if has_default { result(0)? } else { 0 };
            let mut entries = vec![default; count as usize + 1];
            for &(bits, way) in table.cases.iter().filter(|case| case.1 != 0) {
                entries[ty.signed(bits).abs_diff(low) as usize] = result(way as usize)?;
            }
            Some((phi, entries))
        };
        Some(Self {
            join,
            low: low as i64,
            count: count as u32,
            has_default,
            columns: function.phis(join).map(column).collect::<Option<_>>()?,
        })
    }
}

fn make_lookup(function: &mut Function, block: Block, id: SwitchId) -> Option<()> {
    let switch = function.terminator(block);
    (function.switches[id].cases.len() >= 3).then_some(())?;
    let choice = Choice::of(function, block, id, 64)?;
    let (Choice { low, count, .. }, [(phi, entries)]) = (&choice, &choice.columns[..]) else {
        return None;
    };
    let (low, count, (&default, entries)) = (*low, *count, entries.split_last()?);
    let selector = function.operand(switch, 0);
    let (ty, selector_ty) = (function.ty(*phi), function.ty(selector));
    let width = entries.iter().fold(1, |all, entry| all | entry).ilog2() + 1;
    if ty.is_float() || count * width > 64 {
        return None;
    }
    let packed = (entries.iter().rev()).fold(0, |all, &entry| all << width | entry);
    let is_covered =
        low == 0 && KnownBits::of(function, selector).maximum(selector_ty) < count.into();

    let b = &mut Builder::before(function, switch);
    let index = b.binary_int(Op::Add, selector, low.wrapping_neg());
    let place = b.resize(index, Type::I64, Op::ZExt);
    let shift = b.binary_int(Op::Mul, place, width.into());
    let shift = b.binary_int(Op::And, shift, 63);
    let packed = b.bits(Type::I64, packed);
    let shifted = b.binary(Op::LShr, packed, shift);
    let entry = b.binary_int(Op::And, shifted, (1 << width) - 1);
    let mut found = b.resize(entry, ty, Op::ZExt);
    if choice.has_default && !is_covered {
        let (count, default) = (b.bits(selector_ty, count.into()), b.bits(ty, default));
        let is_listed = b.compare(IntCondition::Ult, index, count);
        found = b.select(is_listed, found, default);
    }
    jump_with(function, block, choice.join, &[(*phi, found)]);
    Some(())
}

/// Ends `block` with a jump to `join`, whose phis take these inputs.
pub(super) fn jump_with(
    function: &mut Function,
    block: Block,
    join: Block,
    inputs: &[(Value, Value)],
) {
    let terminator = function.terminator(block);
    function.remove_edges_from(block);
    function.set_opcode(terminator, Opcode::Jump);
    function.set_operands(terminator, &[]);
    function.add_edge(block, join);
    for &(phi, input) in inputs {
        function.push_operand(phi, input);
    }
}
