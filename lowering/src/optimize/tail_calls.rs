//! Tail recursion elimination, and the duplication of returns.
//!
//! Front ends send every `return` of a function through one block. A call becomes a jump, and an
//! early way out does without a frame, only once it has a return of its own.

use dialects::{Flags, Op};
use smallvec::{SmallVec, smallvec};

use crate::{
    analysis::first_after_phis,
    cfg::{Block, Order},
    ir::{Builder, Callee, Function, Opcode, Passing, Position, Symbols, Value},
};

/// How many blocks of nothing but phis may lie on the way to a return.
const LONGEST_WAY_OUT: usize = 5;
/// Each costs an epilogue, if the frame turns out to be needed.
const MOST_EARLY_EXITS: usize = 4;

type Results = SmallVec<[Value; 2]>;

/// What the function returns after the edge, if it does nothing else first.
fn results_past(function: &Function, from: Block, to: Block) -> Option<Results> {
    let (mut way, mut last): (SmallVec<[Block; 8]>, _) = (smallvec![from], to);
    loop {
        way.push(last);
        match function.opcode(first_after_phis(function, last)) {
            Opcode::Return => break,
            Opcode::Jump if way.len() <= LONGEST_WAY_OUT => {
                last = function.cfg().successors(last)[0];
            }
            _ => return None,
        }
    }
    let mut results = Results::from(function.operands(function.terminator(last)));
    for edge in way.windows(2).rev() {
        for result in &mut results {
            if function.is_phi(*result) && function.block_of(*result) == Some(edge[1]) {
                *result = function.incoming(*result, edge[0]);
            }
        }
    }
    Some(results)
}

/// The same for the end of `block`.
fn results_after(function: &Function, block: Block) -> Option<Results> {
    let end = function.terminator(block);
    match function.opcode(end) {
        Opcode::Return => Some(function.operands(end).into()),
        Opcode::Jump => results_past(function, block, function.cfg().successors(block)[0]),
        _ => None,
    }
}

fn return_from(function: &mut Function, block: Block, results: &[Value]) {
    let end = function.terminator(block);
    function.remove_edges_from(block);
    function.set_opcode(end, Opcode::Return);
    function.set_operands(end, results);
}

/// The call that `value` comes right after, but for its results.
fn call_before(function: &Function, value: Value) -> Option<Value> {
    let mut earlier = std::iter::successors(function.previous(value), |&v| function.previous(v));
    let found = earlier.find(|&v| !matches!(function.opcode(v), Opcode::CallResult(_)))?;
    matches!(function.opcode(found), Opcode::Call(_)).then_some(found)
}

fn gives(function: &Function, call: Value, results: &[Value]) -> bool {
    let given = function.call_results(call).map(|(_, result)| result);
    given.eq(results.iter().copied())
}

/// Gives tail calls, and the ways out that come before any call, returns of their own. Returns
/// whether anything changed.
pub(super) fn duplicate_returns(function: &mut Function, order: &Order) -> bool {
    if function.calls.is_empty() || order.blocks().len() == 1 {
        return false;
    }
    let (mut changed, mut lends_frame) = (false, None);
    let (mut is_early, mut early_edges) = (function.cfg().block_table::<bool>(), Vec::new());
    for &block in order.blocks() {
        let is_call = |value| matches!(function.opcode(value), Opcode::Call(_));
        is_early[block] = (function.cfg().predecessors(block).iter()).all(|&from| is_early[from])
            && !function.instructions(block).any(is_call);
        if is_early[block] {
            early_edges.extend((function.cfg().successors(block).iter()).map(|&to| (block, to)));
        } else if let end = function.terminator(block)
            && function.opcode(end) == Opcode::Jump
            && let Some(call) = call_before(function, end)
            && let Some(results) = results_after(function, block)
            && gives(function, call, &results)
            && !*lends_frame.get_or_insert_with(|| function.lends_frame())
        {
            return_from(function, block, &results);
            changed = true;
        }
    }
    let exits = (early_edges.into_iter())
        .filter(|&(_, to)| !is_early[to] && function.cfg().predecessors(to).len() > 1)
        .filter_map(|(from, to)| Some((from, to, results_past(function, from, to)?)));
    for (from, to, results) in Vec::from_iter(exits.take(MOST_EARLY_EXITS)) {
        let own = function.split_edge(from, to);
        return_from(function, own, &results);
        changed = true;
    }
    changed
}

/// A call of the function itself, after which it returns.
struct Recursion {
    call: Value,
    /// What combines the call's result with another value first, as in `n * factorial(n - 1)`.
    combination: Option<Value>,
}

