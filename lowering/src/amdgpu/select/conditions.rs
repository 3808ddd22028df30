//! Comparisons, selects and branches. An `i1` is a lane mask; a scalar one can also sit in `scc`.

use dialects::{FloatCondition, IntCondition, Op, Type};

use super::{Select, sources::Source};
use crate::{
    amdgpu::{
        registers::{EXEC, SCALAR, VECTOR, class},
        table::op,
    },
    ir::Value,
    mir::{Bank, Family, VReg},
    operands,
};

impl Select<'_, '_> {
    /// A lane mask, or all lanes or none for a constant.
    pub(super) fn mask(&mut self, condition: Value) -> Source {
        match self.function.as_bits(condition) {
            Some(bit) => Source::constant(-(bit as i64)),
            None => Source::scalar(self.reg(condition)),
        }
    }

    pub(super) fn select_condition(&mut self, op: Op, operands: &[Value]) -> VReg {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match op {
            Op::ICmp(_) if self.compare_in_scc(self.root()) => self.mask_salu(
                [op::S_CSELECT_B32, op::S_CSELECT_B64],
                [-1, 0].map(Source::constant),
            ),
            Op::ICmp(condition) => {
                let family = if self.function.ty(a) == Type::I64 {
                    op::V_CMP_64
                } else {
                    op::V_CMP_32
                };
                let sources = [a, b].map(|operand| self.source(operand));
                self.compare(
                    family,
                    [condition as usize, condition.swapped() as usize],
                    sources,
                )
            }
            Op::FCmp(condition) => {
                let sources = [a, b].map(|operand| self.float_source(operand));
                self.compare_floats(condition, self.function.ty(a), sources)
            }
            Op::IsClass(classes) => {
                let row = if self.function.ty(a) == Type::F64 {
                    op::V_CMP_CLASS_F64
                } else {
                    op::V_CMP_CLASS_F32
                };
                let sources = [
                    self.float_source(a),
                    Source::constant(classes.bits().into()),
                ];
                self.valu_results(row, &sources, 0)[0]
            }
            Op::Trunc => {
                let word = if self.function.ty(a) == Type::I64 {
                    self.half(a, 0)
                } else {
                    self.source(a)
                };
                self.low_bit(word)
            }
            Op::Freeze | Op::Bitcast => self.reg(a),
            _ => self.select_mask_logic(op, a, b),
        }
    }

    /// The mask of the lanes in which a word is odd.
    pub(super) fn low_bit(&mut self, word: Source) -> VReg {
        let bit = self.binary(Op::And, word, Source::constant(1));
        self.compare(
            op::V_CMP_32,
            [IntCondition::Ne as usize; 2],
            [Source::constant(0), bit],
        )
    }

    fn select_mask_logic(&mut self, op: Op, a: Value, b: Value) -> VReg {
        let (plain, inverting) = match op {
            Op::And => (
                [op::S_AND_B32, op::S_AND_B64],
                [op::S_ANDN2_B32, op::S_ANDN2_B64],
            ),
            Op::Or => (
                [op::S_OR_B32, op::S_OR_B64],
                [op::S_ORN2_B32, op::S_ORN2_B64],
            ),
            _ => (
                [op::S_XOR_B32, op::S_XOR_B64],
                [op::S_XNOR_B32, op::S_XNOR_B64],
            ),
        };
        let (rows, operands) = match (self.inverse_of(a), self.inverse_of(b)) {
            (_, Some(inverse)) => (inverting, [a, inverse]),
            (Some(inverse), _) => (inverting, [b, inverse]),
            _ => (plain, [a, b]),
        };
        let masks = operands.map(|operand| self.mask(operand));
        self.mask_salu(rows, masks)
    }

    fn inverse_of(&self, condition: Value) -> Option<Value> {
        let [inverse, one] = self.function.matches(condition, Op::Xor)?;
        (self.function.as_bits(one) == Some(1)).then_some(inverse)
    }

    pub(super) fn compare_floats(
        &mut self,
        condition: FloatCondition,
        ty: Type,
        sources: [Source; 2],
    ) -> VReg {
        let family = match ty {
            _ if matches!(condition, FloatCondition::Never | FloatCondition::Always) => {
                return self.literal(Type::I1, (condition == FloatCondition::Always).into());
            }
            Type::F16 => op::V_CMP_F16,
            Type::F32 => op::V_CMP_F32,
            _ => op::V_CMP_F64,
        };
        self.compare(
            family,
            [condition as usize, condition.swapped() as usize],
            sources,
        )
    }

