//! Scalar floats, and conversions to and from them.

use dialects::{Flags, FloatCondition, Op, Type};

use super::{
    Select,
    sources::{Source, sign_bits, vector_last},
    words,
};
use crate::{
    amdgpu::{
        registers::{VCC, VECTOR},
        table::{modifier, op},
    },
    analysis::Range,
    ir::{GpuOp, Opcode, Value},
    mir::{Opcode as Row, Operand, VReg},
    operands,
};

/// The row that does `op` by itself, on some chip.
pub fn float_row(op: Op, result: Type, operand: Type) -> Option<Row> {
    use Op::*;
    let by_type = |rows: [Row; 3]| {
        Some(
            rows[[Type::F16, Type::F32, Type::F64]
                .iter()
                .position(|&ty| ty == result)?],
        )
    };
    match (op, operand, result) {
        (FAdd, ..) => by_type([op::V_ADD_F16, op::V_ADD_F32, op::V_ADD_F64]),
        (FMul, ..) => by_type([op::V_MUL_F16, op::V_MUL_F32, op::V_MUL_F64]),
        (Fma | FMulAdd, ..) => by_type([op::V_FMA_F16, op::V_FMA_F32, op::V_FMA_F64]),
        (MinNum, ..) => by_type([op::V_MIN_F16, op::V_MIN_F32, op::V_MIN_F64]),
        (MaxNum, ..) => by_type([op::V_MAX_F16, op::V_MAX_F32, op::V_MAX_F64]),
        (Floor, ..) => by_type([op::V_FLOOR_F16, op::V_FLOOR_F32, op::V_FLOOR_F64]),
        (Ceil, ..) => by_type([op::V_CEIL_F16, op::V_CEIL_F32, op::V_CEIL_F64]),
        (RoundToZero, ..) => by_type([op::V_TRUNC_F16, op::V_TRUNC_F32, op::V_TRUNC_F64]),
        (RoundEven, ..) => by_type([op::V_RNDNE_F16, op::V_RNDNE_F32, op::V_RNDNE_F64]),
        (Fract, ..) => by_type([op::V_FRACT_F16, op::V_FRACT_F32, op::V_FRACT_F64]),
        (Rcp, ..) => by_type([op::V_RCP_F16, op::V_RCP_F32, op::V_RCP_F64]),
        (Rsq, ..) => by_type([op::V_RSQ_F16, op::V_RSQ_F32, op::V_RSQ_F64]),
        (Fmad, Type::F32, _) => Some(op::V_MAD_F32),
        (FMulLegacy, Type::F32, _) => Some(op::V_MUL_LEGACY_F32),
        (FmaLegacy, Type::F32, _) => Some(op::V_FMA_LEGACY_F32),
        (FMed3, Type::F16, _) => Some(op::V_MED3_F16),
        (FMed3, Type::F32, _) => Some(op::V_MED3_F32),
        (Ldexp, Type::F32, _) => Some(op::V_LDEXP_F32),
        (Ldexp, Type::F64, _) => Some(op::V_LDEXP_F64),
        (FExt, Type::F16, Type::F32) => Some(op::V_CVT_F32_F16),
        (FExt, Type::F32, Type::F64) => Some(op::V_CVT_F64_F32),
        (FTrunc, Type::F32, Type::F16) => Some(op::V_CVT_F16_F32),
        (FTrunc, Type::F64, Type::F32) => Some(op::V_CVT_F32_F64),
        (SIToFP, Type::I32, Type::F32) => Some(op::V_CVT_F32_I32),
        (UIToFP, Type::I32, Type::F32) => Some(op::V_CVT_F32_U32),
        (SIToFP, Type::I32, Type::F64) => Some(op::V_CVT_F64_I32),
        (UIToFP, Type::I32, Type::F64) => Some(op::V_CVT_F64_U32),
        // These saturate, and give zero for a NaN.
        (FPToSI | FPToSISat, Type::F32, Type::I32) => Some(op::V_CVT_I32_F32),
        (FPToUI | FPToUISat, Type::F32, Type::I32) => Some(op::V_CVT_U32_F32),
        (FPToSI | FPToSISat, Type::F64, Type::I32) => Some(op::V_CVT_I32_F64),
        (FPToUI | FPToUISat, Type::F64, Type::I32) => Some(op::V_CVT_U32_F64),
        _ => None,
    }
}

