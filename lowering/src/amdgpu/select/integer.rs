//! Integers of up to 32 bits. The bits above a narrower one hold anything.

use dialects::{Factors, Op, Signedness, Type};

use super::{
    Select,
    sources::{Source, vector_last},
};
use crate::{
    amdgpu::{
        constants::is_inline,
        registers::VECTOR,
        table::{Kind, modifier, op},
    },
    analysis::Range,
    ir::Value,
    mir::{Opcode as Row, Operand, VReg},
    operands,
};

/// The scalar and the vector row of an operation on two words.
fn binary_rows(op: Op) -> [Row; 2] {
    match op {
        Op::Add | Op::PtrAdd => [op::S_ADD_I32, op::V_ADD_U32],
        Op::Sub => [op::S_SUB_I32, op::V_SUB_U32],
        Op::Mul => [op::S_MUL_I32, op::V_MUL_LO_U32],
        Op::SMulHigh => [op::S_MUL_HI_I32, op::V_MUL_HI_I32],
        Op::UMulHigh => [op::S_MUL_HI_U32, op::V_MUL_HI_U32],
        Op::And => [op::S_AND_B32, op::V_AND_B32],
        Op::Or => [op::S_OR_B32, op::V_OR_B32],
        Op::Xor => [op::S_XOR_B32, op::V_XOR_B32],
        Op::Shl => [op::S_LSHL_B32, op::V_LSHLREV_B32],
        Op::LShr => [op::S_LSHR_B32, op::V_LSHRREV_B32],
        Op::AShr => [op::S_ASHR_I32, op::V_ASHRREV_I32],
        Op::SMin => [op::S_MIN_I32, op::V_MIN_I32],
        Op::SMax => [op::S_MAX_I32, op::V_MAX_I32],
        Op::UMin => [op::S_MIN_U32, op::V_MIN_U32],
        Op::UMax => [op::S_MAX_U32, op::V_MAX_U32],
        _ => unreachable!("{op:?} is not legal on words"),
    }
}

/// The row for a dot product of integers, on some chip.
pub fn dot_row(factors: Factors) -> Option<Row> {
    use Signedness::{Signed, Unsigned};
    match (factors != Factors::BFloats).then(|| (factors.bits(), factors.signs()))? {
        (8, [Signed, Signed]) => Some(op::PURE_SDOT4),
        (8, [Unsigned, Unsigned]) => Some(op::PURE_UDOT4),
        (8, _) => Some(op::PURE_SUDOT4),
        (16, [Signed, Signed]) => Some(op::PURE_SDOT2),
        (16, [Unsigned, Unsigned]) => Some(op::PURE_UDOT2),
        _ => None,
    }
}

/// `outer(inner(a, b), c)` in one vector instruction.
const FUSED: [(Op, Op, Row); 12] = [
    (Op::Add, Op::Shl, op::V_LSHL_ADD_U32),
    (Op::Add, Op::Add, op::V_ADD3_U32),
    (Op::Add, Op::PtrAdd, op::V_ADD3_U32),
    (Op::Shl, Op::Add, op::V_ADD_LSHL_U32),
    (Op::Or, Op::Shl, op::V_LSHL_OR_B32),
    (Op::Or, Op::And, op::V_AND_OR_B32),
    (Op::Or, Op::Or, op::V_OR3_B32),
    (Op::Xor, Op::Xor, op::V_XOR3_B32),
    (Op::SMin, Op::SMin, op::V_MIN3_I32),
    (Op::SMax, Op::SMax, op::V_MAX3_I32),
    (Op::UMin, Op::UMin, op::V_MIN3_U32),
    (Op::UMax, Op::UMax, op::V_MAX3_U32),
];

impl Select<'_, '_> {
    pub(super) fn select_integer(&mut self, op: Op, value: Value) -> VReg {
        let function = self.function;
        let op = if op == Op::PtrAdd { Op::Add } else { op };
        let result = match *function.operands(value) {
            [a] => self.select_unary(op, a),
            [zero, other] if op == Op::Add && function.as_bits(zero) == Some(0) => {
                self.source(other)
            }
            _ if op == Op::Or
                && function.ty(value) == Type::I32
                && !self.is_scalar(value)
                && let Some(word) = self.gather_bytes(value) =>
            {
                word
            }
            [a, b] => self.select_binary(op, value, a, b),
            [a, b, amount] => {
                let sources = [a, b, amount].map(|operand| self.source(operand));
                self.valu(op::V_ALIGNBIT_B32, sources)
            }
            _ => unreachable!("no operation has more operands"),
        };
        self.place(result, self.bank_of(value), 1)
    }

