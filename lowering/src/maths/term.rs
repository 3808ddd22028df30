//! Values with operators, so that an expansion reads like its formula.
//!
//! Nothing built here has a fast-math flag, so each operation rounds exactly as written.

use std::{cell::RefCell, ops};

use dialects::{Flags, FloatClasses, FloatCondition, IntCondition, Op, Type};
use smallvec::SmallVec;

use crate::ir::{Builder, Opcode, Value};

/// A list for each precision. It is empty where that precision takes another way.
pub struct Series {
    pub single: &'static [f32],
    pub double: &'static [f64],
}

/// The nearest double, and what that misses.
#[derive(Clone, Copy)]
pub struct Precise(pub f64, pub f64);

/// One expansion in progress.
pub struct Formula<'f> {
    pub builder: RefCell<Builder<'f>>,
    /// Those of the operation that it replaces.
    pub flags: Flags,
    /// Whether single-precision subnormals may be taken for zeros.
    pub flushes: bool,
}

impl<'f> Formula<'f> {
    pub fn term(&'f self, value: Value) -> Term<'f> {
        Term {
            formula: self,
            value,
        }
    }
}

/// A float, an integer or a condition, or a vector of them.
#[derive(Clone, Copy)]
pub struct Term<'f> {
    pub formula: &'f Formula<'f>,
    pub value: Value,
}

/// A term, or a number that takes the type of the term beside it.
pub trait Operand: Copy {
    fn beside(self, other: Term) -> Value;
}

impl Operand for Term<'_> {
    fn beside(self, _: Term) -> Value {
        self.value
    }
}

impl Operand for f64 {
    fn beside(self, other: Term) -> Value {
        let ty = other.ty();
        let bits = match ty.scalar() {
            Type::F32 => (self as f32).to_bits().into(),
            _ => self.to_bits().into(),
        };
        other.formula.builder.borrow_mut().bits(ty, bits)
    }
}

impl Operand for i32 {
    fn beside(self, other: Term) -> Value {
        let ty = other.ty();
        other.formula.builder.borrow_mut().int(ty, self.into())
    }
}

/// The bits of a lane.
impl Operand for u128 {
    fn beside(self, other: Term) -> Value {
        let ty = other.ty();
        other.formula.builder.borrow_mut().bits(ty, self)
    }
}

impl<'f> Term<'f> {
    pub fn ty(self) -> Type {
        self.formula.builder.borrow().ty(self.value)
    }

    pub fn is_single(self) -> bool {
        self.ty().scalar() == Type::F32
    }

    /// The one of two things that suits this float's precision.
    pub fn by_precision<T>(self, single: T, double: T) -> T {
        if self.is_single() { single } else { double }
    }

    /// Whether this is a single whose function may be approximated.
    pub fn is_approximate(self) -> bool {
        self.is_single() && self.formula.flags.contains(Flags::AFN)
    }

    pub fn emit(self, opcode: impl Into<Opcode>, ty: Type, operands: &[Value]) -> Self {
        let value = self.formula.builder.borrow_mut().emit(opcode, ty, operands);
        self.formula.term(value)
    }

    /// `operand`, with this term's type if it is a number.
    pub fn like(self, operand: impl Operand) -> Self {
        self.formula.term(operand.beside(self))
    }

    pub fn convert(self, opcode: impl Into<Opcode>, ty: Type) -> Self {
        self.emit(opcode, ty, &[self.value])
    }

    /// This float in another precision, or in the same.
    pub fn resize(self, lane: Type) -> Self {
        let ty = self.ty().with_element(lane.element());
        match ty.lane_bits() {
            _ if ty == self.ty() => self,
            bits if bits < self.ty().lane_bits() => self.convert(Op::FTrunc, ty),
            _ => self.convert(Op::FExt, ty),
        }
    }

    pub fn unary(self, op: Op) -> Self {
        self.convert(op, self.ty())
    }

    pub fn binary(self, op: Op, other: impl Operand) -> Self {
        self.emit(op, self.ty(), &[self.value, other.beside(self)])
    }

