//! `complex`. Sums and products round as their textbook formulas do; the rest are library
//! functions, whose formulas avoid overflow and cancellation on the way.

use std::f64::consts::LN_2;

use dialects::{Flags, FloatClasses, FloatCondition, Op, Type};
use lowering::ir::Value;
use melior::ir::operation::OperationLike;

use super::{function::Lowerer, host::Leaves, table::Lower, types::Sort};
use crate::{
    failure::Reading,
    ops::{
        self,
        properties::{Contents, Operation, Properties},
    },
};

/// The real part, and the imaginary one.
type Complex = [Value; 2];

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "constant" => |l, op| l.complex_constant(op),
        "create" => |l, op| l.forward(op),
        "bitcast" => |l, op| l.complex_bitcast(op),
        "re" => |l, op| l.part(op, 0),
        "im" => |l, op| l.part(op, 1),
        "add" => |l, op| l.in_own_type(op, |f, [a, b], [c, d]| [f.add(a, c), f.add(b, d)]),
        "sub" => |l, op| l.in_own_type(op, |f, [a, b], [c, d]| [f.sub(a, c), f.sub(b, d)]),
        "mul" => |l, op| l.in_own_type(op, |f, x, y| f.product(x, y)),
        "neg" => |l, op| l.in_own_type(op, |f, x, _| x.map(|part| f.neg(part))),
        "conj" => |l, op| l.in_own_type(op, |f, [a, b], _| [a, f.neg(b)]),
        "eq" => |l, op| l.in_own_type(op, |f, x, y| [f.equal(x, y); 2]),
        "neq" => |l, op| {
            l.in_own_type(op, |f, x, y| {
                let is_equal = f.equal(x, y);
                [f.l.not(is_equal); 2]
            })
        },
        "div" => |l, op| l.in_own_type(op, |f, x, y| f.quotient(x, y)),
        "abs" => |l, op| l.in_doubles(op, |f, x, _| [f.modulus(x); 2]),
        "angle" => |l, op| l.in_own_type(op, |f, [a, b], _| [f.apply(Op::Atan2, &[b, a]); 2]),
        "sign" => |l, op| l.in_doubles(op, |f, x, _| f.sign(x)),
        "sqrt" => |l, op| l.in_doubles(op, |f, x, _| f.root(x)),
        "rsqrt" => |l, op| {
            l.in_doubles(op, |f, x, _| {
                let (one, root) = ([1.0, 0.0].map(|part| f.number(part)), f.root(x));
                f.quotient(one, root)
            })
        },
        "exp" => |l, op| l.in_doubles(op, |f, x, _| f.exponential(x)),
        "expm1" => |l, op| l.in_doubles(op, |f, x, _| f.exponential_less_one(x)),
        "log" => |l, op| l.in_doubles(op, |f, x, _| f.logarithm(x)),
        "log1p" => |l, op| l.in_doubles(op, |f, x, _| f.logarithm_of_one_more(x)),
        "pow" | "powi" => |l, op| l.in_doubles(op, |f, x, y| f.power(x, y)),
        "sin" => |l, op| l.in_doubles(op, |f, x, _| f.wave(x, Op::Sin, Op::Cos)),
        "cos" => |l, op| {
            l.in_doubles(op, |f, x, _| {
                let [a, b] = f.wave(x, Op::Cos, Op::Sin);
                [a, f.neg(b)]
            })
        },
        "tanh" => |l, op| l.in_doubles(op, |f, x, _| f.hyperbolic_tangent(x)),
        "tan" => |l, op| {
            l.in_doubles(op, |f, [a, b], _| {
                let [c, d] = f.hyperbolic_tangent([b, a]);
                [d, c]
            })
        },
        "atan2" => |l, op| l.in_doubles(op, |f, y, x| f.arctangent(y, x)),
        _ => return None,
    })
}

/// Gives a result from one operand or two. A real result is the first part.
type Formula = for<'f, 'a, 'c> fn(&mut Floats<'f, 'a, 'c>, Complex, Complex) -> Complex;

