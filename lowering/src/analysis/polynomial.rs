//! Integer expressions as sums of products, in wrapping arithmetic.
//!
//! Two addresses that differ by a constant have the same terms, however the input spelled them.

use dialects::{Flags, Op, Type};
use smallvec::{SmallVec, smallvec};

use super::{Flow, as_addition};
use crate::ir::{Builder, Function, Value};

const MOST_TERMS: usize = 8;
const MOST_FACTORS: usize = 4;
/// How many instructions one expansion looks through. It keeps each constant in time.
const MOST_STEPS: u32 = 40;

/// How a value is brought to the polynomial's width.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Widening {
    None,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Factor {
    pub value: Value,
    pub widening: Widening,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Term {
    /// Sorted, and never empty.
    pub factors: SmallVec<[Factor; 2]>,
    pub coefficient: i64,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Polynomial {
    /// Sorted by their factors, which differ.
    pub terms: SmallVec<[Term; 2]>,
    pub constant: i64,
}

impl Polynomial {
    pub fn constant(constant: i64) -> Self {
        let terms = SmallVec::new();
        Self { terms, constant }
    }

    pub fn factor(factor: Factor) -> Self {
        let terms = smallvec![Term {
            factors: smallvec![factor],
            coefficient: 1,
        }];
        Self { terms, constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn factors(&self) -> impl Iterator<Item = Factor> {
        (self.terms.iter()).flat_map(|term| term.factors.iter().copied())
    }

    /// Whether it plainly is, for a `divisor` that is a constant or one term.
    pub fn is_multiple_of(&self, divisor: &Self) -> bool {
        let (factors, coefficient) = match (&divisor.terms[..], divisor.constant) {
            ([], constant) => (&[][..], constant),
            ([only], 0) => (&only.factors[..], only.coefficient),
            _ => return false,
        };
        let divides = |others: &[Factor], number: i64| {
            let mut others = others.iter();
            number.checked_rem(coefficient) == Some(0)
                && factors
                    .iter()
                    .all(|factor| others.any(|other| other == factor))
        };
        (self.constant == 0 || divides(&[], self.constant))
            && self
                .terms
                .iter()
                .all(|term| divides(&term.factors, term.coefficient))
    }

    /// `self + scale * other`, unless that is too long.
    pub fn plus(mut self, other: &Self, scale: i64) -> Option<Self> {
        self.constant = (self.constant).wrapping_add(other.constant.wrapping_mul(scale));
        for term in &other.terms {
            self.add_term(&term.factors, term.coefficient.wrapping_mul(scale));
        }
        (self.terms.len() <= MOST_TERMS).then_some(self)
    }

    fn scaled(mut self, scale: i64) -> Self {
        self.constant = self.constant.wrapping_mul(scale);
        self.terms.retain(|term| {
            term.coefficient = term.coefficient.wrapping_mul(scale);
            term.coefficient != 0
        });
        self
    }

    /// `self * other`, unless that is too long.
    pub fn times(&self, other: &Self) -> Option<Self> {
        if let Some(scale) = self.as_constant() {
            return Self::default().plus(other, scale);
        }
        let mut product = Self::default().plus(self, other.constant)?;
        for right in &other.terms {
            product.add_term(
                &right.factors,
                right.coefficient.wrapping_mul(self.constant),
            );
            for left in &self.terms {
                let mut factors = SmallVec::<[Factor; 8]>::from_slice(&left.factors);
                factors.extend_from_slice(&right.factors);
                factors.sort_unstable();
                if factors.len() > MOST_FACTORS {
                    return None;
                }
                product.add_term(&factors, left.coefficient.wrapping_mul(right.coefficient));
            }
        }
        (product.terms.len() <= MOST_TERMS).then_some(product)
    }

    fn add_term(&mut self, factors: &[Factor], coefficient: i64) {
        if self.terms.is_empty() && coefficient != 0 {
            let factors = SmallVec::from_slice(factors);
            return self.terms.push(Term {
                factors,
                coefficient,
            });
        }
        match (self.terms).binary_search_by(|term| term.factors[..].cmp(factors)) {
            Ok(at) => match self.terms[at].coefficient.wrapping_add(coefficient) {
                0 => drop(self.terms.remove(at)),
                sum => self.terms[at].coefficient = sum,
            },
            Err(_) if coefficient == 0 => {}
            Err(at) => {
                let factors = SmallVec::from_slice(factors);
                let term = Term {
                    factors,
                    coefficient,
                };
                self.terms.insert(at, term);
            }
        }
    }

    /// Expands `value` through the instructions that `is_open` accepts, and through any other that
    /// only applies a constant.
    pub fn of(
        function: &Function,
        value: Value,
        widening: Widening,
        is_open: &dyn Fn(Value) -> bool,
    ) -> Self {
        let mut expansion = Expansion {
            function,
            is_open,
            steps_left: MOST_STEPS,
        };
        expansion.expand(value, widening)
    }

    /// The same with each factor expanded in that way.
    pub fn reopened(&self, function: &Function, is_open: &dyn Fn(Value) -> bool) -> Option<Self> {
        let mut sum = Self::constant(self.constant);
        for term in &self.terms {
            let product = term
                .factors
                .iter()
                .try_fold(Self::constant(1), |product, factor| {
                    product.times(&Self::of(function, factor.value, factor.widening, is_open))
                });
            sum = sum.plus(&product?, term.coefficient)?;
        }
        Some(sum)
    }

    /// Computes the polynomial as type `ty`, added to the pointer `root` if there is one. What
    /// varies least comes first, so that it can be hoisted.
    pub fn build(&self, b: &mut Builder, flow: &Flow, ty: Type, root: Option<Value>) -> Value {
        let depth = |b: &Builder, factor: &Factor| {
            (b.block_of(factor.value)).map_or(0, |block| flow.loops.depth(block))
        };
        let mut terms = self.terms.clone();
        for term in &mut terms {
            term.factors.sort_by_key(|factor| depth(b, factor));
        }
        terms.sort_by_key(|term| {
            let innermost = term.factors.last().map(|factor| depth(b, factor));
            (innermost, term.coefficient < 0)
        });
        let add = if root.is_some() { Op::PtrAdd } else { Op::Add };
        let mut sum = root;
        for term in terms {
            let subtracts = term.coefficient == -1 && root.is_none() && sum.is_some();
            let product = term.build(b, ty, if subtracts { 1 } else { term.coefficient });
            let op = if subtracts { Op::Sub } else { add };
            sum = Some(sum.map_or(product, |sum| b.binary(op, sum, product)));
        }
        match sum {
            Some(sum) if self.constant == 0 => sum,
            Some(sum) => b.binary_int(add, sum, self.constant),
            None => b.int(ty, self.constant),
        }
    }
}

impl Term {
    fn build(&self, b: &mut Builder, ty: Type, coefficient: i64) -> Value {
        let widened = |b: &mut Builder, factor: &Factor| match factor.widening {
            Widening::Unsigned => b.resize(factor.value, ty, Op::ZExt),
            _ => b.resize(factor.value, ty, Op::SExt),
        };
        let mut product = widened(b, &self.factors[0]);
        if coefficient != 1 {
            product = b.binary_int(Op::Mul, product, coefficient);
        }
        for factor in &self.factors[1..] {
            let factor = widened(b, factor);
            product = b.binary(Op::Mul, product, factor);
        }
        product
    }
}

struct Expansion<'a> {
    function: &'a Function,
    is_open: &'a dyn Fn(Value) -> bool,
    steps_left: u32,
}

impl Expansion<'_> {
    fn expand(&mut self, value: Value, widening: Widening) -> Polynomial {
        match self.function.as_bits(value) {
            Some(bits) if widening == Widening::Unsigned => Polynomial::constant(bits as i64),
            Some(bits) => Polynomial::constant(self.function.ty(value).signed(bits) as i64),
            None => (self.look_through(value, widening))
                .unwrap_or_else(|| Polynomial::factor(Factor { value, widening })),
        }
    }

    fn look_through(&mut self, value: Value, widening: Widening) -> Option<Polynomial> {
        let function = self.function;
        self.steps_left = self.steps_left.checked_sub(1)?;
        let (op, flags) = match (function.op(value)?, widening) {
            (Op::ZExt, _) => {
                return Some(self.expand(function.operand(value, 0), Widening::Unsigned));
            }
            (Op::SExt, Widening::None | Widening::Signed) => {
                return Some(self.expand(function.operand(value, 0), Widening::Signed));
            }
            (Op::Or, _) => (Op::Add, as_addition(function, value)?.1),
            (op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl), _) => (op, function.flags(value)),
            _ => return None,
        };
        // Widening passes only through what does not wrap.
        let promise = match widening {
            Widening::None => Flags::NONE,
            Widening::Signed => Flags::NSW,
            Widening::Unsigned => Flags::NUW,
        };
        let [a, b] = function.operand_array(value);
        if !flags.contains(promise) || function.as_bits(b).is_none() && !(self.is_open)(value) {
            return None;
        }
        let right = match op {
            Op::Shl => {
                Polynomial::constant(1_i64.checked_shl(function.as_bits(b)?.try_into().ok()?)?)
            }
            _ => self.expand(b, widening),
        };
        let left = self.expand(a, widening);
        match op {
            Op::Add => left.plus(&right, 1),
            Op::Sub => left.plus(&right, -1),
            _ if let Some(scale) = right.as_constant() => Some(left.scaled(scale)),
            _ => left.times(&right),
        }
    }
}
