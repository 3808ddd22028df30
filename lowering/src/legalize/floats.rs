//! Float operations in terms of others, with the same result to the bit.

use dialects::{Element, Flags, FloatCondition, IntCondition, Op, Type};
use smallvec::SmallVec;

use super::builder::Legalizer;
use crate::{SourceLoc, ir::Value};

impl Legalizer<'_> {
    /// `None` for a vector that is better taken lane by lane.
    pub fn expand_float(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Value],
        flags: Flags,
    ) -> Option<Value> {
        use Op::*;
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let source = self.ty(a);
        let is_narrow = source.lane_bits() == 16;
        // Registers of floats may lack integer operations, and then the scalar form is better.
        if source.is_vector() && !is_narrow && !self.machine.has(FAdd, source) {
            return None;
        }
        Some(match op {
            FNeg | FAbs | CopySign => self.expand_sign(op, a, b),
            FMulAdd if is_narrow || self.machine.has(Fma, ty) => {
                self.build_flagged(Fma, ty, operands, flags)
            }
            FMulAdd => {
                let product = self.build_flagged(FMul, ty, &[a, b], flags);
                self.build_flagged(FAdd, ty, &[product, operands[2]], flags)
            }
            Fma if ty.element() != Element::F64 => self.fuse_in_doubles(operands),
            Fma if ty.is_vector() => return None,
            Fma => return self.call_libm("fma", ty, operands),
            FMulLegacy | FmaLegacy | Fmad | Fract | IsClass(_) => {
                self.expand_as_defined(op, ty, operands, flags)
            }
            FCmp(condition)
                if !is_narrow || self.machine.has(FCmp(FloatCondition::Oeq), source) =>
            {
                return self.expand_float_compare(condition, a, b, flags);
            }
            _ if is_narrow => self.compute_in_singles(op, ty, operands, flags),
            Rcp | Rsq | FMed3 | Ldexp => self.expand_as_defined(op, ty, operands, flags),
            FSub => {
                let negated = self.unary(FNeg, b);
                self.build_flagged(FAdd, ty, &[a, negated], flags)
            }
            MinNum | MaxNum | Minimum | Maximum => self.expand_extreme(op, a, b, flags),
            Floor | Ceil | RoundToZero | RoundAway | RoundEven => self.expand_rounding(op, a),
            _ if ty.is_vector() => return None,
            Sqrt => return self.call_libm("sqrt", ty, operands),
            _ => return self.call_libm(op.info().libm?, ty, operands),
        })
    }

    fn expand_as_defined(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let root = (self.function).create(op.into(), ty, operands, flags, SourceLoc::default());
        let value = dialects::expand(self, root).expect("`dialects` expands these");
        self.function.remove(root);
        value
    }

    fn call_libm(&mut self, name: &'static str, ty: Type, operands: &[Value]) -> Option<Value> {
        self.machine.rules.has_runtime().then(|| match ty {
            Type::F32 => self.call_runtime(format!("{name}f"), ty, operands),
            _ => self.call_runtime(name, ty, operands),
        })
    }

    /// `value` with lanes of a float type at least as wide.
    pub fn extend_float(&mut self, value: Value, element: Element) -> Value {
        match self.ty(value) {
            ty if ty.element() == element => value,
            ty => self.build(Op::FExt, ty.with_element(element), &[value]),
        }
    }

    /// A single has over twice the precision of either 16-bit format, so that rounding first to it
    /// changes no sum, product, quotient or root.
    fn compute_in_singles(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let widen = |&operand: &Value| match self.ty(operand).is_float() {
            true => self.extend_float(operand, Element::F32),
            false => operand,
        };
        let wide: SmallVec<[Value; 3]> = operands.iter().map(widen).collect();
        if !ty.is_float() {
            return self.build_flagged(op, ty, &wide, flags);
        }
        let result = self.build_flagged(op, ty.with_element(Element::F32), &wide, flags);
        // A NaN that these give has no bit that a `bf16` lacks, so rounding leaves it as it is.
        if ty.element() == Element::BF16 && matches!(op, Op::FAdd | Op::FSub | Op::FMul) {
            let bits = self.as_int(result);
            let rounded = self.shift_to_nearest(bits, 16);
            let narrow = self.resize(rounded, 16, Op::ZExt);
            return self.bitcast(narrow, ty);
        }
        self.build(Op::FTrunc, ty, &[result])
    }

    /// A narrower `fma`, whose product is exact in doubles.
    fn fuse_in_doubles(&mut self, operands: &[Value]) -> Value {
        let ty = self.ty(operands[0]);
        let [a, b, c] = [0, 1, 2].map(|index| self.extend_float(operands[index], Element::F64));
        let product = self.binary(Op::FMul, a, b);
        let mut sum = self.binary(Op::FAdd, product, c);
        // Halves have too little range for a double's rounding to make a tie.
        if ty.element() != Element::F16 {
            // Knuth's two-sum gives what the addition lost.
            let from_c = self.binary(Op::FSub, sum, product);
            let from_product = self.binary(Op::FSub, sum, from_c);
            let lost_of_c = self.binary(Op::FSub, c, from_c);
            let lost_of_product = self.binary(Op::FSub, product, from_product);
            let lost = self.binary(Op::FAdd, lost_of_product, lost_of_c);
            let zero = self.function.bits(self.ty(sum), 0);
            let is_inexact = self.compare_floats(FloatCondition::One, lost, zero);
            let [sum_bits, lost_bits] = [sum, lost].map(|value| self.as_int(value));
            let signs = self.binary(Op::Xor, sum_bits, lost_bits);
            let is_opposed = self.compare_bits(IntCondition::Slt, signs, 0);
            let went_outwards = self.binary(Op::And, is_inexact, is_opposed);
            sum = self.round_to_odd(sum, is_inexact, went_outwards);
        }
        self.build(Op::FTrunc, ty, &[sum])
    }

    /// Turns a result that was rounded to nearest into the neighbour with an odd last bit, unless
    /// it is exact. Rounding that to two bits fewer, or more, is like rounding once.
    pub fn round_to_odd(
        &mut self,
        rounded: Value,
        is_inexact: Value,
        went_outwards: Value,
    ) -> Value {
        let ty = self.ty(rounded);
        let bits = self.as_int(rounded);
        let step = self.build(Op::SExt, ty.as_int(), &[went_outwards]);
        let truncated = self.binary(Op::Add, bits, step);
        let sticky = self.build(Op::ZExt, ty.as_int(), &[is_inexact]);
        let odd = self.binary(Op::Or, truncated, sticky);
        self.bitcast(odd, ty)
    }

    fn expand_sign(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let (sign_bit, bits) = (ty.format().sign_bit(), self.as_int(a));
        let mut result = match op {
            Op::FNeg => self.binary_bits(Op::Xor, bits, sign_bit),
            _ => self.binary_bits(Op::And, bits, !sign_bit),
        };
        if op == Op::CopySign {
            let other = self.as_int(b);
            let sign = self.binary_bits(Op::And, other, sign_bit);
            result = self.binary(Op::Or, result, sign);
        }
        self.bitcast(result, ty)
    }

    fn expand_float_compare(
        &mut self,
        condition: FloatCondition,
        a: Value,
        b: Value,
        flags: Flags,
    ) -> Option<Value> {
        use FloatCondition::*;
        let ty = self.ty(a);
        let has = |condition| self.machine.has(Op::FCmp(condition), ty);
        let is_direct = |condition: FloatCondition| has(condition) || has(condition.swapped());
        let is_unordered = condition as u8 >= Ueq as u8;
        let ordered = FloatCondition::ALL[condition as usize - if is_unordered { 7 } else { 0 }];
        let (join, tests) = match condition {
            Never | Always => {
                let truth = u128::from(condition == Always);
                return Some(self.function.bits(ty.with_int_lanes(1), truth));
            }
            _ if has(condition.swapped()) => {
                return Some(self.compare_floats(condition.swapped(), b, a));
            }
            Ugt | Uge | Ult | Ule | Ueq if flags.contains(Flags::NNAN) && is_direct(ordered) => {
                return Some(self.compare_floats(ordered, a, b));
            }
            _ if is_unordered || is_direct(condition.inverse()) => {
                let opposite = self.compare_floats(condition.inverse(), a, b);
                return Some(self.not(opposite));
            }
            One => (Op::Or, [(Olt, a, b), (Ogt, a, b)]),
            Ordered => (Op::And, [(Oeq, a, a), (Oeq, b, b)]),
            Ole => (Op::Or, [(Olt, a, b), (Oeq, a, b)]),
            Oge => (Op::Or, [(Ogt, a, b), (Oeq, a, b)]),
            _ => return None,
        };
        let [first, second] = tests.map(|(condition, x, y)| self.compare_floats(condition, x, y));
        Some(self.binary(join, first, second))
    }

    fn expand_extreme(&mut self, op: Op, a: Value, b: Value, flags: Flags) -> Value {
        let ty = self.ty(a);
        let (sibling, order, merge_zeros) = match op {
            Op::MinNum => (Op::Minimum, FloatCondition::Olt, Op::Or),
            Op::Minimum => (Op::MinNum, FloatCondition::Olt, Op::Or),
            Op::MaxNum => (Op::Maximum, FloatCondition::Ogt, Op::And),
            _ => (Op::MaxNum, FloatCondition::Ogt, Op::And),
        };
        let keeps_nan = matches!(op, Op::Minimum | Op::Maximum);
        let has_sibling = self.machine.has(sibling, ty);
        let mut result = if has_sibling {
            self.build_flagged(sibling, ty, &[a, b], flags)
        } else {
            let takes_first = self.compare_floats(order, a, b);
            self.select(takes_first, a, b)
        };
        let known = self.function.as_bits(b);
        let format = ty.format();
        let may_tie_zeros = known.is_none_or(|bits| format.magnitude(bits) == 0);
        if !has_sibling && may_tie_zeros && !flags.contains(Flags::NSZ) {
            let [x, y] = [a, b].map(|operand| self.as_int(operand));
            let merged = self.binary(merge_zeros, x, y);
            let merged = self.bitcast(merged, ty);
            let is_tied = self.compare_floats(FloatCondition::Oeq, a, b);
            result = self.select(is_tied, merged, result);
        }
        if flags.contains(Flags::NNAN) {
            return result;
        }
        if keeps_nan {
            let is_number = self.compare_floats(FloatCondition::Ordered, a, b);
            let nan = self.function.bits(ty, format.quiet_nan());
            return self.select(is_number, result, nan);
        }
        // A comparison with a NaN has chosen `b` already.
        for (operand, other) in [(b, a), (a, b)]
            .into_iter()
            .take(1 + usize::from(has_sibling))
        {
            let is_number = self.compare_floats(FloatCondition::Oeq, operand, operand);
            result = self.select(is_number, result, other);
        }
        // If both are NaNs, the result must be a quiet one.
        self.binary_bits(Op::FMul, result, format.one())
    }

    fn expand_rounding(&mut self, op: Op, x: Value) -> Value {
        let ty = self.ty(x);
        let rounded = match op {
            Op::RoundEven => {
                // From this size on, every float is whole.
                let power = ty.format().power_of_two(ty.format().fraction_bits() as i32);
                let (whole, size) = (self.function.bits(ty, power), self.unary(Op::FAbs, x));
                let raised = self.binary(Op::FAdd, size, whole);
                let rounded = self.binary(Op::FSub, raised, whole);
                let is_whole = self.compare_floats(FloatCondition::Oge, size, whole);
                self.select(is_whole, size, rounded)
            }
            Op::RoundAway => {
                // Adding a whole half would carry the float just below one half up to 1.
                let below_half = self.function.bits(ty, ty.format().power_of_two(-1) - 1);
                let nudge = self.binary(Op::CopySign, below_half, x);
                let nudged = self.binary(Op::FAdd, x, nudge);
                return self.unary(Op::RoundToZero, nudged);
            }
            Op::RoundToZero => {
                let size = self.unary(Op::FAbs, x);
                self.unary(Op::Floor, size)
            }
            _ => {
                let (overshoot, step) = match op {
                    Op::Floor => (FloatCondition::Ogt, -1.0),
                    _ => (FloatCondition::Olt, 1.0),
                };
                let (nearest, step) = (self.unary(Op::RoundEven, x), self.float(ty, step));
                let stepped = self.binary(Op::FAdd, nearest, step);
                let went_past = self.compare_floats(overshoot, nearest, x);
                self.select(went_past, stepped, nearest)
            }
        };
        self.binary(Op::CopySign, rounded, x)
    }
}
