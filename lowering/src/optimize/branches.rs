//! CFG simplification: deletes unreachable blocks, bypasses empty ones, and merges chains.

use smallvec::SmallVec;

use crate::{
    analysis::Flow,
    cfg::{Block, Order},
    ir::{Function, Opcode, Value},
};

impl Flow {
    /// Cleans up the branches first.
    pub(super) fn tidied(function: &mut Function) -> Self {
        let order = Order::new(function.cfg());
        if tidy_in(function, &order) {
            Self::new(function)
        } else {
            Self::in_order(function, order)
        }
    }
}

/// Returns whether anything changed.
pub(super) fn tidy(function: &mut Function) -> bool {
    function.cfg().block_count() > 1 && tidy_in(function, &Order::new(function.cfg()))
}

/// The same, given the blocks' present order.
pub(super) fn tidy_in(function: &mut Function, order: &Order) -> bool {
    let mut changed = function.remove_unreachable_blocks(order);
    for &block in order.blocks() {
        changed |= remove_trivial_phis(function, block);
    }
    // Backwards, so that an edge moves once however long the run of empty blocks is.
    for &block in order.blocks()[1..].iter().rev() {
        changed |= bypass_if_empty(function, block);
    }
    for &block in order.blocks() {
        while function.first(block).is_some() && absorb_successor(function, block) {
            changed = true;
        }
    }
    changed
}

/// Turns the terminator of `block` into a jump to one of its successors.
pub(super) fn jump_only_to(function: &mut Function, block: Block, kept: Block) {
    let successors = SmallVec::<[Block; 4]>::from_slice(function.cfg().successors(block));
    for successor in successors.into_iter().rev() {
        if successor != kept {
            function.remove_edge(block, successor);
        }
    }
    let terminator = function.terminator(block);
    let condition = function.operands(terminator).first().copied();
    function.set_opcode(terminator, Opcode::Jump);
    function.set_operands(terminator, &[]);
    if let Some(condition) = condition {
        function.remove_if_dead(condition);
    }
}

/// The one value other than itself that `phi` takes.
pub(super) fn only_incoming(function: &Function, phi: Value) -> Option<Value> {
    let mut others = function.operands(phi).iter().filter(|&&value| value != phi);
    let first = others.next()?;
    others.all(|other| other == first).then_some(*first)
}

fn remove_trivial_phis(function: &mut Function, block: Block) -> bool {
    let mut changed = false;
    let mut next = function.first(block);
    while let Some(phi) = next.filter(|&value| function.is_phi(value)) {
        next = function.next(phi);
        if let Some(value) = only_incoming(function, phi) {
            function.replace_uses(phi, value);
            function.remove(phi);
            changed = true;
        }
    }
    changed
}

/// Sends the predecessors of a block that only jumps straight to where it goes.
fn bypass_if_empty(function: &mut Function, block: Block) -> bool {
    let jump = function.first(block).expect("a reachable block has an end");
    if function.opcode(jump) != Opcode::Jump {
        return false;
    }
    let to = function.cfg().successors(block)[0];
    if to == block {
        return false;
    }
    let column = function.cfg().predecessor_index(block, to);
    let incoming: SmallVec<[(Value, Value); 8]> = (function.phis(to))
        .map(|phi| (phi, function.operand(phi, column)))
        .collect();
    let mut changed = false;
    for from in SmallVec::<[Block; 4]>::from_slice(function.cfg().predecessors(block)) {
        if !function.cfg().has_edge(from, to) {
            function.redirect_edge(from, block, to);
            for &(phi, value) in &incoming {
                function.push_operand(phi, value);
            }
            changed = true;
        } else if function.cfg().successors(from).len() == 2
            && (incoming.iter()).all(|&(phi, value)| function.incoming(phi, from) == value)
        {
            // The condition stays for now: deleting it could delete one of the phis.
            function.remove_edge(from, block);
            let branch = function.terminator(from);
            function.set_opcode(branch, Opcode::Jump);
            function.set_operands(branch, &[]);
            changed = true;
        }
    }
    if function.cfg().predecessors(block).is_empty() {
        function.remove_edge(block, to);
        function.remove(jump);
    }
    changed
}

/// Appends the only successor of `block` to it, if nothing else leads there.
pub(super) fn absorb_successor(function: &mut Function, block: Block) -> bool {
    let &[next] = function.cfg().successors(block) else {
        return false;
    };
    if next == block || function.cfg().predecessors(next).len() != 1 {
        return false;
    }
    remove_trivial_phis(function, next);
    function.remove_edge(block, next);
    function.remove(function.terminator(block));
    let first = function.first(next).expect("a block has an end");
    function.move_tail(first, block);
    true
}