    pub fn fma(self, factor: impl Operand, addend: impl Operand) -> Self {
        let operands = [self.value, factor.beside(self), addend.beside(self)];
        self.emit(Op::Fma, self.ty(), &operands)
    }

    pub fn abs(self) -> Self {
        self.unary(Op::FAbs)
    }

    pub fn round(self) -> Self {
        self.unary(Op::RoundEven)
    }

    /// A NaN stays.
    pub fn at_most(self, limit: f64) -> Self {
        self.binary(Op::Minimum, limit)
    }

    /// A NaN stays.
    pub fn at_least(self, limit: f64) -> Self {
        self.binary(Op::Maximum, limit)
    }

    pub fn to_bits(self) -> Self {
        self.convert(Op::Bitcast, self.ty().as_int())
    }

    /// The float with these bits.
    pub fn to_float(self) -> Self {
        let lane = match self.ty().lane_bits() {
            32 => Type::F32,
            _ => Type::F64,
        };
        self.convert(Op::Bitcast, self.ty().with_element(lane.element()))
    }

    /// Negated where the top bit of the integer `bits` is set.
    pub fn flipped_by(self, bits: Self) -> Self {
        let sign = bits.binary(Op::And, self.ty().format().sign_bit());
        self.to_bits().binary(Op::Xor, sign).to_float()
    }

    pub fn with_sign_of(self, other: Self) -> Self {
        self.binary(Op::CopySign, other)
    }

    pub fn is(self, condition: FloatCondition, other: impl Operand) -> Self {
        let operands = [self.value, other.beside(self)];
        self.emit(Op::FCmp(condition), self.ty().with_int_lanes(1), &operands)
    }

    pub fn compare(self, condition: IntCondition, other: impl Operand) -> Self {
        let operands = [self.value, other.beside(self)];
        self.emit(Op::ICmp(condition), self.ty().with_int_lanes(1), &operands)
    }

    pub fn is_below(self, other: impl Operand) -> Self {
        self.is(FloatCondition::Olt, other)
    }

    pub fn is_above(self, other: impl Operand) -> Self {
        self.is(FloatCondition::Ogt, other)
    }

    pub fn equals(self, other: impl Operand) -> Self {
        self.is(FloatCondition::Oeq, other)
    }

    pub fn is_in(self, classes: FloatClasses) -> Self {
        self.convert(Op::IsClass(classes), self.ty().with_int_lanes(1))
    }

    /// Whether it is finite, and above zero even once it is flushed.
    pub fn is_positive_finite(self) -> Self {
        let mut classes = FloatClasses::POSITIVE_NORMAL;
        let is_flushed = self.is_single() && self.formula.flushes;
        classes.set(FloatClasses::POSITIVE_SUBNORMAL, !is_flushed);
        self.is_in(classes)
    }

    /// `other` where `condition` holds, and else this.
    pub fn unless(self, condition: Self, other: impl Operand) -> Self {
        let operands = [condition.value, other.beside(self), self.value];
        self.emit(Op::Select, self.ty(), &operands)
    }

    pub fn terms_of(self, series: &Series) -> SmallVec<[f64; 24]> {
        match self.is_single() {
            true => series.single.iter().map(|&term| term.into()).collect(),
            false => series.double.into(),
        }
    }

    /// By Horner's rule.
    pub fn polynomial(self, series: &Series) -> Self {
        let mut terms = self.terms_of(series);
        let highest = self.like(terms.pop().expect("the series has this precision"));
        (terms.iter().rev()).fold(highest, |sum, &term| sum.fma(self, term))
    }

    /// `x + x³ P(x²)`, given `x²`.
    pub fn odd_polynomial(self, square: Self, series: &Series) -> Self {
        (self * square).fma(square.polynomial(series), self)
    }

    /// Two positive floats of this precision that add up to `constant`.
    pub fn split(self, Precise(nearest, rest): Precise) -> [f64; 2] {
        let high = match self.is_single() {
            true => f64::from_bits(nearest.to_bits() >> 29 << 29),
            false if rest < 0.0 => nearest.next_down(),
            false => nearest,
        };
        [high, nearest - high + rest]
    }

