//! The costs of Neoverse N1.

use super::{Costs, Place, SharedProducts};
use crate::{Element, Op, Type};

const FMA_LATENCY: u32 = 4;
const FMA_PIPES: u32 = 2;

/// AArch64 with NEON and fp16.
pub struct Aarch64Costs;

impl Costs for Aarch64Costs {
    fn absorbs_negation(&self, op: Op, ty: Type, place: Place) -> bool {
        self.has_fma(ty)
            && match (op, place) {
                // fmsub and fmls.
                (Op::Fma | Op::FMulAdd, Place::Operand(0 | 1)) => true,
                // fnmsub, fnmadd and fnmul, which have no vector forms.
                (Op::Fma | Op::FMulAdd, Place::Operand(2)) | (Op::FMul, Place::Result) => {
                    !ty.is_vector()
                }
                _ => false,
            }
    }

    fn has_fma(&self, ty: Type) -> bool {
        ty.element() != Element::BF16
    }

    fn shared_products(&self, ty: Type) -> SharedProducts {
        // fmla overwrites its addend, so each fusion may cost a copy.
        if ty.is_vector() {
            SharedProducts::Keep
        } else {
            SharedProducts::FuseIfAllCan
        }
    }

    fn fmas_in_flight(&self, ty: Type) -> u32 {
        (FMA_LATENCY * FMA_PIPES).div_ceil(ty.bits().div_ceil(128))
    }
}
