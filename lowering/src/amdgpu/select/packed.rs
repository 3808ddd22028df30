//! Two 16-bit lanes in one register, and the words of a tuple that is loaded or stored.

use dialects::{Constant, Op, Type};

use super::{
    Select,
    sources::{Place, Source},
};
use crate::{
    amdgpu::{
        constants::is_inline,
        control::words_of,
        registers::{SCALAR, VECTOR},
        table::{Kind, modifier, op},
    },
    ir::Value,
    mir::{Opcode as Row, VReg},
    operands,
};

/// The row that does `op` on both lanes.
pub fn packed_row(op: Op) -> Option<Row> {
    Some(match op {
        Op::Add | Op::UAddSat => op::V_PK_ADD_U16,
        Op::Sub | Op::USubSat => op::V_PK_SUB_U16,
        Op::Mul => op::V_PK_MUL_LO_U16,
        Op::Shl => op::V_PK_LSHLREV_B16,
        Op::LShr => op::V_PK_LSHRREV_B16,
        Op::AShr => op::V_PK_ASHRREV_I16,
        Op::SMin => op::V_PK_MIN_I16,
        Op::SMax => op::V_PK_MAX_I16,
        Op::UMin => op::V_PK_MIN_U16,
        Op::UMax => op::V_PK_MAX_U16,
        Op::FAdd | Op::FSub => op::V_PK_ADD_F16,
        Op::FMul => op::V_PK_MUL_F16,
        Op::Fma | Op::FMulAdd => op::V_PK_FMA_F16,
        Op::MinNum => op::V_PK_MIN_F16,
        Op::MaxNum => op::V_PK_MAX_F16,
        _ => return None,
    })
}

/// Sixteen bits of a register or constant: the high ones, or the low.
#[derive(Clone, Copy)]
struct Lane {
    word: Source,
    is_high: bool,
}

impl Select<'_, '_> {
    pub(super) fn select_packed(&mut self, op: Op, value: Value) -> VReg {
        let (function, bank) = (self.function, self.bank_of(value));
        let operands = function.operands(value);
        let result = match op {
            Op::ExtractLane => {
                let index = function
                    .as_bits(operands[1])
                    .expect("the index is constant") as usize;
                let lane = self.lane(operands[0], index);
                if lane.is_high {
                    self.binary(Op::LShr, lane.word, Source::constant(16))
                } else {
                    lane.word
                }
            }
            Op::InsertLane if let Some(both) = self.round_both(value) => both,
            Op::InsertLane | Op::Splat | Op::Shuffle => {
                let lanes = [0, 1].map(|index| self.lane(value, index));
                self.pack(lanes)
            }
            _ => self.select_lanewise(op, value),
        };
        self.place(result, bank, 1)
    }

    /// Two singles that are rounded to halves only to share a register.
    fn round_both(&mut self, pair: Value) -> Option<Source> {
        let function = self.function;
        let [low, high] = [0, 1].map(|index| {
            let [single] = self.absorb(self.find_lane(pair, index).0, Op::FTrunc)?;
            (function.ty(single) == Type::F32).then_some(single)
        });
        let singles = [low?, high?];
        if function.ty(pair).scalar() != Type::F16 {
            return None;
        }
        if self.state.chip.has(op::V_CVT_PK_F16_F32) {
            let sources = singles.map(|single| self.float_source(single));
            return Some(self.valu(op::V_CVT_PK_F16_F32, sources));
        }
        let folds_otherwise = |single| {
            matches!(
                function.op(single),
                Some(Op::SIToFP | Op::UIToFP | Op::FNeg | Op::FAbs)
            )
        };
        if self.is_scalar(singles[1]) || folds_otherwise(singles[1]) {
            return None;
        }
        let low = self.float_source(singles[0]);
        let (low, high) = (
            self.valu(op::V_CVT_F16_F32, [low]),
            self.register(singles[1], VECTOR),
        );
        Some(Source::vector(self.build(
            op::V_ROUND_TO_HIGH_HALF,
            operands![high, low.operand()],
        )))
    }

