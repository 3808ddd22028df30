//! Runs the folder and the rules on MLIR's operations.

use dialects::{
    Constant, Type,
    rules::{self, Remark},
    semantics,
};
use lowering::Target;
use melior::{
    IrRewriter, RewriterBase,
    ir::{Attribute, OperationRef, Value, ValueLike, operation::OperationLike},
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::{
    explain,
    graph::{Classifier, MlirGraph, Vocabulary},
    ops::{self, structure},
};

/// The result of `operation` on constant operands, if it is known exactly.
pub fn fold<'c>(
    classifier: &Classifier,
    operation: OperationRef<'c, '_>,
    attributes: impl Iterator<Item = Attribute<'c>>,
) -> Option<Attribute<'c>> {
    let read = |(operand, attribute): (Value, Attribute)| {
        let ty = ops::ty(operand.r#type())?;
        Some((ty, ops::constant(attribute, ty)?))
    };
    let constants = operation.operands().zip(attributes).map(read);
    let constants: SmallVec<[(Type, Constant); 3]> = constants.collect::<Option<_>>()?;
    let operands: SmallVec<[_; 3]> = constants.iter().map(|(ty, bits)| (*ty, bits)).collect();
    let result_type = structure::result(operation).r#type();
    let result = semantics::evaluate(classifier.op(operation)?, ops::ty(result_type)?, &operands)?;
    explain::remark(&Remark::fired(operation, "fold_constants"));
    Some(ops::constant_attribute(result_type, &result))
}

/// What the first rule that fires makes of `root`.
pub fn rewrite<'c, 'a>(
    classifier: &'a Classifier,
    rewriter: RewriterBase<'c, 'a>,
    root: OperationRef<'c, 'a>,
    target: Option<&dyn Target>,
) -> Option<Value<'c, 'a>> {
    let mut graph = MlirGraph::new(classifier, rewriter, root, Vocabulary::Own);
    let value = graph.root();
    let rewrite = rules::rewrite_named(&mut graph, value, target.map(Target::costs))?;
    explain::remark(&Remark::fired(root, rewrite.rule));
    Some(graph.keep(rewrite.replacement))
}

/// Says why rules did not fire inside `scope`, which they have finished with.
pub fn explain_near_misses(
    classifier: &Classifier,
    scope: OperationRef,
    target: Option<&dyn Target>,
) {
    let owner = IrRewriter::from_op(scope);
    let operations = structure::descendants(scope).into_iter();
    for root in operations.filter(|&operation| super::convert::is_ours(operation)) {
        let graph = MlirGraph::new(classifier, owner.as_rewriter_base(), root, Vocabulary::Own);
        if let Some(miss) = rules::near_miss(&graph, graph.root(), target.map(Target::costs)) {
            explain::remark(&miss.relocated(|node| MlirGraph::definition(node).unwrap_or(root)));
        }
    }
}

/// Merges our equal operations within each block. MLIR's CSE is quadratic in a block's loads.
///
/// Divisions by one value count on it to share a reciprocal. And a chain that is computed twice
/// would be split twice, and its halves then never shared.
pub fn merge_equal(classifier: &Classifier, scope: OperationRef) {
    let owner = IrRewriter::from_op(scope);
    let rewriter = owner.as_rewriter_base();
    let mut seen = FxHashMap::default();
    let operations = structure::descendants(scope).into_iter();
    for operation in operations.filter(|&operation| super::convert::is_ours(operation)) {
        let Some(op) = classifier.op(operation) else {
            continue;
        };
        let operands: SmallVec<[_; 3]> = operation.operands().map(|v| v.to_raw().ptr).collect();
        let block = operation.block().map(|block| block.to_raw().ptr);
        let key = (block, op, classifier.reader.flags(operation), operands);
        let first = *seen.entry(key).or_insert(operation);
        if first != operation {
            rewriter.replace_all_uses_with(structure::result(operation), structure::result(first));
            rewriter.erase_op(operation);
        }
    }
}

/// Splits each long chain inside `scope`, once.
pub fn split_chains(classifier: &Classifier, scope: OperationRef, target: &dyn Target) {
    let owner = IrRewriter::from_op(scope);
    let rewriter = owner.as_rewriter_base();
    let mut erased = FxHashSet::default();
    for operation in structure::descendants(scope) {
        if erased.contains(&operation.to_raw().ptr) || !super::convert::is_ours(operation) {
            continue;
        }
        let mut graph = MlirGraph::new(classifier, rewriter, operation, Vocabulary::Own);
        let root = graph.root();
        let Some(replacement) = rules::split_chain(&mut graph, root, target.costs()) else {
            continue;
        };
        explain::remark(&Remark::fired(operation, "split_chain"));
        rewriter.replace_all_uses_with(structure::result(operation), graph.keep(replacement));

        // The old links would count as users when the next chain is examined.
        let mut doomed = vec![operation];
        while let Some(dead) = doomed.pop() {
            let mut sources: SmallVec<[_; 3]> = SmallVec::new();
            for source in dead.operands().filter_map(structure::definition) {
                if !sources.contains(&source) && classifier.op(source).is_some() {
                    sources.push(source);
                }
            }
            erased.insert(dead.to_raw().ptr);
            rewriter.erase_op(dead);
            sources.retain(|source| {
                structure::users(structure::result(*source))
                    .next()
                    .is_none()
            });
            doomed.extend(sources);
        }
    }
}
