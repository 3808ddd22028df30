//! Intrinsics that the SSA has no operation for, written with those that it has.

use dialects::{FloatClasses, FloatCondition, IntCondition, Op, Signedness, Type};
use lowering::ir::{Builder, Opcode, SizeQuery, Value};
use smallvec::smallvec;

use super::{function::Walker, kinds::Arithmetic};
use crate::{
    failure::Reading,
    lower::host::Leaves,
    ops::properties::{Operation, Properties},
};

impl<'c> Walker<'_, '_, 'c> {
    pub fn arithmetic(&mut self, operation: Operation<'c>, kind: Arithmetic) -> Reading<()> {
        let types = self.shape(operation.output())?.leaves()?;
        let &(last_type, _) = types.last().ok_or("the intrinsic needs a result")?;
        let [x] = self.inputs(operation)?;
        let second = self.inputs(operation).map(|[_, y]| y);
        let (flags, ty) = (self.flags(operation), self.builder.ty(x));
        let b = &mut self.builder;
        let leaves: Leaves = match kind {
            Arithmetic::WithOverflow(op, signedness) => {
                let result = b.binary(op, x, second.clone()?);
                smallvec![result, overflow(b, op, signedness, [x, second?, result])]
            }
            Arithmetic::ThreeWayCompare(signedness) => {
                smallvec![three_way_compare(b, signedness, x, second?, last_type)]
            }
            Arithmetic::SaturatingShift(signedness) => {
                smallvec![saturating_shift(b, signedness, x, second?)]
            }
            Arithmetic::IntegerPower => {
                let exponent = self.broadcast(second?, ty);
                smallvec![integer_power(&mut self.builder, x, exponent)]
            }
            Arithmetic::RoundToInteger(rounding) => {
                let rounded = b.unary(rounding, x);
                smallvec![b.emit(Op::FPToSISat, last_type, &[rounded])]
            }
            Arithmetic::Frexp => frexp(b, x, last_type),
            Arithmetic::Modf => modf(b, x),
            Arithmetic::SinCos => Leaves::from_slice(
                &[Op::Sin, Op::Cos].map(|op| b.emit_flagged(op, ty, &[x], flags)),
            ),
            Arithmetic::IgnoringNan(op) => {
                let y = second?;
                let operands = [(x, y), (y, x)].map(|(own, other)| {
                    let unordered = Op::FCmp(FloatCondition::Unordered);
                    let is_nan = b.emit(unordered, ty.with_int_lanes(1), &[own, own]);
                    b.select(is_nan, other, own)
                });
                smallvec![b.emit_flagged(op, ty, &operands, flags)]
            }
            Arithmetic::Canonicalize if ty.is_float() => smallvec![canonicalize(b, x)],
            Arithmetic::Canonicalize => return Err("the intrinsic needs a float".into()),
            Arithmetic::ObjectSize => {
                let [_, errs_low, _, is_dynamic] = self.inputs(operation)?;
                let b = &mut self.builder;
                let query = SizeQuery {
                    errs_low: b.as_bits(errs_low) != Some(0),
                    is_dynamic: b.as_bits(is_dynamic) == Some(1),
                };
                b.attributes.asks_object_sizes = true;
                smallvec![b.emit(Opcode::ObjectSize(query), last_type, &[x])]
            }
        };
        self.define_leaves(operation.output(), leaves)
    }

    /// The exponent of an `ldexp` of `ty`, as an `i32` for each lane. One that does not fit
    /// overflows or underflows just as the nearest that does.
    pub fn exponent(&mut self, mut exponent: Value, ty: Type) -> Value {
        let own = self.builder.ty(exponent);
        if own.lane_bits() > 32 {
            exponent = self.builder.binary_int(Op::SMax, exponent, i32::MIN.into());
            exponent = self.builder.binary_int(Op::SMin, exponent, i32::MAX.into());
        }
        let exponent = self.resize(exponent, own.with_int_lanes(32), Op::SExt);
        self.broadcast(exponent, ty)
    }
}

