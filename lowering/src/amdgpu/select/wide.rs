//! 64-bit integers, which live in pairs of registers and are mostly worked on by halves.

use dialects::{Op, Type};

use super::{
    Select,
    sources::{Place, Source, vector_last},
};
use crate::{
    amdgpu::{
        registers::{SCALAR, VECTOR, class},
        table::op,
    },
    analysis::Range,
    ir::Value,
    mir::{Opcode as Row, VReg},
    operands,
};

/// How many joins and shifts to look through for a half.
const SEARCH_LIMIT: u32 = 4;

/// Where one half of a value comes from.
#[derive(Clone, Copy, PartialEq)]
enum Half {
    Constant(i64),
    /// An `i32`.
    Word(Value),
    /// The low or the high register of a pair.
    Of(Value, usize),
}

impl Select<'_, '_> {
    fn find_half(&self, value: Value, index: usize, depth: u32) -> Half {
        let function = self.function;
        if let Some(bits) = function.as_bits(value) {
            return Half::Constant(((bits >> (32 * index)) as i32).into());
        }
        let inner = |operand: usize, index| {
            self.find_half(function.operand(value, operand), index, depth - 1)
        };
        let is_word = || function.ty(function.operand(value, 0)) == Type::I32;
        let amount = || function.as_bits(function.operand(value, 1));
        match (function.op(value).filter(|_| depth > 0), index) {
            (Some(Op::ZExt), 1) => Half::Constant(0),
            (Some(Op::ZExt | Op::SExt), 0) if is_word() => Half::Word(function.operand(value, 0)),
            (Some(Op::Bitcast), _) => inner(0, index),
            (Some(Op::Shl), 0) | (Some(Op::LShr), 1) if amount() >= Some(32) => Half::Constant(0),
            // The high word of a product may have an instruction of its own.
            (Some(Op::LShr), 0) if function.op(function.operand(value, 0)) == Some(Op::Mul) => {
                Half::Of(value, 0)
            }
            (Some(Op::Shl), 1) | (Some(Op::LShr | Op::AShr), 0) if amount() == Some(32) => {
                inner(0, 1 - index)
            }
            (Some(Op::Or), _) => match (inner(0, index), inner(1, index)) {
                (Half::Constant(0), half) | (half, Half::Constant(0)) => half,
                _ => Half::Of(value, index),
            },
            _ => Half::Of(value, index),
        }
    }

    /// The low (0) or high (1) word of a 64-bit value.
    pub(super) fn half(&mut self, value: Value, index: usize) -> Source {
        match self.find_half(value, index, SEARCH_LIMIT) {
            Half::Constant(bits) => Source::constant(bits),
            Half::Word(word) => self.source(word),
            Half::Of(pair, index) => match self.source(pair).place {
                Place::Constant(bits) => Source::constant((bits >> (32 * index)) as i32 as i64),
                Place::Register(pair, bank) => Source::new(Place::Register(
                    self.split(pair, bank, [1, 1].into_iter())[index],
                    bank,
                )),
            },
        }
    }

    pub(super) fn halves(&mut self, value: Value) -> [Source; 2] {
        [0, 1].map(|index| self.half(value, index))
    }

    /// Whether the halves of `value` are at hand without building the pair.
    fn is_in_halves(&self, value: Value) -> bool {
        (0..2).all(|index| self.find_half(value, index, SEARCH_LIMIT) != Half::Of(value, index))
    }

    pub(super) fn select_wide(&mut self, op: Op, value: Value) -> VReg {
        let (function, bank) = (self.function, self.bank_of(value));
        let operands = function.operands(value);
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let halves = match op {
            _ if self.is_in_halves(value) => self.halves(value),
            Op::SExt | Op::ZExt => {
                let low = self.extend_to_word(op, a);
                let is_natural = op == Op::ZExt || self.lies_in(Range::unsigned(31), a);
                [
                    low,
                    if is_natural {
                        Source::constant(0)
                    } else {
                        self.binary(Op::AShr, low, Source::constant(31))
                    },
                ]
            }
            Op::Add | Op::PtrAdd | Op::Sub => {
                return self.select_wide_sum(op == Op::Sub, value, a, b);
            }
            Op::Mul => return self.select_wide_product(value, a, b, Source::constant(0)),
            Op::Shl | Op::LShr | Op::AShr => return self.select_wide_shift(op, value, a, b),
            _ if bank == SCALAR && !self.is_in_halves(a) && !self.is_in_halves(b) => {
                let row = [(Op::And, op::S_AND_B64), (Op::Or, op::S_OR_B64)]
                    .into_iter()
                    .find(|row| row.0 == op);
                let sources = [a, b].map(|operand| self.source(operand));
                let result = self.salu(row.map_or(op::S_XOR_B64, |row| row.1), sources);
                return self.place(result, bank, 2);
            }
            _ => {
                let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
                [
                    self.binary(op, a_low, b_low),
                    self.binary(op, a_high, b_high),
                ]
            }
        };
        self.collect(bank, &halves)
    }

