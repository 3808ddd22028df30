//! Integers of more than 128 bits, which clang makes of long runs of bit-fields, and LLVM's
//! optimizer of vectors and masks.
//!
//! Their shape is a struct of 64-bit limbs, lowest first, so they move as any aggregate does. Here
//! is what those two ask for: casts, logic, shifts, sums, products, counts of bits and comparisons.

use dialects::{IntCondition, Op, Type};
use lowering::ir::{Builder, Value};
use melior::ir::operation::OperationLike;

use super::{function::Walker, name_of};
use crate::{
    failure::Reading,
    lower::host::Leaves,
    ops::properties::{Operand, Operation, Properties},
};

/// An integer as limbs of `i64`, and what all those above them hold.
struct Limbs {
    low: Leaves,
    above: Value,
}

impl Limbs {
    fn get(&self, index: usize) -> Value {
        self.low.get(index).copied().unwrap_or(self.above)
    }
}

impl<'c> Walker<'_, '_, 'c> {
    /// A pure operation whose result or operands are no leaves.
    #[cold]
    pub fn pure_on_wide(&mut self, operation: Operation<'c>, mut op: Op) -> Reading<()> {
        op = self.caches.reader.op(operation).unwrap_or(op);
        let extension = match op {
            Op::SExt | Op::AShr => Op::SExt,
            Op::ICmp(condition) if condition != condition.unsigned() => Op::SExt,
            Op::ZExt | Op::Trunc | Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub => Op::ZExt,
            Op::Shl | Op::LShr | Op::ICmp(_) | Op::Mul => Op::ZExt,
            Op::Bitcast => return self.cast_wide_bits(operation),
            Op::Ctpop | Op::Ctlz | Op::Cttz => return self.count_wide_bits(operation, op),
            _ => {
                let (name, most) = (name_of(operation), Type::MAX_INT_BITS);
                return Err(format!(
                    "for this `{name}`, an integer may have at most {most} bits"
                ));
            }
        };
        let a = self.limbs(operation.input(0), extension);
        if operation.operand_count() == 1 {
            return self.define_limbs(operation.output(), |_, index| a.get(index));
        }
        let b = self.limbs(operation.input(1), extension);
        let result = operation.output();
        match op {
            Op::ICmp(condition) => {
                let holds = compare(&mut self.builder, condition, &a, &b);
                self.give(operation, holds)
            }
            Op::Shl | Op::LShr | Op::AShr => {
                // An amount with higher bits gives poison, and so may be cut short.
                let Some(amount) = self.builder.as_bits(b.get(0)).map(|bits| bits as u16) else {
                    let shifted = shift(&mut self.builder, op, a, b.get(0));
                    return self.define_limbs(result, |_, index| shifted.get(index));
                };
                let start = i64::from(amount) * direction(op);
                self.define_limbs(result, |b, index| window(b, &a, 64 * index as i64 + start))
            }
            Op::Add | Op::Sub => {
                let mut carry = self.builder.int(Type::I64, 0);
                self.define_limbs(result, |builder, index| {
                    add_with_carry(builder, op, [a.get(index), b.get(index)], &mut carry)
                })
            }
            Op::Mul => {
                let product = multiply(&mut self.builder, &a.low, &b.low);
                self.define_limbs(result, |_, index| product[index])
            }
            _ => self.define_limbs(result, |builder, i| builder.binary(op, a.get(i), b.get(i))),
        }
    }