    /// The float of this precision that is nearest to `constant`, and what that misses.
    pub fn nearest(self, Precise(nearest, rest): Precise) -> [f64; 2] {
        let high = self.by_precision((nearest as f32).into(), nearest);
        [high, nearest - high + rest]
    }

    /// The product with a constant, rounded nearly once.
    pub fn times(self, constant: Precise) -> Self {
        let [high, low] = self.split(constant);
        self.fma(high, self * low)
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $float:ident) => {
        impl<T: Operand> ops::$name<T> for Term<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let is_float = self.ty().is_float();
                self.binary(if is_float { Op::$float } else { Op::$name }, other)
            }
        }

        impl<'f> ops::$name<Term<'f>> for f64 {
            type Output = Term<'f>;

            fn $method(self, other: Term<'f>) -> Term<'f> {
                other.like(self).binary(Op::$float, other)
            }
        }
    };
}

operator!(Add, add, FAdd);
operator!(Sub, sub, FSub);
operator!(Mul, mul, FMul);

impl<T: Operand> ops::Div<T> for Term<'_> {
    type Output = Self;

    fn div(self, other: T) -> Self {
        self.binary(Op::FDiv, other)
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::FNeg)
    }
}

/// A sum of two floats, for about twice the precision.
#[derive(Clone, Copy)]
pub struct Pair<'f> {
    pub high: Term<'f>,
    pub low: Term<'f>,
}

impl<'f> Pair<'f> {
    /// Exact if `larger` is zero, or no smaller in exponent.
    pub fn sum(larger: Term<'f>, smaller: Term<'f>) -> Self {
        let high = larger + smaller;
        let low = smaller - (high - larger);
        Self { high, low }
    }

    pub fn product(a: Term<'f>, b: impl Operand) -> Self {
        let high = a * b;
        let low = a.fma(b, -high);
        Self { high, low }
    }

    /// `a * b + larger`, where `larger` less the result is exact.
    pub fn fused(a: Term<'f>, b: impl Operand, larger: Term<'f>) -> Self {
        let high = a.fma(b, larger);
        let low = a.fma(b, larger - high);
        Self { high, low }
    }

    pub fn exact(high: Term<'f>) -> Self {
        let low = high.like(-0.0);
        Self { high, low }
    }

    /// Adds something small to the low part.
    pub fn and(self, small: impl Operand) -> Self {
        let low = self.low + small;
        Self { low, ..self }
    }

    pub fn constant(beside: Term<'f>, constant: Precise) -> Self {
        let [high, low] = beside.nearest(constant).map(|part| beside.like(part));
        Self { high, low }
    }

    pub fn rounded(self) -> Term<'f> {
        self.high + self.low
    }

    /// Adds `a * b`, which is small, to the low part.
    pub fn nudge(self, a: Term<'f>, b: impl Operand) -> Self {
        let low = a.fma(b, self.low);
        Self { low, ..self }
    }

    /// For a divisor whose reciprocal is normal.
    pub fn over(self, divisor: Self) -> Self {
        let reciprocal = self.high.like(1.0) / divisor.high;
        let high = self.high * reciprocal;
        let residual = (-high).fma(divisor.high, self.high) + (-high).fma(divisor.low, self.low);
        let low = residual * reciprocal;
        Self { high, low }
    }

    /// For zero, or a number that is not tiny.
    pub fn square_root(self) -> Self {
        let high = self.high.unary(Op::Sqrt);
        let slope = (high + high).at_least(f32::MIN_POSITIVE.into());
        let low = ((-high).fma(high, self.high) + self.low) / slope;
        Self { high, low }
    }

    pub fn plus(self, smaller: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, smaller.high);
        let low = low + (self.low + smaller.low);
        Self { high, low }
    }

    pub fn times(self, other: Self) -> Self {
        Self::product(self.high, other.high)
            .nudge(self.high, other.low)
            .nudge(self.low, other.high)
    }
}