    /// An operation on two words, on the scalar unit unless one of them is in a vector register.
    pub(super) fn binary(&mut self, op: Op, a: Source, b: Source) -> Source {
        let word = |source: Source| source.as_constant().map(|bits| bits as i32);
        let [scalar, vector] = binary_rows(op);
        match (op, word(a), word(b)) {
            (Op::Or | Op::Xor | Op::Add, Some(0), _)
            | (Op::And, Some(-1), _)
            | (Op::Mul, Some(1), _) => b,
            (Op::Or | Op::Xor | Op::Add | Op::LShr | Op::Shl, _, Some(0))
            | (Op::And, _, Some(-1))
            | (Op::Mul, _, Some(1)) => a,
            (Op::And | Op::Mul, Some(0), _) | (Op::And | Op::Mul, _, Some(0)) => {
                Source::constant(0)
            }
            _ if !a.is_vector() && !b.is_vector() => self.salu(scalar, [a, b]),
            (Op::Shl | Op::LShr | Op::AShr, ..) => self.valu(vector, [b, a]),
            (Op::Sub, ..) if !b.is_vector() => self.valu(op::V_SUBREV_U32, [b, a]),
            _ => self.valu(vector, vector_last(a, b)),
        }
    }

    fn select_binary(&mut self, op: Op, value: Value, a: Value, b: Value) -> Source {
        if op == Op::Shl
            && let Some(raised) = self.raise_half(a, b)
        {
            return raised;
        }
        if matches!(op, Op::And | Op::LShr)
            && !self.function.ty(value).is_vector()
            && let Some(field) = self.select_field(value, 1)
        {
            return field;
        }
        if !self.is_scalar(value)
            && let Some(fused) = self.select_fused(op, a, b)
        {
            return fused;
        }
        let [x, y] = [a, b].map(|operand| self.source(operand));
        let saturating = match op {
            Op::SAddSat => op::V_ADD_I32,
            Op::SSubSat => op::V_SUB_I32,
            Op::UAddSat => op::V_ADD_U32,
            Op::USubSat => op::V_SUB_U32,
            _ => return self.binary(op, x, y),
        };
        Source::vector(self.valu_results(saturating, &[x, y], modifier::CLAMP)[0])
    }

    /// Sixteen bits, moved to the top of a word as a `bf16` is when it widens.
    fn raise_half(&mut self, widened: Value, amount: Value) -> Option<Source> {
        let function = self.function;
        let [half] = function.matches(widened, Op::ZExt)?;
        if (function.ty(half), function.as_bits(amount)) != (Type::I16, Some(16)) {
            return None;
        }
        let (word, index) = self.find_lane(half, 0);
        let word = self.source(word);
        Some(match index {
            0 => self.binary(Op::Shl, word, Source::constant(16)),
            _ => self.binary(Op::And, word, Source::constant(-1 << 16)),
        })
    }

