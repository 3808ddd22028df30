//! What the optimizer asks a target about addresses, registers, branches and loops.

use dialects::{Op, Type};

use crate::ir::{Function, Value};

/// What addresses, branches and loops cost on a target. The answers steer choices between
/// equivalent programs, so a wrong one costs speed and never correctness.
pub trait Tuning: Sync {
    /// Whether an access of type `ty` in address space `space` adds `offset` to a register for
    /// free. `ty` may be wider than a register.
    fn folds_offset(&self, ty: Type, space: u8, offset: i64) -> bool;

    /// Whether such an access adds `index * scale` to a register for free.
    fn folds_index(&self, ty: Type, space: u8, scale: i64) -> bool;

    /// Whether such an access can also add `step` to the register that holds its address.
    fn folds_step(&self, ty: Type, space: u8, step: i64) -> bool;

    /// Whether a count down to zero is cheaper than a counter that runs between these two.
    fn counts_down(&self, _function: &Function, _ends: [Value; 2]) -> bool {
        true
    }

    /// The numbers that need no question.
    fn limits(&self) -> &Limits;

    fn inlining(&self) -> InliningGrowth {
        InliningGrowth {
            leaf: 45,
            other: 40,
        }
    }

    /// Whether a search is faster with a branch, which lets the next load start on a guess.
    fn loads_past_branches(&self) -> bool {
        false
    }

    /// Whether a `Dot` of these factors is faster than their products one by one.
    fn gains_from_dot(&self, _factors: dialects::Factors) -> bool {
        true
    }

    /// How many copies of an unrolled loop of vectors should do each step together. A core that
    /// overlaps iterations by itself, and pairs no accesses, wants one.
    fn vectors_in_step(&self) -> u32 {
        1
    }

    /// Whether one instruction moves a register of each field of records that have so many.
    fn moves_records(&self, _fields: u32) -> bool {
        false
    }

    /// About how many cycles the result of `op` takes, for one register's worth of `ty`.
    fn latency(&self, op: Op, ty: Type) -> u32 {
        match op {
            _ if op.info().libm.is_some() => 40,
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::FDiv | Op::Sqrt => 12,
            Op::Mul | Op::MulWide(_) | Op::SMulHigh | Op::UMulHigh | Op::Dot(_) => 3,
            Op::Fma | Op::FMulAdd | Op::FMul => 4,
            _ if ty.is_float() || ty.is_vector() => 2,
            _ => 1,
        }
    }
}

/// How many instructions longer than its call a function may be, to be inlined wherever it is used.
#[derive(Clone, Copy, Debug)]
pub struct InliningGrowth {
    pub leaf: usize,
    /// One that itself calls saves no spills.
    pub other: usize,
}

/// A target's sizes and budgets. Instructions are counted after wide vectors are split.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The allocatable registers for integers and addresses.
    pub integer_registers: u32,
    /// The allocatable registers for floats and vectors.
    pub vector_registers: u32,
    /// The width of one of those.
    pub vector_bits: u32,
    /// Whether one instruction loads or stores the lanes of 32 or 64 bits that a mask picks.
    pub masks_accesses: bool,
    /// The most instructions worth running needlessly to save an unpredictable branch.
    pub speculated_instructions: u32,
    /// The least work worth skipping by a branch that is mispredicted half the time, if any is.
    pub cycles_worth_a_branch: Option<u32>,
    /// The most instructions that a loop may become when it is unrolled away.
    pub fully_unrolled_instructions: u32,
    /// The most instructions in the body of a partly unrolled loop; zero forbids those.
    pub partly_unrolled_instructions: u32,
    /// The most iterations in it. More gain little, and leave more to the original loop.
    pub most_copies: u32,
    /// Whether scalar work is worth turning into vectors. A GPU's lanes are its threads already.
    pub has_vectors: bool,
    /// Whether a branch may go both ways at once, so that both sides run.
    pub has_divergent_branches: bool,
    /// Whether it pays to trade accesses for registers and for wider, unaligned accesses.
    pub gains_from_fewer_accesses: bool,
    /// Whether programs usually index in 32 bits, with no promise that this does not wrap.
    pub has_narrow_indices: bool,
}

impl Limits {
    /// A CPU that runs out of order, with 32 registers of each kind.
    pub const CPU: Self = Self {
        integer_registers: 28,
        vector_registers: 32,
        vector_bits: 128,
        masks_accesses: false,
        speculated_instructions: 6,
        cycles_worth_a_branch: Some(40),
        fully_unrolled_instructions: 160,
        partly_unrolled_instructions: 48,
        most_copies: 4,
        has_vectors: true,
        has_divergent_branches: false,
        gains_from_fewer_accesses: true,
        has_narrow_indices: false,
    };
}