    fn select_lanewise(&mut self, op: Op, value: Value) -> Source {
        let function = self.function;
        let mut sources: smallvec::SmallVec<[Source; 3]> = (function.operands(value).iter())
            .map(|&operand| match op {
                Op::MinNum | Op::MaxNum => self.quiet_source(operand, function.flags(value)),
                _ => self.packed_source(operand),
            })
            .collect();
        match op {
            Op::Shl | Op::LShr | Op::AShr => sources.swap(0, 1),
            Op::FSub => sources[1] = sources[1].negate(function.ty(value)),
            _ => {}
        }
        let kind = if function.ty(value).is_float() {
            Kind::SrcPackedF16
        } else {
            Kind::SrcPackedI16
        };
        for source in &mut sources {
            match source.as_constant() {
                // Only the low half of an inline constant is defined.
                Some(bits) if bits as u16 == (bits >> 16) as u16 && is_inline(kind, bits) => {
                    source.takes_high = [false; 2]
                }
                Some(bits) => {
                    source.place =
                        Place::Register(self.literal(Type::I32, (bits as u32).into()), SCALAR)
                }
                None => {}
            }
        }
        let modifiers = if matches!(op, Op::UAddSat | Op::USubSat) {
            modifier::CLAMP
        } else {
            0
        };
        Source::vector(
            self.valu_results(
                packed_row(op).expect("legality checked it"),
                &sources,
                modifiers,
            )[0],
        )
    }

    /// A single-precision multiply-add that widens its own halves, if it has any. A product adds -0.0,
    /// and a sum multiplies by one.
    pub(super) fn select_mixed(&mut self, op: Op, value: Value) -> Option<Source> {
        let function = self.function;
        let operands = match (op, function.operands(value)) {
            _ if function.ty(value) != Type::F32 => return None,
            (Op::FMul, &[a, b]) => [Some(a), Some(b), None],
            (Op::FAdd, &[a, c]) => [Some(a), None, Some(c)],
            _ => function.operand_array(value).map(Some),
        };
        let halves = operands.map(|operand| {
            // The short forms can pair up, so they give way only if that saves a conversion.
            let operand = operand.filter(|&operand| {
                !matches!(op, Op::FMul | Op::FAdd) || function.use_count(operand) == 1
            })?;
            let negated = function.matches(operand, Op::FNeg);
            let [half] = function.matches(negated.map_or(operand, |[inner]| inner), Op::FExt)?;
            let (source, index) = self.find_lane(half, 0);
            let fits = function.ty(half) == Type::F16 && !function.opcode(source).floats();
            fits.then_some((source, index == 1, negated.is_some()))
        });
        halves.iter().flatten().next()?;
        let mut modifiers = 0;
        let sources = [0, 1, 2].map(|index| match halves[index] {
            Some((word, is_high, negated)) => {
                modifiers |= modifier::take_high(index, 1);
                modifiers |= modifier::take_high(index, 0) * i64::from(is_high);
                let source = Source::new(Place::Register(self.reg(word), self.bank_of(word)));
                Source { negated, ..source }
            }
            None => match operands[index] {
                Some(operand) => self.float_source(operand),
                None if index == 1 => Source::constant(Type::F32.format().one() as i64),
                None => Source {
                    negated: true,
                    ..Source::constant(0)
                },
            },
        });
        // LLVM's tools take a literal here for a half.
        let sources = sources.map(|source| match source.as_constant() {
            Some(bits) if !is_inline(Kind::Src32, bits) => self.shared_constant(Kind::Src32, bits),
            _ => source,
        });
        Some(Source::vector(
            self.valu_results(op::V_FMA_MIX_F32, &sources, modifiers)[0],
        ))
    }

