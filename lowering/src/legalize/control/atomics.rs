//! Atomic updates that the target lacks, as loops around a compare-and-exchange.

use dialects::{IntCondition, Op, Type};

use super::Site;
use crate::{
    Error, Result,
    ir::{Access, AtomicOp, Opcode, Ordering, Value},
};

impl Site<'_> {
    fn supports(&self, opcode: Opcode, ty: Type) -> bool {
        ty != Type::I1
            && !self.is_misaligned()
            && self.machine.is_legal(ty)
            && self.machine.rules.supports(opcode, ty, ty)
    }

    pub(super) fn expand_atomic(&mut self) -> Result<Value> {
        let (opcode, ty) = (self.build.opcode(self.root), self.build.ty(self.root));
        let access = opcode.access().expect("an atomic has an access");
        let operands = self.build.operands(self.root);
        let (address, operand, last) = (operands[0], operands[1], operands[operands.len() - 1]);
        let word = match ty.bits() {
            bits if self.needs_libatomic() => Some(Type::int(bits)),
            bits @ (8 | 16 | 32 | 64) => [Type::int(bits), Type::int(bits.max(32))]
                .into_iter()
                .find(|&word| self.supports(Opcode::CompareExchange(access), word)),
            _ => None,
        };
        let Some(word) = word else {
            let message = format!("this target cannot update {ty} atomically");
            return Err(Error::new(self.build.loc, message));
        };
        let int = Type::int(ty.bits());
        let [add, exchange] =
            [AtomicOp::Add, AtomicOp::Exchange].map(|op| Opcode::Atomic(op, access));
        Ok(match opcode {
            Opcode::Atomic(AtomicOp::Sub, _) if self.supports(add, ty) => {
                let negated = self.negate(operand);
                self.build.emit(add, ty, &[address, negated])
            }
            Opcode::Atomic(AtomicOp::Exchange, _) if self.supports(exchange, int) => {
                let bits = self.bitcast(operand, int);
                let old = self.build.emit(exchange, int, &[address, bits]);
                self.bitcast(old, ty)
            }
            Opcode::Atomic(op, _) => self.update(ty, word, address, access, |site, old| {
                site.combine(op, old, operand)
            }),
            _ => self.update(ty, word, address, access, |site, old| {
                let [old_bits, expected] = [old, operand].map(|value| site.bitcast(value, int));
                let is_expected = site.build.compare(IntCondition::Eq, old_bits, expected);
                site.build.select(is_expected, last, old)
            }),
        })
    }

    fn negate(&mut self, value: Value) -> Value {
        let ty = self.build.ty(value);
        let zero = self.build.int(ty, 0);
        self.build.binary(Op::Sub, zero, value)
    }

    fn combine(&mut self, op: AtomicOp, old: Value, operand: Value) -> Value {
        let op = match op {
            AtomicOp::Exchange => return operand,
            AtomicOp::Nand => {
                let both = self.build.binary(Op::And, old, operand);
                return self.build.binary_int(Op::Xor, both, -1);
            }
            AtomicOp::IncrementWrapping => {
                let fits = self.build.compare(IntCondition::Ult, old, operand);
                let next = self.build.binary_int(Op::Add, old, 1);
                let ty = self.build.ty(old);
                let zero = self.build.int(ty, 0);
                return self.build.select(fits, next, zero);
            }
            AtomicOp::DecrementWrapping => {
                let previous = self.build.binary_int(Op::Sub, old, 1);
                return self.build.binary(Op::UMin, previous, operand);
            }
            AtomicOp::SubIfFits => {
                let difference = self.build.binary(Op::Sub, old, operand);
                return self.build.binary(Op::UMin, difference, old);
            }
            plain => plain.op().expect("the others are handled above"),
        };
        self.build.binary(op, old, operand)
    }

    /// Replaces the value of type `ty` at `address` by what `change` makes of it, exchanging the
    /// aligned `word` around it. Gives the old value.
    fn update(
        &mut self,
        ty: Type,
        word: Type,
        mut address: Value,
        mut access: Access,
        change: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let int = Type::int(ty.bits());
        let shift = (word != int).then(|| {
            let bytes = self.build.binary_int(Op::And, address, 3);
            let back = self.negate(bytes);
            address = self.build.binary(Op::PtrAdd, address, back);
            access.align_log2 = 2;
            let bytes = self.build.resize(bytes, word, Op::ZExt);
            self.build.binary_int(Op::Shl, bytes, 3)
        });
        let field_of = |site: &mut Self, whole| {
            let lowered = shift.map_or(whole, |shift| site.build.binary(Op::LShr, whole, shift));
            site.build.resize(lowered, int, Op::ZExt)
        };
        // This is only a first guess, so it may even be torn.
        let guess = Access {
            ordering: Ordering::NotAtomic,
            volatile: true,
            ..access
        };
        let first = self.build.load(word, address, guess);
        let [last] = self.repeat([first], |site, [expected]| {
            let old_bits = field_of(site, expected);
            let old = site.bitcast(old_bits, ty);
            let new = change(site, old);
            let mut new = site.bitcast(new, int);
            if let Some(shift) = shift {
                let flips = site.build.binary(Op::Xor, new, old_bits);
                let flips = site.build.resize(flips, word, Op::ZExt);
                let flips = site.build.binary(Op::Shl, flips, shift);
                new = site.build.binary(Op::Xor, expected, flips);
            }
            let operands = [address, expected, new];
            let found = match site.needs_libatomic() {
                true => site.exchange_by_library(operands),
                false => (site.build).emit(Opcode::CompareExchange(access), word, &operands),
            };
            (
                [found],
                site.build.compare(IntCondition::Ne, found, expected),
            )
        });
        let old = field_of(self, last);
        self.bitcast(old, ty)
    }
}