/// Whether `x op y`, which wrapped to `result`, overflowed.
fn overflow(b: &mut Builder, op: Op, signedness: Signedness, [x, y, result]: [Value; 3]) -> Value {
    let ty = b.ty(x);
    let zero = b.int(ty, 0);
    match (op, signedness) {
        (Op::Add, Signedness::Unsigned) => b.compare(IntCondition::Ult, result, x),
        (Op::Sub, Signedness::Unsigned) => b.compare(IntCondition::Ult, x, y),
        (Op::Add | Op::Sub, Signedness::Signed) => {
            let should_fall = match op {
                Op::Add => b.compare(IntCondition::Slt, y, zero),
                _ => b.compare(IntCondition::Sgt, y, zero),
            };
            let fell = b.compare(IntCondition::Slt, result, x);
            b.binary(Op::Xor, should_fall, fell)
        }
        (_, Signedness::Unsigned) => {
            let high = b.binary(Op::UMulHigh, x, y);
            b.compare(IntCondition::Ne, high, zero)
        }
        (_, Signedness::Signed) => {
            let high = b.binary(Op::SMulHigh, x, y);
            let sign = b.binary_int(Op::AShr, result, i64::from(ty.lane_bits()) - 1);
            b.compare(IntCondition::Ne, high, sign)
        }
    }
}

fn three_way_compare(
    b: &mut Builder,
    signedness: Signedness,
    x: Value,
    y: Value,
    ty: Type,
) -> Value {
    let greater = match signedness {
        Signedness::Signed => IntCondition::Sgt,
        Signedness::Unsigned => IntCondition::Ugt,
    };
    let [above, below] = [greater, greater.swapped()].map(|condition| {
        let holds = b.compare(condition, x, y);
        b.resize(holds, ty, Op::ZExt)
    });
    b.binary(Op::Sub, above, below)
}

fn saturating_shift(b: &mut Builder, signedness: Signedness, x: Value, amount: Value) -> Value {
    let ty = b.ty(x);
    let (shift_back, limit) = match signedness {
        Signedness::Unsigned => (Op::LShr, b.int(ty, -1)),
        Signedness::Signed => {
            let sign = b.binary_int(Op::AShr, x, i64::from(ty.lane_bits()) - 1);
            let greatest = b.bits(ty, ty.lane_mask() >> 1);
            (Op::AShr, b.binary(Op::Xor, sign, greatest))
        }
    };
    let shifted = b.binary(Op::Shl, x, amount);
    let restored = b.binary(shift_back, shifted, amount);
    let is_exact = b.compare(IntCondition::Eq, restored, x);
    b.select(is_exact, shifted, limit)
}

/// A small constant power is a few products, in an order that LLVM leaves open. Any other is
/// `pow` on doubles, which hold every 32-bit exponent exactly.
fn integer_power(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let ty = b.ty(x);
    if let Some(exponent @ 0..=16) = b.as_signed(exponent) {
        let mut power = None;
        for bit in (0..5).rev() {
            power = power.map(|power| b.binary(Op::FMul, power, power));
            if exponent >> bit & 1 == 1 {
                power = Some(power.map_or(x, |power| b.binary(Op::FMul, power, x)));
            }
        }
        return power.unwrap_or_else(|| b.bits(ty, ty.format().one()));
    }
    let wide = ty.with_element(Type::F64.element());
    let exponent = b.emit(Op::SIToFP, wide, &[exponent]);
    if ty == wide {
        return b.binary(Op::Pow, x, exponent);
    }
    let x = b.emit(Op::FExt, wide, &[x]);
    let power = b.binary(Op::Pow, x, exponent);
    b.emit(Op::FTrunc, ty, &[power])
}

