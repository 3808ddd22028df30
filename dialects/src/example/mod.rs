//! The smallest host for the rules, and the notation that their examples are written in.
//!
//! ```text
//! [gfx1010 flush] fadd.contract:f32(fext(x:f16), 1.5), fneg(y)
//! ```
//!
//! - The brackets name a target, and allow flushing subnormals. Both are optional.
//! - Commas separate the results. The first is the root.
//! - An operation is an [`Op`] in lower case, with its payload after `_`, then its flags and type.
//! - A value without a type has that of its user, or the one that its place demands. A result is `f16`.
//! - A leaf is a name, a number, `<1, 2>`, `inf`, `nan` or `undef`. Equal expressions are one value.

mod notation;

use smallvec::SmallVec;

pub use notation::costs_named;

use crate::{Constant, Denormals, Flags, Graph, Op, Type};

/// A value of an [`Example`]: its position in the order of creation.
pub type Id = usize;

/// What defines a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    Input(String),
    Constant(Constant),
    Undefined,
    /// A block argument, whose operands flow into it.
    Argument,
    Operation(Op),
}

/// A value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub definition: Definition,
    pub ty: Type,
    pub flags: Flags,
    pub operands: SmallVec<[Id; 3]>,
}

/// Pure operations in one block, and the results that are wanted of them.
#[derive(Clone, Debug, Default)]
pub struct Example {
    /// The name of the target whose costs apply.
    pub target: Option<String>,
    pub denormals: Denormals,
    nodes: Vec<Node>,
    /// For each use of each value, the user, or `None` for a result.
    uses: Vec<Vec<Option<Id>>>,
    results: Vec<Id>,
}

impl Example {
    /// Every value that was ever created.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn results(&self) -> &[Id] {
        &self.results
    }

    /// Whether anything uses `value`.
    pub fn is_live(&self, value: Id) -> bool {
        !self.uses[value].is_empty()
    }

    /// Creates a value.
    pub fn add(&mut self, definition: Definition, ty: Type, flags: Flags, operands: &[Id]) -> Id {
        let value = self.nodes.len();
        self.nodes.push(Node {
            definition,
            ty,
            flags,
            operands: SmallVec::new(),
        });
        self.uses.push(Vec::new());
        for &operand in operands {
            self.add_operand(value, operand);
        }
        value
    }

    /// Gives `user` one more operand, which may be a later value.
    pub fn add_operand(&mut self, user: Id, operand: Id) {
        self.nodes[user].operands.push(operand);
        self.uses[operand].push(Some(user));
    }

    pub fn add_result(&mut self, value: Id) {
        self.results.push(value);
        self.uses[value].push(None);
    }

    pub fn set_flags(&mut self, value: Id, flags: Flags) {
        self.nodes[value].flags = flags;
    }

    /// Gives the users of `old` to `new`, and lets go of what is then unused. It returns the
    /// values that lost a use.
    pub fn replace(&mut self, old: Id, new: Id) -> Vec<Id> {
        for user in std::mem::take(&mut self.uses[old]) {
            let slots = match user {
                Some(user) => &mut self.nodes[user].operands[..],
                None => &mut self.results[..],
            };
            *slots
                .iter_mut()
                .find(|slot| **slot == old)
                .expect("a use has its slot") = new;
            self.uses[new].push(user);
        }
        let (mut dead, mut relieved) = (vec![old], Vec::new());
        while let Some(value) = dead.pop() {
            for &operand in &self.nodes[value].operands {
                let uses = &mut self.uses[operand];
                let position = uses.iter().rposition(|&user| user == Some(value));
                uses.swap_remove(position.expect("an operand lists its user"));
                if uses.is_empty() {
                    &mut dead
                } else {
                    &mut relieved
                }
                .push(operand);
            }
        }
        relieved
    }
}

impl Graph for Example {
    type Value = Id;

    fn op(&self, value: Id) -> Option<Op> {
        match self.nodes[value].definition {
            Definition::Operation(op) => Some(op),
            _ => None,
        }
    }

    fn operand(&self, value: Id, index: usize) -> Id {
        self.nodes[value].operands[index]
    }

    fn ty(&self, value: Id) -> Type {
        self.nodes[value].ty
    }

    fn flags(&self, value: Id) -> Flags {
        self.nodes[value].flags
    }

    fn constant(&self, value: Id) -> Option<Constant> {
        match &self.nodes[value].definition {
            Definition::Constant(constant) => Some(constant.clone()),
            _ => None,
        }
    }

    fn is_undefined(&self, value: Id) -> bool {
        self.nodes[value].definition == Definition::Undefined
    }

    fn has_one_use(&self, value: Id) -> bool {
        self.uses[value].len() == 1
    }

    fn users(&self, value: Id) -> impl Iterator<Item = Option<Id>> {
        (self.uses[value].iter()).map(|user| user.filter(|&user| self.op(user).is_some()))
    }

    fn incoming(&self, value: Id) -> Option<Vec<Id>> {
        let node = &self.nodes[value];
        (node.definition == Definition::Argument).then(|| node.operands.to_vec())
    }

    fn is_beside_root(&self, value: Id) -> bool {
        self.op(value).is_some()
    }

    fn denormals(&self) -> Denormals {
        self.denormals
    }

    fn build_as(&mut self, op: Op, ty: Type, operands: &[Id], flags: Flags) -> Id {
        assert_eq!(operands.len(), op.info().arity, "{op:?}");
        self.add(Definition::Operation(op), ty, flags, operands)
    }

    fn build_constant(&mut self, ty: Type, constant: Constant) -> Id {
        self.add(Definition::Constant(constant), ty, Flags::NONE, &[])
    }
}