impl Select<'_, '_> {
    pub(super) fn select_float(&mut self, op: Op, value: Value) -> VReg {
        let function = self.function;
        let (ty, operands) = (function.ty(value), function.operands(value));
        let result = match op {
            Op::FDiv => self.select_division(value),
            Op::FSub => self.select_difference(ty, operands[0], operands[1]),
            Op::Minimum | Op::Maximum => self.select_nan_keeping(op, value),
            Op::Fma | Op::FMulAdd | Op::FMul | Op::FAdd
                if let Some(mixed) = self.select_mixed(op, value) =>
            {
                mixed
            }
            Op::FExt | Op::FTrunc | Op::SIToFP | Op::UIToFP
                if let Some(converted) = self.convert_part(op, value) =>
            {
                converted
            }
            Op::MinNum if let Some(median) = self.select_median(value) => median,
            Op::FmaLegacy => self.select_legacy_fma(value),
            _ => match self.as_clamp(op, value) {
                Some(clamped) => self.select_clamp(clamped),
                None => self.select_row(op, value, 0),
            },
        };
        self.place(result, VECTOR, words(ty))
    }

    /// An operation that is one instruction.
    fn select_row(&mut self, op: Op, value: Value, modifiers: i64) -> Source {
        let function = self.function;
        let operands = function.operands(value);
        let row = float_row(op, function.ty(value), function.ty(operands[0]))
            .expect("legality checked it");
        if let Some(extreme) = self.select_extreme_of_three(op, value) {
            return extreme;
        }
        let mut sources = [Source::constant(0); 3];
        for (source, &operand) in sources.iter_mut().zip(operands) {
            *source = match op {
                Op::MinNum | Op::MaxNum | Op::FMed3 => {
                    self.quiet_source(operand, function.flags(value))
                }
                _ => self.float_source(operand),
            };
        }
        if op.info().commutative {
            [sources[0], sources[1]] = vector_last(sources[0], sources[1]);
        }
        Source::vector(self.valu_results(row, &sources[..operands.len()], modifiers)[0])
    }

    /// A conversion that finds its byte or its half in a word by itself.
    fn convert_part(&mut self, op: Op, value: Value) -> Option<Source> {
        let function = self.function;
        let operand = function.operand(value, 0);
        match (op, function.ty(value)) {
            (Op::FExt, Type::F32) => {
                let (pair, 1) = self.find_lane(operand, 0) else {
                    return None;
                };
                let pair = Some(pair).filter(|&pair| !self.is_scalar(pair))?;
                let pair = self.register(pair, VECTOR);
                Some(Source::vector(
                    self.build(op::V_WIDEN_HIGH_HALF, operands![pair]),
                ))
            }
            (Op::FTrunc, Type::F16) => {
                let [number] = (function.matches(operand, Op::SIToFP))
                    .or(function.matches(operand, Op::UIToFP))?;
                let is_signed = function.op(operand) == Some(Op::SIToFP);
                let range = if is_signed {
                    Range::signed(16)
                } else {
                    Range::unsigned(15)
                };
                let number = Some(number).filter(|&number| self.lies_in(range, number))?;
                let (word, _) = self
                    .shifted_word(number, 16)
                    .filter(|found| found.1 == 0)
                    .unwrap_or((number, 0));
                let word = Source::vector(self.register(word, VECTOR));
                Some(self.valu(op::V_CVT_F16_I16, [word]))
            }
            (Op::SIToFP | Op::UIToFP, Type::F32) if self.lies_in(Range::unsigned(8), operand) => {
                const ROWS: [Row; 4] = [
                    op::V_CVT_F32_UBYTE0,
                    op::V_CVT_F32_UBYTE1,
                    op::V_CVT_F32_UBYTE2,
                    op::V_CVT_F32_UBYTE3,
                ];
                let (word, offset) = self
                    .shifted_word(operand, 8)
                    .filter(|found| found.1 % 8 == 0)?;
                let word = self.source(word);
                Some(self.valu(ROWS[offset as usize / 8], [word]))
            }
            _ => None,
        }
    }

    /// `min(max(x, low), high)`. Both take a quiet NaN to `low`; bounds of zero are left out for their signs.
    fn select_median(&mut self, value: Value) -> Option<Source> {
        let function = self.function;
        let [inner, high] = function.operand_array(value);
        let [x, low] = self
            .absorb(inner, Op::MaxNum)
            .filter(|_| function.ty(value) == Type::F32)?;
        let bound = |bound| {
            Some(Type::F32.format().to_f64(function.as_bits(bound)?))
                .filter(|&number| number != 0.0)
        };
        (bound(low)? < bound(high)?).then(|| {
            let sources = [
                self.quiet_source(x, function.flags(inner)),
                self.source(low),
                self.source(high),
            ];
            self.valu(op::V_MED3_F32, sources)
        })
    }

