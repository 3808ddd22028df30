//! Why no rule fired on a root, where a user could change that.
//!
//! The real rules run on a view of the graph that pretends to have more flags, or fewer users, and
//! that builds nothing. So a reason cannot drift from its rule, and costs nothing until asked for.

use std::cell::RefCell;

use super::{Costs, Obstacle, Remark, rewrite_named};
use crate::{Constant, Denormals, Flags, Graph, Op, Type};

/// How many operations are each tried without each flag. For a long chain that would be quadratic.
const MAX_EXAMINED: usize = 8;

/// Flags are given up in this order, so that the advice asks for the mildest that will do.
const BOLDEST_FIRST: [Flags; 7] = [
    Flags::NNAN,
    Flags::NINF,
    Flags::REASSOC,
    Flags::AFN,
    Flags::NSZ,
    Flags::ARCP,
    Flags::CONTRACT,
];

/// The rule that comes nearest to firing on `root`, which no rule fires on as it is.
pub fn near_miss<G: Graph>(
    graph: &G,
    root: G::Value,
    costs: Option<&dyn Costs>,
) -> Option<Remark<G::Value>> {
    let mut view = Pretence {
        graph,
        granted: Flags::FAST,
        withheld: Vec::new(),
        unshares_products: false,
        consulted: RefCell::default(),
        built: Vec::new(),
    };
    if view.attempt(root, costs).is_some() {
        return view.least_flags(root, costs);
    }
    (view.granted, view.unshares_products) = (Flags::NONE, true);
    let rule = view.attempt(root, costs)?;
    let shared = view
        .consulted
        .take()
        .into_iter()
        .find(|&value| view.is_unshared(value))?;
    Some(Remark {
        root,
        rule,
        obstacles: vec![(shared, Op::FMul, Obstacle::HasAnotherUser)],
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Value<V> {
    Real(V),
    Built(usize),
}

struct Pretence<'g, G: Graph> {
    graph: &'g G,
    /// Every float operation seems to have these, but for the exceptions in `withheld`.
    granted: Flags,
    withheld: Vec<(G::Value, Flags)>,
    unshares_products: bool,
    /// The values whose flags the last attempt read.
    consulted: RefCell<Vec<G::Value>>,
    /// The types of what the last attempt built. Rules ask nothing else of their own values.
    built: Vec<Type>,
}

impl<G: Graph> Pretence<'_, G> {
    fn attempt(&mut self, root: G::Value, costs: Option<&dyn Costs>) -> Option<&'static str> {
        self.consulted.get_mut().clear();
        self.built.clear();
        Some(rewrite_named(self, Value::Real(root), costs)?.rule)
    }

    fn least_flags(
        &mut self,
        root: G::Value,
        costs: Option<&dyn Costs>,
    ) -> Option<Remark<G::Value>> {
        for flag in BOLDEST_FIRST {
            self.granted -= flag;
            if self.attempt(root, costs).is_none() {
                self.granted |= flag;
            }
        }
        let mut obstacles = Vec::new();
        let mut examined = Vec::new();
        // With a flag withheld, a rule may turn to an operation that it had not looked at.
        while examined.len() < MAX_EXAMINED {
            self.attempt(root, costs);
            let lacks = |value| self.granted - self.graph.flags(value);
            let mut consulted = self.consulted.take().into_iter();
            let Some(value) = consulted.find(|v| !lacks(*v).is_empty() && !examined.contains(v))
            else {
                break;
            };
            let mut lacking = lacks(value);
            examined.push(value);
            for flag in lacking.iter() {
                self.withheld.push((value, flag));
                match self.attempt(root, costs) {
                    Some(_) => lacking -= flag,
                    None => drop(self.withheld.pop()),
                }
            }
            if !lacking.is_empty() {
                obstacles.push((value, self.graph.op(value)?, Obstacle::Lacks(lacking)));
            }
        }
        let rule = self
            .attempt(root, costs)
            .filter(|_| !obstacles.is_empty())?;
        Some(Remark {
            root,
            rule,
            obstacles,
        })
    }

    fn is_unshared(&self, value: G::Value) -> bool {
        self.unshares_products
            && self.graph.op(value) == Some(Op::FMul)
            && !self.graph.has_one_use(value)
    }

    fn real(value: Value<G::Value>) -> Option<G::Value> {
        match value {
            Value::Real(value) => Some(value),
            Value::Built(_) => None,
        }
    }
}

impl<G: Graph> Graph for Pretence<'_, G> {
    type Value = Value<G::Value>;

    fn op(&self, value: Self::Value) -> Option<Op> {
        self.graph.op(Self::real(value)?)
    }

    fn operand(&self, value: Self::Value, index: usize) -> Self::Value {
        let value = Self::real(value).expect("a built value is no operation");
        Value::Real(self.graph.operand(value, index))
    }

    fn ty(&self, value: Self::Value) -> Type {
        match value {
            Value::Real(value) => self.graph.ty(value),
            Value::Built(index) => self.built[index],
        }
    }

    fn flags(&self, value: Self::Value) -> Flags {
        let Some(value) = Self::real(value) else {
            return Flags::NONE;
        };
        // A user cannot give flags to the others, or not in every dialect.
        let takes_flags = self.graph.op(value).is_some_and(|op| {
            use Op::*;
            op.info().lanewise && !matches!(op, Select | Freeze | SIToFP | UIToFP | Ldexp)
        });
        if !takes_flags || !self.graph.ty(value).is_float() {
            return self.graph.flags(value);
        }
        self.consulted.borrow_mut().push(value);
        let withheld = self.withheld.iter().filter(|(from, _)| *from == value);
        self.graph.flags(value) | withheld.fold(self.granted, |flags, &(_, flag)| flags - flag)
    }

    fn constant(&self, value: Self::Value) -> Option<Constant> {
        self.graph.constant(Self::real(value)?)
    }

    fn is_undefined(&self, value: Self::Value) -> bool {
        Self::real(value).is_some_and(|value| self.graph.is_undefined(value))
    }

    fn has_one_use(&self, value: Self::Value) -> bool {
        Self::real(value)
            .is_none_or(|value| self.graph.has_one_use(value) || self.is_unshared(value))
    }

    fn users(&self, value: Self::Value) -> impl Iterator<Item = Option<Self::Value>> {
        let users = Self::real(value)
            .into_iter()
            .flat_map(|value| self.graph.users(value));
        users.map(|user| user.map(Value::Real))
    }

    fn incoming(&self, value: Self::Value) -> Option<Vec<Self::Value>> {
        let incoming = self.graph.incoming(Self::real(value)?)?;
        Some(incoming.into_iter().map(Value::Real).collect())
    }

    fn is_beside_root(&self, value: Self::Value) -> bool {
        Self::real(value).is_none_or(|value| self.graph.is_beside_root(value))
    }

    fn denormals(&self) -> Denormals {
        self.graph.denormals()
    }

    fn build_as(&mut self, _: Op, ty: Type, _: &[Self::Value], _: Flags) -> Self::Value {
        self.built.push(ty);
        Value::Built(self.built.len() - 1)
    }

    fn build_constant(&mut self, ty: Type, _: Constant) -> Self::Value {
        self.built.push(ty);
        Value::Built(self.built.len() - 1)
    }
}