    /// A bitcast to or from a vector, by way of a longer one that is whole limbs.
    fn cast_wide_bits(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (source, result) = (operation.input(0), operation.output());
        let padded = |ty: Type| {
            let lanes = (ty.lanes()).next_multiple_of(64 >> ty.lane_bits().trailing_zeros().min(6));
            match lanes <= Type::MAX_LANES {
                true => Ok((
                    ty.vector(lanes),
                    Type::I64.vector(lanes * ty.lane_bits() / 64),
                )),
                false => Err("the vector is too long for a cast to an integer"),
            }
        };
        if let Some(vector) = self.leaf(source) {
            let ty = self.builder.ty(vector);
            let ((long, limbs), zeros) = (padded(ty)?, self.builder.bits(ty, 0));
            let lanes = (0..long.lanes()).map(|lane| lane.min(ty.lanes()));
            let vector = self.shuffle(vector, zeros, lanes);
            let limbs = self.builder.emit(Op::Bitcast, limbs, &[vector]);
            return self.define_limbs(result, |b, index| b.extract_lane(limbs, index as u32));
        }
        let Ok(ty) = self.result_type(operation) else {
            let leaves = self.leaves(source);
            return self.define_leaves(result, leaves);
        };
        let (long, limbs) = padded(ty)?;
        let mut vector = self.builder.bits(limbs, 0);
        for (lane, limb) in (0..).zip(self.limbs(source, Op::ZExt).low) {
            vector = self.builder.insert_lane(vector, limb, lane);
        }
        let vector = self.builder.emit(Op::Bitcast, long, &[vector]);
        let vector = self.shuffle(vector, vector, 0..ty.lanes());
        self.give(operation, vector)
    }

    fn count_wide_bits(&mut self, operation: Operation<'c>, op: Op) -> Reading<()> {
        let mut limbs = self.leaves(operation.input(0));
        // From the limb that counts last. Each has its own width, which is its count if it is zero.
        if op == Op::Cttz {
            limbs.reverse();
        }
        let b = &mut self.builder;
        let zero = b.int(Type::I64, 0);
        let total = limbs.into_iter().fold(zero, |rest, limb| {
            let own = b.unary(op, limb);
            let own = b.resize(own, Type::I64, Op::ZExt);
            let sum = b.binary(Op::Add, own, rest);
            if op == Op::Ctpop {
                return sum;
            }
            let ty = b.ty(limb);
            let none = b.int(ty, 0);
            let goes_on = b.compare(IntCondition::Eq, limb, none);
            b.select(goes_on, sum, own)
        });
        self.define_limbs(
            operation.output(),
            |_, index| if index == 0 { total } else { zero },
        )
    }

    /// Reads an integer of any width.
    fn limbs(&mut self, value: Operand, extension: Op) -> Limbs {
        let mut low = self.leaves(value);
        let top = low.pop().expect("an integer has a leaf");
        if self.builder.ty(top).bits() > 64 {
            let whole = self.resize(top, Type::I128, extension);
            let high = self.builder.binary_int(Op::LShr, whole, 64);
            low.extend([whole, high].map(|half| self.resize(half, Type::I64, Op::ZExt)));
        } else {
            low.push(self.resize(top, Type::I64, extension));
        }
        let above = match extension {
            Op::SExt => self.builder.binary_int(Op::AShr, low[low.len() - 1], 63),
            _ => self.builder.int(Type::I64, 0),
        };
        Limbs { low, above }
    }

    /// Defines an integer of any width. `limb` is asked for each in turn, from the lowest.
    fn define_limbs(
        &mut self,
        result: Operand,
        mut limb: impl FnMut(&mut Builder, usize) -> Value,
    ) -> Reading<()> {
        let mut leaves = Leaves::new();
        for (index, (ty, _)) in self.shape(result)?.leaves()?.into_iter().enumerate() {
            let b = &mut self.builder;
            let mut leaf = limb(b, index);
            if ty.bits() > 64 {
                let halves = [leaf, limb(b, 1)];
                let [low, high] = halves.map(|half| b.resize(half, Type::I128, Op::ZExt));
                let high = b.binary_int(Op::Shl, high, 64);
                leaf = b.binary(Op::Or, low, high);
            }
            leaves.push(self.resize(leaf, ty, Op::ZExt));
        }
        self.define_leaves(result, leaves)
    }
}

/// Which way a shift's result looks for its bits.
fn direction(op: Op) -> i64 {
    if op == Op::Shl { -1 } else { 1 }
}

