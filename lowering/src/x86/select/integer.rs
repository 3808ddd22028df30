//! Arithmetic on scalar integers.

use dialects::{IntCondition, Op, Signedness, Type};

use super::Selector;
use crate::{
    cpu::Integers,
    ir::Value,
    mir::{Family, Operand, VReg},
    operands,
    select::both_orders,
    x86::{
        fields::{ABSENT, Condition},
        registers::{RAX, RDX, class},
        shape::Size,
        table::op,
    },
};

impl Integers for Selector<'_> {
    fn integer(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (size, first) = (self.word(value), self.function.operand(value, 0));
        let pair = || self.function.operand_array::<2>(value);
        Some(match op {
            Op::Add | Op::PtrAdd => self.add(size, pair()),
            Op::Sub => self.subtract(size, pair()),
            Op::Mul => self.multiply(size, pair()),
            Op::UMulHigh => self.high_product(value),
            Op::SMulHigh => self.double_width(op::IMUL_WIDE, pair(), None)[1],
            Op::UDiv | Op::URem => self.divide(pair(), false)[usize::from(op == Op::URem)],
            Op::SDiv | Op::SRem => self.divide(pair(), true)[usize::from(op == Op::SRem)],
            Op::SMin => self.extreme(pair(), Condition::G),
            Op::SMax => self.extreme(pair(), Condition::L),
            Op::UMin => self.extreme(pair(), Condition::Ae),
            Op::UMax => self.extreme(pair(), Condition::B),
            Op::Abs => {
                let source = self.reg(first);
                let negated = self.build(op::NEG.row(size), operands![source]);
                self.build(op::CMOV.row(size), operands![negated, Condition::S, source])
            }
            Op::SExt => self.extended(first, Signedness::Signed, size),
            Op::ZExt => self.extended(first, Signedness::Unsigned, size),
            Op::Trunc => self.reg(first),
            _ => return self.bitwise(op, value),
        })
    }
}

