//! Scalar evolution (SCEV): values that move by the same amount in each iteration.

use dialects::Op;

use super::{Factor, Flow, LoopShape, Polynomial, Widening};
use crate::ir::{Function, Value};

/// How many pointer additions an address is followed through.
const SEARCH_DEPTH: usize = 8;

/// `root + start + iteration * step`, where none of the three changes in the loop.
#[derive(PartialEq, Eq, Hash, Clone)]
pub struct Progression {
    pub root: Value,
    pub start: Polynomial,
    pub step: Polynomial,
}

/// Reads one loop's expressions.
pub struct Counters<'a> {
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub shape: &'a LoopShape,
}

impl Counters<'_> {
    /// How an address moves, if it does so evenly.
    pub fn progression(&self, address: Value) -> Option<Progression> {
        let found = self.progression_past(address, &Polynomial::default());
        found.filter(|found| found.step != Polynomial::default())
    }

    /// The same for `address + further`, which an inner loop has left. Its step may be zero.
    pub fn progression_past(&self, address: Value, further: &Polynomial) -> Option<Progression> {
        let (mut root, offset) = self.split_address(address)?;
        let offset = offset.plus(&self.reopen(further)?, 1)?;
        let (mut start, mut step) = self.evolve(&offset)?;
        if self.varies(root) {
            let (first, next) = self.ends_of(root)?;
            let (_, own) = self.split_address(next).filter(|&(from, _)| from == root)?;
            step = step.plus(&self.if_invariant(own)?, 1)?;
            let (outer, more) = self.split_address(first)?;
            (root, start) = (outer, start.plus(&more, 1)?);
        }
        Some(Progression { root, start, step })
    }

    /// The first value and the step of an integer that an inner loop has left, if it moves evenly.
    pub fn evolution(&self, integer: &Polynomial) -> Option<(Polynomial, Polynomial)> {
        self.evolve(&self.reopen(integer)?)
    }

    /// Expands what was fixed in an inner loop, and varies in this one.
    fn reopen(&self, polynomial: &Polynomial) -> Option<Polynomial> {
        polynomial.reopened(self.function, &|value| self.varies(value))
    }

    pub fn expand(&self, value: Value, widening: Widening) -> Polynomial {
        Polynomial::of(self.function, value, widening, &|value| self.varies(value))
    }

    pub fn varies(&self, value: Value) -> bool {
        self.shape.defines(self.function, self.flow, value)
    }

    pub fn if_invariant(&self, polynomial: Polynomial) -> Option<Polynomial> {
        let varies = polynomial.factors().any(|factor| self.varies(factor.value));
        (!varies).then_some(polynomial)
    }

    /// A pointer, and what is added to it.
    fn split_address(&self, mut root: Value) -> Option<(Value, Polynomial)> {
        let mut offset = Polynomial::default();
        for _ in 0..SEARCH_DEPTH {
            match self.function.matches(root, Op::PtrAdd) {
                Some([base, more])
                    if self.varies(root) || self.function.as_bits(more).is_some() =>
                {
                    offset = offset.plus(&self.expand(more, Widening::None), 1)?;
                    root = base;
                }
                _ => break,
            }
        }
        Some((root, offset))
    }

    /// The value on entry and after an iteration, for a phi of the header.
    fn ends_of(&self, phi: Value) -> Option<(Value, Value)> {
        let (function, shape) = (self.function, self.shape);
        (function.is_phi(phi) && function.block_of(phi) == Some(shape.header)).then(|| {
            let first = function.incoming(phi, shape.preheader);
            (first, function.incoming(phi, shape.latch))
        })
    }

    /// The first value and the step of a polynomial that is linear in the loop's counters.
    fn evolve(&self, polynomial: &Polynomial) -> Option<(Polynomial, Polynomial)> {
        let mut start = Polynomial::constant(polynomial.constant);
        let mut step = Polynomial::default();
        for term in &polynomial.terms {
            let mut scale = Polynomial::constant(term.coefficient);
            let mut counter = None;
            for &factor in &term.factors {
                if !self.varies(factor.value) {
                    scale = scale.times(&Polynomial::factor(factor))?;
                } else if counter.replace(factor).is_some() {
                    return None;
                }
            }
            if let Some(counter) = counter {
                let (first, stride) = self.counter(counter)?;
                step = step.plus(&scale.times(&stride)?, 1)?;
                scale = scale.times(&first)?;
            }
            start = start.plus(&scale, 1)?;
        }
        Some((start, step))
    }

    fn counter(&self, factor: Factor) -> Option<(Polynomial, Polynomial)> {
        let (first, next) = self.ends_of(factor.value)?;
        let next = self.expand(next, factor.widening);
        let step = self.if_invariant(next.plus(&Polynomial::factor(factor), -1)?)?;
        Some((self.expand(first, factor.widening), step))
    }
}