/// Moves by whole limbs, a step for each high bit of `amount`, and then by the rest.
fn shift(b: &mut Builder, op: Op, mut limbs: Limbs, amount: Value) -> Limbs {
    let (count, zero) = (limbs.low.len() as i64, b.int(Type::I64, 0));
    let away = |b: &mut Builder, limbs: &Limbs, index: i64, distance: i64| {
        window(b, limbs, 64 * (index + distance * direction(op)))
    };
    for step in (0..)
        .map(|power| 1 << power)
        .take_while(|&step| step < count)
    {
        let bit = b.binary_int(Op::And, amount, 64 * step);
        let moves = b.compare(IntCondition::Ne, bit, zero);
        let choose = |index| {
            let moved = away(b, &limbs, index, step);
            b.select(moves, moved, limbs.get(index as usize))
        };
        limbs.low = (0..count).map(choose).collect();
    }
    let funnel = |index| {
        let (own, next) = (limbs.get(index as usize), away(b, &limbs, index, 1));
        match op {
            Op::Shl => b.emit(Op::FunnelShl, Type::I64, &[own, next, amount]),
            _ => b.emit(Op::FunnelShr, Type::I64, &[next, own, amount]),
        }
    };
    limbs.low = (0..count).map(funnel).collect();
    limbs
}

/// The 64 bits from `start` on. Below the first limb are zeros.
fn window(b: &mut Builder, limbs: &Limbs, start: i64) -> Value {
    let zero = b.int(Type::I64, 0);
    let limb = |index: i64| usize::try_from(index).map_or(zero, |index| limbs.get(index));
    let (index, skipped) = (start.div_euclid(64), start.rem_euclid(64));
    if skipped == 0 {
        return limb(index);
    }
    let low = b.binary_int(Op::LShr, limb(index), skipped);
    let high = b.binary_int(Op::Shl, limb(index + 1), 64 - skipped);
    b.binary(Op::Or, low, high)
}

/// One limb of a sum or a difference. `carry` is 0 or 1.
fn add_with_carry(b: &mut Builder, op: Op, [x, y]: [Value; 2], carry: &mut Value) -> Value {
    let partial = b.binary(op, x, y);
    let total = b.binary(op, partial, *carry);
    let wrapped = if op == Op::Add {
        IntCondition::Ult
    } else {
        IntCondition::Ugt
    };
    let wraps = [
        b.compare(wrapped, partial, x),
        b.compare(wrapped, total, partial),
    ];
    let either = b.binary(Op::Or, wraps[0], wraps[1]);
    *carry = b.resize(either, Type::I64, Op::ZExt);
    total
}

/// The low limbs of a product, by long multiplication.
fn multiply(b: &mut Builder, x: &[Value], y: &[Value]) -> Vec<Value> {
    let zero = b.int(Type::I64, 0);
    let mut product = vec![zero; x.len()];
    for (start, &digit) in y.iter().enumerate() {
        for (half, shift) in [(Op::Mul, 0), (Op::UMulHigh, 1)] {
            let mut carry = zero;
            for (sum, &limb) in product.iter_mut().skip(start + shift).zip(x) {
                let term = b.binary(half, limb, digit);
                *sum = add_with_carry(b, Op::Add, [*sum, term], &mut carry);
            }
        }
    }
    product
}

/// The highest limbs that differ decide. Only the top one has a sign.
fn compare(builder: &mut Builder, condition: IntCondition, a: &Limbs, b: &Limbs) -> Value {
    let unsigned = condition.unsigned();
    let mut holds = builder.compare(unsigned, a.get(0), b.get(0));
    for index in 1..a.low.len() {
        let (x, y) = (a.get(index), b.get(index));
        let is_top = index + 1 == a.low.len();
        let here = builder.compare(if is_top { condition } else { unsigned }, x, y);
        let is_tied = builder.compare(IntCondition::Eq, x, y);
        holds = builder.select(is_tied, holds, here);
    }
    holds
}
