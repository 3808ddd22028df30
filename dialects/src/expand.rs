//! Operations that a target may lack, as plain ones that give the same bits.
//!
//! The new operations carry no flags, and no rule puts them together again, but for `mul_wide`.
//! None is a `MinNum` or `MaxNum`: other back ends differ on their zeros and signaling NaNs.

use crate::{
    Constant, Element, Flags, FloatClasses, FloatCondition, Graph, IntCondition, Op, Signedness,
    Type,
};

/// Builds `root` from plain operations, if it is an `amdgcn` op, `fmad`, `mul_wide` or `IsClass`.
pub fn expand<G: Graph>(graph: &mut G, root: G::Value) -> Option<G::Value> {
    let op = graph.op(root)?;
    let ty = graph.ty(root);
    let operand = |index: usize| graph.operand(root, index.min(op.info().arity - 1));
    let [a, b, c] = [operand(0), operand(1), operand(2)];
    let has_no_nan = graph.flags(root).contains(Flags::NNAN);
    let mut g = Expander(graph);
    Some(match op {
        Op::FMulLegacy => {
            let (is_zero, zero) = (g.either_is_zero(a, b), g.constant(ty, 0));
            let product = g.op(Op::FMul, [a, b]);
            g.op(Op::Select, [is_zero, zero, product])
        }
        Op::FmaLegacy => {
            let (is_zero, zero) = (g.either_is_zero(a, b), g.constant(ty, 0));
            let [a, b] = [a, b].map(|factor| g.op(Op::Select, [is_zero, zero, factor]));
            g.op(Op::Fma, [a, b, c])
        }
        Op::Rcp => g.reciprocal(a),
        Op::Rsq => {
            let root = g.op(Op::Sqrt, [a]);
            g.reciprocal(root)
        }
        Op::Fract => {
            let floor = g.op(Op::Floor, [a]);
            let fraction = g.op(Op::FSub, [a, floor]);
            let below_one = g.constant(ty, ty.format().one() - 1);
            g.op(Op::Minimum, [fraction, below_one])
        }
        Op::FMed3 if has_no_nan => g.median(a, b, c),
        Op::FMed3 => g.median_or_minimum(a, b, c),
        Op::Ldexp => g.scale(a, b),
        Op::Fmad => {
            let [a, b, c] = [a, b, c].map(|operand| g.flush(operand));
            let product = g.op(Op::FMul, [a, b]);
            let product = g.flush(product);
            let sum = g.op(Op::FAdd, [product, c]);
            g.flush(sum)
        }
        Op::MulWide(signedness) => {
            let [a, b] = [a, b].map(|factor| g.convert(signedness.extension(), ty, factor));
            g.op(Op::Mul, [a, b])
        }
        Op::IsClass(classes) => g.is_class(a, classes, ty),
        _ => return None,
    })
}

impl Signedness {
    /// The operation that widens an integer and keeps its value.
    pub fn extension(self) -> Op {
        match self {
            Self::Signed => Op::SExt,
            Self::Unsigned => Op::ZExt,
        }
    }
}

struct Expander<'g, G>(&'g mut G);

