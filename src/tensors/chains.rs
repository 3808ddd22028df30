//! Cuts long chains of updates to one tensor, on which the one-shot analysis takes cubic time.
//!
//! The analysis sees one update, the anchor, in the place of most of a chain. The links work on
//! the anchor's buffer, a few at a time, each few through a tensor that seems to be unrelated to
//! the rest. Nothing is copied that was not before.

use std::iter;

use melior::ir::{Attribute, BlockLike, TypeLike, ValueLike, operation::OperationLike};
use rustc_hash::FxHashMap;

use super::{
    edit::{self, Builder, Key, key, operation_key},
    fuse,
};
use crate::ops::{
    properties::{MlirBlockRef, Operand, Operation, Properties},
    structure::{ancestors, definition, descendants, name},
};

/// The links that the analysis sees at once.
const SEGMENT: usize = 12;

pub fn cut(function: Operation) {
    let owners = iter::once(function).chain(descendants(function));
    for block in Vec::from_iter(owners.flat_map(edit::blocks)) {
        let operations = edit::contents(block);
        if operations.len() > 2 * SEGMENT {
            for cuts in Chains::of(block, &operations).cuts() {
                hide(&cuts);
            }
        }
    }
}

/// For an operation that updates its destinations, the operand of the first.
fn first_destination(operation: Operation) -> Option<usize> {
    match name(operation) {
        "tensor.insert" | "tensor.insert_slice" | "vector.transfer_write" => Some(1),
        _ => fuse::count_reductions(operation)
            .map(|_| operation.operand_count() - operation.result_count()),
    }
}

/// The tensor that an update or a loop has made this one from.
pub fn earlier_state<'c>(tensor: Operand<'c>) -> Option<Operand<'c>> {
    let update = definition(tensor)?;
    let first = match name(update) {
        "scf.for" | "scf.forall" => update.operand_count() - update.result_count(),
        _ => first_destination(update)?,
    };
    Some(
        update.input(
            first
                + edit::results(update)
                    .iter()
                    .position(|&each| each == tensor)?,
        ),
    )
}

/// The tensor of the same shape that a result is likely to share its buffer with.
fn predecessor<'c>(operation: Operation<'c>, result: usize) -> Option<Operand<'c>> {
    if let Some(first) = first_destination(operation) {
        return Some(operation.input(first + result));
    }
    let is_static = edit::sizes(edit::results(operation)[result].r#type())
        .iter()
        .all(Option::is_some);
    match name(operation) {
        "scf.for" if is_static => Some(operation.input(3 + result)),
        "scf.if" if is_static => edit::blocks(operation).find_map(|arm| {
            let yielded = arm.terminator()?.input(result);
            let is_outside =
                |&value: &Operand| definition(value).is_none_or(|each| each.block() != Some(arm));
            iter::successors(Some(yielded), |&each| fuse::destination_of(each)).find(is_outside)
        }),
        _ => None,
    }
}

/// The tensors that a block's operations compute.
struct Chains<'c> {
    /// Each, with the position of its operation.
    tensors: Vec<(Operand<'c>, usize)>,
    /// The last update of each.
    next: FxHashMap<Key, (Operand<'c>, usize)>,
    /// The position of the last use of each, or of any alias but those along its chain.
    reach: FxHashMap<Key, usize>,
}

impl<'c> Chains<'c> {
    fn of(block: MlirBlockRef<'c>, operations: &[Operation<'c>]) -> Self {
        let (mut tensors, mut next) = (Vec::new(), FxHashMap::default());
        for (position, &operation) in operations.iter().enumerate() {
            for (index, result) in edit::results(operation).into_iter().enumerate() {
                if result.r#type().is_tensor() {
                    tensors.push((result, position));
                }
                if result.r#type().is_ranked_tensor() {
                    next.extend(
                        predecessor(operation, index).map(|old| (key(old), (result, position))),
                    );
                }
            }
        }
        let positions =
            FxHashMap::from_iter(operations.iter().copied().map(operation_key).zip(0..));
        let (mut reach, mut whole_reach) =
            (FxHashMap::default(), FxHashMap::<Key, usize>::default());
        for &(tensor, position) in tensors.iter().rev() {
            let update = next.get(&key(tensor)).map(|&(update, _)| update);
            let mut last = position;
            for (user, index) in edit::uses(tensor) {
                let Some(holder) = ancestors(user).find(|each| each.block() == Some(block)) else {
                    last = usize::MAX;
                    continue;
                };
                let mut aliases = edit::results(holder);
                if let Some(first) = first_destination(holder) {
                    let tied = index.checked_sub(first).filter(|_| user == holder);
                    aliases = Vec::from_iter(tied.and_then(|at| aliases.get(at).copied()));
                }
                // A buffer's uses are not followed.
                let of_alias = |alias| {
                    whole_reach
                        .get(&key(alias))
                        .copied()
                        .or(edit::is_buffer(alias).then_some(usize::MAX))
                };
                let others = aliases
                    .into_iter()
                    .filter(|&alias| Some(alias) != update)
                    .filter_map(of_alias);
                last = others.fold(last.max(positions[&operation_key(holder)]), usize::max);
            }
            reach.insert(key(tensor), last);
            whole_reach.insert(
                key(tensor),
                update.map_or(last, |update| last.max(whole_reach[&key(update)])),
            );
        }
        Self {
            tensors,
            next,
            reach,
        }
    }

    /// For each long chain, the tensors at which its segments meet, from its anchor on.
    fn cuts(mut self) -> Vec<Vec<Operand<'c>>> {
        let mut all = Vec::new();
        for &first in &self.tensors {
            let (mut cuts, mut length, mut reach) = (Vec::new(), 0, 0);
            for (tensor, position) in
                iter::successors(Some(first), |&(each, _)| self.next.remove(&key(each)))
            {
                length += 1;
                // The next segment overwrites what this one's tensors hold.
                if length > SEGMENT && (cuts.is_empty() || reach <= position) {
                    cuts.push(tensor);
                    (length, reach) = (0, 0);
                }
                reach = reach.max(self.reach[&key(tensor)]);
            }
            all.extend((cuts.len() > 1).then_some(cuts));
        }
        all
    }
}

fn hide<'c>(cuts: &[Operand<'c>]) {
    let after = |tensor| Builder::after(definition(tensor).expect("it is a result"));
    let (ty, builder) = (cuts[0].r#type(), after(cuts[0]));
    let strides = vec!["?"; edit::sizes(ty).len()].join(", ");
    let any_layout = Attribute::parse(builder.context, &format!("strided<[{strides}], offset: ?>"));
    let buffer_of = |builder: Builder<'c>, tensor| {
        builder.to_buffer(tensor, edit::buffer_type(ty, any_layout), false)
    };

    let users = Vec::from_iter(cuts.iter().map(|&each| edit::uses(each)));
    // As a write, it gets a buffer that nothing else needs. `tidy` erases it.
    let anchor = builder.overwrite(cuts[0], |old| old);
    let buffer = buffer_of(builder, anchor);
    for (index, (&tensor, users)) in cuts.iter().zip(users).enumerate() {
        let builder = if index == 0 { builder } else { after(tensor) };
        if index > 0 {
            builder.create(
                "memref.copy",
                &[buffer_of(builder, tensor), buffer],
                &[],
                &[],
            );
        }
        let renewed = if index + 1 < cuts.len() {
            builder.to_tensor(buffer, ty, true).output()
        } else {
            // As a read, it keeps other writes away from the buffer until here.
            buffer_of(builder, anchor);
            anchor
        };
        for (user, operand) in users {
            edit::set_operand(user, operand, renewed);
        }
    }
}