    fn select_wide_sum(&mut self, subtracts: bool, value: Value, a: Value, b: Value) -> VReg {
        let (function, bank) = (self.function, self.bank_of(value));
        if bank == VECTOR && !subtracts {
            for (inner, other) in [(a, b), (b, a)] {
                if let Some([x, y]) = self
                    .absorb(inner, Op::Mul)
                    .filter(|_| !self.is_scalar(inner))
                {
                    let addend = self.source(other);
                    return self.select_wide_product(value, x, y, addend);
                }
                if let Some((row, word, scale)) = self.as_scaled_word(inner) {
                    let sources = [
                        self.source(word),
                        Source::constant(scale),
                        self.source(other),
                    ];
                    return self.valu_results(row, &sources, 0)[0];
                }
            }
        }
        let is_pair =
            |operand| !self.is_in_halves(operand) || function.as_constant(operand).is_some();
        let are_pairs = is_pair(a)
            && is_pair(b)
            && function
                .as_constant(a)
                .and(function.as_constant(b))
                .is_none();
        let has_one_row = self.state.chip.has(op::V_LSHL_ADD_U64);
        if are_pairs && bank == SCALAR {
            let [a, b] = [a, b].map(|operand| self.source(operand).operand());
            return self.build(
                if subtracts {
                    op::S_SUB_U64
                } else {
                    op::S_ADD_U64
                },
                [a, b],
            );
        }
        if bank == VECTOR && has_one_row && !subtracts {
            let shifted = self
                .absorb(b, Op::Shl)
                .and_then(|[x, by]| Some((x, function.as_bits(by).filter(|&by| by <= 4)?)));
            let (b, amount) = shifted.unwrap_or((b, 0));
            let sources = [
                self.source(b),
                Source::constant(amount as i64),
                self.source(a),
            ];
            return self.valu_results(op::V_LSHL_ADD_U64, &sources, 0)[0];
        }
        if are_pairs && self.state.chip.constant_bus() > 1 {
            let (x, y) = (self.source(a), self.source(b));
            // Beside the carry, the constant bus has room for one of them.
            let x = if x.is_vector() || y.is_vector() {
                x
            } else {
                Source::vector(self.place(x, VECTOR, 2))
            };
            let [x, y] = if subtracts || x.is_vector() {
                [x, y]
            } else {
                [y, x]
            };
            let carry = self.machine.new_vreg(class::MASK);
            return self.build(
                if subtracts {
                    op::V_SUB_U64
                } else {
                    op::V_ADD_U64
                },
                operands![carry, x.operand(), y.operand()],
            );
        }
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        let halves = match (bank, subtracts) {
            (SCALAR, false) => [
                self.salu(op::S_ADD_U32, [a_low, b_low]),
                self.salu(op::S_ADDC_U32, [a_high, b_high]),
            ],
            (SCALAR, true) => [
                self.salu(op::S_SUB_U32, [a_low, b_low]),
                self.salu(op::S_SUBB_U32, [a_high, b_high]),
            ],
            _ => {
                let order = |a, b| if subtracts { [a, b] } else { vector_last(a, b) };
                let rows = if subtracts {
                    [op::V_SUB_CO_U32, op::V_SUBB_CO_U32]
                } else {
                    [op::V_ADD_CO_U32, op::V_ADDC_CO_U32]
                };
                let low = self.valu_results(rows[0], &order(a_low, b_low), 0);
                let [x, y] = order(a_high, b_high);
                [
                    Source::vector(low[0]),
                    self.valu(rows[1], [x, y, Source::scalar(low[1])]),
                ]
            }
        };
        self.collect(bank, &halves)
    }

    /// The multiply-add that widens and scales an index by itself, with the index and the scale.
    fn as_scaled_word(&self, term: Value) -> Option<(Row, Value, i64)> {
        /// RDNA multiplies at a quarter of the rate, so more sums had better share the shifts.
        const MOST_SUMS: u32 = 2;
        let (function, is_fast) = (self.function, self.state.chip.is_gfx9());
        // A larger scale is no inline constant.
        let (wide, by) = (self.split_scale(term).filter(|&(_, by)| by <= 6)).unwrap_or((term, 0));
        let row = match function.op(wide)? {
            Op::SExt => op::V_MAD_I64_I32,
            Op::ZExt if by > 0 || is_fast => op::V_MAD_U64_U32,
            _ => return None,
        };
        let word = function.operand(wide, 0);
        let pays = !self.is_scalar(word)
            && self.is_in_this_loop(term)
            && (is_fast || function.use_count(term) <= MOST_SUMS);
        (pays && function.ty(word) == Type::I32).then_some((row, word, 1 << by))
    }

