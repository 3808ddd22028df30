//! Reads C's and C++'s type-based alias analysis, as far as it tells scalar types apart.

use std::hash::BuildHasher;

use lowering::ir::TypeClass;
use melior::ir::{Attribute, AttributeLike};
use rustc_hash::FxBuildHasher;

use super::properties::{Contents, Operation, Properties};
use crate::native;

/// The trees that clang makes. Types in different trees may overlap.
const ROOTS: [&[u8]; 2] = [b"Simple C/C++ TBAA", b"Simple C++ TBAA"];
/// Pointers to pointers nest deepest.
const DEEPEST: usize = 8;

/// The class of a load or a store: its type's ancestor just below `char`.
pub fn of_access(operation: Operation) -> TypeClass {
    let tags = operation.property("tbaa");
    let only_tag = tags.and_then(|tags| tags.element(0).filter(|_| tags.element(1).is_none()));
    let mut last_three = [None; 3];
    for node in std::iter::successors(only_tag.and_then(parent), |&node| parent(node)).take(DEEPEST)
    {
        last_three = [last_three[1], last_three[2], Some(node)];
    }
    let class = || {
        let [scalar, top, root] = [last_three[0]?, last_three[1]?, last_three[2]?].map(name);
        let tree = ROOTS.iter().position(|&known| known == root)?;
        (top == b"omnipotent char")
            .then(|| TypeClass::new(tree == 1, FxBuildHasher.hash_one(scalar)))
    };
    class().unwrap_or_default()
}

fn parent(node: Attribute) -> Option<Attribute> {
    // SAFETY: any attribute will do, and the result is null or in the same context.
    unsafe { Attribute::from_option_raw(native::rustOptAliasTypeParent(node.to_raw())) }
}

fn name<'c>(node: Attribute<'c>) -> &'c [u8] {
    // SAFETY: the context owns the text.
    unsafe { native::bytes(native::rustOptAliasTypeName(node.to_raw())) }
}
