//! What things cost on Neoverse N1, for the optimizer.

use dialects::{Factors, Type};

use super::{AArch64, feature, immediates, shape::Transfer};
use crate::optimize::{Limits, Tuning};

/// What moves the first register's worth of `ty`.
fn first_transfer(ty: Type) -> Transfer {
    Transfer::simd(ty.bytes().next_power_of_two().min(16))
}

impl Tuning for AArch64 {
    fn folds_offset(&self, ty: Type, _space: u8, offset: i64) -> bool {
        immediates::is_unscaled_offset(offset)
            || immediates::is_scaled_offset(offset, first_transfer(ty))
    }

    fn folds_index(&self, ty: Type, _space: u8, scale: i64) -> bool {
        let bytes = i64::from(ty.bytes());
        bytes == first_transfer(ty).bytes() && (scale == 1 || scale == bytes)
    }

    fn folds_step(&self, _ty: Type, _space: u8, step: i64) -> bool {
        immediates::is_unscaled_offset(step)
    }

    /// Halves have a widening multiply-add, and mixed bytes must be extended to halves.
    fn gains_from_dot(&self, factors: Factors) -> bool {
        match factors {
            Factors::SignedHalves => false,
            Factors::MixedBytes => self.0.has(feature::I8MM),
            _ => true,
        }
    }

    fn vectors_in_step(&self) -> u32 {
        4
    }

    fn moves_records(&self, fields: u32) -> bool {
        fields <= 4
    }

    fn limits(&self) -> &Limits {
        &Limits::CPU
    }
}
