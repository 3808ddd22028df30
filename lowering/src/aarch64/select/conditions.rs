//! Turns an `i1` into flags, and selects what reads them.

use dialects::{FloatCondition, IntCondition, Op, Signedness};

use super::{
    Selector,
    bitwise::TEST,
    integer::{CMN, CMP, LastSource},
};
use crate::{
    aarch64::{
        feature,
        fields::{Condition, Extend},
        registers::ZERO,
        shape::Shape,
        table::op,
    },
    cpu::{Chain, Conditions},
    ir::Value,
    mir::{Family, Operand, VReg},
    operands,
};

impl Conditions for Selector<'_> {
    type Condition = Condition;

    fn opposite(condition: Condition) -> Condition {
        condition.inverse()
    }

    fn test_comparison(&mut self, value: Value) -> Condition {
        match self.function.op(value) {
            Some(Op::ICmp(condition)) => {
                self.compare(condition, self.function.operand_array(value))
            }
            _ => self.compare_floats(value),
        }
    }

    fn test_low_bit(&mut self, register: VReg) -> Condition {
        self.emit(op::TST_IMM_W, operands![register, 1]);
        Condition::Ne
    }

    fn can_continue_chain(&self, comparison: Value) -> bool {
        matches!(self.function.op(comparison), Some(Op::ICmp(_)))
            || Condition::for_floats(self.float_condition(comparison)).is_some()
    }

    /// Compares only if the result is still open, and else sets flags that give that result.
    fn continue_chain(&mut self, so_far: Condition, chain: &Chain) -> Condition {
        let [a, b] = self.function.operand_array(chain.last);
        let shape = self.shape(a);
        let (family, first, second, condition) = match self.function.op(chain.last) {
            Some(Op::ICmp(condition)) => {
                let signedness = condition.signedness().unwrap_or(Signedness::Unsigned);
                let first = self.extended(a, signedness, shape);
                let (family, second) = match self.compared_constant(b, signedness) {
                    Some(number @ 0..32) => (op::CCMP_IMM, number.into()),
                    Some(number @ -31..0) => (op::CCMN_IMM, (-number).into()),
                    _ => (op::CCMP, self.extended(b, signedness, shape).into()),
                };
                (family, first, second, Condition::for_integers(condition))
            }
            _ => {
                let condition = Condition::for_floats(self.float_condition(chain.last));
                let second: Operand = self.reg(b).into();
                (
                    op::FCCMP,
                    self.reg(a),
                    second,
                    condition.expect("a chain's tests are simple"),
                )
            }
        };
        let (open, settled) = if chain.is_and {
            (so_far, condition.inverse())
        } else {
            (so_far.inverse(), condition)
        };
        self.emit(
            family.row(shape),
            operands![first, second, settled.passing_flags(), open],
        );
        condition
    }

    fn boolean(&mut self, value: Value) -> VReg {
        let condition = self.test(value);
        self.apply(op::CSET, Shape::W, operands![condition])
    }

    fn choose(&mut self, value: Value) -> VReg {
        let (shape, [flag, if_true, if_false]) =
            (self.shape(value), self.function.operand_array(value));
        if self.ty(value).is_float() {
            let (a, b, condition) = (self.reg(if_true), self.reg(if_false), self.test(flag));
            // A half is in the low bits of a single, and needs no extension there.
            let is_bare_half = shape == Shape::H && !self.has(feature::FP16);
            let shape = if is_bare_half { Shape::S } else { shape };
            return self.apply(op::FCSEL, shape, operands![a, b, condition]);
        }
        let is_swapped = self.as_altered(if_false).is_none() && self.as_altered(if_true).is_some();
        let [kept, other] = if is_swapped {
            [if_false, if_true]
        } else {
            [if_true, if_false]
        };
        let (family, other) = match self.as_altered(other) {
            Some((family, Some(source))) => (family, self.reg(source).into()),
            Some((family, None)) => (family, Operand::from(ZERO)),
            None => (op::CSEL, self.reg_or_zero(other)),
        };
        let (kept, condition) = (self.reg_or_zero(kept), self.test(flag));
        let condition = if is_swapped {
            condition.inverse()
        } else {
            condition
        };
        self.apply(family, shape, operands![kept, other, condition])
    }
}