    /// `a * b + addend`. The addend is zero for a scalar result.
    fn select_wide_product(&mut self, value: Value, a: Value, b: Value, addend: Source) -> VReg {
        let bank = self.bank_of(value);
        let both_lie_in = |range| self.lies_in(range, a) && self.lies_in(range, b);
        let is_signed = both_lie_in(Range::signed(32)) && !both_lie_in(Range::unsigned(32));
        let [(a_low, a_high), (b_low, b_high)] = [a, b].map(|factor| {
            let is_short = is_signed || self.lies_in(Range::unsigned(32), factor);
            (
                self.half(factor, 0),
                if is_short {
                    Source::constant(0)
                } else {
                    self.half(factor, 1)
                },
            )
        });
        let crossed = [
            self.binary(Op::Mul, a_low, b_high),
            self.binary(Op::Mul, a_high, b_low),
        ];
        let [low, high] = if bank == SCALAR {
            let high_part = if is_signed {
                Op::SMulHigh
            } else {
                Op::UMulHigh
            };
            [
                self.binary(Op::Mul, a_low, b_low),
                self.binary(high_part, a_low, b_low),
            ]
        } else {
            let row = if is_signed {
                op::V_MAD_I64_I32
            } else {
                op::V_MAD_U64_U32
            };
            let product = self.valu_results(row, &[a_low, b_low, addend], 0)[0];
            if crossed.iter().all(|term| term.as_constant() == Some(0)) {
                return product;
            }
            let halves = self.split(product, VECTOR, [1, 1].into_iter());
            [halves[0], halves[1]].map(Source::vector)
        };
        let high = if bank == VECTOR && crossed.iter().all(|term| term.as_constant().is_none()) {
            self.valu(op::V_ADD3_U32, [high, crossed[0], crossed[1]])
        } else {
            crossed
                .into_iter()
                .fold(high, |sum, term| self.binary(Op::Add, sum, term))
        };
        self.collect(bank, &[low, high])
    }

    fn select_wide_shift(&mut self, op: Op, value: Value, a: Value, amount: Value) -> VReg {
        let bank = self.bank_of(value);
        if let Some(past_word @ 0..32) = self
            .function
            .as_signed(amount)
            .map(|amount| amount.wrapping_sub(32))
        {
            let is_short = |factor: &Value| self.lies_in(Range::unsigned(32), *factor);
            let word = match self.absorb::<2>(a, Op::Mul) {
                Some(factors) if op != Op::Shl && factors.iter().all(is_short) => {
                    let [x, y] = factors.map(|factor| self.half(factor, 0));
                    self.binary(Op::UMulHigh, x, y)
                }
                _ => self.half(a, usize::from(op != Op::Shl)),
            };
            let moved = if past_word == 0 {
                word
            } else {
                self.binary(op, word, Source::constant(past_word))
            };
            let halves = match op {
                Op::Shl => [Source::constant(0), moved],
                Op::LShr => [moved, Source::constant(0)],
                _ => [moved, self.binary(op, word, Source::constant(31))],
            };
            return self.collect(bank, &halves);
        }
        // A widened word is quicker to shift twice than to make a pair of.
        let widened = self
            .function
            .op(a)
            .filter(|&inner| op == Op::Shl && matches!(inner, Op::ZExt | Op::SExt));
        if let (Some(extension), Some(by @ 1..32)) = (widened, self.function.as_signed(amount))
            && self.function.ty(self.function.operand(a, 0)) == Type::I32
        {
            let word = self.half(a, 0);
            let down = if extension == Op::SExt {
                Op::AShr
            } else {
                Op::LShr
            };
            let halves = [(Op::Shl, by), (down, 32 - by)]
                .map(|(op, by)| self.binary(op, word, Source::constant(by)));
            return self.collect(bank, &halves);
        }
        let [scalar, vector] = match op {
            Op::Shl => [op::S_LSHL_B64, op::V_LSHLREV_B64],
            Op::LShr => [op::S_LSHR_B64, op::V_LSHRREV_B64],
            _ => [op::S_ASHR_I64, op::V_ASHRREV_I64],
        };
        let (pair, amount) = (self.source(a), self.half(amount, 0));
        let result = if bank == SCALAR {
            self.salu(scalar, [pair, amount])
        } else {
            self.valu(vector, [amount, pair])
        };
        self.place(result, bank, 2)
    }
}