impl Selector<'_> {
    /// The size that `value` is computed in.
    #[inline]
    pub(super) fn word(&self, value: Value) -> Size {
        Size::of_word(self.ty(value))
    }

    fn add(&mut self, size: Size, [a, b]: [Value; 2]) -> VReg {
        let number = self.as_immediate(b);
        if let Some(place) = number.and_then(|offset| self.place(a, offset)) {
            return self.build_fixed_address(place);
        }
        if let Some(sum) = both_orders([a, b])
            .into_iter()
            .find_map(|[a, b]| self.with_carry([op::ADC_IMM, op::SBB_IMM], a, b))
        {
            return sum;
        }
        if let Some(sum) = self.add_by_address(size, [a, b]) {
            return sum;
        }
        match number {
            Some(number) => {
                let first = self.reg(a);
                self.build(op::ADD_IMM.row(size), operands![first, number])
            }
            None => self.binary(op::ADD.row(size), [a, b]),
        }
    }

    /// `lea`, where it saves a shift or a second addition.
    fn add_by_address(&mut self, size: Size, [a, b]: [Value; 2]) -> Option<VReg> {
        let scaled = |term| self.as_scaled(term).filter(|_| self.can_absorb(term));
        let offset = self.as_immediate(b);
        let inner = self.absorb(a, Op::Add).or(self.absorb(a, Op::PtrAdd));
        let terms = match offset {
            Some(_) => inner.filter(|&[_, last]| self.function.as_constant(last).is_none()),
            None => Some([a, b]),
        };
        let (base, (index, scale)) = match terms {
            None => (None, scaled(a)?),
            Some(terms) => both_orders(terms)
                .into_iter()
                .find_map(|[base, index]| Some((Some(base), scaled(index)?)))
                .or(offset.map(|_| (Some(terms[0]), (terms[1], 0))))?,
        };
        let base = base.map_or(ABSENT, |base| self.reg(base).into());
        let address = operands![base, self.reg(index), i64::from(scale), offset.unwrap_or(0)];
        Some(self.build(op::LEA.row(size), address))
    }

    /// `a` plus or minus `b`, if that is a comparison that the carry can hold. The first family
    /// does it with the carry, and the second undoes it from a step of one.
    fn with_carry(&mut self, [with, against]: [Family; 2], a: Value, b: Value) -> Option<VReg> {
        use IntCondition::*;
        let [flag] = self.absorb(b, Op::ZExt)?;
        let Op::ICmp(condition @ (Ult | Ugt | Uge | Ule)) = self.function.op(flag)? else {
            return None;
        };
        let (first, [x, y]) = (self.reg(a), self.function.operand_array(flag));
        let [x, y] = if matches!(condition, Ugt | Ule) {
            [y, x]
        } else {
            [x, y]
        };
        let operands = operands![self.reg(x), self.reg(y)];
        self.emit(op::CMP.row(Size::of_lane(self.ty(x))), operands);
        let (family, step) = if matches!(condition, Ult | Ugt) {
            (with, 0)
        } else {
            (against, -1)
        };
        Some(self.build(family.row(self.word(a)), operands![first, step]))
    }

    fn subtract(&mut self, size: Size, [a, b]: [Value; 2]) -> VReg {
        if self.is_zero(a) {
            let source = self.reg(b);
            return self.build(op::NEG.row(size), operands![source]);
        }
        self.with_carry([op::SBB_IMM, op::ADC_IMM], a, b)
            .unwrap_or_else(|| self.binary(op::SUB.row(size), [a, b]))
    }

    fn multiply(&mut self, size: Size, [a, b]: [Value; 2]) -> VReg {
        match self.as_immediate(b) {
            Some(factor @ (3 | 5 | 9)) => {
                let (source, scale) = (self.reg(a), i64::from(factor.ilog2()));
                self.build(op::LEA.row(size), operands![source, source, scale, 0])
            }
            // Two quick steps take less time than a multiplication.
            Some(factor @ 6..) if matches!(factor >> factor.trailing_zeros(), 3 | 5 | 9) => {
                let twos = i64::from(factor.trailing_zeros());
                let (source, scale) = (self.reg(a), i64::from((factor >> twos).ilog2()));
                let odd = self.build(op::LEA.row(size), operands![source, source, scale, 0]);
                self.build(op::SHL_IMM.row(size), operands![odd, twos])
            }
            Some(factor) => self.apply_to(op::IMUL_IMM.row(size), operands![factor], a),
            None => self.binary(op::IMUL.row(size), [a, b]),
        }
    }

    /// It gives the low half too, if that is computed just before.
    fn high_product(&mut self, value: Value) -> VReg {
        let (size, [a, b]) = (self.word(value), self.function.operand_array(value));
        let [high, low] = [(); 2].map(|()| self.machine.new_vreg(class::GENERAL));
        let (row, first) = (op::MULX.row(size), Operand::fixed(self.reg(a), RDX));
        let last = self.source(row, b);
        self.emit_with(row, [high.into(), low.into(), first], last);
        let is_low_half =
            |&earlier: &Value| self.function.matches(earlier, Op::Mul) == Some([a, b]);
        if let Some(product) = self.function.previous(value).filter(is_low_half) {
            self.define(product, low);
        }
        high
    }

    /// The quotient and the remainder.
    fn divide(&mut self, [a, b]: [Value; 2], is_signed: bool) -> [VReg; 2] {
        if !is_signed {
            let zero = self.build(op::INTEGER, operands![0]);
            return self.double_width(op::DIV, [a, b], Some(zero));
        }
        let (low, high) = (self.reg(a), self.machine.new_vreg(class::GENERAL));
        let operands = [Operand::fixed(high, RDX), Operand::fixed(low, RAX)];
        self.emit(op::SIGN_FILL.row(self.word(a)), operands);
        self.double_width(op::IDIV, [a, b], Some(high))
    }

    /// What `rax` and `rdx` hold after a row that takes `a` in the one, and any `high` in the other.
    fn double_width(
        &mut self,
        family: Family,
        [a, b]: [Value; 2],
        high: Option<VReg>,
    ) -> [VReg; 2] {
        let row = family.row(self.word(a));
        let results = [(); 2].map(|()| self.machine.new_vreg(class::GENERAL));
        let registers = [results[0], results[1], self.reg(a)]
            .into_iter()
            .chain(high);
        let pinned = registers.zip([RAX, RDX, RAX, RDX]);
        let last = self.source(row, b);
        self.emit_with(row, pinned.map(|(vreg, at)| Operand::fixed(vreg, at)), last);
        results
    }

    /// `b` if `a` compares with it as `gives_way` says, and else `a`.
    fn extreme(&mut self, [a, b]: [Value; 2], gives_way: Condition) -> VReg {
        debug_assert!(matches!(self.ty(a), Type::I32 | Type::I64));
        let [a, b] = if !self.is_last_use(a) && self.is_last_use(b) {
            [b, a]
        } else {
            [a, b]
        };
        let (size, a, b) = (self.word(a), self.reg(a), self.reg(b));
        self.emit(op::CMP.row(size), operands![a, b]);
        self.build(op::CMOV.row(size), operands![a, gives_way, b])
    }
}
