//! Conversions in steps that the target has. However many steps there are, only one rounds.

use dialects::{Element, Flags, FloatCondition, Format, IntCondition, Op, Type};

use super::{builder::Legalizer, parts::Values};
use crate::ir::Value;

/// The type of `ty`'s shape whose lanes are IEEE floats of `bits`.
fn with_float_lanes(ty: Type, bits: u32) -> Type {
    ty.with_element(match bits {
        16 => Element::F16,
        32 => Element::F32,
        _ => Element::F64,
    })
}

impl Legalizer<'_> {
    /// A vector conversion whose widths are too far apart for the legal form.
    pub fn convert_in_steps(&mut self, op: Op, ty: Type, x: Value, flags: Flags) -> Option<Value> {
        use Op::*;
        let (from, to) = (self.ty(x).lane_bits(), ty.lane_bits());
        // Whether one instruction converts a register's worth, with these integer lanes.
        let has = |op, int_bits| {
            let lanes = (self.machine.max_lanes(from.max(to))).min(ty.lanes().next_power_of_two());
            let [result, operand] = [ty, self.ty(x)].map(|ty| match ty.is_float() {
                true => ty.vector(lanes),
                false => Type::int(int_bits).vector(lanes),
            });
            self.machine
                .rules
                .converts_across_widths(op, result, operand)
        };
        let nearer = match op {
            SIToFP | UIToFP if has(op, from) => return None,
            FPToSI | FPToUI if has(op, to) => return None,
            SIToFP | UIToFP if from < 32 && has(SIToFP, 32) => {
                let words = self.resize(x, 32, if op == SIToFP { SExt } else { ZExt });
                return Some(self.build_flagged(SIToFP, ty, &[words], flags));
            }
            FPToSI | FPToUI if to < 32 && has(FPToSI, 32) => {
                return Some(self.promote(FPToSI, ty, &[x], 32));
            }
            SExt | ZExt if to > 2 * from => self.resize(x, to / 2, op),
            Trunc if from > 2 * to => return Some(self.narrow_in_steps(x, to)),
            FExt if to > 2 * from => self.extend_float(x, Element::F32),
            FTrunc if from > 2 * to => self.odd_single(x),
            SIToFP if from < to => self.resize(x, to, SExt),
            UIToFP if from < to => self.resize(x, to, ZExt),
            SIToFP | UIToFP if from > to => {
                let stepped = self.expand_to_float(op, ty, x);
                return Some(stepped.unwrap_or_else(|| self.split(op, ty, &[x], flags, 1)));
            }
            FPToSI | FPToUI | FPToSISat | FPToUISat if from < to => {
                self.build(FExt, with_float_lanes(ty, to), &[x])
            }
            FPToSI | FPToUI | FPToSISat | FPToUISat if from > to => {
                return Some(self.promote(op, ty, &[x], from));
            }
            _ => return None,
        };
        Some(self.build_flagged(op, ty, &[nearer], flags))
    }

    /// A clamp to the narrow range is repeated at each step, so that each can saturate.
    fn narrow_in_steps(&mut self, x: Value, bits: u32) -> Value {
        let half = self.ty(x).lane_bits() / 2;
        let all = Type::int(bits).lane_mask() as i64;
        let (signed, unsigned) = ((Some(!(all >> 1)), all >> 1), (Some(0), all));
        for (bounds, first, then) in [
            (signed, Op::SExt, Op::SExt),
            (unsigned, Op::SExt, Op::ZExt),
            ((None, all), Op::ZExt, Op::ZExt),
        ] {
            let parts = self.parts(x);
            let unclamped = parts.iter().map(|&part| self.unclamped(part, bounds));
            let Some(unclamped) = unclamped.collect::<Option<Values>>() else {
                continue;
            };
            let x = self.bundle(self.ty(x), &unclamped);
            let halved = if first == then {
                self.saturate(x, half, first)
            } else {
                let above = self.binary_bits(Op::SMax, x, 0u32);
                let clamped = self.binary_bits(Op::SMin, above, Type::int(half).lane_mask());
                self.resize(clamped, half, then)
            };
            return self.saturate(halved, bits, then);
        }
        let halved = self.resize(x, half, Op::ZExt);
        self.resize(halved, bits, Op::ZExt)
    }

    /// What `value` clamps to the bounds: signed ones, or only an unsigned upper one.
    fn unclamped(&self, value: Value, (low, high): (Option<i64>, i64)) -> Option<Value> {
        let under = |value, op, bound| {
            let [inner, limit] = self.function.matches(value, op)?;
            (self.function.as_signed(limit) == Some(bound)).then_some(inner)
        };
        let Some(low) = low else {
            return under(value, Op::UMin, high);
        };
        let capped = under(value, Op::SMin, high);
        let capped = capped.or_else(|| under(value, Op::UMin, high).filter(|_| low == 0));
        match capped {
            Some(inner) => under(inner, Op::SMax, low),
            None => under(under(value, Op::SMax, low)?, Op::SMin, high),
        }
    }

    /// A double as a single that rounds to 16 bits just as the double would.
    fn odd_single(&mut self, x: Value) -> Value {
        let nearest = self.build(Op::FTrunc, with_float_lanes(self.ty(x), 32), &[x]);
        let back = self.extend_float(nearest, Element::F64);
        let [after, before] = [back, x].map(|value| self.unary(Op::FAbs, value));
        let went_outwards = self.compare_floats(FloatCondition::Ogt, after, before);
        let went_inwards = self.compare_floats(FloatCondition::Olt, after, before);
        let is_inexact = self.binary(Op::Or, went_outwards, went_inwards);
        self.round_to_odd(nearest, is_inexact, went_outwards)
    }

    pub fn expand_float_resize(&mut self, ty: Type, x: Value) -> Option<Value> {
        use Element::*;
        Some(match (self.ty(x).element(), ty.element()) {
            (F16 | BF16, F64) => {
                let single = self.extend_float(x, F32);
                self.extend_float(single, F64)
            }
            (F64, F16 | BF16) => {
                let single = self.odd_single(x);
                self.build(Op::FTrunc, ty, &[single])
            }
            (BF16, _) => {
                let bits = self.as_int(x);
                let wide = self.widen_loosely(bits, 32);
                let raised = self.binary_bits(Op::Shl, wide, 16u32);
                self.bitcast(raised, ty)
            }
            (_, BF16) => {
                let bits = self.as_int(x);
                let rounded = self.shift_to_nearest(bits, 16);
                let high = self.binary_bits(Op::LShr, bits, 16u32);
                let quiet = self.binary_bits(Op::Or, high, Format::BF16.quiet_nan());
                let is_number = self.compare_floats(FloatCondition::Oeq, x, x);
                let result = self.select(is_number, rounded, quiet);
                let result = self.resize(result, 16, Op::ZExt);
                self.bitcast(result, ty)
            }
            _ if ty.is_vector() => return None,
            (F16, _) => self.half_to_single(x),
            (_, F16) => self.single_to_half(x),
            _ => return None,
        })
    }

    /// `bits >> shift`, rounded with ties to even.
    pub fn shift_to_nearest(&mut self, bits: Value, shift: u32) -> Value {
        let truncated = self.binary_bits(Op::LShr, bits, shift);
        let odd = self.binary_bits(Op::And, truncated, 1u32);
        let raised = self.binary_bits(Op::Add, bits, (1u32 << (shift - 1)) - 1);
        let raised = self.binary(Op::Add, raised, odd);
        self.binary_bits(Op::LShr, raised, shift)
    }

    /// How much higher a single's exponent field is than that of the same half.
    const REBIAS: u32 = (127 - 15) << 23;

    fn half_to_single(&mut self, x: Value) -> Value {
        let bits = self.as_int(x);
        let bits = self.resize(bits, 32, Op::ZExt);
        let size = self.binary_bits(Op::And, bits, Format::F16.sign_bit() - 1);
        let aligned = self.binary_bits(Op::Shl, size, 13u32);
        let normal = self.binary_bits(Op::Add, aligned, Self::REBIAS);
        let special = self.binary_bits(Op::Or, aligned, Format::F32.infinity());
        let units = self.build(Op::SIToFP, Type::F32, &[size]);
        let subnormal = self.binary_bits(Op::FMul, units, Format::F32.power_of_two(-24));
        let subnormal = self.as_int(subnormal);
        let is_finite = self.compare_bits(IntCondition::Ult, size, Format::F16.infinity());
        let is_tiny = self.compare_bits(IntCondition::Ult, size, Format::F16.smallest_normal());
        let result = self.select(is_finite, normal, special);
        let result = self.select(is_tiny, subnormal, result);
        let sign = self.binary(Op::Xor, bits, size);
        let sign = self.binary_bits(Op::Shl, sign, 16u32);
        let result = self.binary(Op::Or, result, sign);
        let result = self.bitcast(result, Type::F32);
        // This quiets a signaling NaN.
        self.binary_bits(Op::FMul, result, Format::F32.one())
    }

    fn single_to_half(&mut self, x: Value) -> Value {
        let (single, half) = (Format::F32, Format::F16);
        let (bits, magnitude) = (self.as_int(x), self.unary(Op::FAbs, x));
        let size = self.as_int(magnitude);
        let rebased = self.binary_bits(Op::Sub, size, Self::REBIAS);
        let normal = self.shift_to_nearest(rebased, 13);
        let normal = self.binary_bits(Op::UMin, normal, half.infinity());
        // Just above one half, a single's last bit is worth a subnormal half's.
        let counted = self.binary_bits(Op::FAdd, magnitude, single.power_of_two(-1));
        let subnormal = self.as_int(counted);
        let nan = self.function.bits(Type::I32, half.quiet_nan());
        let is_tiny = self.compare_bits(IntCondition::Ult, size, single.power_of_two(-14));
        let is_nan = self.compare_bits(IntCondition::Ugt, size, single.infinity());
        let result = self.select(is_tiny, subnormal, normal);
        let result = self.select(is_nan, nan, result);
        let sign = self.binary(Op::Xor, bits, size);
        let sign = self.binary_bits(Op::LShr, sign, 16u32);
        let result = self.binary(Op::Or, result, sign);
        let result = self.resize(result, 16, Op::ZExt);
        self.bitcast(result, Type::F16)
    }

    pub fn expand_to_float(&mut self, op: Op, ty: Type, x: Value) -> Option<Value> {
        let bits = self.ty(x).lane_bits();
        let exact = match ty.element() {
            // Whatever a single rounds is too large for a half.
            Element::F16 => Element::F32,
            Element::BF16 if bits <= 16 => Element::F32,
            Element::BF16 if bits == 32 => Element::F64,
            _ if ty.is_vector() => return None,
            _ if bits < 32 => return Some(self.promote(op, ty, &[x], 32)),
            _ if bits == 32 => return None,
            _ => return Some(self.long_to_float(op, ty, x)),
        };
        let wide = self.build(op, ty.with_element(exact), &[x]);
        Some(self.build(Op::FTrunc, ty, &[wide]))
    }

    /// Converts a scalar by way of its halves.
    fn long_to_float(&mut self, op: Op, ty: Type, x: Value) -> Value {
        let half = self.ty(x).lane_bits() / 2;
        let format = ty.format();
        if half <= format.fraction_bits() {
            let [low, high] = self.halves(x);
            let (low, high) = (
                self.build(Op::UIToFP, ty, &[low]),
                self.build(op, ty, &[high]),
            );
            let high = self.binary_bits(Op::FMul, high, format.power_of_two(half as i32));
            return self.binary(Op::FAdd, high, low);
        }
        if op == Op::SIToFP {
            let size = self.unary(Op::Abs, x);
            let positive = self.build(Op::UIToFP, ty, &[size]);
            let negative = self.unary(Op::FNeg, positive);
            let is_negative = self.compare_bits(IntCondition::Slt, x, 0);
            return self.select(is_negative, negative, positive);
        }
        // Once the number is shifted up, its low half only matters as a sticky bit.
        let [_, high] = self.halves(x);
        let shift = self.unary(Op::Ctlz, high);
        let amount = self.resize(shift, 2 * half, Op::ZExt);
        let raised = self.binary(Op::Shl, x, amount);
        let [low, high] = self.halves(raised);
        let sticky = self.binary_bits(Op::UMin, low, 1u32);
        let top = self.binary(Op::Or, high, sticky);
        let rounded = self.build(Op::UIToFP, ty, &[top]);
        let shift = self.resize(shift, ty.lane_bits(), Op::ZExt);
        let highest = format.max_exponent() as u32 + half;
        let highest = self.function.bits(ty.as_int(), highest.into());
        let exponent = self.binary(Op::Sub, highest, shift);
        let scale = self.binary_bits(Op::Shl, exponent, format.fraction_bits());
        let scale = self.bitcast(scale, ty);
        self.binary(Op::FMul, rounded, scale)
    }

    pub fn expand_to_integer(&mut self, op: Op, ty: Type, x: Value) -> Option<Value> {
        let (source, bits) = (self.ty(x), ty.lane_bits());
        if source.lane_bits() == 16 {
            let single = self.extend_float(x, Element::F32);
            return Some(self.build(op, ty, &[single]));
        }
        let is_signed = matches!(op, Op::FPToSI | Op::FPToSISat);
        let saturates = matches!(op, Op::FPToSISat | Op::FPToUISat);
        if bits <= 16 && saturates && ty.is_vector() && self.clamps_floats(op, source) {
            return Some(self.clamp_to_integer(is_signed, ty, x));
        }
        if bits < 32 {
            return Some(self.promote(op, ty, &[x], 32));
        }
        if saturates {
            return Some(self.saturate_to_integer(is_signed, ty, x));
        }
        if ty.is_vector() || bits == 32 {
            return None;
        }
        // Each step is exact: a float's high and low bits are floats too.
        let (format, half) = (source.format(), Type::int(bits / 2));
        let size = if is_signed {
            self.unary(Op::FAbs, x)
        } else {
            x
        };
        let lowered = self.binary_bits(Op::FMul, size, format.power_of_two(-(bits as i32) / 2));
        let high = self.build(Op::FPToUI, half, &[lowered]);
        let taken = self.build(Op::UIToFP, source, &[high]);
        let taken = self.binary_bits(Op::FMul, taken, format.power_of_two(bits as i32 / 2));
        let rest = self.binary(Op::FSub, size, taken);
        let low = self.build(Op::FPToUI, half, &[rest]);
        let whole = self.join_halves(low, high);
        if !is_signed {
            return Some(whole);
        }
        let zero = self.function.bits(source, 0);
        let is_negative = self.compare_floats(FloatCondition::Olt, x, zero);
        let negated = self.negate(whole);
        Some(self.select(is_negative, negated, whole))
    }

    /// Whether the target has vectors of `source`, and no saturating conversion of them.
    fn clamps_floats(&self, op: Op, source: Type) -> bool {
        let register = source.vector(self.machine.register_lanes(source));
        register.is_vector() && !self.machine.converts(op, register.as_int(), register)
    }

    /// For integers so narrow that the ends of their range are floats too.
    fn clamp_to_integer(&mut self, is_signed: bool, ty: Type, x: Value) -> Value {
        let (source, highest) = (self.ty(x), ty.lane_mask() >> u32::from(is_signed));
        let ends = [-((ty.lane_mask() - highest) as f64), highest as f64, 0.0];
        let [low, high, zero] = ends.map(|number| self.float(source, number));
        let is_number = self.compare_floats(FloatCondition::Oeq, x, x);
        let mut inside = self.select(is_number, x, zero);
        for (condition, end) in [(FloatCondition::Ogt, low), (FloatCondition::Olt, high)] {
            let is_within = self.compare_floats(condition, inside, end);
            inside = self.select(is_within, inside, end);
        }
        let wide = self.build(Op::FPToSI, source.with_int_lanes(32), &[inside]);
        self.resize(wide, ty.lane_bits(), Op::SExt)
    }

    fn saturate_to_integer(&mut self, is_signed: bool, ty: Type, x: Value) -> Value {
        let source = self.ty(x);
        let highest = ty.lane_mask() >> u32::from(is_signed);
        let end = 2f64.powi(highest.count_ones() as i32);
        let (op, start) = if is_signed {
            (Op::FPToSI, -end)
        } else {
            (Op::FPToUI, 0.0)
        };
        let [start, end, zero] = [start, end, 0.0].map(|number| self.float(source, number));
        let is_low = self.compare_floats(FloatCondition::Olt, x, start);
        let is_high = self.compare_floats(FloatCondition::Oge, x, end);
        let is_under_end = self.compare_floats(FloatCondition::Olt, x, end);
        let inside = self.select(is_under_end, x, zero);
        let inside = self.select(is_low, start, inside);
        let converted = self.build(op, ty, &[inside]);
        let highest = self.function.bits(ty, highest);
        self.select(is_high, highest, converted)
    }
}