    /// A source whose halves the instruction picks for itself.
    pub(super) fn packed_source(&mut self, value: Value) -> Source {
        let ty = self.function.ty(value);
        let negated = self
            .function
            .matches(value, Op::FNeg)
            .map(|[operand]| operand);
        let value = negated.unwrap_or(value);
        let ((low, low_index), (high, high_index)) =
            (self.find_lane(value, 0), self.find_lane(value, 1));
        let source = if low == high && !self.function.opcode(low).floats() {
            Source {
                takes_high: [low_index == 1, high_index == 1],
                ..self.source(low)
            }
        } else {
            self.source(value)
        };
        if negated.is_some() {
            source.negate(ty)
        } else {
            source
        }
    }

    /// The value that a lane was moved from, and the lane's index in it.
    pub(super) fn find_lane(&self, mut value: Value, mut index: usize) -> (Value, usize) {
        let function = self.function;
        for _ in 0..4 {
            let operands = function.operands(value);
            let constant = |operand: usize, lane| {
                function
                    .as_constant(operands[operand])
                    .map_or(0, |bits| bits.lane(lane))
            };
            (value, index) = match function.op(value) {
                Some(Op::Splat) => (operands[0], 0),
                Some(Op::InsertLane) if constant(2, 0) == index as u128 => (operands[1], 0),
                Some(Op::InsertLane) => (operands[0], index),
                Some(Op::ExtractLane) if function.ty(value).bits() == 16 => {
                    (operands[0], constant(1, 0) as usize)
                }
                Some(Op::Shuffle) if constant(2, index) == Constant::ANY_LANE => {
                    (operands[0], index)
                }
                Some(Op::Shuffle) => (
                    operands[constant(2, index) as usize / 2],
                    constant(2, index) as usize % 2,
                ),
                Some(Op::Bitcast)
                    if function.ty(value).lanes() == function.ty(operands[0]).lanes() =>
                {
                    (operands[0], index)
                }
                Some(Op::Trunc)
                    if !function.ty(value).is_vector()
                        && let Some((word, 16)) = self.shifted_word(value, 16) =>
                {
                    return (word, 1);
                }
                _ => break,
            };
        }
        (value, index)
    }

    fn lane(&mut self, vector: Value, index: usize) -> Lane {
        let (value, index) = self.find_lane(vector, index);
        let word = self.source(value);
        match word.as_constant() {
            Some(bits) => Lane {
                word: Source::constant(bits >> (16 * index) & 0xffff),
                is_high: false,
            },
            None => Lane {
                word,
                is_high: index == 1,
            },
        }
    }

    fn pack(&mut self, [low, high]: [Lane; 2]) -> Source {
        if low.word.place == high.word.place && !low.is_high && high.is_high {
            return low.word;
        }
        if low.word.is_vector() || high.word.is_vector() {
            // Bytes 0 to 3 are the second source's, and 4 to 7 the first's.
            let bytes =
                |lane: Lane, first: i64| 0x0100 + 0x0101 * (first + 2 * i64::from(lane.is_high));
            let selector = Source::constant(bytes(high, 4) << 16 | bytes(low, 0));
            return self.valu(op::V_PERM_B32, [high.word, low.word, selector]);
        }
        match (low.is_high, high.is_high) {
            (false, false) => self.salu(op::S_PACK_LL_B32_B16, [low.word, high.word]),
            (false, true) => self.salu(op::S_PACK_LH_B32_B16, [low.word, high.word]),
            (true, true) => self.salu(op::S_PACK_HH_B32_B16, [low.word, high.word]),
            (true, false) => {
                let moved = self.binary(Op::LShr, low.word, Source::constant(16));
                self.salu(op::S_PACK_LL_B32_B16, [moved, high.word])
            }
        }
    }

    /// The tuple that a chain of insertions builds, in vector registers.
    pub(super) fn tuple(&mut self, chain: Value) -> VReg {
        let words = words_of(self.function, chain).into_iter();
        let words = words.map(|word| word.map_or(Source::constant(0), |word| self.source(word)));
        let words: smallvec::SmallVec<[Source; 4]> = words.collect();
        self.collect(VECTOR, &words)
    }
}
