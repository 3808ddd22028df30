//! What things cost on POWER9, for the optimizer.

use dialects::{Op, Type};

use super::{PowerPc, shape::Transfer};
use crate::optimize::{Limits, Tuning};

impl Tuning for PowerPc {
    fn folds_offset(&self, ty: Type, _space: u8, offset: i64) -> bool {
        let transfer = if ty.bytes() > 8 {
            Transfer::Vector
        } else {
            Transfer::general(ty.bytes())
        };
        transfer.holds(offset)
    }

    fn folds_index(&self, ty: Type, _space: u8, scale: i64) -> bool {
        scale == 1 && ty.bytes() <= 16
    }

    /// The updating forms crack into two operations, and vectors have none.
    fn folds_step(&self, _ty: Type, _space: u8, _step: i64) -> bool {
        false
    }

    /// Its floats are slow, and its window is too short to hide that.
    fn vectors_in_step(&self) -> u32 {
        8
    }

    fn limits(&self) -> &Limits {
        &Limits {
            vector_registers: 64,
            ..Limits::CPU
        }
    }

    fn latency(&self, op: Op, ty: Type) -> u32 {
        match op {
            _ if op.info().libm.is_some() => 40,
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::FDiv | Op::Sqrt => 24,
            Op::Mul | Op::MulWide(_) | Op::SMulHigh | Op::UMulHigh if ty.is_vector() => 7,
            Op::Mul | Op::MulWide(_) | Op::SMulHigh | Op::UMulHigh => 5,
            Op::Fma | Op::FMulAdd | Op::FMul | Op::FAdd | Op::FSub => 7,
            _ if ty.is_float() => 3,
            _ => 2,
        }
    }
}