    fn select_fused(&mut self, op: Op, a: Value, b: Value) -> Option<Source> {
        if op == Op::Mul {
            // A full multiplication takes four times as long as a shift and an addition.
            let rest = self
                .function
                .as_bits(b)
                .map(|factor| factor.wrapping_sub(1));
            if let Some(power) = rest.filter(|rest| rest.is_power_of_two()) {
                let (word, by) = (self.source(a), Source::constant(power.ilog2().into()));
                return Some(self.valu(op::V_LSHL_ADD_U32, [word, by, word]));
            }
            let row = self.short_product(a, b, [op::V_MUL_U32_U24, op::V_MUL_I32_I24])?;
            let [a, b] = [a, b].map(|operand| self.source(operand));
            return Some(self.valu(row, vector_last(a, b)));
        }
        // A product saves more than a sum does.
        let ends_in_product = op == Op::Add && self.function.op(b) == Some(Op::Mul);
        let orders = if ends_in_product {
            [(b, a), (a, b)]
        } else {
            [(a, b), (b, a)]
        };
        for &(inner, other) in &orders[..if op.info().commutative { 2 } else { 1 }] {
            // What the scalar unit computes is free to the vector one, but a shift costs it nothing.
            let is_worth = |&inner_op: &Op| {
                !self.is_scalar(inner)
                    || inner_op == Op::Shl
                        && self
                            .function
                            .as_bits(self.function.operand(inner, 1))
                            .is_some()
            };
            let Some(inner_op) = self
                .function
                .op(inner)
                .filter(|op| self.can_absorb(inner) && is_worth(op))
            else {
                continue;
            };
            let row = match (op, inner_op, self.function.operands(inner)) {
                (Op::Add, Op::Mul, &[x, y]) => {
                    self.short_product(x, y, [op::V_MAD_U32_U24, op::V_MAD_I32_I24])
                }
                (Op::SMin, Op::SMax, &[_, low]) | (Op::UMin, Op::UMax, &[_, low]) => {
                    self.median_row(op, low, other)
                }
                (Op::SMax, Op::SMin, &[_, high]) | (Op::UMax, Op::UMin, &[_, high]) => {
                    self.median_row(op, other, high)
                }
                _ => FUSED
                    .iter()
                    .find(|row| (row.0, row.1) == (op, inner_op))
                    .map(|row| row.2),
            };
            if let Some(row) = row.filter(|&row| self.state.chip.has(row)) {
                let [x, y] = self.function.operand_array(inner);
                let sources = [x, y, other].map(|operand| self.source(operand));
                return Some(self.valu(row, sources));
            }
        }
        None
    }

    /// The row that clamps between two bounds, if they are known to be in order.
    fn median_row(&self, op: Op, low: Value, high: Value) -> Option<Row> {
        let [low, high] = [low, high].map(|bound| self.state.ranges.of(self.function, bound));
        match op {
            _ if low.high > high.low => None,
            Op::SMin | Op::SMax => Some(op::V_MED3_I32),
            _ => (low.low >= 0).then_some(op::V_MED3_U32),
        }
    }

    /// The unsigned or the signed row, if both factors fit its 24 bits.
    fn short_product(&self, a: Value, b: Value, [unsigned, signed]: [Row; 2]) -> Option<Row> {
        let fit = |range| [a, b].into_iter().all(|factor| self.lies_in(range, factor));
        let is_narrow = self.function.ty(a).bits() < 24;
        if is_narrow || fit(Range::unsigned(24)) {
            Some(unsigned)
        } else {
            fit(Range::signed(24)).then_some(signed)
        }
    }

    pub(super) fn lies_in(&self, range: Range, value: Value) -> bool {
        self.state.ranges.of(self.function, value).is_within(range)
    }

    /// A word in which the low `width` bits of `value` stand, and from which bit on.
    pub(super) fn shifted_word(&self, mut value: Value, width: u32) -> Option<(Value, u32)> {
        const SEARCH_LIMIT: usize = 6;
        let (function, mut offset) = (self.function, 0);
        for _ in 0..SEARCH_LIMIT {
            let inner = match function.op(value) {
                Some(
                    Op::Trunc | Op::ZExt | Op::SExt | Op::Bitcast | Op::LShr | Op::AShr | Op::And,
                ) => function.operand(value, 0),
                _ => break,
            };
            let amount = function
                .operands(value)
                .get(1)
                .map(|&second| function.as_bits(second));
            let field = ((1 << width) - 1) << offset;
            let more = match (function.op(value), amount) {
                (Some(Op::And), Some(Some(mask))) if mask & field == field => 0,
                (Some(Op::LShr | Op::AShr), Some(Some(by @ ..32))) => by as u32,
                (_, None) => 0,
                _ => break,
            };
            let ty = function.ty(inner);
            if ty.is_vector()
                || function.ty(value).is_vector()
                || !(offset + more + width..=32).contains(&ty.bits())
            {
                break;
            }
            (value, offset) = (inner, offset + more);
        }
        (!function.opcode(value).floats()).then_some((value, offset))
    }

    pub(super) fn select_dot(&mut self, factors: Factors, value: Value) -> VReg {
        let row = dot_row(factors).expect("legality checked it");
        let [sum, a, b] = self.function.operand_array(value);
        let [a, b] = [a, b].map(|words| Operand::from(self.register(words, VECTOR)));
        let mut sum = self.source(sum);
        if sum
            .as_constant()
            .is_some_and(|bits| !is_inline(Kind::Src32, bits))
        {
            sum = Source::vector(self.place(sum, VECTOR, 1));
        }
        let [first, second] = factors
            .signs()
            .map(|sign| i64::from(sign == Signedness::Signed));
        match row {
            op::PURE_SUDOT4 => self.build(row, operands![first, a, second, b, sum.operand(), 0]),
            _ => self.build(row, operands![a, b, sum.operand(), 0]),
        }
    }

