//! Float arithmetic, on scalars and vectors. Every pattern here is exact.

use dialects::{Flags, FloatCondition, Op, Type};

use super::Selector;
use crate::{
    cpu::Floats,
    ir::Value,
    mir::{Family, VReg},
    operands,
    x86::{
        fields::predicate,
        shape::{Shape, Size, Width},
        table::op,
    },
};

/// By whether the product is negated, and then the addend: the forms 132, 213 and 231.
const FUSED: [[[Family; 3]; 2]; 2] = [
    [
        [op::FMADD_132, op::FMADD_213, op::FMADD_231],
        [op::FMSUB_132, op::FMSUB_213, op::FMSUB_231],
    ],
    [
        [op::FNMADD_132, op::FNMADD_213, op::FNMADD_231],
        [op::FNMSUB_132, op::FNMSUB_213, op::FNMSUB_231],
    ],
];

/// In the control of `vroundps`, above the direction.
const IGNORES_INEXACT: i64 = 8;

impl Floats for Selector<'_> {
    fn float(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (ty, first) = (self.ty(value), self.function.operand(value, 0));
        let sign = ty.format().sign_bit() as u64;
        Some(match op {
            Op::Fma | Op::FMulAdd => self.fused(value),
            Op::FNeg => match self.absorb(first, Op::FAbs) {
                Some([source]) => self.with_bits(op::FOR, source, sign),
                None => self.with_bits(op::FXOR, first, sign),
            },
            Op::FAbs => self.with_bits(op::FAND, first, !sign),
            Op::CopySign => {
                let magnitude = self.with_bits(op::FAND, first, !sign);
                let sign = self.with_bits(op::FAND, self.function.operand(value, 1), sign);
                self.combine(op::FOR.row(Width::of(ty)), magnitude, sign)
            }
            Op::Sqrt if !ty.is_vector() => {
                let source = self.reg(first);
                self.combine(op::FSQRT.row(Shape::of(ty)), source, source)
            }
            Op::RoundEven => self.round(first, 0),
            Op::Floor => self.round(first, 1),
            Op::Ceil => self.round(first, 2),
            Op::RoundToZero => self.round(first, 3),
            Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum => self.float_extreme(op, value),
            _ => return self.direct(op, value),
        })
    }
}

