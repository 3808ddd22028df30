//! Integer operations in terms of simpler ones, on scalars and vectors alike.

use dialects::{IntCondition, Op, Signedness, Type};

use super::{builder::Legalizer, shuffles::Lane};
use crate::ir::Value;

/// The low `run` bits of every `2 * run`.
fn alternating(run: u32) -> u128 {
    u128::MAX / ((1 << run) + 1)
}

impl Legalizer<'_> {
    /// `None` for a vector that is better taken lane by lane.
    pub fn expand_integer(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        use Op::*;
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let source = self.ty(b);
        if let ICmp(condition) = op
            && let Some(value) = self.compare_otherwise(condition, a, b)
        {
            return Some(value);
        }
        if !ty.is_vector() {
            let is_resize = matches!(op, SExt | ZExt | Trunc);
            if source.lane_bits() < 32 && !is_resize {
                return Some(self.promote(op, ty, operands, 32));
            }
            let is_count = matches!(op, Ctlz | Cttz | Ctpop | ByteSwap | BitReverse);
            let suits_halves = match source {
                Type::I64 => !is_count || self.machine.has(op, Type::I32),
                _ => is_resize || source == Type::I128,
            };
            if suits_halves && let Some(value) = self.compute_on_halves(op, ty, operands) {
                return Some(value);
            }
        } else if !self.machine.has(Add, source) {
            return None;
        }
        Some(match op {
            SMin | SMax | UMin | UMax => {
                let condition = match op {
                    SMin => IntCondition::Slt,
                    SMax => IntCondition::Sgt,
                    UMin => IntCondition::Ult,
                    _ => IntCondition::Ugt,
                };
                let takes_first = self.compare(condition, a, b);
                self.select(takes_first, a, b)
            }
            Abs if self.machine.has(SMax, ty) => {
                let negated = self.negate(a);
                self.binary(SMax, a, negated)
            }
            Abs => {
                let sign = self.sign_of(a);
                self.apply_sign(a, sign)
            }
            UAddSat => {
                let room = self.not(b);
                let limited = self.binary(UMin, a, room);
                self.binary(Add, limited, b)
            }
            USubSat => {
                let limited = self.binary(UMax, a, b);
                self.binary(Sub, limited, b)
            }
            SAddSat | SSubSat => self.expand_signed_saturation(op, a, b),
            FunnelShl | FunnelShr => self.expand_funnel(op, [a, operands[1], b]),
            MulWide(signedness) => self.expand_wide_product(signedness, a, b)?,
            SMulHigh => self.expand_high_product(Signedness::Signed, a, b)?,
            UMulHigh => self.expand_high_product(Signedness::Unsigned, a, b)?,
            SDiv | UDiv | SRem | URem => self.expand_division(op, a, b)?,
            Ctpop => self.expand_population(a),
            Ctlz => self.expand_leading_zeros(a),
            Cttz => self.expand_trailing_zeros(a),
            ByteSwap => self.expand_byte_swap(a),
            BitReverse => self.expand_bit_reverse(a),
            _ => return None,
        })
    }

    /// The same test through a condition that the target has.
    fn compare_otherwise(&mut self, condition: IntCondition, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let has = |condition| self.machine.has(Op::ICmp(condition), ty);
        if has(condition.swapped()) {
            Some(self.compare(condition.swapped(), b, a))
        } else if has(condition.inverse()) || has(condition.inverse().swapped()) {
            let opposite = self.compare(condition.inverse(), a, b);
            Some(self.not(opposite))
        } else {
            None
        }
    }

    fn expand_signed_saturation(&mut self, op: Op, a: Value, b: Value) -> Value {
        let wrapped = self.binary(if op == Op::SAddSat { Op::Add } else { Op::Sub }, a, b);
        // It overflowed if the sign changed although `b` pushed away from zero.
        let changed = self.binary(Op::Xor, wrapped, a);
        let pushed = self.binary(Op::Xor, if op == Op::SAddSat { wrapped } else { a }, b);
        let both = self.binary(Op::And, changed, pushed);
        let overflows = self.compare_bits(IntCondition::Slt, both, 0);
        let sign = self.sign_of(a);
        let limit = self.binary_bits(Op::Xor, sign, self.ty(a).lane_mask() >> 1);
        self.select(overflows, limit, wrapped)
    }

    pub fn expand_funnel(&mut self, op: Op, [high, low, amount]: [Value; 3]) -> Value {
        let ty = self.ty(high);
        let bits = ty.lane_bits();
        let (kept, other, forward, backward, opposite) = match op {
            Op::FunnelShl => (high, low, Op::Shl, Op::LShr, Op::FunnelShr),
            _ => (low, high, Op::LShr, Op::Shl, Op::FunnelShl),
        };
        let known = self.function.as_bits(amount).map(|n| n % u128::from(bits));
        if known == Some(0) || bits == 1 {
            return kept;
        }
        if (known.is_some() || high == low) && self.machine.has(opposite, ty) {
            let negated = self.negate(amount);
            let amount = self.binary_bits(Op::And, negated, bits - 1);
            let amount = if known.is_some() { amount } else { negated };
            return self.build(opposite, ty, &[high, low, amount]);
        }
        let amount = self.binary_bits(Op::URem, amount, bits);
        let kept = self.binary(forward, kept, amount);
        let entering = match known {
            Some(known) => self.binary_bits(backward, other, u128::from(bits) - known),
            // In two steps, since an amount of zero would shift by the whole width.
            None => {
                let top = self.function.bits(ty, (bits - 1).into());
                let rest = self.binary(Op::Sub, top, amount);
                let once = self.binary_bits(backward, other, 1u32);
                self.binary(backward, once, rest)
            }
        };
        self.binary(Op::Or, kept, entering)
    }

    fn expand_wide_product(&mut self, signedness: Signedness, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let bits = 2 * ty.lane_bits();
        if self.machine.has(Op::Mul, ty.with_int_lanes(bits)) {
            let [a, b] = [a, b].map(|factor| self.resize(factor, bits, signedness.extension()));
            return Some(self.binary(Op::Mul, a, b));
        }
        (!ty.is_vector()).then(|| {
            let low = self.binary(Op::Mul, a, b);
            let high = self.binary(high_product(signedness), a, b);
            self.join_halves(low, high)
        })
    }

    /// The whole product, if the target has a multiplication that gives it.
    pub fn whole_product(&mut self, signedness: Signedness, a: Value, b: Value) -> Option<Value> {
        let (op, ty) = (Op::MulWide(signedness), self.ty(a));
        let wide = (ty.lane_bits() <= 32).then(|| ty.with_int_lanes(2 * ty.lane_bits()))?;
        (self.machine.has(op, ty) || self.machine.has(Op::Mul, wide))
            .then(|| self.build(op, wide, &[a, b]))
    }

    fn expand_high_product(&mut self, signedness: Signedness, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let bits = ty.lane_bits();
        if let Some(product) = self.whole_product(signedness, a, b) {
            let high = self.binary_bits(Op::LShr, product, bits);
            return Some(self.resize(high, bits, Op::ZExt));
        }
        if ty.is_vector() {
            return None;
        }
        if signedness == Signedness::Signed {
            // Reading a negative factor as unsigned adds the other one to the high half.
            let mut high = self.binary(Op::UMulHigh, a, b);
            for (factor, other) in [(a, b), (b, a)] {
                let sign = self.sign_of(factor);
                let excess = self.binary(Op::And, sign, other);
                high = self.binary(Op::Sub, high, excess);
            }
            return Some(high);
        }
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        // A product of halves plus two more halves cannot overflow.
        let mut multiply_add = |x, y, addends: &[Value]| {
            let mut sum = self.build(Op::MulWide(signedness), ty, &[x, y]);
            for &addend in addends {
                let addend = self.resize(addend, bits, Op::ZExt);
                sum = self.binary(Op::Add, sum, addend);
            }
            (sum, self.halves(sum))
        };
        let (_, [_, carry]) = multiply_add(a_low, b_low, &[]);
        let (_, [middle, first_carry]) = multiply_add(a_high, b_low, &[carry]);
        let (_, [_, second_carry]) = multiply_add(a_low, b_high, &[middle]);
        Some(multiply_add(a_high, b_high, &[first_carry, second_carry]).0)
    }

    /// `op` on each byte of a vector, if the target has that.
    fn on_bytes(&mut self, op: Op, value: Value) -> Option<Value> {
        let ty = self.ty(value);
        let bytes = Type::I8.vector(ty.bytes());
        (ty.is_vector() && self.machine.converts(op, bytes, bytes)).then(|| {
            let bytes = self.bitcast(value, bytes);
            let result = self.unary(op, bytes);
            self.bitcast(result, ty)
        })
    }

    fn expand_population(&mut self, value: Value) -> Value {
        let bits = self.ty(value).lane_bits();
        let mut sums = self.on_bytes(Op::Ctpop, value).unwrap_or_else(|| {
            [1u32, 2, 4].into_iter().fold(value, |sums, run| {
                let shifted = self.binary_bits(Op::LShr, sums, run);
                let [low, high] =
                    [sums, shifted].map(|x| self.binary_bits(Op::And, x, alternating(run)));
                self.binary(Op::Add, low, high)
            })
        });
        // The bytes add up in the highest one.
        if !self.ty(value).is_vector() && self.machine.has(Op::Mul, self.ty(value)) {
            sums = self.binary_bits(Op::Mul, sums, u128::MAX / 0xff);
        } else {
            for step in 3..bits.ilog2() {
                let shifted = self.binary_bits(Op::Shl, sums, 1u32 << step);
                sums = self.binary(Op::Add, sums, shifted);
            }
        }
        self.binary_bits(Op::LShr, sums, bits - 8)
    }

    fn expand_leading_zeros(&mut self, value: Value) -> Value {
        let smeared = (0..self.ty(value).lane_bits().ilog2()).fold(value, |smeared, step| {
            let shifted = self.binary_bits(Op::LShr, smeared, 1u32 << step);
            self.binary(Op::Or, smeared, shifted)
        });
        let leading = self.not(smeared);
        self.unary(Op::Ctpop, leading)
    }

    fn expand_trailing_zeros(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let has_leading = self.machine.has(Op::Ctlz, ty);
        if has_leading && self.machine.has(Op::BitReverse, ty) {
            let reversed = self.unary(Op::BitReverse, value);
            return self.unary(Op::Ctlz, reversed);
        }
        let (below, inverted) = (self.binary_bits(Op::Add, value, u128::MAX), self.not(value));
        let trailing = self.binary(Op::And, below, inverted);
        if !has_leading || self.machine.has(Op::Ctpop, ty) {
            return self.unary(Op::Ctpop, trailing);
        }
        let width = self.function.bits(ty, ty.lane_bits().into());
        let others = self.unary(Op::Ctlz, trailing);
        self.binary(Op::Sub, width, others)
    }

    /// Exchanges neighbouring runs of `run` bits.
    fn swap_runs(&mut self, value: Value, run: u32) -> Value {
        let high = self.binary_bits(Op::LShr, value, run);
        let [low, high] = [value, high].map(|x| self.binary_bits(Op::And, x, alternating(run)));
        let low = self.binary_bits(Op::Shl, low, run);
        self.binary(Op::Or, low, high)
    }

    fn expand_byte_swap(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let bytes = Type::I8.vector(ty.bytes());
        if ty.is_vector() && self.machine.converts(Op::Shuffle, bytes, bytes) {
            let source = self.bitcast(value, bytes);
            let mirrored = |index| Lane::Of(source, index ^ (ty.lane_bits() / 8 - 1));
            let swapped = self.gather(bytes, (0..bytes.lanes()).map(mirrored).collect());
            return self.bitcast(swapped, ty);
        }
        (3..ty.lane_bits().ilog2()).fold(value, |value, step| self.swap_runs(value, 1 << step))
    }

    fn expand_bit_reverse(&mut self, value: Value) -> Value {
        let swapped = match self.ty(value).lane_bits() {
            8 => value,
            _ => self.unary(Op::ByteSwap, value),
        };
        self.on_bytes(Op::BitReverse, swapped)
            .unwrap_or_else(|| (0..3).fold(swapped, |value, step| self.swap_runs(value, 1 << step)))
    }
}

pub fn high_product(signedness: Signedness) -> Op {
    match signedness {
        Signedness::Signed => Op::SMulHigh,
        Signedness::Unsigned => Op::UMulHigh,
    }
}