impl<'c> Lowerer<'_, 'c> {
    fn complex_constant(&mut self, operation: Operation<'c>) -> Reading<()> {
        let form = self.form(operation.output())?;
        if form.is_wide {
            return self.host.pass_on_as(operation, None);
        }
        let parts = operation.property("value").expect("a constant has a value");
        let parts = parts.elements().map(|part| {
            let bits = matches!(form.sort, Sort::Complex).then(|| ops::constant(part, form.leaf));
            Ok((self.host).constant(form.leaf, bits.flatten().ok_or_else(|| form.unsupported())?))
        });
        let parts = parts.collect::<Reading<_>>()?;
        self.define(operation.output(), parts)
    }

    fn part(&mut self, operation: Operation<'c>, index: usize) -> Reading<()> {
        let both = self.leaves(operation.input(0));
        self.give_all(operation, &both[index * both.len() / 2..])
    }

    fn complex_bitcast(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (leaves, to) = (
            self.leaves(operation.input(0)),
            self.form(operation.output())?,
        );
        if to.leaf == Type::VOID || self.ty(leaves[0]) == Type::VOID {
            return Err(to.unsupported());
        }
        let whole = match leaves[..] {
            [number] => number,
            _ => self.row_of(&leaves),
        };
        let result = match to.leaf_count {
            1 => vec![self.bitcast(whole, to.leaf)],
            _ => {
                let pair = self.bitcast(whole, to.leaf.vector(2));
                vec![self.lane(pair, 0), self.lane(pair, 1)]
            }
        };
        self.give_all(operation, &result)
    }

    fn in_own_type(&mut self, operation: Operation<'c>, formula: Formula) -> Reading<()> {
        let own = self.form(operation.input(0))?.leaf;
        self.evaluate_complex(operation, own, formula)
    }

    /// Narrower parts gain nothing from their width here, and lose accuracy.
    fn in_doubles(&mut self, operation: Operation<'c>, formula: Formula) -> Reading<()> {
        self.evaluate_complex(operation, Type::F64, formula)
    }

    fn evaluate_complex(
        &mut self,
        operation: Operation<'c>,
        ty: Type,
        formula: Formula,
    ) -> Reading<()> {
        let (form, result) = (
            self.form(operation.input(0))?,
            self.form(operation.output())?,
        );
        if !form.leaf.is_float() {
            return Err(form.unsupported());
        }
        let last = operation.input(operation.operand_count() - 1);
        let [x, y] = [operation.input(0), last].map(|operand| match self.leaves(operand)[..] {
            [a, b] => [a, b].map(|part| self.convert_float(part, ty)),
            ref power => [self.emit(Op::SIToFP, ty, power), self.float(ty, 0.0)],
        });
        let (flags, digits) = (self.flags(operation), if form.is_wide { 116 } else { 64 });
        let parts = formula(
            &mut Floats {
                l: self,
                ty,
                flags,
                digits,
            },
            x,
            y,
        );
        let narrow = |&part| match result.leaf.is_float() {
            true => self.convert_float(part, result.leaf),
            false => part,
        };
        let leaves: Leaves = parts[..result.leaf_count].iter().map(narrow).collect();
        self.define(operation.output(), leaves)
    }
}

/// Builds floats of one type, with one operation's flags.
struct Floats<'f, 'a, 'c> {
    l: &'f mut Lowerer<'a, 'c>,
    ty: Type,
    flags: Flags,
    /// More than the bits in a significand.
    digits: i32,
}

