//! Computes on integers in wider lanes: those of odd widths, and narrow ones that lack an operation.

use dialects::{Op, Signedness, Type};

use super::{
    builder::Legalizer,
    machine::{Layout, is_odd},
};
use crate::ir::Value;

impl Legalizer<'_> {
    /// An operation whose result or first operand has lanes of an odd width.
    pub fn lower_odd(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let source = self.ty(operands[0]);
        let carrier_bits = |ty: Type| match is_odd(ty) {
            true => ty.lane_bits().next_power_of_two().max(8),
            false => ty.lane_bits(),
        };
        if !matches!(op, Op::SExt | Op::ZExt | Op::Trunc) {
            let bits = carrier_bits(if is_odd(source) { source } else { ty });
            // Narrow scalars would mostly be promoted again.
            let bits = if ty.is_vector() { bits } else { bits.max(32) };
            return self.promote(op, ty, operands, bits);
        }
        let mut value = operands[0];
        if is_odd(source) {
            value = self.widen_loosely(value, carrier_bits(source).max(carrier_bits(ty).min(32)));
            let spare = self.ty(value).lane_bits() - source.lane_bits();
            if op == Op::ZExt {
                value = self.binary_bits(Op::And, value, source.lane_mask());
            } else if op == Op::SExt {
                value = self.binary_bits(Op::Shl, value, spare);
                value = self.binary_bits(Op::AShr, value, spare);
            }
        }
        let extension = if op == Op::SExt { op } else { Op::ZExt };
        let value = self.resize(value, carrier_bits(ty), extension);
        match is_odd(ty) {
            true => self.bundle(ty, &[value]),
            false => value,
        }
    }

    /// `value` in the low bits of lanes of `bits`, with anything above it.
    pub fn widen_loosely(&mut self, mut value: Value, bits: u32) -> Value {
        if let Layout::Carried(_) = self.machine.layout(self.ty(value)) {
            value = self.part(value, 0);
        }
        if self.ty(value).lane_bits() < bits
            && let Some([whole]) = self.function.matches(value, Op::Trunc)
        {
            value = whole;
        }
        self.resize(value, bits, Op::ZExt)
    }

    /// The nearest number to `value` that lanes of `bits` hold, read as `extension` reads them.
    pub fn saturate(&mut self, value: Value, bits: u32, extension: Op) -> Value {
        let all = Type::int(bits).lane_mask();
        let clamped = if self.ty(value).lane_bits() <= bits {
            value
        } else if extension == Op::SExt {
            let above = self.binary_bits(Op::SMax, value, !(all >> 1));
            self.binary_bits(Op::SMin, above, all >> 1)
        } else {
            self.binary_bits(Op::UMin, value, all)
        };
        self.resize(clamped, bits, extension)
    }

    /// Computes `op` with its integers in lanes of `bits`, which is wider than they are.
    pub fn promote(&mut self, op: Op, ty: Type, operands: &[Value], bits: u32) -> Value {
        use Op::*;
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let (width, wide) = (ty.lane_bits(), ty.with_int_lanes(bits));
        let extension = match op {
            ICmp(condition) => condition.signedness().map_or(ZExt, Signedness::extension),
            MulWide(signedness) => signedness.extension(),
            AShr | SDiv | SRem | SMin | SMax | Abs | SAddSat | SSubSat | SMulHigh => SExt,
            SIToFP | FPToSISat => SExt,
            _ => ZExt,
        };
        let exact = |this: &mut Self, value| this.resize(value, bits, extension);
        let loose = |this: &mut Self, value| this.widen_loosely(value, bits);
        let result = match op {
            FunnelShl | FunnelShr => return self.expand_funnel(op, [a, operands[1], b]),
            MulWide(_) => {
                let [a, b] = [a, b].map(|factor| self.resize(factor, width, extension));
                return self.binary(Mul, a, b);
            }
            ICmp(_) | SIToFP | UIToFP => {
                let widened = [a, b].map(|operand| exact(self, operand));
                return self.build(op, ty, &widened[..operands.len()]);
            }
            FPToSI | FPToUI => self.build(op, wide, operands),
            FPToSISat | FPToUISat => {
                let whole = self.build(op, wide, operands);
                return self.saturate(whole, width, extension);
            }
            SAddSat | SSubSat | UAddSat => {
                let [a, b] = [a, b].map(|operand| exact(self, operand));
                let whole = self.binary(if op == SSubSat { Sub } else { Add }, a, b);
                return self.saturate(whole, width, extension);
            }
            Select => {
                let [x, y] = [operands[1], b].map(|arm| loose(self, arm));
                self.select(a, x, y)
            }
            Add | Sub | Mul | And | Or | Xor => {
                let [a, b] = [a, b].map(|operand| loose(self, operand));
                self.binary(op, a, b)
            }
            Shl | LShr | AShr => {
                let a = if op == Shl {
                    loose(self, a)
                } else {
                    exact(self, a)
                };
                let amount = self.resize(b, bits, ZExt);
                self.binary(op, a, amount)
            }
            SMulHigh | UMulHigh if 2 * width <= bits => {
                let [a, b] = [a, b].map(|factor| exact(self, factor));
                let product = self.binary(Mul, a, b);
                self.binary_bits(LShr, product, width)
            }
            SMulHigh | UMulHigh => {
                let (a, b) = (loose(self, a), exact(self, b));
                let a = self.binary_bits(Shl, a, bits - width);
                self.binary(op, a, b)
            }
            Ctlz => {
                let a = exact(self, a);
                let count = self.unary(op, a);
                self.binary_bits(Sub, count, bits - width)
            }
            Cttz => {
                let a = loose(self, a);
                let stopped = self.binary_bits(Or, a, 1u128 << width);
                self.unary(op, stopped)
            }
            ByteSwap | BitReverse => {
                let a = loose(self, a);
                let reversed = self.unary(op, a);
                self.binary_bits(LShr, reversed, bits - width)
            }
            _ => {
                let widened = [a, b].map(|operand| exact(self, operand));
                self.build(op, wide, &widened[..operands.len()])
            }
        };
        self.build(Trunc, ty, &[result])
    }
}
