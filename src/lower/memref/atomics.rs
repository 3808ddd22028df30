//! Atomic updates of one element. Each gives the value that it replaced.

use dialects::{IntCondition, Op};
use lowering::ir::{Access, AtomicOp, Opcode, Ordering, Value};

use crate::{
    failure::Reading,
    lower::{
        function::{Lowerer, operands_from},
        host::Transfer,
        types::{Sort, width},
    },
    ops::properties::{Operation, Properties},
};

/// By the numbers of `arith`'s kinds of update. `None` assigns.
pub fn combiner(kind: i64) -> Option<Op> {
    use Op::*;
    let before = [FAdd, Add, And];
    let after = [
        Maximum, MaxNum, SMax, UMax, Minimum, MinNum, SMin, UMin, FMul, Mul, Or, Xor,
    ];
    match kind as usize {
        kind @ ..3 => Some(before[kind]),
        3 => None,
        kind => Some(after[kind - 4]),
    }
}

/// The update that machines have for this operation, if they have one.
fn atomic_op(op: Option<Op>) -> Option<AtomicOp> {
    use AtomicOp::*;
    let all = [
        Exchange, FAdd, Add, And, Maximum, MaxNum, SMax, UMax, Minimum, MinNum, SMin, UMin, Or, Xor,
    ];
    all.into_iter().find(|atomic| atomic.op() == op)
}

type Update<'f, 'a, 'c> = &'f mut dyn FnMut(&mut Lowerer<'a, 'c>, Value) -> Reading<Value>;

impl<'a, 'c> Lowerer<'a, 'c> {
    /// The element that operand `first`, a memref, and the indices after it name.
    fn atomic_place(&mut self, operation: Operation<'c>, first: usize) -> Reading<(Value, Access)> {
        let memref = self.memref(operation.input(first))?;
        let (buffer, indices) = (
            memref.buffer(),
            self.gather(operands_from(operation, first + 1)),
        );
        let is_whole = u64::from(width(buffer.element.converted)) == 8 * buffer.footprint.size;
        if !is_whole || !matches!(buffer.element.sort, Sort::Number) {
            return Err(buffer.element.unsupported());
        }
        let access = Access {
            ordering: Ordering::AcquireRelease,
            ..self.access(buffer, None)?
        };
        Ok((self.address(&memref, &indices, true), access))
    }

    pub(super) fn atomic(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (place @ (address, access), form) = (
            self.atomic_place(operation, 1)?,
            self.form(operation.output())?,
        );
        let op = combiner(operation.number("kind").expect("it has a kind"));
        let operand = self.input(operation, 0);
        match (atomic_op(op), op) {
            (_, Some(_)) if form.small.is_some() => Err(form.unsupported()),
            (None, Some(op)) => self.exchange_until(operation, place, &mut |l, old| {
                Ok(l.binary(op, old, operand))
            }),
            (atomic, _) => {
                let opcode =
                    Opcode::Atomic(atomic.expect("an exchange needs no operation"), access);
                let old = self.effect(opcode, form.leaf, &[address, operand]);
                self.give(operation, old)
            }
        }
    }

    pub(super) fn generic_atomic(&mut self, operation: Operation<'c>) -> Reading<()> {
        let place = self.atomic_place(operation, 0)?;
        self.exchange_until(operation, place, &mut |l, old| {
            Ok(l.inline(operation, 0, &[old])?[0])
        })
    }

    /// Tries until no other thread has come between. It compares bits, so a NaN equals itself.
    fn exchange_until(
        &mut self,
        operation: Operation<'c>,
        (address, access): (Value, Access),
        update: Update<'_, 'a, 'c>,
    ) -> Reading<()> {
        let form = self.form(operation.output())?;
        let ty = form.refuse_wide().map(|()| form.leaf)?;
        let guess = Opcode::Load(Access {
            ordering: Ordering::Relaxed,
            ..access
        });
        let first = self.effect(guess, ty.as_int(), &[address]);
        let [attempt, done] = [(); 2].map(|()| self.host.new_block());
        self.jump(attempt, &[first]);
        let expected = self.host.enter(attempt)[0];
        let old = self.bitcast(expected, ty);
        let new = update(self, old)?;
        let new = self.bitcast(new, ty.as_int());
        let found = self.effect(
            Opcode::CompareExchange(access),
            ty.as_int(),
            &[address, expected, new],
        );
        let succeeded = self.compare(IntCondition::Eq, found, expected);
        (self.host).terminate(
            Transfer::Branch(succeeded),
            &[(done, &[]), (attempt, &[found])],
        );
        self.host.enter(done);
        self.give(operation, old)
    }
}
