//! The costs of AMDGPU. Other waves hide an FMA's latency there, so chains stay whole.

use super::{Costs, Place, SharedProducts};
use crate::{Element, Op, Type};

/// One AMDGPU chip.
pub struct AmdgpuCosts {
    has_mad: bool,
    has_fma_legacy: bool,
}

impl AmdgpuCosts {
    pub const GFX1010: Self = Self::new(true, false);
    pub const GFX1030: Self = Self::new(false, true);
    pub const GFX1100: Self = Self::new(false, true);
    pub const GFX942: Self = Self::new(false, false);

    const fn new(has_mad: bool, has_fma_legacy: bool) -> Self {
        Self {
            has_mad,
            has_fma_legacy,
        }
    }
}

impl Costs for AmdgpuCosts {
    /// Most instructions have a `neg` modifier on each source, and none has one on its result.
    fn absorbs_negation(&self, op: Op, ty: Type, place: Place) -> bool {
        use Op::*;
        let takes_modifiers = match op {
            FAdd | FSub | FMul | Fma | FMulAdd | Fmad | FMulLegacy | FmaLegacy => true,
            MinNum | MaxNum | Minimum | Maximum | FMed3 | FCmp(_) => true,
            Rcp | Rsq | Fract | Ldexp | Exp2 | Log2 | Sin | Cos => true,
            Floor | Ceil | RoundToZero | RoundEven | FExt | FTrunc | FPToSI | FPToUI => true,
            Select => ty.element() == Element::F32,
            _ => false,
        };
        takes_modifiers && place != Place::Result && self.has_fma(ty)
    }

    /// `v_fma_mix_f32`.
    fn absorbs_extension(&self, from: Type, to: Type) -> bool {
        (from.element(), to.element()) == (Element::F16, Element::F32)
    }

    fn has_fma(&self, ty: Type) -> bool {
        ty.element() != Element::BF16
    }

    fn has_fmad(&self, ty: Type) -> bool {
        self.has_mad && ty.element() == Element::F32
    }

    fn has_fma_legacy(&self, ty: Type) -> bool {
        self.has_fma_legacy && ty.element() == Element::F32
    }

    fn shared_products(&self, _ty: Type) -> SharedProducts {
        SharedProducts::Fuse
    }
}