impl Selector<'_> {
    /// The constant `value`, as it compares once it is extended to a register.
    fn compared_constant(&self, value: Value, signedness: Signedness) -> Option<i64> {
        if signedness == Signedness::Unsigned && self.ty(value).bits() < 32 {
            self.function.as_bits(value).map(|bits| bits as i64)
        } else {
            self.function.as_signed(value)
        }
    }

    fn compare(&mut self, condition: IntCondition, [a, b]: [Value; 2]) -> Condition {
        let (width, bits) = (self.shape(a), self.ty(a).bits());
        let is_equality = condition.signedness().is_none();
        if is_equality && self.is_zero(b) && self.test_bits(a) {
            return Condition::for_integers(condition);
        }
        let should_swap = bits >= 32 && self.folds(a) && !self.folds(b);
        let (mut condition, a, b) = if should_swap {
            (condition.swapped(), b, a)
        } else {
            (condition, a, b)
        };
        let signedness = condition.signedness().unwrap_or(Signedness::Unsigned);
        let first = self.extended(a, signedness, width);
        let immediate = self.compared_constant(b, signedness).and_then(|number| {
            CMP.holding(number, width).or_else(|| {
                let (nearby, step) = neighbour(condition)?;
                let last = CMP.holding(number.checked_add(step)?, width)?;
                condition = nearby;
                Some(last)
            })
        });
        let last = match immediate {
            Some(last) => last,
            None if bits >= 32 => match self.absorb(b, Op::Sub) {
                Some([zero, negated]) if is_equality && self.is_zero(zero) => {
                    self.additive_source(&CMN, negated)
                }
                _ => self.additive_source(&CMP, b),
            },
            None if self.extends_freely(b, signedness) || self.function.as_bits(b).is_some() => {
                LastSource::new(op::CMP_W, self.extended(b, signedness, width), None)
            }
            None => LastSource::new(
                op::CMP_EXTENDED_W,
                self.reg(b),
                Some(
                    Extend {
                        signedness,
                        bits,
                        shift: 0,
                    }
                    .into(),
                ),
            ),
        };
        self.emit(last.opcode, last.after(first));
        Condition::for_integers(condition)
    }

    /// Sets Z if `value` is zero, where `tst` does that better than `cmp`. Returns whether it did.
    fn test_bits(&mut self, value: Value) -> bool {
        let ty = self.ty(value);
        let is_clean = ty.bits() >= 32 || self.used_bits(value) <= ty.bits();
        if let Some(operands) = self.absorb(value, Op::And).filter(|_| is_clean) {
            let (first, last) = self.bitwise_sources(&TEST, operands);
            self.emit(last.opcode, last.after(first));
        } else if !is_clean {
            let register = self.reg(value);
            self.emit(op::TST_IMM_W, operands![register, ty.lane_mask() as i64]);
        } else {
            return false;
        }
        true
    }

    fn compare_floats(&mut self, value: Value) -> Condition {
        let (condition, [a, b]) = (
            self.float_condition(value),
            self.function.operand_array(value),
        );
        let (shape, first, simple) = (self.shape(a), self.reg(a), Condition::for_floats(condition));
        if let Some(simple) = simple.filter(|_| self.is_float_zero(b)) {
            self.emit(op::FCMP_ZERO.row(shape), operands![first]);
            return simple;
        }
        let second = self.reg(b);
        self.emit(op::FCMP.row(shape), operands![first, second]);
        simple.unwrap_or_else(|| {
            // Unordered operands are made to look equal.
            let equal = Condition::Eq.passing_flags();
            self.emit(
                op::FCCMP.row(shape),
                operands![first, second, equal, Condition::Vc],
            );
            if condition == FloatCondition::Ueq {
                Condition::Eq
            } else {
                Condition::Ne
            }
        })
    }

    /// The relative of `csel` that computes `value` on the way, and its source unless that is zero.
    fn as_altered(&self, value: Value) -> Option<(Family, Option<Value>)> {
        let function = self.function;
        match function.as_bits(value) {
            Some(1) => return Some((op::CSINC, None)),
            Some(bits) => {
                let ty = self.ty(value);
                return (ty.bits() >= 32 && bits == ty.lane_mask()).then_some((op::CSINV, None));
            }
            None if !self.can_absorb(value) => return None,
            None => {}
        }
        match (function.op(value)?, function.operands(value)) {
            (Op::Add, &[source, one]) if function.as_bits(one) == Some(1) => {
                Some((op::CSINC, Some(source)))
            }
            (Op::Sub, &[zero, source]) if self.is_zero(zero) => Some((op::CSNEG, Some(source))),
            _ => Some((op::CSINV, Some(self.as_wide_not(value)?))),
        }
    }
}

/// The condition that means the same against a constant one away, and the step to that constant.
fn neighbour(condition: IntCondition) -> Option<(IntCondition, i64)> {
    use IntCondition::*;
    Some(match condition {
        Slt => (Sle, -1),
        Sge => (Sgt, -1),
        Ult => (Ule, -1),
        Uge => (Ugt, -1),
        Sle => (Slt, 1),
        Sgt => (Sge, 1),
        Ule => (Ult, 1),
        Ugt => (Uge, 1),
        Eq | Ne => return None,
    })
}