impl Selector<'_> {
    /// Logic on `value` and a constant in each lane.
    fn with_bits(&mut self, family: Family, value: Value, bits: u64) -> VReg {
        let (ty, source) = (self.ty(value), self.reg(value));
        let constant = self.lanes_as_source(Width::of(ty), Size::of_lane(ty), bits);
        self.apply(family.row(Width::of(ty)), operands![source], constant)
    }

    fn round(&mut self, value: Value, direction: i64) -> VReg {
        let ty = self.ty(value);
        let (row, control) = (op::FROUND.row(Shape::of(ty)), direction | IGNORES_INEXACT);
        if ty.is_vector() {
            return self.apply_to(row, operands![control], value);
        }
        let source = self.reg(value);
        self.build(row, operands![source, control, source])
    }

    /// The form only says which source the result had best overwrite, and which may be loaded.
    fn fused(&mut self, value: Value) -> VReg {
        let [(a, x), (b, y), (addend, subtracts)] =
            (self.function.operand_array(value)).map(|operand| self.without_sign(operand));
        let shape = Shape::of(self.ty(value));
        let rows = FUSED[usize::from(x != y)][usize::from(subtracts)].map(|form| form.row(shape));
        let folds = |operand| self.folds(rows[0], operand);
        let dies = |operand| self.is_last_use(operand);
        let is_last = |operand| folds(operand) || self.function.as_constant(operand).is_some();
        let swaps = !folds(b) && (is_last(a) || !dies(a) && dies(b));
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let carries = |operand| dies(operand) && self.function.is_phi(operand);
        let (row, [first, second, third]) = if folds(addend) && !folds(b) {
            (rows[1], [a, b, addend])
        } else if dies(addend) && (carries(addend) || !carries(a)) {
            (rows[2], [addend, a, b])
        } else if is_last(addend) && !folds(b) {
            (rows[1], [a, b, addend])
        } else {
            (rows[0], [a, addend, b])
        };
        let leading = operands![self.reg(first), self.reg(second)];
        self.apply_to(row, leading, third)
    }

    /// `vminps` gives its last operand for a NaN, and for zeros of either sign.
    fn float_extreme(&mut self, op: Op, value: Value) -> VReg {
        let (ty, flags) = (self.ty(value), self.function.flags(value));
        let [a, b] = self.function.operand_array(value);
        let is_least = matches!(op, Op::MinNum | Op::Minimum);
        let keeps_nan = matches!(op, Op::Minimum | Op::Maximum);
        let (shape, width) = (Shape::of(ty), Width::of(ty));
        let row = if is_least { op::FMIN } else { op::FMAX }.row(shape);
        let [and, or] = [op::FAND, op::FOR].map(|family| family.row(width));

        let bound = self
            .function
            .as_bits(b)
            .filter(|&bits| !ty.format().to_f64(bits).is_nan());
        let may_be_nan = !flags.contains(Flags::NNAN);
        let may_tie = !flags.contains(Flags::NSZ)
            && bound.is_none_or(|bits| ty.format().magnitude(bits) == 0);
        // Whether `b` is the zero that wins a tie.
        let wins = bound.map(|bits| (bits != 0) == is_least);
        if bound.is_some() || !may_be_nan {
            if !(may_be_nan && keeps_nan) && (!may_tie || wins == Some(true)) {
                return self.binary(row, [a, b]);
            } else if (!may_be_nan || keeps_nan) && (!may_tie || wins == Some(false)) {
                return self.binary(row, [b, a]);
            }
        }
        if self.fills_nans(value) {
            // With each NaN all ones, it drops out of the two orders as a negative zero does.
            let [x, y] = [a, b].map(|operand| self.with_filled_nans(operand));
            let [one, other] = [(x, y), (y, x)].map(|(x, y)| self.combine(row, x, y));
            return self.combine(and, one, other);
        }
        let (x, mut y) = (self.reg(a), self.reg(b));
        if op == Op::Maximum && bound == Some(0) {
            // Adding zero changes only the negative zero that got through.
            let greater = self.combine(row, y, x);
            return self.combine(op::FADD.row(shape), greater, y);
        }
        if keeps_nan || !may_be_nan {
            // The two orders differ only in a NaN, or in the sign of a zero.
            let [one, other] = [(x, y), (y, x)].map(|(x, y)| self.combine(row, x, y));
            if is_least {
                return self.combine(or, one, other);
            }
            let both = self.combine(and, one, other);
            if !may_be_nan {
                return both;
            }
            let is_nan = self.compare_registers(ty, FloatCondition::Unordered, [x, y]);
            return self.combine(or, both, is_nan);
        }
        if bound.is_none() {
            let is_nan = self.compare_registers(ty, FloatCondition::Unordered, [y, y]);
            y = self.blend_registers(ty, is_nan, [x, y]);
        }
        let extreme = self.combine(row, x, y);
        if !may_tie {
            return extreme;
        }
        // Where the two are equal, their signs are merged.
        let (test, pick, merge) = match is_least {
            true => (FloatCondition::Oeq, and, or),
            false => (FloatCondition::Une, or, and),
        };
        let mask = self.compare_registers(ty, test, [x, y]);
        let tied = self.combine(pick, mask, x);
        self.combine(merge, extreme, tied)
    }

    /// Whether `value` is a maximum whose only NaN has every bit set.
    fn fills_nans(&self, value: Value) -> bool {
        let function = self.function;
        function.matches(value, Op::MaxNum).is_some_and(|[_, b]| {
            function.as_bits(b).is_none()
                && !function.flags(value).intersects(Flags::NNAN | Flags::NSZ)
        })
    }

    fn with_filled_nans(&mut self, value: Value) -> VReg {
        let (function, ty, source) = (self.function, self.ty(value), self.reg(value));
        let is_filled = |&value: &Value| {
            let is_number = |bits| !ty.format().to_f64(bits).is_nan();
            self.fills_nans(value) || function.as_bits(value).is_some_and(is_number)
        };
        let inputs = function.operands(value);
        if is_filled(&value)
            || function.is_phi(value) && inputs.len() <= 4 && inputs.iter().all(is_filled)
        {
            return source;
        }
        let is_nan = self.compare_registers(ty, FloatCondition::Unordered, [source, source]);
        self.combine(op::FOR.row(Width::of(ty)), source, is_nan)
    }

    pub(super) fn compare_registers(
        &mut self,
        ty: Type,
        condition: FloatCondition,
        [a, b]: [VReg; 2],
    ) -> VReg {
        self.build(
            op::FCMP.row(Shape::of(ty)),
            operands![a, predicate(condition), b],
        )
    }
}
