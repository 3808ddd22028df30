//! NEON's shifts, which may round, saturate and narrow.

use dialects::{IntCondition, Op, Signedness};
use lowering::{ir::Value, select::by_sign};

use super::{Call, doubled, is_machine_integer};

impl Call<'_, '_> {
    /// `name` lacks the letter of its signedness, if it has one.
    pub(super) fn neon_shift(&mut self, name: &str, signedness: Signedness) -> Option<Value> {
        match name {
            "vsli" | "vsri" => {
                self.shift_and_insert(if name == "vsli" { Op::Shl } else { Op::LShr })
            }
            "shl" | "rshl" | "qshl" | "qrshl" => {
                self.shift_either_way(self.integers()?, name, signedness)
            }
            "qshlu" => {
                let [a, amount] = self.integers()?;
                let positive = self.binary_int(Op::SMax, a, 0);
                self.shift_either_way([positive, amount], "qshl", Signedness::Unsigned)
            }
            "rshrn" => {
                let (a, amount) = self.narrowed_by_constant()?;
                let rounded = self.binary_int(Op::Add, a, 1 << (amount - 1));
                let shifted = self.binary_int(Op::LShr, rounded, amount);
                Some(self.narrow(shifted))
            }
            "qshrn" | "qrshrn" | "qshrun" | "qrshrun" => {
                let (a, amount) = self.narrowed_by_constant()?;
                let ty = self.type_of(a);
                let amount = self.int(ty, amount);
                let shifted = self.shift_right(a, amount, name.starts_with("qr"), signedness);
                let to = if name.ends_with("un") {
                    Signedness::Unsigned
                } else {
                    signedness
                };
                Some(self.saturate(shifted, signedness, to))
            }
            _ => None,
        }
    }

    /// The wide operand, and an amount from 1 to the result's width.
    fn narrowed_by_constant(&self) -> Option<(Value, i64)> {
        let ([a, amount], ty) = (self.operands()?, self.ty);
        let amount = self.as_signed(amount)?;
        let is_narrow = is_machine_integer(ty) && ty.lane_bits() < 64;
        (is_narrow
            && self.type_of(a) == doubled(ty)
            && (1..=ty.lane_bits().into()).contains(&amount))
        .then_some((a, amount))
    }

    fn shift_right(
        &mut self,
        a: Value,
        amount: Value,
        rounds: bool,
        signedness: Signedness,
    ) -> Value {
        let op = by_sign(signedness, Op::AShr, Op::LShr);
        let shifted = self.shift(op, a, amount);
        if !rounds {
            return shifted;
        }
        let less = self.binary_int(Op::Sub, amount, 1);
        let nearly = self.shift(op, a, less);
        // The half of an odd number rounds up.
        self.binary(Op::Sub, nearly, shifted)
    }

    /// The low byte of each amount is signed, and shifts right if it is negative.
    fn shift_either_way(
        &mut self,
        [a, amount]: [Value; 2],
        name: &str,
        signedness: Signedness,
    ) -> Option<Value> {
        let (ty, spare) = (self.ty, i64::from(self.ty.lane_bits()) - 8);
        let raised = self.binary_int(Op::Shl, amount, spare);
        let amount = self.binary_int(Op::AShr, raised, spare);
        let mut left = self.shift(Op::Shl, a, amount);
        if name.starts_with('q') {
            let restored = self.shift_right(left, amount, false, signedness);
            let mut limit = self.bits(ty, ty.lane_mask() >> by_sign(signedness, 1, 0));
            if signedness == Signedness::Signed {
                let signs = self.binary_int(Op::AShr, a, spare + 7);
                limit = self.binary(Op::Xor, limit, signs);
            }
            let is_exact = self.compare(IntCondition::Eq, restored, a);
            left = self.select(is_exact, left, limit);
        }
        let zero = self.int(ty, 0);
        let negated = self.binary(Op::Sub, zero, amount);
        let right = self.shift_right(a, negated, name.contains('r'), signedness);
        let goes_right = self.compare(IntCondition::Slt, amount, zero);
        Some(self.select(goes_right, right, left))
    }

    /// The second operand is shifted, and the first fills the bits that it leaves.
    fn shift_and_insert(&mut self, op: Op) -> Option<Value> {
        let ([kept, moved, amount], ty) = (self.operands()?, self.ty);
        let amount = self.as_bits(amount)?;
        if !is_machine_integer(ty) || [kept, moved].map(|value| self.type_of(value)) != [ty; 2] {
            return None;
        }
        let (amount, ones) = (self.bits(ty, amount), self.int(ty, -1));
        let [moved, taken] = [moved, ones].map(|value| self.shift(op, value, amount));
        let left = self.binary(Op::Xor, taken, ones);
        let kept = self.binary(Op::And, kept, left);
        Some(self.binary(Op::Or, kept, moved))
    }
}
