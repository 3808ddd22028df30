//! The operations of `math` that the SSA has no twin for.

use dialects::{Flags, FloatClasses, FloatCondition, IntCondition, Op, Type};
use lowering::ir::Value;

use super::{function::Lowerer, host::Transfer, table::Lower};
use crate::{
    failure::Reading,
    ops::properties::{Operation, Properties},
};

/// A constant power up to this one is a few products.
const MAX_UNROLLED_POWER: i64 = 16;

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "isnan" => |l, op| l.classify(op, FloatClasses::NAN),
        "isinf" => |l, op| l.classify(op, FloatClasses::INFINITY),
        "isfinite" => |l, op| l.classify(op, FloatClasses::FINITE),
        "isnormal" => |l, op| l.classify_normal(op),
        "ipowi" => |l, op| l.lanewise(op, &|l, x, _| l.integer_power(x[0], x[1])),
        "fpowi" => |l, op| {
            let flags = l.flags(op);
            l.on_floats(op, &|l, x, _| l.float_power(x[0], x[1], flags))
        },
        "rsqrt" => |l, op| {
            let flags = l.flags(op);
            l.on_floats(op, &|l, x, ty| {
                let (one, root) = (l.float(ty, 1.0), l.flagged(Op::Sqrt, x, flags));
                l.flagged(Op::FDiv, &[one, root], flags)
            })
        },
        "clampf" => |l, op| {
            let flags = l.flags(op);
            l.on_floats(op, &|l, x, _| {
                let capped = l.flagged(Op::Minimum, &[x[0], x[2]], flags);
                l.flagged(Op::Maximum, &[capped, x[1]], flags)
            })
        },
        "sincos" => |l, op| {
            let flags = l.flags(op);
            l.on_floats_result(op, 0, &|l, x, _| l.flagged(Op::Sin, x, flags))?;
            l.on_floats_result(op, 1, &|l, x, _| l.flagged(Op::Cos, x, flags))
        },
        _ => return None,
    })
}

impl<'c> Lowerer<'_, 'c> {
    fn classify(&mut self, operation: Operation<'c>, classes: FloatClasses) -> Reading<()> {
        self.on_floats(operation, &|l, x, ty| l.emit(Op::IsClass(classes), ty, x))
    }

    /// A small float's subnormals are normal once it is widened, so it is compared instead.
    fn classify_normal(&mut self, operation: Operation<'c>) -> Reading<()> {
        let Some(format) = self.form(operation.input(0))?.small else {
            return self.classify(operation, FloatClasses::NORMAL);
        };
        self.on_floats(operation, &|l, x, ty| {
            let is_finite = l.emit(Op::IsClass(FloatClasses::FINITE), ty, x);
            let (size, least) = (
                l.unary(Op::FAbs, x[0]),
                l.float(l.ty(x[0]), format.least_normal()),
            );
            let is_large = l.compare_floats(FloatCondition::Oge, size, least);
            l.and(is_finite, is_large)
        })
    }

    /// Any but a small constant power is `pow` on doubles.
    fn float_power(&mut self, x: Value, exponent: Value, flags: Flags) -> Value {
        let ty = self.ty(x);
        if let Some(count @ 1..=MAX_UNROLLED_POWER) = self.known(exponent) {
            return (0..count.ilog2()).rev().fold(x, |power, bit| {
                let square = self.flagged(Op::FMul, &[power, power], flags);
                match count >> bit & 1 {
                    0 => square,
                    _ => self.flagged(Op::FMul, &[square, x], flags),
                }
            });
        }
        let base = self.convert_float(x, Type::F64);
        let times = self.emit(Op::SIToFP, self.ty(base), &[exponent]);
        let power = self.flagged(Op::Pow, &[base, times], flags);
        let power = self.convert_float(power, ty);
        if self.ty(exponent).lane_bits() <= 32 {
            return power;
        }
        // A double does not keep the lowest bit of a large exponent.
        let (is_odd, signed) = (self.is_odd(exponent), self.binary(Op::CopySign, power, x));
        self.select(is_odd, signed, power)
    }

    fn is_odd(&mut self, number: Value) -> Value {
        let lowest = self.binary_int(Op::And, number, 1);
        self.compare_int(IntCondition::Ne, lowest, 0)
    }

    /// Squares and multiplies. A negative power is one over the positive one, rounded towards zero.
    fn integer_power(&mut self, base: Value, exponent: Value) -> Value {
        let ty = self.ty(base);
        let (zero, one) = (self.int(ty, 0), self.int(ty, 1));
        let is_negative = self.compare(IntCondition::Slt, exponent, zero);
        let [is_one, is_minus_one] =
            [1, -1].map(|unit| self.compare_int(IntCondition::Eq, base, unit));
        let is_unit = self.or(is_one, is_minus_one);
        let reciprocal = self.select(is_unit, base, zero);
        let first = self.select(is_negative, reciprocal, base);
        let count = self.unary(Op::Abs, exponent);

        let (round, exit) = (self.host.new_block(), self.host.new_block());
        self.jump(round, &[one, first, count]);
        let state = self.host.enter(round);
        let (product, square, count) = (state[0], state[1], state[2]);
        let (is_odd, larger) = (self.is_odd(count), self.mul(product, square));
        let product = self.select(is_odd, larger, product);
        let rest = match ty.lane_bits() {
            1 => zero,
            _ => self.binary(Op::LShr, count, one),
        };
        let next = [product, self.mul(square, square), rest];
        let mut goes_on = self.compare(IntCondition::Ne, rest, zero);
        if ty.is_vector() {
            goes_on = self.emit(Op::ReduceOr, Type::I1, &[goes_on]);
        }
        (self.host).terminate(Transfer::Branch(goes_on), &[(round, &next), (exit, &[])]);
        self.host.enter(exit);
        product
    }
}
