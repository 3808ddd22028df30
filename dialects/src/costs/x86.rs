//! The costs of x86-64 with FMA.

use super::{Costs, Place, SharedProducts};
use crate::{Element, Op, Type};

/// Two start in each cycle, and each takes four.
const FMAS_IN_FLIGHT: u32 = 8;

/// x86-64-v3.
pub struct X86Costs;

impl Costs for X86Costs {
    /// `vfmsub`, `vfnmadd` and `vfnmsub` negate before they round.
    fn absorbs_negation(&self, op: Op, ty: Type, place: Place) -> bool {
        matches!((op, place), (Op::Fma | Op::FMulAdd, Place::Operand(_))) && self.has_fma(ty)
    }

    fn has_fma(&self, ty: Type) -> bool {
        matches!(ty.element(), Element::F32 | Element::F64)
    }

    /// An FMA may overwrite any of its sources, so it seldom costs a copy.
    fn shared_products(&self, _ty: Type) -> SharedProducts {
        SharedProducts::FuseIfAllCan
    }

    fn fmas_in_flight(&self, ty: Type) -> u32 {
        FMAS_IN_FLIGHT.div_ceil(ty.bits().div_ceil(256))
    }
}
