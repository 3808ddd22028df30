//! MLIR's operations as the [`Graph`] that rules read and build.
//!
//! An upstream twin reads as our own operation. One with a type that rules cannot describe, such
//! as `index`, a tensor or a scalable vector, is opaque. Every new value keeps the root's shape.

mod build;
mod read;

use std::{
    cell::OnceCell,
    fmt,
    hash::{Hash, Hasher},
    iter,
};

pub use build::{Vocabulary, payload};
use dialects::{Constant, Denormals, Flags, Graph, Op, Type};
use melior::{
    Context, RewriterBase,
    ir::{OperationRef, Value, ValueLike, operation::OperationLike},
};
pub use read::Classifier;
use smallvec::SmallVec;

use crate::ops::{self, structure};

/// A value that a rule can see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Node<'c, 'a> {
    Value(Value<'c, 'a>),
    /// The mask or position of this operation: an attribute in MLIR, and an operand to the rules.
    LaneList(OperationRef<'c, 'a>),
}

impl Node<'_, '_> {
    fn address(self) -> usize {
        match self {
            Self::Value(value) => value.to_raw().ptr as usize,
            Self::LaneList(operation) => operation.to_raw().ptr as usize,
        }
    }
}

impl Hash for Node<'_, '_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl fmt::Debug for Node<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(value) => write!(f, "{value}"),
            Self::LaneList(operation) => write!(f, "the lanes of {operation}"),
        }
    }
}

/// A function, seen from one root. What it built is erased unless [`Self::keep`] is called.
pub struct MlirGraph<'c, 'a> {
    classifier: &'a Classifier,
    rewriter: RewriterBase<'c, 'a>,
    root: OperationRef<'c, 'a>,
    vocabulary: Vocabulary,
    context: OnceCell<&'c Context>,
    denormals: OnceCell<Denormals>,
    built: SmallVec<[OperationRef<'c, 'a>; 4]>,
}

impl<'c, 'a> MlirGraph<'c, 'a> {
    /// `root` must have one result.
    pub fn new(
        classifier: &'a Classifier,
        rewriter: RewriterBase<'c, 'a>,
        root: OperationRef<'c, 'a>,
        vocabulary: Vocabulary,
    ) -> Self {
        rewriter.set_insertion_point_before(root);
        Self {
            classifier,
            rewriter,
            root,
            vocabulary,
            context: OnceCell::new(),
            denormals: OnceCell::new(),
            built: SmallVec::new(),
        }
    }

    fn context(&self) -> &'c Context {
        (self.context).get_or_init(|| ops::borrow_context(self.root.context()))
    }

    /// The root's result.
    pub fn root(&self) -> Node<'c, 'a> {
        Node::Value(structure::result(self.root))
    }

    /// Ends the rewrite, with `replacement` as the value for the root's users.
    pub fn keep(mut self, replacement: Node<'c, 'a>) -> Value<'c, 'a> {
        let replacement = self.materialize(replacement);
        self.built.clear();
        replacement
    }

    /// Whether something new takes the root as an operand, so that the root cannot go.
    pub fn has_built_on_root(&self) -> bool {
        let root = structure::result(self.root);
        (self.built.iter()).any(|new| new.operands().any(|operand| operand == root))
    }

    /// The operation whose result `node` is.
    pub fn definition(node: Node<'c, 'a>) -> Option<OperationRef<'c, 'a>> {
        match node {
            Node::Value(value) => structure::definition(value),
            Node::LaneList(_) => None,
        }
    }
}

impl Drop for MlirGraph<'_, '_> {
    fn drop(&mut self) {
        for &operation in self.built.iter().rev() {
            self.rewriter.erase_op(operation);
        }
    }
}

impl<'c, 'a> Graph for MlirGraph<'c, 'a> {
    type Value = Node<'c, 'a>;

    fn op(&self, node: Self::Value) -> Option<Op> {
        self.classifier.op(Self::definition(node)?)
    }

    fn operand(&self, node: Self::Value, index: usize) -> Self::Value {
        let operation = Self::definition(node).expect("only an operation has operands");
        self.classifier.operand(operation, index)
    }

    fn ty(&self, node: Self::Value) -> Type {
        match node {
            Node::Value(value) => ops::ty(value.r#type()).unwrap_or(Type::VOID),
            Node::LaneList(operation) => self.classifier.lane_list_type(operation),
        }
    }

    fn flags(&self, node: Self::Value) -> Flags {
        let flags = |operation| self.classifier.reader.flags(operation);
        Self::definition(node).map_or(Flags::NONE, flags)
    }

    fn constant(&self, node: Self::Value) -> Option<Constant> {
        match node {
            Node::Value(value) => self.classifier.constant(structure::definition(value)?),
            Node::LaneList(operation) => self.classifier.lane_list(operation),
        }
    }

    fn is_undefined(&self, node: Self::Value) -> bool {
        Self::definition(node).is_some_and(|operation| self.classifier.is_undefined(operation))
    }

    fn has_one_use(&self, node: Self::Value) -> bool {
        self.users_of(node).take(2).count() == 1
    }

    fn users(&self, node: Self::Value) -> impl Iterator<Item = Option<Self::Value>> {
        self.users_of(node).map(|user| {
            let op = self.classifier.op(user);
            op.map(|_| Node::Value(structure::result(user)))
        })
    }

    fn incoming(&self, node: Self::Value) -> Option<Vec<Self::Value>> {
        let Node::Value(value) = node else {
            return None;
        };
        let sources = structure::incoming(value)?;
        Some(sources.into_iter().map(Node::Value).collect())
    }

    fn is_beside_root(&self, node: Self::Value) -> bool {
        Self::definition(node).is_some_and(|operation| operation.block() == self.root.block())
    }

    fn denormals(&self) -> Denormals {
        let read = || structure::enclosing_function(self.root).map(ops::denormals);
        *self.denormals.get_or_init(|| read().unwrap_or_default())
    }

    fn build_as(&mut self, op: Op, ty: Type, nodes: &[Self::Value], flags: Flags) -> Self::Value {
        Node::Value(self.build_op(op, ty, nodes, flags))
    }

    fn build_before(&mut self, anchor: Self::Value) {
        let anchor = Self::definition(anchor).unwrap_or(self.root);
        self.rewriter.set_insertion_point_before(anchor);
    }

    fn build_constant(&mut self, ty: Type, constant: Constant) -> Self::Value {
        Node::Value(self.build_number(ty, &constant))
    }
}

impl<'c, 'a> MlirGraph<'c, 'a> {
    fn users_of(&self, node: Node<'c, 'a>) -> impl Iterator<Item = OperationRef<'c, 'a>> {
        let (value, owner) = match node {
            Node::Value(value) => (Some(value), None),
            Node::LaneList(operation) => (None, Some(operation)),
        };
        iter::chain(value.into_iter().flat_map(structure::users), owner)
    }
}
