//! Integer division through multiplication.
//!
//! A constant divisor has a constant reciprocal (Granlund and Montgomery, "Division by invariant
//! integers using multiplication"). Any other gets one from a float estimate and Newton's method
//! (Rodeheffer, "Software integer division").

use dialects::{Constant, Flags, IntCondition, Op, Signedness, Type};
use smallvec::SmallVec;

use super::{builder::Legalizer, integers::high_product};
use crate::ir::Value;

/// The least shift `s`, with its multiplier `m` below `2^bits`, for which `x * m >> (width + s)`
/// is `x / divisor` for every `x` below `2^bits`.
fn short_reciprocal(divisor: u128, width: u32, bits: u32, limit: u32) -> Option<(u128, u32)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let scale = 1u128 << (width + shift);
        let multiplier = scale / divisor + 1;
        let is_close = multiplier * divisor - scale <= scale >> bits;
        (is_close && multiplier >> limit == 0).then_some((multiplier, shift))
    })
}

fn log2_rounded_up(number: u128) -> u32 {
    number.next_power_of_two().ilog2()
}

/// The number that gives 1 when multiplied by `odd`, modulo any power of two.
fn modular_inverse(odd: u128) -> u128 {
    (0..6).fold(odd, |x, _| {
        x.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(x)))
    })
}

