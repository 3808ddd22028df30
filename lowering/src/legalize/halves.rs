//! Scalar integer operations on two halves: every one on `i128`, and those that `i64` lacks.

use dialects::{IntCondition, Op, Signedness, Type};

use super::builder::Legalizer;
use crate::ir::Value;

impl Legalizer<'_> {
    /// The low and the high half of an integer.
    pub fn halves(&mut self, value: Value) -> [Value; 2] {
        let ty = self.ty(value);
        if ty == Type::I128 {
            return [self.part(value, 0), self.part(value, 1)];
        }
        if let Some(halves) = self.joined_halves(value) {
            return halves;
        }
        let bits = ty.lane_bits() / 2;
        let low = self.resize(value, bits, Op::ZExt);
        let is_extended = matches!(self.function.op(value), Some(Op::ZExt));
        if is_extended && self.ty(self.function.operand(value, 0)).lane_bits() <= bits {
            return [low, self.function.bits(self.ty(low), 0)];
        }
        let high = self.binary_bits(Op::LShr, value, bits);
        [low, self.resize(high, bits, Op::ZExt)]
    }

    /// The operands of an earlier `join_halves`.
    fn joined_halves(&self, value: Value) -> Option<[Value; 2]> {
        let bits = self.ty(value).lane_bits() / 2;
        let [low, high] = self.function.matches(value, Op::Or)?;
        let [high, amount] = self.function.matches(high, Op::Shl)?;
        let [low] = self.function.matches(low, Op::ZExt)?;
        let [high] = self.function.matches(high, Op::ZExt)?;
        let are_halves = [low, high].map(|half| self.ty(half).lane_bits()) == [bits; 2];
        (are_halves && self.function.as_bits(amount) == Some(bits.into())).then_some([low, high])
    }

    pub fn join_halves(&mut self, low: Value, high: Value) -> Value {
        let bits = self.ty(low).lane_bits();
        if bits == 64 {
            return self.bundle(Type::I128, &[low, high]);
        }
        let [low, high] = [low, high].map(|half| self.resize(half, 2 * bits, Op::ZExt));
        let high = self.binary_bits(Op::Shl, high, bits);
        self.binary(Op::Or, low, high)
    }

    /// `None` for an operation that is better expanded as a whole.
    pub fn compute_on_halves(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        use Op::*;
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let half = Type::int(ty.lane_bits() / 2);
        let [low, high] = match op {
            // The halves of an `i64` are made of these.
            Or | Shl | LShr if ty == Type::I64 => return None,
            ICmp(condition) => return Some(self.compare_halves(condition, a, b)),
            Trunc => {
                let [low, _] = self.halves(a);
                return Some(self.resize(low, ty.lane_bits(), ZExt));
            }
            ZExt => [self.resize(a, 64, op), self.function.bits(half, 0)],
            SExt => {
                let low = self.resize(a, 64, op);
                [low, self.sign_of(low)]
            }
            And | Or | Xor => {
                let (a, b) = (self.halves(a), self.halves(b));
                [0, 1].map(|index| self.binary(op, a[index], b[index]))
            }
            Select => {
                let (x, y) = (self.halves(operands[1]), self.halves(b));
                [0, 1].map(|index| self.select(a, x[index], y[index]))
            }
            Add | Sub => self.add_halves(op, a, b),
            Mul => self.multiply_halves(a, b),
            Shl | LShr | AShr => self.shift_halves(op, a, b),
            Ctlz | Cttz | Ctpop => [self.count_in_halves(op, a), self.function.bits(half, 0)],
            ByteSwap | BitReverse => {
                let [low, high] = self.halves(a);
                [self.unary(op, high), self.unary(op, low)]
            }
            _ => return None,
        };
        Some(self.join_halves(low, high))
    }

    fn add_halves(&mut self, op: Op, a: Value, b: Value) -> [Value; 2] {
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        let low = self.binary(op, a_low, b_low);
        let high = self.binary(op, a_high, b_high);
        if low == a_low {
            return [low, high];
        }
        let carries = match op {
            Op::Add => self.compare(IntCondition::Ult, low, a_low),
            _ => self.compare(IntCondition::Ult, a_low, b_low),
        };
        let carry = self.build(Op::ZExt, self.ty(low), &[carries]);
        [low, self.binary(op, high, carry)]
    }

    fn multiply_halves(&mut self, a: Value, b: Value) -> [Value; 2] {
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        let ty = self.ty(a);
        if self.is_sign_of(a_high, a_low) && self.is_sign_of(b_high, b_low) {
            let product = self.build(Op::MulWide(Signedness::Signed), ty, &[a_low, b_low]);
            return self.halves(product);
        }
        let product = self.build(Op::MulWide(Signedness::Unsigned), ty, &[a_low, b_low]);
        let [low, mut high] = self.halves(product);
        for (x, y) in [(a_low, b_high), (a_high, b_low)] {
            let cross = self.binary(Op::Mul, x, y);
            high = self.binary(Op::Add, high, cross);
        }
        [low, high]
    }

    fn is_sign_of(&self, high: Value, low: Value) -> bool {
        let top = u128::from(self.ty(low).lane_bits() - 1);
        let shift = self.function.matches(high, Op::AShr);
        shift.is_some_and(|[x, amount]| x == low && self.function.as_bits(amount) == Some(top))
    }

    fn shift_halves(&mut self, op: Op, value: Value, amount: Value) -> [Value; 2] {
        let [low, high] = self.halves(value);
        let [amount, _] = self.halves(amount);
        let half = self.ty(low);
        let crossing = self.binary_bits(Op::And, amount, half.lane_bits());
        let crosses = self.compare_bits(IntCondition::Ne, crossing, 0);
        let within = self.binary_bits(Op::And, amount, half.lane_bits() - 1);
        let fill = match op {
            Op::AShr => self.sign_of(high),
            _ => self.function.bits(half, 0),
        };
        let (funnel, leaving) = match op {
            Op::Shl => (Op::FunnelShl, low),
            _ => (Op::FunnelShr, high),
        };
        let shifted = self.binary(op, leaving, within);
        let mixed = self.build(funnel, half, &[high, low, within]);
        let emptied = self.select(crosses, fill, shifted);
        let filled = self.select(crosses, shifted, mixed);
        match op {
            Op::Shl => [emptied, filled],
            _ => [filled, emptied],
        }
    }

    fn count_in_halves(&mut self, op: Op, value: Value) -> Value {
        let [low, high] = self.halves(value);
        let (first, second) = if op == Op::Ctlz {
            (high, low)
        } else {
            (low, high)
        };
        let (near, far) = (self.unary(op, first), self.unary(op, second));
        if op == Op::Ctpop {
            return self.binary(Op::Add, near, far);
        }
        let is_empty = self.compare_bits(IntCondition::Eq, first, 0);
        let beyond = self.binary_bits(Op::Add, far, self.ty(low).lane_bits());
        self.select(is_empty, beyond, near)
    }

    fn compare_halves(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        use IntCondition::*;
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        let low_condition = match condition {
            Eq | Ne => {
                let low = self.binary(Op::Xor, a_low, b_low);
                let high = self.binary(Op::Xor, a_high, b_high);
                let difference = self.binary(Op::Or, low, high);
                return self.compare_bits(condition, difference, 0);
            }
            Slt | Ult => Ult,
            Sle | Ule => Ule,
            Sgt | Ugt => Ugt,
            Sge | Uge => Uge,
        };
        let by_high = self.compare(condition, a_high, b_high);
        if matches!(low_condition, Ult | Uge) && self.function.as_bits(b_low) == Some(0) {
            return by_high;
        }
        let by_low = self.compare(low_condition, a_low, b_low);
        let is_tied = self.compare(Eq, a_high, b_high);
        self.select(is_tied, by_low, by_high)
    }
}
