//! Numbers that LLVM has and the back end lacks, such as `f128` and `i256`.
//!
//! The lowering sees each as its [`stand_in`], and never as a constant, so it folds nothing at the
//! wrong width. The real type comes from an operand, or else from the operation being lowered.

use dialects::{Constant, Flags, Op, Type};
use lowering::ir::Value;
use melior::ir::{Type as MlirType, ValueLike, operation::OperationLike};

use super::LlvmHost;
use crate::{
    lower::{
        function::{operands_from, results},
        host::Host,
        types::{element, stand_in, width},
    },
    ops::{self, properties::Operand},
};

impl<'c> LlvmHost<'_, '_, 'c> {
    /// The wide number that the lanes of `ty` stand for in the operation at hand, if any.
    pub(super) fn wide_lane(&self, ty: Type) -> Option<MlirType<'c>> {
        let scalar = Some(ty.scalar()).filter(|ty| [Type::I128, Type::F64].contains(ty))?;
        let is_alike = |lane: &MlirType| stand_in(*lane).or_else(|| ops::ty(*lane)) == Some(scalar);
        let values = results(self.source).chain(operands_from(self.source, 0));
        let mut lanes = values
            .map(|value| element(element(value.r#type())))
            .filter(is_alike);
        let first = lanes.next().filter(|&lane| stand_in(lane).is_some())?;
        // A loop may count in one type and carry another.
        (self.source.region_count() == 0 || lanes.all(|lane| lane == first)).then_some(first)
    }

    /// The type of a value that the operation at hand makes anew.
    pub(super) fn real_type(&self, ty: Type) -> MlirType<'c> {
        (self.wide_lane(ty)).map_or_else(|| self.mlir_type(ty), |lane| shaped_as(ty, lane))
    }

    /// The same for arithmetic, whose lanes are its operands' unless it converts them.
    pub(super) fn result_type(&self, op: Op, ty: Type, first: Operand<'c>) -> MlirType<'c> {
        use Op::*;
        let lane = element(first.r#type());
        match op {
            SExt | ZExt | Trunc | FExt | FTrunc | Bitcast | SIToFP | UIToFP | FPToSI | FPToUI => {
                self.real_type(ty)
            }
            _ if stand_in(lane) == Some(ty.scalar()) => shaped_as(ty, lane),
            _ => self.mlir_type(ty),
        }
    }

    /// One of the lowering's own constants. The ends of the stand-in's range mean those of `lane`.
    pub(super) fn widened(&mut self, ty: Type, narrow: Value, lane: MlirType<'c>) -> Value {
        let greatest = ty.lane_mask() >> 1;
        let bits = self.as_constant(narrow).and_then(Constant::splat);
        let Some(end) = bits.filter(|bits| [greatest, !greatest].contains(bits)) else {
            let name = if ty.is_float() {
                "llvm.fpext"
            } else {
                "llvm.sext"
            };
            return self.cast(name, narrow, shaped_as(ty, lane));
        };
        let [ones, one] = [u128::MAX, 1].map(|bits| self.constant(ty, Constant::Splat(bits)));
        let top = self.emit(Op::LShr.into(), ty, &[ones, one], Flags::NONE);
        match end == greatest {
            true => top,
            false => self.emit(Op::Xor.into(), ty, &[top, ones], Flags::NONE),
        }
    }
}

/// A scalar or a row, as `ty` is.
pub fn shaped_as(ty: Type, lane: MlirType<'_>) -> MlirType<'_> {
    match ty.is_vector() {
        true => MlirType::vector(&[ty.lanes().into()], lane),
        false => lane,
    }
}

/// What the names of libm's functions on these floats end in.
pub fn libm_suffix(lane: MlirType) -> &'static str {
    match ops::ty(lane) {
        Some(Type::F64) => "",
        Some(_) => "f",
        None if width(lane) == 128 => "f128",
        None => "l",
    }
}
