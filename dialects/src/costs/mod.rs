//! What each target charges for float arithmetic, for the rules that choose between equal results.
//!
//! No answer here can make a rule wrong, or keep the rules from ending.

mod aarch64;
mod amdgpu;
mod powerpc;
mod x86;

pub use aarch64::Aarch64Costs;
pub use amdgpu::AmdgpuCosts;
pub use powerpc::PowerPcCosts;
pub use x86::X86Costs;

use crate::{Op, Type};

/// Where a negation stands, seen from an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Operand(usize),
    Result,
}

/// When a product with several users is fused into one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedProducts {
    Keep,
    /// Only if every user can fuse it, so that the multiply goes away.
    FuseIfAllCan,
    /// Always: an FMA costs what an addition does, and need not wait for the multiply.
    Fuse,
}

/// The questions that rules ask a target. The defaults describe a machine with only a plain FMA.
pub trait Costs: Sync {
    /// Whether the instruction for `op` takes a negation, of type `ty`, at no cost.
    ///
    /// This alone decides where negations go. The target's selector matches each such form as it
    /// stands, and needs no flag for it.
    fn absorbs_negation(&self, _op: Op, _ty: Type, _place: Place) -> bool {
        false
    }

    /// Whether an FMA takes factors that are extended from `from` to `to` at no cost.
    fn absorbs_extension(&self, _from: Type, _to: Type) -> bool {
        false
    }

    /// Whether `fma` is an instruction for this type.
    fn has_fma(&self, _ty: Type) -> bool {
        true
    }

    /// Whether `fmad` is an instruction for this type.
    fn has_fmad(&self, _ty: Type) -> bool {
        false
    }

    /// Whether `fma_legacy` is an instruction for this type.
    fn has_fma_legacy(&self, _ty: Type) -> bool {
        false
    }

    /// When a product with several users is fused.
    fn shared_products(&self, _ty: Type) -> SharedProducts {
        SharedProducts::Keep
    }

    /// How many independent FMAs of this type keep the machine busy: their latency in cycles, times
    /// the number that start in one.
    fn fmas_in_flight(&self, _ty: Type) -> u32 {
        1
    }
}