impl Floats<'_, '_, '_> {
    fn number(&mut self, number: f64) -> Value {
        self.l.float(self.ty, number)
    }

    fn apply(&mut self, op: Op, operands: &[Value]) -> Value {
        self.l.flagged(op, operands, self.flags)
    }

    fn add(&mut self, a: Value, b: Value) -> Value {
        self.apply(Op::FAdd, &[a, b])
    }

    fn sub(&mut self, a: Value, b: Value) -> Value {
        self.apply(Op::FSub, &[a, b])
    }

    fn mul(&mut self, a: Value, b: Value) -> Value {
        self.apply(Op::FMul, &[a, b])
    }

    fn div(&mut self, a: Value, b: Value) -> Value {
        self.apply(Op::FDiv, &[a, b])
    }

    fn neg(&mut self, a: Value) -> Value {
        self.apply(Op::FNeg, &[a])
    }

    fn abs(&mut self, a: Value) -> Value {
        self.apply(Op::FAbs, &[a])
    }

    fn times(&mut self, a: Value, factor: f64) -> Value {
        let factor = self.number(factor);
        self.mul(a, factor)
    }

    fn is(&mut self, classes: FloatClasses, a: Value) -> Value {
        self.l.emit(Op::IsClass(classes), Type::I1, &[a])
    }

    /// Whether both parts are in the classes, for `And`, or one is, for `Or`.
    fn parts_are(&mut self, join: Op, classes: FloatClasses, x: Complex) -> Value {
        let [a, b] = x.map(|part| self.is(classes, part));
        self.l.binary(join, a, b)
    }

    fn is_above(&mut self, a: Value, limit: f64) -> Value {
        let limit = self.number(limit);
        self.l.compare_floats(FloatCondition::Ogt, a, limit)
    }

    fn choose(&mut self, condition: Value, x: Complex, y: Complex) -> Complex {
        [0, 1].map(|part| self.l.select(condition, x[part], y[part]))
    }

    fn equal(&mut self, x: Complex, y: Complex) -> Value {
        let [a, b] =
            [0, 1].map(|part| (self.l).compare_floats(FloatCondition::Oeq, x[part], y[part]));
        self.l.and(a, b)
    }

    fn product(&mut self, [a, b]: Complex, [c, d]: Complex) -> Complex {
        let [ac, bd, bc, ad] = [(a, c), (b, d), (b, c), (a, d)].map(|(x, y)| self.mul(x, y));
        [self.sub(ac, bd), self.add(bc, ad)]
    }

    /// Smith's method, with C's answers for a zero divisor and for infinities.
    fn quotient(&mut self, x @ [a, b]: Complex, y @ [c, d]: Complex) -> Complex {
        let [c_size, d_size] = y.map(|part| self.abs(part));
        let is_tall = self.l.compare_floats(FloatCondition::Olt, c_size, d_size);
        let [large, small] = self.choose(is_tall, [d, c], y);
        let ratio = self.div(small, large);
        let [a_part, b_part, rest] = [a, b, small].map(|part| self.mul(part, ratio));
        let divisor = self.add(large, rest);
        let tall = [self.add(a_part, b), self.sub(b_part, a)];
        let flat = [self.add(a, b_part), self.sub(b, a_part)];
        let plain = self
            .choose(is_tall, tall, flat)
            .map(|part| self.div(part, divisor));
        if self.flags.contains(Flags::NNAN | Flags::NINF) {
            return plain;
        }

        let [x_is_infinite, y_is_infinite] =
            [x, y].map(|z| self.parts_are(Op::Or, FloatClasses::INFINITY, z));
        let [x_is_finite, y_is_finite] =
            [x, y].map(|z| self.parts_are(Op::And, FloatClasses::FINITE, z));
        let (x_direction, y_direction) = (self.direction(x), self.direction(y));
        let mut special = plain;
        for (one, other, x, [c, d], size) in [
            (x_is_finite, y_is_infinite, x, y_direction, 0.0),
            (x_is_infinite, y_is_finite, x_direction, y, f64::INFINITY),
        ] {
            let (applies, conjugate) = (self.l.and(one, other), [c, self.neg(d)]);
            let limit = self
                .product(x, conjugate)
                .map(|part| self.times(part, size));
            special = self.choose(applies, limit, special);
        }
        let is_by_zero = self.parts_are(Op::And, FloatClasses::ZERO, y);
        let infinity = self.number(f64::INFINITY);
        let pole = self.apply(Op::CopySign, &[infinity, c]);
        let pole = x.map(|part| self.mul(pole, part));
        let special = self.choose(is_by_zero, pole, special);
        let has_failed = self.parts_are(Op::And, FloatClasses::NAN, plain);
        self.choose(has_failed, special, plain)
    }

    /// One for an infinite part and zero for another, each with its sign.
    fn direction(&mut self, x: Complex) -> Complex {
        x.map(|part| {
            let is_infinite = self.is(FloatClasses::INFINITY, part);
            let size = self.l.emit(Op::UIToFP, self.ty, &[is_infinite]);
            self.apply(Op::CopySign, &[size, part])
        })
    }

    /// The greater magnitude of the parts, and the square of the lesser's ratio to it.
    fn proportions(&mut self, x: Complex) -> [Value; 2] {
        let sizes = x.map(|part| self.abs(part));
        let [large, small] = [Op::Maximum, Op::Minimum].map(|op| self.apply(op, &sizes));
        let is_infinite = self.parts_are(Op::Or, FloatClasses::INFINITY, x);
        let infinity = self.number(f64::INFINITY);
        // Two zeros or two infinities have no ratio, whatever the flags promise.
        let ratio = self.l.binary(Op::FDiv, small, large);
        let (square, zero) = (self.l.binary(Op::FMul, ratio, ratio), self.number(0.0));
        [
            self.l.select(is_infinite, infinity, large),
            self.l.binary(Op::MaxNum, square, zero),
        ]
    }

    fn modulus(&mut self, x: Complex) -> Value {
        let ([large, square], one) = (self.proportions(x), self.number(1.0));
        let sum = self.add(one, square);
        let stretch = self.apply(Op::Sqrt, &[sum]);
        self.mul(large, stretch)
    }

    fn sign(&mut self, x: Complex) -> Complex {
        let (size, is_zero) = (
            self.modulus(x),
            self.parts_are(Op::And, FloatClasses::ZERO, x),
        );
        let unit = x.map(|part| self.div(part, size));
        self.choose(is_zero, x, unit)
    }

    fn root(&mut self, x @ [a, b]: Complex) -> Complex {
        // Parts near either end of the range are scaled by an even power of two.
        let [large, _] = self.proportions(x);
        let is_large = self.is_above(large, 1.0);
        let [down, up] = [
            [0.25, 2.0],
            [2 * self.digits, -self.digits].map(|power| 2_f64.powi(power)),
        ]
        .map(|pair| pair.map(|n| self.number(n)));
        let [before, after] = self.choose(is_large, down, up);
        let scaled = x.map(|part| self.mul(part, before));
        let (size, across) = (self.modulus(scaled), self.abs(scaled[0]));
        let sum = self.add(size, across);
        let mean = self.times(sum, 0.5);
        let major = self.apply(Op::Sqrt, &[mean]);
        let major = self.mul(major, after);
        let (height, twice) = (self.abs(b), self.times(major, 2.0));
        let minor = self.div(height, twice);

        // On zero and where the imaginary part is infinite, both parts have its magnitude.
        let is_zero = self.parts_are(Op::And, FloatClasses::ZERO, x);
        let is_infinite = self.is(FloatClasses::INFINITY, b);
        let (is_extreme, zero) = (self.l.or(is_zero, is_infinite), self.number(0.0));
        let is_left = self.l.compare_floats(FloatCondition::Olt, a, zero);
        let plain = self.choose(is_left, [minor, major], [major, minor]);
        let [c, d] = self.choose(is_extreme, [height; 2], plain);
        [c, self.apply(Op::CopySign, &[d, b])]
    }

    fn exponential(&mut self, [a, b]: Complex) -> Complex {
        // A product may be finite though `exp(a)` is not, so a large one comes in two halves.
        let (is_large, half, one) = (
            self.is_above(a, 709.0),
            self.times(a, 0.5),
            self.number(1.0),
        );
        let power = self.l.select(is_large, half, a);
        let first = self.apply(Op::Exp, &[power]);
        let second = self.l.select(is_large, first, one);
        let [c, d] = [Op::Cos, Op::Sin].map(|op| {
            let turn = self.apply(op, &[b]);
            let part = self.mul(turn, first);
            self.mul(part, second)
        });
        let is_real = self.is(FloatClasses::ZERO, b);
        let plain = [c, self.l.select(is_real, b, d)];
        let (vanishes, zero) = (
            self.is(FloatClasses::NEGATIVE_INFINITY, a),
            self.number(0.0),
        );
        let has_no_angle = self.is(FloatClasses::INFINITY | FloatClasses::NAN, b);
        let is_zero = self.l.and(vanishes, has_no_angle);
        self.choose(is_zero, [zero; 2], plain)
    }

    /// The real part is `expm1(a) cos(b) - 2 sin(b / 2)^2`.
    fn exponential_less_one(&mut self, x @ [a, b]: Complex) -> Complex {
        let (growth, cosine) = (self.apply(Op::Expm1, &[a]), self.apply(Op::Cos, &[b]));
        let half = self.times(b, 0.5);
        let sine = self.apply(Op::Sin, &[half]);
        let square = self.mul(sine, sine);
        let (gain, loss) = (self.mul(growth, cosine), self.times(square, 2.0));
        [self.sub(gain, loss), self.exponential(x)[1]]
    }

    fn logarithm(&mut self, x @ [a, b]: Complex) -> Complex {
        let [large, square] = self.proportions(x);
        let (most, rest) = (
            self.apply(Op::Log, &[large]),
            self.apply(Op::Log1p, &[square]),
        );
        let rest = self.times(rest, 0.5);
        [self.add(most, rest), self.apply(Op::Atan2, &[b, a])]
    }

    /// Near zero, the real part is `log1p(a (2 + a) + b^2) / 2`.
    fn logarithm_of_one_more(&mut self, x @ [a, b]: Complex) -> Complex {
        let [one, two] = [1.0, 2.0].map(|number| self.number(number));
        let (shifted, further) = (self.add(a, one), self.add(a, two));
        let [far, angle] = self.logarithm([shifted, b]);
        let (across, up) = (self.mul(a, further), self.mul(b, b));
        let excess = self.add(across, up);
        let near = self.apply(Op::Log1p, &[excess]);
        let near = self.times(near, 0.5);
        let [large, _] = self.proportions(x);
        let is_far = self.is_above(large, 0.5);
        [self.l.select(is_far, far, near), angle]
    }

    /// Anything to the power of zero is one, and zero to a power with a positive real part is zero.
    fn power(&mut self, x: Complex, y: Complex) -> Complex {
        let logarithm = self.logarithm(x);
        let exponent = self.product(y, logarithm);
        let plain = self.exponential(exponent);
        let [x_is_zero, y_is_zero] = [x, y].map(|z| self.parts_are(Op::And, FloatClasses::ZERO, z));
        let (is_positive, zero, one) =
            (self.is_above(y[0], 0.0), self.number(0.0), self.number(1.0));
        let vanishes = self.l.and(x_is_zero, is_positive);
        let power = self.choose(vanishes, [zero; 2], plain);
        self.choose(y_is_zero, [one, zero], power)
    }

    /// `first(a) cosh(b) + i second(a) sinh(b)`. A zero factor outweighs an infinite one.
    fn wave(&mut self, [a, b]: Complex, first: Op, second: Op) -> Complex {
        [(first, Op::Cosh), (second, Op::Sinh)].map(|(circular, hyperbolic)| {
            let (turn, growth) = (self.apply(circular, &[a]), self.apply(hyperbolic, &[b]));
            let (is_zero, one) = (self.is(FloatClasses::ZERO, turn), self.number(1.0));
            let sign = self.apply(Op::CopySign, &[one, growth]);
            let growth = self.l.select(is_zero, sign, growth);
            self.mul(turn, growth)
        })
    }

    /// `(sinh(a) cosh(a) + i sin(b) cos(b)) / (sinh(a)^2 + cos(b)^2)`
    fn hyperbolic_tangent(&mut self, [a, b]: Complex) -> Complex {
        let [sinh, cosh] = [Op::Sinh, Op::Cosh].map(|op| self.apply(op, &[a]));
        let [sin, cos] = [Op::Sin, Op::Cos].map(|op| self.apply(op, &[b]));
        let squares = [sinh, cos].map(|value| self.mul(value, value));
        let divisor = self.add(squares[0], squares[1]);
        let parts = [self.mul(sinh, cosh), self.mul(sin, cos)];
        let [c, d] = parts.map(|part| self.div(part, divisor));
        // From here on the real part is one to the last bit, and its terms soon overflow.
        let (size, one) = (self.abs(a), self.number(1.0));
        let (is_far, unit) = (
            self.is_above(size, f64::from(self.digits / 2) * LN_2),
            self.apply(Op::CopySign, &[one, a]),
        );
        [self.l.select(is_far, unit, c), d]
    }

    /// `-i log((x + iy) / sqrt(x^2 + y^2))`
    fn arctangent(&mut self, y: Complex, x: Complex) -> Complex {
        let (x_square, y_square) = (self.product(x, x), self.product(y, y));
        let sum = [0, 1].map(|part| self.add(x_square[part], y_square[part]));
        let (point, radius) = ([self.sub(x[0], y[1]), self.add(x[1], y[0])], self.root(sum));
        let unit = self.quotient(point, radius);
        let [a, b] = self.logarithm(unit);
        [b, self.neg(a)]
    }
}