    fn select_extreme_of_three(&mut self, op: Op, value: Value) -> Option<Source> {
        let function = self.function;
        let row = match (op, function.ty(value)) {
            (Op::MinNum, Type::F32) => op::V_MIN3_F32,
            (Op::MaxNum, Type::F32) => op::V_MAX3_F32,
            _ => return None,
        };
        let [first, second] = function.operand_array(value);
        let ([a, b], inner, c) = [[first, second], [second, first]]
            .into_iter()
            .find_map(|[inner, other]| Some((self.absorb(inner, op)?, inner, other)))?;
        let sources = [(a, inner), (b, inner), (c, value)]
            .map(|(operand, user)| self.quiet_source(operand, function.flags(user)));
        Some(self.valu(row, sources))
    }

    fn select_difference(&mut self, ty: Type, a: Value, b: Value) -> Source {
        let [a, b] = [a, b].map(|operand| self.float_source(operand));
        match ty {
            Type::F32 if !b.is_vector() => self.valu(op::V_SUBREV_F32, [b, a]),
            Type::F32 => self.valu(op::V_SUB_F32, [a, b]),
            Type::F16 => self.valu(op::V_SUB_F16, [a, b]),
            _ => self.valu(op::V_ADD_F64, [a, b.negate(ty)]),
        }
    }

    /// The hardware's minimum ignores only a quiet NaN, so a signaling one is made quiet first.
    pub(super) fn quiet_source(&mut self, value: Value, flags: Flags) -> Source {
        let ty = self.function.ty(value);
        let source = if ty.is_vector() {
            self.packed_source(value)
        } else {
            self.float_source(value)
        };
        if flags.contains(Flags::NNAN) || self.is_quiet(value, 4) {
            return source;
        }
        let row = if ty.is_vector() {
            Some(op::V_PK_MAX_F16)
        } else {
            float_row(Op::MaxNum, ty, ty)
        };
        self.valu(
            row.expect("each float type has a maximum"),
            [source, source],
        )
    }

    /// Whether `value` is never a signaling NaN.
    fn is_quiet(&self, value: Value, depth: u32) -> bool {
        let function = self.function;
        let are_quiet = |operands: &[Value]| {
            depth > 0
                && operands
                    .iter()
                    .all(|&operand| self.is_quiet(operand, depth - 1))
        };
        match function.opcode(value) {
            Opcode::Constant(_) => function
                .as_bits(value)
                .is_some_and(|bits| !function.ty(value).format().is_nan(bits)),
            Opcode::Pure(Op::FNeg | Op::FAbs | Op::Splat | Op::Freeze) | Opcode::Phi => {
                are_quiet(function.operands(value))
            }
            Opcode::Pure(Op::CopySign | Op::ExtractLane) => {
                are_quiet(&function.operands(value)[..1])
            }
            Opcode::Pure(Op::Select) => are_quiet(&function.operands(value)[1..]),
            Opcode::Gpu(GpuOp::PerLane) => self.is_quiet(function.operand(value, 0), depth),
            // Another lane's float, or zero.
            Opcode::Pure(Op::Bitcast) => {
                let moved = function.operand(value, 0);
                function.opcode(moved) == Opcode::Gpu(GpuOp::Permute)
                    && (function.matches(function.operand(moved, 1), Op::Bitcast)).is_some_and(
                        |[own]| function.ty(own) == function.ty(value) && are_quiet(&[own]),
                    )
            }
            // Likewise, or the old value.
            Opcode::Gpu(GpuOp::Named(row, _)) => {
                let moves = [
                    op::WAVE_UPDATE_DPP,
                    op::WAVE_PERMLANE16,
                    op::WAVE_PERMLANEX16,
                ];
                let is_one = |operand: &Value| {
                    function.opcode(*operand) == Opcode::Undefined
                        || function.ty(*operand) == function.ty(value) && are_quiet(&[*operand])
                };
                moves.iter().any(|known| known.0.to_le_bytes() == row)
                    && function.operands(value)[..2].iter().all(is_one)
            }
            Opcode::Pure(op) => op.info().lanewise,
            Opcode::Gpu(op) => op.is_arithmetic(),
            _ => false,
        }
    }

