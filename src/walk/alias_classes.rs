//! Reads alias scopes, and C's and C++'s type-based alias analysis as far as it tells scalar types apart.

use std::hash::BuildHasher;

use lowering::{
    cfg::Block,
    ir::{AliasClass, Function, TypeClass},
};
use melior::ir::{Attribute, AttributeLike};
use rustc_hash::FxBuildHasher;

use crate::{
    native,
    ops::properties::{Contents, Operation, Properties},
};

/// The trees that clang makes. Types in different trees may overlap.
const ROOTS: [&[u8]; 2] = [b"Simple C/C++ TBAA", b"Simple C++ TBAA"];
/// Pointers to pointers nest deepest.
const DEEPEST: usize = 8;

/// A function's alias scopes.
#[derive(Default)]
pub struct Scopes<'c> {
    /// Those that came early enough to have a bit.
    bits: Vec<(Attribute<'c>, u8)>,
    /// Where any is declared.
    pub declarations: Vec<Block>,
}

impl<'c> Scopes<'c> {
    pub fn class_of(&mut self, function: &mut Function, access: Operation<'c>) -> AliasClass {
        let mut bit_of = |scope: Attribute<'c>| {
            let known = self.bits.iter().find(|(each, _)| *each == scope);
            known.map(|&(_, bit)| bit).or_else(|| {
                let bit = function.add_alias_scope()?;
                self.bits.push((scope, bit));
                Some(bit)
            })
        };
        // An access in several scopes is apart only from what names all those of one domain.
        let within = access.property("alias_scopes").and_then(only_element);
        let apart = access.property("noalias_scopes").into_iter();
        AliasClass {
            ty: type_of(access),
            within: within.and_then(&mut bit_of).unwrap_or(0),
            apart: (apart.flat_map(Contents::elements).filter_map(bit_of)).fold(0, |a, b| a | b),
        }
    }
}

fn only_element(list: Attribute) -> Option<Attribute> {
    list.element(0).filter(|_| list.element(1).is_none())
}

/// The ancestor of an access's type that is just below `char`.
fn type_of(operation: Operation) -> TypeClass {
    let only_tag = operation.property("tbaa").and_then(only_element);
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
