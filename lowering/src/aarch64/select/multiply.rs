//! Scalar multiplication: accumulating, widening, and by shifts.

use dialects::{Op, Signedness, Type};

use super::{Selector, by_sign};
use crate::{
    aarch64::{
        fields::{Direction, Shift},
        shape::Shape,
        table::op,
    },
    ir::Value,
    mir::{self, Family, Operand, VReg},
    operands,
};

/// The factors of a product, and how to extend them if they are half as wide as it.
pub struct Product {
    factors: [Value; 2],
    widening: Option<Signedness>,
}

impl Selector<'_> {
    pub(super) fn multiply(&mut self, value: Value) -> VReg {
        let width = self.shape(value);
        if let Some((factor, recipe)) = self.as_cheap_product(value) {
            let factor = self.reg(factor);
            return self.multiply_by_shifts(width, factor, recipe);
        }
        let product = self.product(value);
        let [a, b] = self.factors(&product);
        match product.widening {
            Some(signedness) => self.build(by_sign(signedness, op::SMULL_X, op::UMULL_X), [a, b]),
            None => self.apply(op::MUL, width, [a, b]),
        }
    }

    pub(super) fn accumulate(
        &mut self,
        product: Product,
        addend: Value,
        plain: Family,
        [signed, unsigned]: [mir::Opcode; 2],
    ) -> VReg {
        let opcode = match product.widening {
            Some(signedness) => by_sign(signedness, signed, unsigned),
            None => plain.row(self.shape(addend)),
        };
        let ([a, b], addend) = (self.factors(&product), self.reg_or_zero(addend));
        self.build(opcode, [a, b, addend])
    }

    pub(super) fn absorb_product(&self, value: Value) -> Option<Product> {
        let is_product = matches!(self.function.op(value), Some(Op::Mul | Op::MulWide(_)));
        (is_product && self.can_absorb(value) && self.as_cheap_product(value).is_none())
            .then(|| self.product(value))
    }

    /// A product of 64 bits takes three times as long as one that widens, so those are sought.
    fn product(&self, value: Value) -> Product {
        let factors = self.function.operand_array(value);
        if let Some(Op::MulWide(signedness)) = self.function.op(value) {
            return Product {
                factors,
                widening: Some(signedness),
            };
        }
        let candidates = [Signedness::Unsigned, Signedness::Signed].into_iter();
        let mut widened = candidates
            .filter(|_| self.ty(value) == Type::I64)
            .filter_map(|signedness| {
                let [a, b] = factors.map(|factor| self.low_word(factor, signedness));
                Some(Product {
                    factors: [a?, b?],
                    widening: Some(signedness),
                })
            });
        widened.next().unwrap_or(Product {
            factors,
            widening: None,
        })
    }

    /// A value whose low 32 bits extend to `value`.
    fn low_word(&self, value: Value, signedness: Signedness) -> Option<Value> {
        let is_signed = signedness == Signedness::Signed;
        match self.as_extension(value) {
            Some((narrow, own)) if own == signedness => Some(if self.ty(narrow) == Type::I32 {
                narrow
            } else {
                value
            }),
            _ if is_signed
                && self
                    .function
                    .as_signed(value)
                    .is_some_and(|n| n as i32 as i64 == n) =>
            {
                Some(value)
            }
            _ => (self.used_bits(value) + u32::from(is_signed) <= 32).then_some(value),
        }
    }

    fn factors(&mut self, product: &Product) -> [Operand; 2] {
        product.factors.map(|factor| self.reg(factor).into())
    }

    fn as_cheap_product(&self, value: Value) -> Option<(Value, Recipe)> {
        let [factor, constant] = self.function.matches(value, Op::Mul)?;
        let recipe = Recipe::new(self.function.as_signed(constant)?)?;
        // A 32-bit multiplication takes two cycles, so only a single quick addition beats it.
        let is_quick = recipe.then_shift == 0 && recipe.shift <= 4 && recipe.sign != Sign::Minus;
        (is_quick || (self.ty(value) == Type::I64 && self.product(value).widening.is_none()))
            .then_some((factor, recipe))
    }

    fn multiply_by_shifts(&mut self, width: Shape, x: VReg, recipe: Recipe) -> VReg {
        let left = |amount| Shift {
            direction: Direction::Left,
            amount,
        };
        let Recipe {
            sign,
            shift,
            then_shift,
        } = recipe;
        let odd = match sign {
            Sign::Plus => self.apply(op::ADD_SHIFTED, width, operands![x, x, left(shift)]),
            Sign::Reversed => self.apply(op::SUB_SHIFTED, width, operands![x, x, left(shift)]),
            Sign::Minus => {
                let high = self.apply(
                    op::LSL_IMM,
                    width,
                    operands![x, i64::from(shift + then_shift)],
                );
                return self.apply(op::SUB_SHIFTED, width, operands![high, x, left(then_shift)]);
            }
        };
        match then_shift {
            0 => odd,
            _ => self.apply(op::LSL_IMM, width, operands![odd, i64::from(then_shift)]),
        }
    }

    pub(super) fn multiply_high(&mut self, value: Value, signedness: Signedness) -> VReg {
        let factors = self
            .function
            .operand_array::<2>(value)
            .map(|factor| self.reg(factor).into());
        if self.ty(value) == Type::I64 {
            return self.build(by_sign(signedness, op::SMULH, op::UMULH), factors);
        }
        let product = self.build(by_sign(signedness, op::SMULL_X, op::UMULL_X), factors);
        self.apply(op::LSR_IMM, Shape::X, operands![product, 32])
    }
}

/// A multiplier as `2^shift` and 1 combined by `sign`, times `2^then_shift`.
#[derive(Clone, Copy)]
struct Recipe {
    sign: Sign,
    shift: u32,
    then_shift: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Plus,
    Minus,
    /// `1 - 2^shift`
    Reversed,
}

impl Recipe {
    fn new(multiplier: i64) -> Option<Self> {
        let then_shift = multiplier.trailing_zeros();
        let odd = multiplier.checked_shr(then_shift)?;
        let powers = [
            (Sign::Plus, odd.wrapping_sub(1)),
            (Sign::Reversed, 1_i64.wrapping_sub(odd)),
            (Sign::Minus, odd.wrapping_add(1)),
        ];
        let (sign, power) = powers
            .into_iter()
            .find(|&(_, power)| power > 0 && power.count_ones() == 1)?;
        Some(Self {
            sign,
            shift: power.ilog2(),
            then_shift,
        })
    }
}