    fn select_nan_keeping(&mut self, op: Op, value: Value) -> Source {
        let ty = self.function.ty(value);
        let sources = self
            .function
            .operand_array(value)
            .map(|operand| self.float_source(operand));
        let row = float_row(
            if op == Op::Minimum {
                Op::MinNum
            } else {
                Op::MaxNum
            },
            ty,
            ty,
        )
        .expect("it is a float");
        let chosen = self.valu(row, vector_last(sources[0], sources[1]));
        if self.function.flags(value).contains(Flags::NNAN) {
            return chosen;
        }
        let is_ordered = Source::scalar(self.compare_floats(FloatCondition::Ordered, ty, sources));
        let nan = Source::constant((ty.format().quiet_nan() >> (32 * (words(ty) - 1))) as i64);
        if ty != Type::F64 {
            return self.valu(op::V_CNDMASK_B32, [nan, chosen, is_ordered]);
        }
        // The high word alone makes a NaN.
        let pair = self.place(chosen, VECTOR, 2);
        let halves = self.split(pair, VECTOR, [1, 1].into_iter());
        let high = self.valu(
            op::V_CNDMASK_B32,
            [nan, Source::vector(halves[1]), is_ordered],
        );
        Source::vector(self.collect(VECTOR, &[Source::vector(halves[0]), high]))
    }

    /// The instruction may pass an addend of -0.0 through where the product is +0.0. Adding +0.0
    /// first would change a result that underflows to zero, so the sum is chosen afterwards.
    fn select_legacy_fma(&mut self, value: Value) -> Source {
        let function = self.function;
        let [a, b, c] = function.operand_array(value);
        let is_never_negative_zero = function
            .as_bits(c)
            .is_some_and(|bits| bits != Type::F32.format().negative_zero());
        if function.flags(value).contains(Flags::NSZ) || is_never_negative_zero {
            return self.select_row(Op::FmaLegacy, value, 0);
        }
        let ([a, b, c], zero) = (
            [a, b, c].map(|operand| self.float_source(operand)),
            Source::constant(0),
        );
        let are_nonzero = [a, b].map(|factor| {
            Source::scalar(self.compare_floats(FloatCondition::Une, Type::F32, [zero, factor]))
        });
        let has_product =
            Source::scalar(self.mask_salu([op::S_AND_B32, op::S_AND_B64], are_nonzero));
        let sums = [
            self.valu(op::V_ADD_F32, [zero, c]),
            self.valu(op::V_FMA_F32, [a, b, c]),
        ];
        self.valu(op::V_CNDMASK_B32, [sums[0], sums[1], has_product])
    }

    /// The `x` of `min(max(x, +0.0), 1.0)`, which takes a NaN to +0.0 just as a clamp does.
    fn as_clamp(&self, op: Op, value: Value) -> Option<Value> {
        let function = self.function;
        let [inner, one] = function
            .matches(value, Op::MinNum)
            .filter(|_| op == Op::MinNum)?;
        let [x, zero] = self.absorb(inner, Op::MaxNum)?;
        let is_unit = function.as_bits(zero) == Some(0)
            && function.as_bits(one) == Some(function.ty(x).format().one());
        // Whether a clamp keeps -0.0 is not documented.
        (is_unit && function.flags(inner).contains(Flags::NSZ)).then_some(x)
    }

    fn select_clamp(&mut self, x: Value) -> Source {
        let ty = self.function.ty(x);
        match self.function.op(x).filter(|_| self.can_absorb(x)) {
            Some(op @ (Op::FAdd | Op::FMul | Op::Fma | Op::FMulAdd)) => {
                self.select_row(op, x, modifier::CLAMP)
            }
            _ => {
                let (row, source) = (
                    float_row(Op::MaxNum, ty, ty).expect("it is a float"),
                    self.float_source(x),
                );
                Source::vector(self.valu_results(row, &[source, source], modifier::CLAMP)[0])
            }
        }
    }

