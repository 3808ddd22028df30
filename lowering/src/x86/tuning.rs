//! What things cost on the cores since Haswell and Zen, for the optimizer.

use dialects::{Op, Type};

use super::X86;
use crate::optimize::{Limits, Tuning};

impl Tuning for X86 {
    fn folds_offset(&self, _ty: Type, _space: u8, offset: i64) -> bool {
        offset.unsigned_abs() < 1 << 30
    }

    fn folds_index(&self, _ty: Type, _space: u8, scale: i64) -> bool {
        matches!(scale, 1 | 2 | 4 | 8)
    }

    fn folds_step(&self, _ty: Type, _space: u8, _step: i64) -> bool {
        false
    }

    fn loads_past_branches(&self) -> bool {
        true
    }

    fn limits(&self) -> &Limits {
        &Limits {
            integer_registers: 15,
            vector_registers: 16,
            vector_bits: 256,
            masks_accesses: true,
            ..Limits::CPU
        }
    }

    fn latency(&self, op: Op, ty: Type) -> u32 {
        match op {
            _ if op.info().libm.is_some() => 40,
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::FDiv | Op::Sqrt => 14,
            Op::Mul | Op::MulWide(_) | Op::SMulHigh | Op::UMulHigh if ty.is_vector() => 10,
            Op::Mul | Op::MulWide(_) | Op::SMulHigh | Op::UMulHigh => 3,
            Op::FNeg | Op::FAbs | Op::Select => 1,
            _ if ty.is_float() => 4,
            // As on Zen 5.
            _ if ty.is_vector() => 2,
            _ => 1,
        }
    }
}