impl Legalizer<'_> {
    /// A division or remainder, if its divisor is a constant that needs no division.
    pub fn divide_by_constant(
        &mut self,
        op: Op,
        operands: &[Value],
        flags: Flags,
    ) -> Option<Value> {
        let (Op::SDiv | Op::UDiv | Op::SRem | Op::URem, &[x, divisor]) = (op, operands) else {
            return None;
        };
        let ty = self.ty(x);
        let lanes = match self.function.as_constant(divisor)? {
            Constant::Splat(bits) => SmallVec::<[u128; 4]>::from_slice(&[*bits]),
            Constant::Lanes(lanes) => SmallVec::from_slice(lanes),
        };
        if lanes.contains(&0) {
            return Some(self.function.undefined(ty));
        }
        let is_signed = matches!(op, Op::SDiv | Op::SRem);
        let magnitude = |&lane: &u128| match is_signed {
            true => ty.signed(lane).unsigned_abs(),
            false => lane,
        };
        let sizes: SmallVec<[u128; 4]> = lanes.iter().map(magnitude).collect();
        let are_powers = sizes.iter().all(|size| size.is_power_of_two());
        if op == Op::URem && are_powers {
            let low_bits = self.per_lane(ty, &sizes, |size| size - 1);
            return Some(self.binary(Op::And, x, low_bits));
        }
        if !ty.is_vector() && ty.lane_bits() < 32 {
            return Some(self.promote(op, ty, operands, 32));
        }
        let quotient = if flags.contains(Flags::EXACT) {
            let twos = self.per_lane(ty, &sizes, |size| size.trailing_zeros().into());
            let odd = self.binary(if is_signed { Op::AShr } else { Op::LShr }, x, twos);
            let inverse = self.per_lane(ty, &sizes, |d| modular_inverse(d >> d.trailing_zeros()));
            self.binary(Op::Mul, odd, inverse)
        } else if are_powers {
            self.divide_by_powers(x, &sizes, is_signed)
        } else if ty.lane_bits() > 64 {
            return None;
        } else if is_signed {
            self.divide_signed(x, &sizes)
        } else {
            self.divide_unsigned(x, &sizes)
        };
        Some(match op {
            Op::UDiv => quotient,
            Op::SDiv if lanes.iter().all(|&lane| ty.signed(lane) < 0) => self.negate(quotient),
            Op::SDiv => {
                let sign = self.sign_of(divisor);
                self.apply_sign(quotient, sign)
            }
            // A remainder that fits a word needs only the cheaper multiplication of words.
            Op::URem if ty == Type::I64 && sizes[0] <= u32::MAX.into() => {
                let [x, quotient, size] =
                    [x, quotient, divisor].map(|value| self.resize(value, 32, Op::ZExt));
                let remainder = self.remainder(x, quotient, size);
                self.resize(remainder, 64, Op::ZExt)
            }
            _ => {
                let size = self.per_lane(ty, &sizes, |size| size);
                self.remainder(x, quotient, size)
            }
        })
    }

    fn per_lane<T: Copy>(&mut self, ty: Type, lanes: &[T], bits: impl Fn(T) -> u128) -> Value {
        let lanes = lanes.iter().map(|&lane| bits(lane) & ty.lane_mask());
        self.function.constant(ty, lanes.collect())
    }

    fn remainder(&mut self, x: Value, quotient: Value, divisor: Value) -> Value {
        let multiple = self.binary(Op::Mul, quotient, divisor);
        self.binary(Op::Sub, x, multiple)
    }

    fn divide_by_powers(&mut self, x: Value, sizes: &[u128], is_signed: bool) -> Value {
        let ty = self.ty(x);
        let shift = self.per_lane(ty, sizes, |size| size.ilog2().into());
        if !is_signed {
            return self.binary(Op::LShr, x, shift);
        }
        // A shift rounds down, so a negative number first moves up by just under the divisor.
        let bias = match *sizes {
            [1] => return x,
            [2] => self.binary_bits(Op::LShr, x, ty.lane_bits() - 1),
            [size] => {
                let sign = self.sign_of(x);
                self.binary_bits(Op::LShr, sign, ty.lane_bits() - size.ilog2())
            }
            _ => {
                let (sign, low_bits) = (self.sign_of(x), self.per_lane(ty, sizes, |size| size - 1));
                self.binary(Op::And, sign, low_bits)
            }
        };
        let biased = self.binary(Op::Add, x, bias);
        self.binary(Op::AShr, biased, shift)
    }

    /// The high half of `x` times each lane's multiplier, shifted right by its shift.
    fn scale(&mut self, signedness: Signedness, x: Value, lanes: &[(u128, u32)]) -> Value {
        let (op, ty) = (high_product(signedness), self.ty(x));
        let multiplier = self.per_lane(ty, lanes, |lane| lane.0);
        let shift_op = if op == Op::SMulHigh {
            Op::AShr
        } else {
            Op::LShr
        };
        if !ty.is_vector()
            && !self.machine.has(op, ty)
            && let Some(product) = self.whole_product(signedness, x, multiplier)
        {
            let shifted = self.binary_bits(shift_op, product, ty.lane_bits() + lanes[0].1);
            return self.build(Op::Trunc, ty, &[shifted]);
        }
        let high = self.binary(op, x, multiplier);
        let shift = self.per_lane(ty, lanes, |lane| lane.1.into());
        self.binary(shift_op, high, shift)
    }

    fn divide_unsigned(&mut self, x: Value, sizes: &[u128]) -> Value {
        let ty = self.ty(x);
        let width = ty.lane_bits();
        let common_twos = sizes.iter().map(|size| size.trailing_zeros()).min();
        // Dropping the common factors of two first leaves the multipliers more room.
        for twos in [0, common_twos.unwrap_or(0)] {
            let short = |size| short_reciprocal(size >> twos, width, width - twos, width);
            if let Some(lanes) = sizes.iter().map(short).collect::<Option<Vec<_>>>() {
                let x = self.binary_bits(Op::LShr, x, twos);
                return self.scale(Signedness::Unsigned, x, &lanes);
            }
        }
        // The multiplier has one bit too many, which adds `x` to the product.
        let low_bits = |&size| {
            (
                (((1 << log2_rounded_up(size)) - size) << width) / size + 1,
                0,
            )
        };
        let lanes: Vec<_> = sizes.iter().map(low_bits).collect();
        let high = self.scale(Signedness::Unsigned, x, &lanes);
        let first = self.per_lane(ty, sizes, |size| log2_rounded_up(size).min(1).into());
        let rest = self.per_lane(ty, sizes, |size| {
            log2_rounded_up(size).saturating_sub(1).into()
        });
        let difference = self.binary(Op::Sub, x, high);
        let half = self.binary(Op::LShr, difference, first);
        let mean = self.binary(Op::Add, half, high);
        self.binary(Op::LShr, mean, rest)
    }

    fn divide_signed(&mut self, x: Value, sizes: &[u128]) -> Value {
        let ty = self.ty(x);
        let width = ty.lane_bits();
        let short = |&size| short_reciprocal(size, width, width - 1, width - 1);
        let floor = match sizes.iter().map(short).collect::<Option<Vec<_>>>() {
            Some(lanes) => self.scale(Signedness::Signed, x, &lanes),
            // The multiplier reads as negative, which takes `x` from the product.
            None => {
                let shift = |size| log2_rounded_up(size).saturating_sub(1);
                let multiplier = |&size| ((1 << (width + shift(size))) / size + 1, 0);
                let lanes: Vec<_> = sizes.iter().map(multiplier).collect();
                let high = self.scale(Signedness::Signed, x, &lanes);
                let high = self.binary(Op::Add, high, x);
                let shifts = self.per_lane(ty, sizes, |size| shift(size).into());
                self.binary(Op::AShr, high, shifts)
            }
        };
        let is_negative = self.binary_bits(Op::LShr, x, width - 1);
        self.binary(Op::Add, floor, is_negative)
    }

    /// A division or remainder that the target has no instruction for.
    pub fn expand_division(&mut self, op: Op, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        let (division, name) = match op {
            Op::SDiv => (Op::SDiv, "div"),
            Op::SRem => (Op::SDiv, "mod"),
            Op::UDiv => (Op::UDiv, "udiv"),
            _ => (Op::UDiv, "umod"),
        };
        if op != division && self.machine.has(division, ty) {
            let quotient = self.binary(division, x, y);
            return Some(self.remainder(x, quotient, y));
        }
        if ty.is_vector() {
            return None;
        }
        if ty == Type::I128 && self.machine.rules.has_runtime() {
            return Some(self.call_runtime(format!("__{name}ti3"), ty, &[x, y]));
        }
        if division == Op::UDiv {
            return Some(self.divide_by_estimate(x, y)[usize::from(op == Op::URem)]);
        }
        let [x_sign, y_sign] = [x, y].map(|value| self.sign_of(value));
        let (x, y) = (self.apply_sign(x, x_sign), self.apply_sign(y, y_sign));
        let [quotient, remainder] = self.divide_by_estimate(x, y);
        if op == Op::SRem {
            return Some(self.apply_sign(remainder, x_sign));
        }
        let sign = self.binary(Op::Xor, x_sign, y_sign);
        Some(self.apply_sign(quotient, sign))
    }

    /// The unsigned quotient and remainder.
    fn divide_by_estimate(&mut self, x: Value, y: Value) -> [Value; 2] {
        let ty = self.ty(x);
        // The estimate of `2^width / y` must not be too high, so it leaves a margin for its three
        // roundings. Each round of Newton's method doubles its good bits.
        let (float, margin, rounds) = match ty.lane_bits() {
            32 => (Type::F32, -22, 1),
            64 => (Type::F32, -21, 2),
            _ => (Type::F64, -48, 2),
        };
        let scale = 2f64.powi(ty.lane_bits() as i32) * (1.0 - 2f64.powi(margin));
        let scale = self.float(float, scale);
        let divisor = self.build(Op::UIToFP, float, &[y]);
        let estimate = if float == Type::F32 && self.machine.has(Op::Rcp, float) {
            let reciprocal = self.unary(Op::Rcp, divisor);
            self.binary(Op::FMul, reciprocal, scale)
        } else {
            self.binary(Op::FDiv, scale, divisor)
        };
        let mut reciprocal = self.build(Op::FPToUI, ty, &[estimate]);
        let negated = self.negate(y);
        for _ in 0..rounds {
            let error = self.binary(Op::Mul, negated, reciprocal);
            let correction = self.binary(Op::UMulHigh, reciprocal, error);
            reciprocal = self.binary(Op::Add, reciprocal, correction);
        }
        // This quotient is at most two too low.
        let mut quotient = self.binary(Op::UMulHigh, x, reciprocal);
        let mut remainder = self.remainder(x, quotient, y);
        for _ in 0..2 {
            let is_low = self.compare(IntCondition::Uge, remainder, y);
            let higher = self.binary_bits(Op::Add, quotient, 1u32);
            let less = self.binary(Op::Sub, remainder, y);
            quotient = self.select(is_low, higher, quotient);
            remainder = self.select(is_low, less, remainder);
        }
        [quotient, remainder]
    }
}