/// A fraction from 0.5 up to 1, and a power of two. A zero, an infinity or a NaN gives itself and 0.
fn frexp(b: &mut Builder, x: Value, exponent_type: Type) -> Leaves {
    let (ty, format) = (b.ty(x), b.ty(x).format());
    let (int, fraction_bits) = (ty.as_int(), i64::from(format.fraction_bits()));
    let bits = b.emit(Op::Bitcast, int, &[x]);
    let masked = |b: &mut Builder, value, mask| {
        let mask = b.bits(int, mask);
        b.binary(Op::And, value, mask)
    };
    let magnitude = masked(b, bits, !format.sign_bit());

    // A subnormal is shifted until its leading bit stands where a normal number's hidden one does.
    let zeros = b.unary(Op::Ctlz, magnitude);
    let shift = b.binary_int(Op::USubSat, zeros, format.exponent_bits().into());
    let normalized = b.binary(Op::Shl, magnitude, shift);
    let field = b.binary_int(Op::LShr, normalized, fraction_bits);
    let field = b.binary(Op::Sub, field, shift);
    let exponent = b.binary_int(Op::Sub, field, (format.max_exponent() - 1).into());

    let digits = masked(b, normalized, format.smallest_normal() - 1);
    let sign = masked(b, bits, format.sign_bit());
    let half = b.bits(int, format.power_of_two(-1));
    let fraction = b.binary(Op::Or, digits, half);
    let fraction = b.binary(Op::Or, fraction, sign);
    let fraction = b.emit(Op::Bitcast, ty, &[fraction]);

    let ordinary = Op::IsClass(FloatClasses::NORMAL | FloatClasses::SUBNORMAL);
    let is_ordinary = b.emit(ordinary, ty.with_int_lanes(1), &[x]);
    let zero = b.int(int, 0);
    let exponent = b.select(is_ordinary, exponent, zero);
    smallvec![
        b.select(is_ordinary, fraction, x),
        b.resize(exponent, exponent_type, Op::SExt)
    ]
}

/// `x`, with a NaN made quiet, and a subnormal made zero if the function flushes those. It works on
/// the bits, since the rules would fold any arithmetic that leaves numbers as they are.
fn canonicalize(b: &mut Builder, x: Value) -> Value {
    let (ty, format) = (b.ty(x), b.ty(x).format());
    let int = ty.as_int();
    let bits = b.emit(Op::Bitcast, int, &[x]);
    let constants = [
        !format.sign_bit(),
        format.infinity(),
        format.smallest_normal(),
    ];
    let [all_but_sign, infinity, smallest_normal] = constants.map(|bits| b.bits(int, bits));
    let magnitude = b.binary(Op::And, bits, all_but_sign);
    let is_nan = b.compare(IntCondition::Ugt, magnitude, infinity);
    let quiet_bit = b.bits(int, format.smallest_normal() >> 1);
    let quiet = b.binary(Op::Or, bits, quiet_bit);
    let mut result = b.select(is_nan, quiet, bits);
    if b.attributes.denormals.may_flush(ty.element()) {
        let is_tiny = b.compare(IntCondition::Ult, magnitude, smallest_normal);
        let sign = b.binary(Op::Xor, bits, magnitude);
        result = b.select(is_tiny, sign, result);
    }
    b.emit(Op::Bitcast, ty, &[result])
}

/// The fractional and the integral part, each with the sign of `x`.
fn modf(b: &mut Builder, x: Value) -> Leaves {
    let ty = b.ty(x);
    let whole = b.unary(Op::RoundToZero, x);
    let rest = b.binary(Op::FSub, x, whole);
    // An infinity less itself is no zero.
    let is_whole = b.emit(
        Op::FCmp(FloatCondition::Oeq),
        ty.with_int_lanes(1),
        &[x, whole],
    );
    let zero = b.bits(ty, 0);
    let rest = b.select(is_whole, zero, rest);
    smallvec![b.binary(Op::CopySign, rest, x), whole]
}
