//! Aggregate values, which exist only here: each is a list of the SSA values of its leaves.
//!
//! The last use of an aggregate takes its list instead of copying it, so that a chain of inserts
//! takes linear time.

use dialects::Op;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::function::{Walker, key};
use crate::{
    failure::Reading,
    lower::host::Leaves,
    ops::{
        properties::{Contents, Operand, Operation, Properties},
        structure::users,
    },
};

#[derive(Default)]
pub struct Aggregates {
    /// Each with the number of its uses that have not been read.
    live: FxHashMap<usize, (Leaves, usize)>,
}

impl Aggregates {
    /// Reads one use. `None` stands for all the leaves.
    fn read(&mut self, value: Operand, range: Option<std::ops::Range<usize>>) -> Leaves {
        let (leaves, unread) = (self.live.get_mut(&key(value))).expect("its definition came first");
        *unread -= 1;
        let read = match range {
            Some(range) => Leaves::from_slice(&leaves[range]),
            None if *unread == 0 => std::mem::take(leaves),
            None => leaves.clone(),
        };
        if *unread == 0 {
            self.live.remove(&key(value));
        }
        read
    }
}

impl<'c> Walker<'_, '_, 'c> {
    /// The leaves of a value of any type. Call it at most once for each use.
    #[inline]
    pub fn leaves(&mut self, value: Operand) -> Leaves {
        match self.leaf(value) {
            Some(leaf) => smallvec![leaf],
            None => self.aggregates.read(value, None),
        }
    }

    /// The same, at the end of a list.
    #[inline]
    pub fn append_leaves(&mut self, value: Operand, list: &mut Leaves) {
        match self.leaf(value) {
            Some(leaf) => list.push(leaf),
            None => list.extend(self.aggregates.read(value, None)),
        }
    }

    pub fn define_leaves(&mut self, source: Operand, leaves: Leaves) -> Reading<()> {
        let shape = self.shape(source)?;
        if leaves.len() as u64 != shape.leaf_count {
            return Err("the result does not fit its type".into());
        } else if shape.is_aggregate() {
            self.define_aggregate(source, leaves);
        } else {
            self.define(source, leaves[0]);
        }
        Ok(())
    }

    pub fn define_aggregate(&mut self, source: Operand, leaves: Leaves) {
        (self.aggregates.live).insert(key(source), (leaves, users(source).count()));
    }

    /// The leaves of a value of any type, without counting a use.
    #[inline]
    pub fn peek_leaves(&self, value: Operand) -> Leaves {
        match self.leaf(value) {
            Some(leaf) => smallvec![leaf],
            None => self.aggregates.live[&key(value)].0.clone(),
        }
    }

    pub fn insert_value(&mut self, operation: Operation<'c>) -> Reading<()> {
        let range = self.position(operation)?;
        let mut whole = self.leaves(operation.input(0));
        whole[range].copy_from_slice(&self.leaves(operation.input(1)));
        self.define_leaves(operation.output(), whole)
    }

    pub fn extract_value(&mut self, operation: Operation<'c>) -> Reading<()> {
        let range = self.position(operation)?;
        let member = self.aggregates.read(operation.input(0), Some(range));
        self.define_leaves(operation.output(), member)
    }

    /// A `select` or a `freeze`, leaf by leaf.
    pub fn pure_on_aggregate(&mut self, operation: Operation<'c>, op: Op) -> Reading<()> {
        let first = self.leaves(operation.input(0));
        let leaves = match op {
            Op::Freeze => first
                .iter()
                .map(|&leaf| self.builder.unary(op, leaf))
                .collect(),
            _ => {
                let if_true = self.leaves(operation.input(1));
                let pairs = if_true.into_iter().zip(self.leaves(operation.input(2)));
                (pairs.map(|(a, b)| {
                    if a == b {
                        a
                    } else {
                        self.builder.select(first[0], a, b)
                    }
                }))
                .collect()
            }
        };
        self.define_leaves(operation.output(), leaves)
    }

    /// The leaves of the first operand that an insert or an extract is about.
    fn position(&mut self, operation: Operation<'c>) -> Reading<std::ops::Range<usize>> {
        let path = operation.property("position").expect("it has a position");
        let member = self.shape(operation.input(0))?.descend(path.numbers());
        let first = member.first_leaf as usize;
        Ok(first..first + member.shape.leaf_count as usize)
    }
}
