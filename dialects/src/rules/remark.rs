//! What there is to tell a user about one root.

use crate::{Flags, Op};

/// A rule that fired, or that would have but for its obstacles. `P` says where an operation is.
#[derive(Debug)]
pub struct Remark<P> {
    pub root: P,
    pub rule: &'static str,
    /// None, if the rule fired.
    pub obstacles: Vec<(P, Op, Obstacle)>,
}

/// What keeps one operation out of a rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Lacks(Flags),
    HasAnotherUser,
}

impl<P> Remark<P> {
    pub fn fired(root: P, rule: &'static str) -> Self {
        Self {
            root,
            rule,
            obstacles: Vec::new(),
        }
    }

    /// The same remark, with its operations named in another way.
    pub fn relocated<Q>(self, locate: impl Fn(P) -> Q) -> Remark<Q> {
        let obstacles = self.obstacles.into_iter();
        Remark {
            root: locate(self.root),
            rule: self.rule,
            obstacles: obstacles
                .map(|(at, op, why)| (locate(at), op, why))
                .collect(),
        }
    }
}