/// The number that leaves the other operand as it is, if the order of `op` is free.
fn identity(op: Op) -> Option<i64> {
    match op {
        Op::Add | Op::Or | Op::Xor => Some(0),
        Op::Mul => Some(1),
        _ => None,
    }
}

impl Recursion {
    fn ending(function: &Function, block: Block) -> Option<Self> {
        let end = function.terminator(block);
        let last = function.previous(end)?;
        let combination = function.op(last).and_then(identity).map(|_| last);
        let call = call_before(function, combination.unwrap_or(end))?;
        let Opcode::Call(id) = function.opcode(call) else {
            return None;
        };
        let site = &function.calls[id];
        let is_own = site.callee == Callee::Symbol(function.symbol)
            && !site.marks.keeps_caller
            && site.signature.agrees_with(&function.signature);
        let results = is_own.then(|| results_after(function, block))??;
        let fits = match combination {
            None => gives(function, call, &results),
            Some(last) => {
                let [a, b] = function.operand_array(last);
                let is_result = |operand| gives(function, call, &[operand]);
                results[..] == [last]
                    && function.calls[id].signature.results.len() == 1
                    && is_result(a) != is_result(b)
            }
        };
        fits.then_some(Self { call, combination })
    }
}

/// Turns a function's tail calls of itself into a loop. Returns whether anything changed.
pub(super) fn eliminate_recursion(function: &mut Function, symbols: &Symbols) -> bool {
    let own = Callee::Symbol(function.symbol);
    let (attributes, signature) = (&function.attributes, &function.signature);
    if !function.calls.values().any(|site| site.callee == own)
        || !symbols[function.symbol].is_definitive()
        || attributes.is_reentered
        || attributes.shuns_tail_calls
        || signature.named_parameters.is_some()
        // What `noalias` promises holds for one call.
        || (signature.parameters.iter()).any(|p| p.no_alias || p.passing != Passing::Value)
        || function.lends_frame()
    {
        return false;
    }
    let ending = |block| Recursion::ending(function, block);
    let mut sites = Vec::from_iter(function.blocks().filter_map(ending));
    let op_of = |site: &Recursion| function.op(site.combination?);
    let op = sites.iter().find_map(op_of);
    sites.retain(|site| op_of(site).is_none_or(|own| Some(own) == op));
    if sites.is_empty() {
        return false;
    }
    function.forget_alias_scopes();
    let (header, carried) = add_header(function);
    let total = op.map(|op| {
        let ty = function.signature.results[0].ty;
        let start = function.int(ty, identity(op).expect("it was chosen for that"));
        function.add_phi(header, ty, &[start])
    });
    for site in sites {
        let block = function.block_of(site.call).expect("it is in a block");
        let end = function.terminator(block);
        function.remove_edges_from(block);
        function.set_opcode(end, Opcode::Jump);
        function.set_operands(end, &[]);
        function.add_edge(block, header);
        for &(index, phi) in &carried {
            function.push_operand(phi, function.operand(site.call, index));
        }
        let results = Results::from_iter(function.call_results(site.call).map(|each| each.1));
        if let Some(total) = total {
            function.push_operand(total, site.combination.unwrap_or(total));
        }
        if let Some(combination) = site.combination {
            // In another order the steps may wrap.
            function.set_flags(combination, Flags::NONE);
        }
        for result in results {
            // Only the combination, and blocks that are now cut off, still read it.
            let stand_in = total.unwrap_or_else(|| function.undefined(function.ty(result)));
            function.replace_uses(result, stand_in);
            function.remove(result);
        }
        function.remove(site.call);
    }
    if let Some((op, total)) = op.zip(total) {
        let is_return = |&end: &Value| function.opcode(end) == Opcode::Return;
        let ends = function.blocks().map(|block| function.terminator(block));
        for exit in Vec::from_iter(ends.filter(is_return)) {
            let last = function.operand(exit, 0);
            let whole = Builder::before(function, exit).binary(op, total, last);
            function.set_operand(exit, 0, whole);
        }
    }
    true
}

/// Moves all but the parameters to a new block, which has a phi for each, by its index.
fn add_header(function: &mut Function) -> (Block, Vec<(usize, Value)>) {
    let parameters = Vec::from_iter(function.parameter_values());
    let first = function.instructions(Block::ENTRY).nth(parameters.len());
    let first = first.expect("a terminator follows");
    let (header, loc) = (function.add_block(), function.loc(first));
    function.move_tail(first, header);
    Builder::new(function, Position::End(Block::ENTRY), loc).jump(header);
    let carry = |(index, parameter)| {
        let phi = function.add_phi(header, function.ty(parameter), &[]);
        function.replace_uses(parameter, phi);
        function.push_operand(phi, parameter);
        (index, phi)
    };
    (header, parameters.into_iter().map(carry).collect())
}
