//! The CPUs' own intrinsics that have a plain meaning, written with the SSA's operations.
//!
//! So they compile for any processor, and the selector finds the instruction again where it can.

mod neon;
mod neon_shifts;
mod x86;
mod x86_floats;

use std::ops::{Deref, DerefMut};

use dialects::{Factors, IntCondition, Op, Signedness, Type};
use lowering::ir::{Builder, Value};
use melior::ir::operation::OperationLike;
use smallvec::smallvec;

use super::{function::Walker, kinds::without_types};
use crate::{
    failure::Reading,
    lower::host::Leaves,
    ops::properties::{Operation, Properties},
};

/// Whether an intrinsic or an operation is for this module to read.
pub fn claims(name: &str) -> bool {
    ["llvm.aarch64.neon.", "arm_neon.intr.", "llvm.x86."]
        .iter()
        .any(|start| name.starts_with(start))
}

impl<'c> Walker<'_, '_, 'c> {
    pub fn machine_intrinsic(&mut self, operation: Operation<'c>, name: &str) -> Reading<()> {
        let mut operands = Leaves::new();
        for index in 0..operation.operand_count() {
            self.append_leaves(operation.input(index), &mut operands);
        }
        let mut results = Vec::new();
        if operation.result_count() > 0 {
            let shape = self.shape(operation.output())?;
            results.extend(shape.leaves()?.iter().map(|&(ty, _)| ty));
        }
        let mut call = Call {
            builder: &mut self.builder,
            operands: &operands,
            results: &results,
            ty: results.first().copied().unwrap_or(Type::VOID),
        };
        let leaves = call.build(without_types(name)).filter(|leaves| {
            let types = leaves.iter().map(|&leaf| call.builder.ty(leaf));
            types.eq(results.iter().copied())
        });
        let leaves = leaves.ok_or_else(|| format!("the intrinsic `{name}` is not supported"))?;
        match operation.result_count() {
            0 => Ok(()),
            _ => self.define_leaves(operation.output(), leaves),
        }
    }
}

/// One call. Its methods give `None` if the name is unknown, or the types are not the usual ones.
struct Call<'a, 'f> {
    builder: &'a mut Builder<'f>,
    operands: &'a [Value],
    results: &'a [Type],
    /// That of the first result.
    ty: Type,
}

impl Call<'_, '_> {
    fn build(&mut self, name: &str) -> Option<Leaves> {
        let has_value = self.results.len() == 1;
        if let Some(name) = name.strip_prefix("llvm.x86.") {
            let name = x86::stem(name);
            let value =
                has_value.then(|| self.x86_integers(name).or_else(|| self.x86_floats(name)));
            return value
                .flatten()
                .map(|value| smallvec![value])
                .or_else(|| self.x86_effect(name));
        }
        let name = name.rsplit('.').next()?;
        match has_value {
            true => self.neon(name).map(|value| smallvec![value]),
            false => self.neon_access(name),
        }
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.ty(value)
    }

    fn operands<const N: usize>(&self) -> Option<[Value; N]> {
        self.operands.try_into().ok()
    }

    /// The operands, if there are `N` of this type.
    fn all<const N: usize>(&self, ty: Type) -> Option<[Value; N]> {
        (self.operands()).filter(|all| all.iter().all(|&value| self.type_of(value) == ty))
    }

    /// Integers of the result's type.
    fn integers<const N: usize>(&self) -> Option<[Value; N]> {
        self.all(self.ty).filter(|_| is_machine_integer(self.ty))
    }

    fn floats<const N: usize>(&self) -> Option<[Value; N]> {
        self.all(self.ty).filter(|_| self.ty.is_float())
    }

    /// Operands of the result's size, read as `ty`.
    fn cast_operands<const N: usize>(&mut self, ty: Type) -> Option<[Value; N]> {
        let operands = self.operands::<N>()?;
        let fits = operands
            .iter()
            .all(|&value| self.type_of(value).bits() == ty.bits());
        fits.then(|| operands.map(|value| self.cast(value, ty)))
    }

    /// The result's bits as integer lanes of this width, if they fill half a register or more.
    fn as_lanes_of(&self, bits: u32) -> Option<Type> {
        let is_vector = matches!(self.ty.bits(), 64 | 128 | 256 | 512) && self.ty.bits() > bits;
        is_vector.then(|| Type::int(bits).vector(self.ty.bits() / bits))
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        match self.type_of(value) == ty {
            true => value,
            false => self.emit(Op::Bitcast, ty, &[value]),
        }
    }