    /// `width` bits from `offset` on, widened to a word by `extension`.
    pub(super) fn extract_field(
        &mut self,
        extension: Op,
        word: Source,
        offset: u32,
        width: u32,
    ) -> Source {
        let (offset, width) = (i64::from(offset), i64::from(width));
        let is_signed = extension == Op::SExt;
        if offset == 0 && !is_signed {
            self.binary(Op::And, word, Source::constant((1 << width) - 1))
        } else if word.is_vector() {
            let row = if is_signed {
                op::V_BFE_I32
            } else {
                op::V_BFE_U32
            };
            self.valu(
                row,
                [word, Source::constant(offset), Source::constant(width)],
            )
        } else {
            let row = if is_signed {
                op::S_BFE_I32
            } else {
                op::S_BFE_U32
            };
            self.salu(row, [word, Source::constant(width << 16 | offset)])
        }
    }

    /// `narrow`, which has at most 32 bits, as a whole word.
    pub(super) fn extend_to_word(&mut self, extension: Op, narrow: Value) -> Source {
        let ty = self.function.ty(narrow);
        if ty == Type::I1 {
            let one = if extension == Op::SExt { -1 } else { 1 };
            let bank = self.bank_of(self.root());
            return self.choose(narrow, bank, Source::constant(one), Source::constant(0));
        }
        if let Some(loaded) = (extension == Op::SExt)
            .then(|| self.select_signed_load(narrow))
            .flatten()
        {
            return Source::vector(loaded);
        }
        if let Some([pair, index]) = self.function.matches(narrow, Op::ExtractLane)
            && (ty, self.function.as_bits(index)) == (Type::I16, Some(1))
        {
            let down = if extension == Op::SExt {
                Op::AShr
            } else {
                Op::LShr
            };
            let word = self.source(pair);
            return self.binary(down, word, Source::constant(16));
        }
        if extension == Op::ZExt
            && ty != Type::I32
            && let Some(field) = self.select_field(narrow, 1)
        {
            return field;
        }
        if ty != Type::I32
            && let Some((word, offset @ 1..)) = self.shifted_word(narrow, ty.bits())
        {
            let word = self.source(word);
            return self.extract_field(extension, word, offset, ty.bits());
        }
        let word = self.source(narrow);
        if ty == Type::I32 || extension == Op::ZExt && self.is_clean(narrow, ty.bits()) {
            return word;
        }
        self.extract_field(extension, word, 0, ty.bits())
    }

    fn select_unary(&mut self, op: Op, a: Value) -> Source {
        match op {
            Op::SExt | Op::ZExt => return self.extend_to_word(op, a),
            Op::Trunc => return self.source(self.root()),
            _ => {}
        }
        let word = self.source(a);
        let unary = |s: &mut Self, scalar, vector| {
            if word.is_vector() {
                s.valu(vector, [word])
            } else {
                s.salu(scalar, [word])
            }
        };
        match op {
            Op::BitReverse => unary(self, op::S_BREV_B32, op::V_BFREV_B32),
            // Both give all ones for zero.
            Op::Ctlz | Op::Cttz => {
                let position = match op {
                    Op::Ctlz => unary(self, op::S_FLBIT_I32_B32, op::V_FFBH_U32),
                    _ => unary(self, op::S_FF1_I32_B32, op::V_FFBL_B32),
                };
                self.binary(Op::UMin, position, Source::constant(32))
            }
            Op::Ctpop if word.is_vector() => {
                self.valu(op::V_BCNT_U32_B32, [word, Source::constant(0)])
            }
            Op::Ctpop => self.salu(op::S_BCNT1_I32_B32, [word]),
            Op::Abs if word.is_vector() => {
                let negated = self.binary(Op::Sub, Source::constant(0), word);
                self.binary(Op::SMax, word, negated)
            }
            Op::Abs => self.salu(op::S_ABS_I32, [word]),
            Op::ByteSwap => self.valu(
                op::V_PERM_B32,
                [Source::constant(0), word, Source::constant(0x0001_0203)],
            ),
            _ => unreachable!("{op:?} is not legal on words"),
        }
    }
}
