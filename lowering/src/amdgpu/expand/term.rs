//! What a [`Term`] can do with the hardware's own instructions.

use dialects::{Op, Type};

use crate::ir::{GpuOp, Opcode};
pub use crate::maths::term::{Formula, Pair, Term};

impl Term<'_> {
    /// An `i32` constant.
    pub fn word(self, number: i32) -> Self {
        let value = (self.formula.builder.borrow_mut()).int(Type::I32, number.into());
        self.formula.term(value)
    }

    pub fn hardware(self, op: GpuOp) -> Self {
        let ty = match op {
            GpuOp::Exponent => Type::I32,
            _ => self.ty(),
        };
        self.convert(Opcode::Gpu(op), ty)
    }

    /// As an `i32`, saturated. A NaN gives zero.
    pub fn to_word(self) -> Self {
        self.convert(Op::FPToSISat, Type::I32)
    }

    /// `self * 2^exponent`
    pub fn scale(self, exponent: Self) -> Self {
        self.binary(Op::Ldexp, exponent)
    }

    /// Within an ulp, for a normal number whose reciprocal is one too.
    pub fn reciprocal(self) -> Self {
        self.refined_reciprocal(self.by_precision(0, 2))
    }

    /// Good enough for a quotient that its residual then corrects.
    pub fn rough_reciprocal(self) -> Self {
        self.refined_reciprocal(self.by_precision(0, 1))
    }

    /// The quotient by such a divisor, within little more than half an ulp.
    pub fn over(self, divisor: Self) -> Self {
        let reciprocal = divisor.rough_reciprocal();
        let quotient = self * reciprocal;
        (-divisor).fma(quotient, self).fma(reciprocal, quotient)
    }

    /// The estimate has 23 bits in either precision, and each of Newton's steps doubles them.
    fn refined_reciprocal(self, steps: u32) -> Self {
        (0..steps).fold(self.unary(Op::Rcp), |estimate, _| {
            (-self).fma(estimate, 1.0).fma(estimate, estimate)
        })
    }
}