    /// Negation, magnitude and sign copying, as operations on the word with the sign.
    pub(super) fn select_sign(&mut self, op: Op, value: Value) -> VReg {
        let (function, bank) = (self.function, self.bank_of(value));
        let (ty, operands) = (function.ty(value), function.operands(value));
        let is_wide = ty == Type::F64;
        let sign = sign_bits(if is_wide { Type::F32 } else { ty });
        let top = |s: &mut Self, operand| {
            if is_wide {
                s.half(operand, 1)
            } else {
                s.source(operand)
            }
        };
        let magnitude = function
            .matches(operands[0], Op::FAbs)
            .filter(|_| op == Op::FNeg);
        let operand = magnitude.map_or(operands[0], |[operand]| operand);
        let word = top(self, operand);
        let word = match op {
            Op::FNeg => self.binary(
                if magnitude.is_some() { Op::Or } else { Op::Xor },
                word,
                Source::constant(sign),
            ),
            Op::FAbs => self.binary(Op::And, word, Source::constant(!sign)),
            _ => {
                let signed = top(self, operands[1]);
                self.valu(op::V_BFI_B32, [Source::constant(!sign), word, signed])
            }
        };
        if !is_wide {
            return self.place(word, bank, 1);
        }
        let low = self.half(operand, 0);
        self.collect(bank, &[low, word])
    }

    /// The hardware's recipe: scale, refine the reciprocal and then the quotient, and unscale.
    fn select_division(&mut self, value: Value) -> Source {
        let function = self.function;
        let (ty, [numerator, denominator]) = (function.ty(value), function.operand_array(value));
        let is_single = ty == Type::F32;
        let rows = match is_single {
            true => [
                op::V_DIV_SCALE_F32,
                op::V_RCP_F32,
                op::V_FMA_F32,
                op::V_MUL_F32,
                op::V_DIV_FMAS_F32,
                op::V_DIV_FIXUP_F32,
            ],
            false => [
                op::V_DIV_SCALE_F64,
                op::V_RCP_F64,
                op::V_FMA_F64,
                op::V_MUL_F64,
                op::V_DIV_FMAS_F64,
                op::V_DIV_FIXUP_F64,
            ],
        };
        let [scale, rcp, fma, mul, fmas, fixup] = rows;
        if is_single && function.flags(value).contains(Flags::AFN | Flags::ARCP) {
            let (a, b) = (self.float_source(numerator), self.float_source(denominator));
            let reciprocal = self.valu(rcp, [b]);
            let is_one = a.as_constant() == Some(ty.format().one() as i64);
            return if is_one {
                reciprocal
            } else {
                self.valu(mul, [a, reciprocal])
            };
        }
        let (mut n, d) = (self.source(numerator), self.source(denominator));
        // The scaling compares its sources, so each must be read from one place.
        if !n.is_vector() && !d.is_vector() {
            n = Source::vector(self.place(n, VECTOR, words(ty)));
        }
        let divisor = self.valu(scale, [d, d, n]);
        let scaled = self.valu_results(scale, &[n, d, n], 0);
        let (dividend, negated, one) = (
            Source::vector(scaled[0]),
            divisor.negate(ty),
            Source::constant(ty.format().one() as i64),
        );
        let mut reciprocal = self.valu(rcp, [divisor]);

        let may_flush = is_single && function.attributes.denormals.may_flush_f32;
        self.keep_subnormals(may_flush, true);
        for _ in 0..words(ty) {
            let error = self.valu(fma, [negated, reciprocal, one]);
            reciprocal = self.valu(fma, [error, reciprocal, reciprocal]);
        }
        let mut quotient = self.valu(mul, [dividend, reciprocal]);
        let mut residual = self.valu(fma, [negated, quotient, dividend]);
        if is_single {
            quotient = self.valu(fma, [residual, reciprocal, quotient]);
            residual = self.valu(fma, [negated, quotient, dividend]);
        }
        self.keep_subnormals(may_flush, false);

        let [a, b, c] = [residual, reciprocal, quotient].map(Source::operand);
        let unscaled = self.build(fmas, operands![a, b, c, 0, Operand::fixed(scaled[1], VCC)]);
        self.valu(fixup, [Source::vector(unscaled), d, n])
    }

    /// Switches the mode for single precision, in a function that may run with it flushed.
    fn keep_subnormals(&mut self, may_flush: bool, keeps: bool) {
        /// The field of the `MODE` register: two bits, from bit 4.
        const SINGLE_DENORMAL_MODE: i64 = 1 | 4 << 6 | 1 << 11;
        const KEEP_OTHERS: i64 = 12;
        let mode = if keeps { 3 } else { 0 };
        if may_flush && self.state.chip.has(op::S_DENORM_MODE) {
            self.emit(op::S_DENORM_MODE, operands![KEEP_OTHERS | mode]);
        } else if may_flush {
            self.emit(
                op::S_SETREG_IMM32_B32,
                operands![SINGLE_DENORMAL_MODE, mode],
            );
        }
    }
}
