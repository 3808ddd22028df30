//! The costs of POWER9.

use super::{Costs, Place, SharedProducts};
use crate::{Element, Op, Type};

const FMA_LATENCY: u32 = 7;
const FMA_PIPES: u32 = 2;

/// PowerPC with VSX.
pub struct PowerPcCosts;

impl Costs for PowerPcCosts {
    fn absorbs_negation(&self, op: Op, ty: Type, place: Place) -> bool {
        // fmsub, fnmadd and fnmsub; fnabs.
        self.has_fma(ty)
            && matches!(
                (op, place),
                (Op::Fma | Op::FMulAdd, Place::Operand(2) | Place::Result)
                    | (Op::FAbs, Place::Result)
            )
    }

    /// A register holds a scalar single as a double.
    fn absorbs_extension(&self, from: Type, to: Type) -> bool {
        (from, to) == (Type::F32, Type::F64)
    }

    fn has_fma(&self, ty: Type) -> bool {
        matches!(ty.element(), Element::F32 | Element::F64)
    }

    fn shared_products(&self, _ty: Type) -> SharedProducts {
        SharedProducts::Fuse
    }

    fn fmas_in_flight(&self, ty: Type) -> u32 {
        (FMA_LATENCY * FMA_PIPES).div_ceil(ty.bits().div_ceil(128))
    }
}