    /// `members` are the condition, and the one for the sources the other way round.
    fn compare(&mut self, family: Family, members: [usize; 2], [a, b]: [Source; 2]) -> VReg {
        let (member, sources) = if b.is_vector() {
            (members[0], [a, b])
        } else {
            (members[1], [b, a])
        };
        self.valu_results(
            family.member(member).expect("each condition has a row"),
            &sources,
            0,
        )[0]
    }

    /// Emits a scalar comparison, if that is what `condition` is.
    fn compare_in_scc(&mut self, condition: Value) -> bool {
        let Some(Op::ICmp(test)) = self.function.op(condition) else {
            return false;
        };
        let [a, b] = self.function.operand_array(condition);
        let family = if self.function.ty(a) == Type::I64 {
            op::S_CMP_64
        } else {
            op::S_CMP_32
        };
        let Some(row) = family
            .member(test as usize)
            .filter(|_| self.is_scalar(a) && self.is_scalar(b))
        else {
            return false;
        };
        let sources = [a, b].map(|operand| self.source(operand));
        let operands = self.scalar_operands(row, sources);
        self.emit(row, operands);
        true
    }

    /// Sets `scc` to a condition that all lanes agree on.
    fn set_scc(&mut self, condition: Value) {
        if !self.compare_in_scc(condition) {
            let (row, mask) = (
                self.state.chip.by_wave(op::S_AND_B32, op::S_AND_B64),
                self.mask(condition),
            );
            self.build_in(class::MASK, row, operands![EXEC, mask.operand()]);
        }
    }

    /// One of two words.
    pub(super) fn choose(
        &mut self,
        condition: Value,
        bank: Bank,
        if_true: Source,
        if_false: Source,
    ) -> Source {
        if let Some(inverse) = self
            .inverse_of(condition)
            .filter(|&inverse| self.inverse_of(inverse).is_none())
        {
            return self.choose(inverse, bank, if_false, if_true);
        }
        if bank == SCALAR {
            self.set_scc(condition);
            return self.salu(op::S_CSELECT_B32, [if_true, if_false]);
        }
        let mask = Source::scalar(self.reg(condition));
        self.valu(op::V_CNDMASK_B32, [if_false, if_true, mask])
    }

    pub(super) fn select_select(&mut self, value: Value) -> VReg {
        let (ty, bank) = (self.function.ty(value), self.bank_of(value));
        let [condition, a, b] = self.function.operand_array(value);
        let result = match (ty.bits(), bank) {
            (64, SCALAR) => {
                let sources = [a, b].map(|operand| self.source(operand));
                self.set_scc(condition);
                self.salu(op::S_CSELECT_B64, sources)
            }
            (64, _) => {
                let (a, b) = (self.halves(a), self.halves(b));
                let halves = [0, 1].map(|index| match a[index].place == b[index].place {
                    true => a[index],
                    false => self.choose(condition, bank, a[index], b[index]),
                });
                return self.collect(bank, &halves);
            }
            _ => {
                let has_modifiers = ty == Type::F32 && bank == VECTOR;
                let [a, b] = [a, b].map(|operand| {
                    if has_modifiers {
                        self.float_source(operand)
                    } else {
                        self.source(operand)
                    }
                });
                self.choose(condition, bank, a, b)
            }
        };
        self.place(result, bank, ty.bits().div_ceil(32))
    }

    pub(super) fn select_branch(&mut self) {
        let condition = self.function.operand(self.root(), 0);
        let &[if_true, if_false] = self.function.cfg().successors(self.block()) else {
            unreachable!("a branch has two successors")
        };
        if !self.is_scalar(self.root()) {
            let mask = self.reg(condition);
            return self.emit(op::DIVERGE, operands![mask]);
        }
        let inverse = self.inverse_of(condition);
        self.set_scc(inverse.unwrap_or(condition));
        self.emit(
            if inverse.is_some() {
                op::S_CBRANCH_SCC0
            } else {
                op::S_CBRANCH_SCC1
            },
            operands![if_true],
        );
        self.emit(op::JUMP, operands![if_false]);
    }
}