    fn compare_int(&mut self, condition: IntCondition, a: Value, b: i64) -> Value {
        let ty = self.type_of(a);
        let b = self.int(ty, b);
        self.compare(condition, a, b)
    }

    /// Lanes twice as wide.
    fn widen(&mut self, value: Value, signedness: Signedness) -> Value {
        let ty = self.type_of(value);
        self.emit(signedness.extension(), doubled(ty), &[value])
    }

    /// Lanes half as wide.
    fn narrow(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        self.emit(Op::Trunc, ty.with_int_lanes(ty.lane_bits() / 2), &[value])
    }

    /// The same, clamped to their range.
    fn saturate(&mut self, mut value: Value, from: Signedness, to: Signedness) -> Value {
        let bits = self.type_of(value).lane_bits() / 2;
        let greatest = match to {
            Signedness::Signed => (1 << (bits - 1)) - 1,
            Signedness::Unsigned => (1 << bits) - 1,
        };
        value = match from {
            Signedness::Signed => {
                let least = if to == from { !greatest } else { 0 };
                let raised = self.binary_int(Op::SMax, value, least);
                self.binary_int(Op::SMin, raised, greatest)
            }
            Signedness::Unsigned => self.binary_int(Op::UMin, value, greatest),
        };
        self.narrow(value)
    }

    /// `(a op b + bias) >> 1`, with no overflow.
    fn halve(&mut self, op: Op, bias: i64, signedness: Signedness) -> Option<Value> {
        let [a, b] = self.integers()?.map(|value| self.widen(value, signedness));
        let mut sum = self.binary(op, a, b);
        if bias != 0 {
            sum = self.binary_int(Op::Add, sum, bias);
        }
        let half = self.binary_int(Op::LShr, sum, 1);
        Some(self.narrow(half))
    }

    /// `Shl`, `LShr` or `AShr` by any unsigned amount, which may shift every bit out.
    fn shift(&mut self, op: Op, value: Value, amount: Value) -> Value {
        let ty = self.type_of(value);
        let last = i64::from(ty.lane_bits()) - 1;
        let limited = self.binary_int(Op::UMin, amount, last);
        let shifted = self.binary(op, value, limited);
        if op == Op::AShr {
            return shifted;
        }
        let (fits, zero) = (
            self.compare_int(IntCondition::Ule, amount, last),
            self.int(ty, 0),
        );
        self.select(fits, shifted, zero)
    }

    /// The listed lanes of `a` and `b`, which are numbered through.
    fn shuffle(&mut self, [a, b]: [Value; 2], lanes: impl Iterator<Item = u32>) -> Value {
        let lanes: Vec<u128> = lanes.map(u128::from).collect();
        let ty = self.type_of(a).vector(lanes.len() as u32);
        let list = self.constant(ty.with_int_lanes(32), lanes.into_iter().collect());
        self.emit(Op::Shuffle, ty, &[a, b, list])
    }

    /// `op` on neighbouring lanes. Each 128 bits hold those of `a`, and then those of `b`.
    fn pairwise(&mut self, op: Op, operands: [Value; 2]) -> Option<Value> {
        let ty = self.type_of(operands[0]);
        let (count, group) = (ty.lanes(), ty.lanes().min(128 / ty.lane_bits()));
        if !count.is_power_of_two() || group < 2 {
            return None;
        }
        let even = |lane: u32| {
            let (start, place) = (lane - lane % group, 2 * (lane % group));
            start + place % group + place / group * count
        };
        let [a, b] = [0, 1].map(|odd| self.shuffle(operands, (0..count).map(|i| even(i) + odd)));
        Some(self.binary(op, a, b))
    }

    /// `Dot` or `MatrixDot`, on the sums and the two sides.
    fn dot(&mut self, op: fn(Factors) -> Op, factors: Factors) -> Option<Value> {
        let words = self.as_lanes_of(32)?;
        let operands: [Value; 3] = self.cast_operands(words)?;
        let fits = op(factors).info().lanewise || words.lanes() == 4;
        let sums = fits.then(|| self.emit(op(factors), words, &operands))?;
        Some(self.cast(sums, self.ty))
    }
}

fn is_machine_integer(ty: Type) -> bool {
    !ty.is_float() && matches!(ty.lane_bits(), 8 | 16 | 32 | 64)
}

fn doubled(ty: Type) -> Type {
    ty.with_int_lanes(2 * ty.lane_bits())
}

impl<'f> Deref for Call<'_, 'f> {
    type Target = Builder<'f>;

    fn deref(&self) -> &Builder<'f> {
        self.builder
    }
}

impl DerefMut for Call<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.builder
    }
}
