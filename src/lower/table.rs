//! What happens to each operation, by name. A name is looked up once.

use dialects::Op;

use super::{
    affine, arith, calls, complex, control, function::Lowerer, gpu, linalg, math, memref, vector,
};
use crate::{
    failure::Reading,
    ops::{op_named, properties::Operation},
};

pub type Lower = for<'a, 'c> fn(&mut Lowerer<'a, 'c>, Operation<'c>) -> Reading<()>;

#[derive(Clone, Copy)]
pub enum Rule {
    /// Arithmetic that the SSA has as it is, on each row.
    Pure(Op),
    /// The same in one of our dialects. Only one on a vector that is not flat needs lowering.
    Own(Op),
    Lower(Lower),
    /// The same, if the target is a GPU.
    Gpu(Lower),
    /// A branch of the `llvm` dialect, which is lowered only among operations that need it.
    Branch(Lower),
    /// It ends a region, and its owner deals with it.
    End,
    /// Every host takes it as it is.
    Native,
    /// Only the translation to LLVM IR takes it.
    Translated,
    Refused,
}

const ENDS: [&str; 11] = [
    "affine.yield",
    "gpu.yield",
    "linalg.yield",
    "memref.alloca_scope.return",
    "memref.atomic_yield",
    "scf.condition",
    "scf.forall.in_parallel",
    "scf.reduce",
    "scf.reduce.return",
    "scf.yield",
    "vector.yield",
];

impl Rule {
    pub fn named(name: &str) -> Self {
        if ENDS.contains(&name) {
            return Self::End;
        } else if let Some(lower) = gpu::lowering(name) {
            return Self::Gpu(lower);
        }
        let (dialect, rest) = name.split_once('.').unwrap_or((name, ""));
        let lower = match dialect {
            "llvm" => return control::llvm_branch(rest).map_or(Self::Native, Self::Branch),
            "rocdl" => return Self::Native,
            "arm_neon" if rest.starts_with("intr.") => return Self::Native,
            "rarith" | "amdgcn" => return op_named(name).map_or(Self::Refused, Self::Own),
            "acc" | "amx" | "nvvm" | "omp" | "x86vector" => return Self::Translated,
            // The translation embeds the one, and calls its runtime for the other.
            "gpu" if matches!(rest, "binary" | "launch_func") => return Self::Translated,
            "affine" => affine::lowering(rest),
            "arith" => arith::lowering(rest),
            "builtin" | "func" => calls::lowering(name),
            "cf" | "scf" | "ub" => control::lowering(name),
            "complex" => complex::lowering(rest),
            "index" => arith::index_lowering(rest),
            "linalg" => linalg::lowering(rest),
            "math" => math::lowering(rest),
            "memref" => memref::lowering(rest),
            "vector" => vector::lowering(rest),
            _ => return Self::Refused,
        };
        let pure = || op_named(name).or_else(|| arith::index_twin(name));
        (lower.map(Self::Lower).or_else(|| pure().map(Self::Pure))).unwrap_or(Self::Refused)
    }
}
