//! Sums of narrow integers in 32 bits: of the numbers, their products, or their differences (SAD).
//!
//! A dot product adds several neighbouring terms into each lane, so none is widened on its own.

use dialects::{Factors, Op, Signedness, Type};
use smallvec::{SmallVec, smallvec};

use super::plan::Planner;
use crate::ir::{Function, Value};

/// The instructions of a dot product of bytes, where it is made of those of halves.
const EXPANDED_COST: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Factor {
    One,
    Narrow(Value),
    /// The greater less the lesser, which is unsigned.
    Distance([Value; 2], Signedness),
}

pub(super) struct WideningSum {
    pub phi: Value,
    pub next: Value,
    pub kind: Factors,
    /// The type of the factors.
    pub narrow: Type,
    pub factors: [Factor; 2],
    /// The wide values that the dot product replaces, with the phi and its next value.
    pub absorbed: SmallVec<[Value; 8]>,
    /// In instructions, for a register of factors.
    pub cost: u32,
}

impl WideningSum {
    /// For an accumulator.
    pub fn of(planner: &Planner, phi: Value, next: Value) -> Option<Self> {
        let (function, target) = (planner.function, planner.context.target);
        let [own, addend] = function
            .matches(next, Op::Add)
            .filter(|_| function.ty(phi) == Type::I32)?;
        let addend = if own == phi {
            addend
        } else {
            (addend == phi).then_some(own)?
        };
        let mut reader = Reader {
            function,
            absorbed: smallvec![phi, next, addend],
        };
        let (mut first, mut second) = match (function.op(addend)?, function.operands(addend)) {
            (Op::Mul, &[a, b])
                if a == b
                    && let Some(root) = reader.distance(a) =>
            {
                (root, root)
            }
            (Op::Mul, &[a, b]) => (reader.extended(a)?, reader.extended(b)?),
            (Op::Abs, &[difference]) => {
                let distance = reader.distance(difference)?;
                (distance, (Factor::One, distance.1, distance.2))
            }
            _ => {
                let term = reader.extended(addend)?;
                (term, (Factor::One, term.1, term.2))
            }
        };
        if first.2 == Signedness::Signed {
            std::mem::swap(&mut first, &mut second);
        }
        let kind = match (first.1, second.1, first.2, second.2) {
            (Type::I8, Type::I8, Signedness::Signed, _) => Factors::SignedBytes,
            (Type::I8, Type::I8, _, Signedness::Unsigned) => Factors::UnsignedBytes,
            (Type::I8, Type::I8, ..) => Factors::MixedBytes,
            (Type::I16, Type::I16, Signedness::Signed, _) => Factors::SignedHalves,
            _ => return None,
        };
        let has = |kind| {
            planner
                .lane_costs()
                .is_native(Op::Dot(kind).into(), Type::I32, Type::I32)
        };
        let cost = match has(kind) {
            true => 1,
            false => has(Factors::SignedHalves).then_some(EXPANDED_COST)?,
        };
        let factors = [first.0, second.0];
        let sum = Self {
            phi,
            next,
            kind,
            narrow: first.1,
            factors,
            absorbed: reader.absorbed,
            cost: cost
                + 3 * u32::from(
                    factors
                        .iter()
                        .any(|each| matches!(each, Factor::Distance(..))),
                ),
        };
        let is_private = |value: &Value| {
            function
                .users(*value)
                .all(|user| sum.absorbed.contains(&user))
        };
        let count = planner.nest.top().constant_count().unwrap_or(u64::MAX);
        let pays = target.tuning().gains_from_dot(kind) && count >= sum.fewest_lanes().into();
        (pays && sum.absorbed[2..].iter().all(is_private)).then_some(sum)
    }

    /// How many terms go into each lane of the sum.
    pub fn group(&self) -> u32 {
        32 / self.narrow.bits()
    }

    pub fn fewest_lanes(&self) -> u32 {
        4 * self.group()
    }
}

/// A factor with its type, and how it is widened.
type Read = (Factor, Type, Signedness);

struct Reader<'a> {
    function: &'a Function,
    absorbed: SmallVec<[Value; 8]>,
}

impl Reader<'_> {
    fn extended(&mut self, wide: Value) -> Option<Read> {
        let (narrow, signedness) = self.source(wide)?;
        self.absorbed.push(wide);
        Some((Factor::Narrow(narrow), self.function.ty(narrow), signedness))
    }

    fn source(&self, wide: Value) -> Option<(Value, Signedness)> {
        let signedness = match self.function.op(wide)? {
            Op::SExt => Signedness::Signed,
            Op::ZExt => Signedness::Unsigned,
            _ => return None,
        };
        Some((self.function.operand(wide, 0), signedness))
    }

    /// The magnitude of a difference of bytes.
    fn distance(&mut self, difference: Value) -> Option<Read> {
        let wide: [Value; 2] = self.function.matches(difference, Op::Sub)?;
        let ((a, signedness), (b, other)) = (self.source(wide[0])?, self.source(wide[1])?);
        (signedness == other && [a, b].map(|each| self.function.ty(each)) == [Type::I8; 2])
            .then_some(())?;
        self.absorbed.extend([difference, wide[0], wide[1]]);
        Some((
            Factor::Distance([a, b], signedness),
            Type::I8,
            Signedness::Unsigned,
        ))
    }
}