impl<G: Graph> Expander<'_, G> {
    fn op<const N: usize>(&mut self, op: Op, operands: [G::Value; N]) -> G::Value {
        self.0.build(op, operands, Flags::NONE)
    }

    fn convert(&mut self, op: Op, ty: Type, value: G::Value) -> G::Value {
        self.0.build_as(op, ty, &[value], Flags::NONE)
    }

    fn constant(&mut self, ty: Type, bits: u128) -> G::Value {
        self.0
            .build_constant(ty, Constant::Splat(bits & ty.lane_mask()))
    }

    /// An integer operation with a constant second operand.
    fn with_int(&mut self, op: Op, a: G::Value, b: i32) -> G::Value {
        let b = self.constant(self.0.ty(a), b as u128);
        self.op(op, [a, b])
    }

    fn compare(&mut self, op: Op, a: G::Value, b: G::Value) -> G::Value {
        let ty = self.0.ty(a).with_int_lanes(1);
        self.0.build_as(op, ty, &[a, b], Flags::NONE)
    }

    fn either_is_zero(&mut self, a: G::Value, b: G::Value) -> G::Value {
        let zero = self.constant(self.0.ty(a), 0);
        let tests = [a, b].map(|factor| self.compare(Op::FCmp(FloatCondition::Oeq), factor, zero));
        self.op(Op::Or, tests)
    }

    fn reciprocal(&mut self, value: G::Value) -> G::Value {
        let ty = self.0.ty(value);
        let one = self.constant(ty, ty.format().one());
        self.op(Op::FDiv, [one, value])
    }

    fn flush(&mut self, value: G::Value) -> G::Value {
        let ty = self.0.ty(value);
        let smallest_normal = self.constant(ty, ty.format().smallest_normal());
        let magnitude = self.op(Op::FAbs, [value]);
        let is_tiny = self.compare(Op::FCmp(FloatCondition::Olt), magnitude, smallest_normal);
        let zero = self.constant(ty, 0);
        let signed_zero = self.op(Op::CopySign, [zero, value]);
        self.op(Op::Select, [is_tiny, signed_zero, value])
    }

    /// NaN if an operand is.
    fn median(&mut self, a: G::Value, b: G::Value, c: G::Value) -> G::Value {
        let (low, high) = (self.op(Op::Minimum, [a, b]), self.op(Op::Maximum, [a, b]));
        let capped = self.op(Op::Minimum, [high, c]);
        self.op(Op::Maximum, [low, capped])
    }

    fn median_or_minimum(&mut self, a: G::Value, b: G::Value, c: G::Value) -> G::Value {
        let least = [b, c].into_iter().fold(a, |least, next| {
            let (least_or_next, next_or_least) =
                (self.or_if_nan(least, next), self.or_if_nan(next, least));
            self.op(Op::Minimum, [least_or_next, next_or_least])
        });
        let median = self.median(a, b, c);
        self.or_if_nan(median, least)
    }

    fn or_if_nan(&mut self, value: G::Value, fallback: G::Value) -> G::Value {
        let is_nan = self.compare(Op::FCmp(FloatCondition::Unordered), value, value);
        self.op(Op::Select, [is_nan, fallback, value])
    }

    /// `value * 2^exponent`, as three multiplies by normal powers of two.
    fn scale(&mut self, value: G::Value, exponent: G::Value) -> G::Value {
        let ty = self.0.ty(value);
        if ty.lane_bits() < 32 {
            // A single holds every result exactly, unless it is far outside the narrow range.
            let wide = self.convert(Op::FExt, ty.with_element(Element::F32), value);
            let scaled = self.scale(wide, exponent);
            return self.convert(Op::FTrunc, ty, scaled);
        }
        let format = ty.format();
        let (min, max) = (format.min_exponent(), format.max_exponent());
        // A step down stops short by the precision. If it rounds, the rest of the way ends in zero.
        let down = min + format.fraction_bits() as i32 + 1;
        let int = ty.as_int();
        let mut rest = self.clamp_as(int, exponent, 2 * down + min, 3 * max);
        let [zero, min, max, down] = [0, min, max, down].map(|n| self.constant(int, n as u128));
        let mut value = value;
        for _ in 0..2 {
            let is_above = self.compare(Op::ICmp(IntCondition::Sgt), rest, max);
            let is_below = self.compare(Op::ICmp(IntCondition::Slt), rest, min);
            let step = self.op(Op::Select, [is_below, down, zero]);
            let step = self.op(Op::Select, [is_above, max, step]);
            value = self.times_power_of_two(value, step);
            rest = self.op(Op::Sub, [rest, step]);
        }
        self.times_power_of_two(value, rest)
    }

    /// A signed integer of any width, brought between the bounds and to the type `ty`.
    fn clamp_as(&mut self, ty: Type, mut value: G::Value, low: i32, high: i32) -> G::Value {
        let width = self.0.ty(value).lane_bits();
        if width < ty.lane_bits() {
            value = self.convert(Op::SExt, ty, value);
        }
        value = self.with_int(Op::SMax, value, low);
        value = self.with_int(Op::SMin, value, high);
        if width > ty.lane_bits() {
            value = self.convert(Op::Trunc, ty, value);
        }
        value
    }

    fn times_power_of_two(&mut self, value: G::Value, exponent: G::Value) -> G::Value {
        let ty = self.0.ty(value);
        let biased = self.with_int(Op::Add, exponent, ty.format().max_exponent());
        let bits = self.with_int(Op::Shl, biased, ty.format().fraction_bits() as i32);
        let power = self.convert(Op::Bitcast, ty, bits);
        self.op(Op::FMul, [value, power])
    }

    /// Each class is a range of bit patterns, so each run of classes takes one comparison.
    fn is_class(&mut self, value: G::Value, classes: FloatClasses, ty: Type) -> G::Value {
        let (format, int) = (self.0.ty(value).format(), self.0.ty(value).as_int());
        if classes.is_empty() || classes.is_all() {
            return self.constant(ty, if classes.is_all() { u128::MAX } else { 0 });
        }
        let mut bits = self.convert(Op::Bitcast, int, value);
        let mut signs = vec![0, format.sign_bit()];
        if classes == classes.negated() {
            let mask = self.constant(int, format.sign_bit() - 1);
            bits = self.op(Op::And, [bits, mask]);
            signs.pop();
        }
        let (infinity, nan) = (format.infinity(), format.quiet_nan());
        let starts = [
            0,
            1,
            format.smallest_normal(),
            infinity,
            infinity + 1,
            nan,
            format.sign_bit(),
        ];
        let mut runs: Vec<std::ops::Range<u128>> = Vec::new();
        for sign in signs {
            for range in starts.windows(2).map(|pair| sign + pair[0]..sign + pair[1]) {
                match runs.last_mut() {
                    _ if !classes.contains(format.class_of(range.start)) => {}
                    Some(last) if last.end == range.start => last.end = range.end,
                    _ => runs.push(range),
                }
            }
        }
        let mut any = None;
        for run in runs {
            let (condition, operands) = if run.end - run.start == 1 {
                (IntCondition::Eq, [bits, self.constant(int, run.start)])
            } else if run.start == 0 {
                (IntCondition::Ult, [bits, self.constant(int, run.end)])
            } else {
                let [start, length] =
                    [run.start, run.end - run.start].map(|n| self.constant(int, n));
                (IntCondition::Ult, [self.op(Op::Sub, [bits, start]), length])
            };
            let test = self
                .0
                .build_as(Op::ICmp(condition), ty, &operands, Flags::NONE);
            any = Some(any.map_or(test, |any| self.op(Op::Or, [any, test])));
        }
        any.expect("some class is listed")
    }
}
