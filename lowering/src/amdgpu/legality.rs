//! What the selector accepts, and what the optimizer should know about costs.

use dialects::{Element, Op, Type};

use super::{
    chip::{Chip, Quirks},
    expand, select,
    table::op,
};
use crate::{
    ir::{Access, AtomicOp, Function, Hints, Opcode, Scope, Value, space},
    legalize::Legality,
    optimize::{InliningGrowth, Limits, Tuning},
};

impl Legality for Chip {
    fn max_lanes(&self, element: Element) -> u32 {
        if element.bits() == 16 { 2 } else { 1 }
    }

    fn supports(&self, opcode: Opcode, result: Type, operand: Type) -> bool {
        match opcode {
            Opcode::Pure(op) if result.is_vector() || operand.is_vector() => {
                supports_packed(op, result)
            }
            Opcode::Pure(op) => {
                expand::handles(op, result) || self.supports_scalar(op, result, operand)
            }
            Opcode::Load(access) => self.moves_at_once(access, result.bytes()),
            Opcode::Store(access) => self.moves_at_once(access, operand.bytes()),
            Opcode::Atomic(update, access) => {
                select::atomic_row(update, operand, access.space, true)
                    .is_some_and(|row| self.has(row))
                    && self.reaches_memory(update, access)
                    && (update != AtomicOp::FAdd || self.adds_floats(operand, access))
            }
            Opcode::CompareExchange(_) => matches!(operand, Type::I32 | Type::I64),
            Opcode::Switch(_) => matches!(operand, Type::I32 | Type::I64),
            _ => false,
        }
    }

    fn has_runtime(&self) -> bool {
        false
    }

    fn max_tuple_words(&self, access: Access) -> u32 {
        match access.space {
            _ if access.align_log2 < 2 => 1,
            space::PRIVATE if !self.is_architected() => 1,
            space::LOCAL | space::FLAT => 1 << (access.align_log2.min(4) - 2),
            _ => 4,
        }
    }
}

impl Chip {
    /// The scratch buffer interleaves the lanes word by word.
    fn moves_at_once(self, access: Access, bytes: u32) -> bool {
        is_aligned_enough(access, bytes)
            && (bytes <= 4 || access.space != space::PRIVATE || self.is_architected())
    }

    /// Whether an update works wherever its address may be. PCIe can only add and exchange, and
    /// drops the other updates of the host's memory (LLVM pull request 122137).
    fn reaches_memory(self, update: AtomicOp, access: Access) -> bool {
        access.space == space::LOCAL
            || matches!(update, AtomicOp::Add | AtomicOp::Exchange)
            || (access.hints).intersects(Hints::NOT_REMOTE | Hints::COARSE_GRAINED)
            || self.has_quirk(Quirks::REMOTE_ATOMICS) && access.scope != Scope::System
    }

    /// Before gfx942, a float is added only in coarse-grained memory, and gfx90a flushes a single's
    /// subnormals. Source: `shouldExpandAtomicRMWInIR` in LLVM's `SIISelLowering.cpp`.
    fn adds_floats(self, ty: Type, access: Access) -> bool {
        let needed = match self.is_gfx9() && ty == Type::F32 {
            true => Hints::COARSE_GRAINED | Hints::MAY_FLUSH,
            false => Hints::COARSE_GRAINED,
        };
        access.space == space::LOCAL
            || self.has_quirk(Quirks::REMOTE_ATOMICS)
            || access.hints.contains(needed)
    }

    fn supports_scalar(self, op: Op, result: Type, operand: Type) -> bool {
        use Op::*;
        match op {
            And | Or | Xor => true,
            Select | Add | Sub | Mul | Shl => result != Type::I1,
            LShr | AShr | ICmp(_) => matches!(operand, Type::I32 | Type::I64),
            SMin | SMax | UMin | UMax | SMulHigh | UMulHigh | Abs | Ctlz | Cttz | Ctpop
            | BitReverse | ByteSwap | FunnelShr | SAddSat | UAddSat | SSubSat | USubSat => {
                result == Type::I32
            }
            FNeg | FAbs | FSub | CopySign | FCmp(_) | Minimum | Maximum => true,
            Dot(factors) => {
                result == Type::I32 && select::dot_row(factors).is_some_and(|row| self.has(row))
            }
            FDiv | IsClass(_) => operand != Type::F16,
            FmaLegacy => result == Type::F32 && self.has(op::V_FMA_LEGACY_F32),
            _ => select::float_row(op, result, operand).is_some_and(|row| self.has(row)),
        }
    }
}

fn supports_packed(op: Op, result: Type) -> bool {
    use Op::*;
    match op {
        And | Or | Xor | FNeg | FAbs | FSub | Bitcast | Splat | Shuffle | Select | CopySign => true,
        _ => result.is_vector() && select::packed_row(op).is_some(),
    }
}

/// Global memory takes any address. LDS, which a flat address may mean, does not.
fn is_aligned_enough(access: Access, bytes: u32) -> bool {
    let needed = match access.space {
        space::GLOBAL | space::CONSTANT => 1,
        space::PRIVATE => bytes.min(4),
        _ => bytes,
    };
    1_u32
        .unbounded_shl(access.align_log2.into())
        .wrapping_sub(1)
        >= needed - 1
}

impl Tuning for Chip {
    fn folds_offset(&self, ty: Type, space: u8, offset: i64) -> bool {
        let last = offset.saturating_add(i64::from(ty.bytes()) - 1);
        Chip::folds_offset(*self, space, offset) && Chip::folds_offset(*self, space, last)
    }

    fn folds_index(&self, _ty: Type, _space: u8, _scale: i64) -> bool {
        false
    }

    fn folds_step(&self, _ty: Type, _space: u8, _step: i64) -> bool {
        false
    }

    /// A count that differs between lanes takes vector registers, where a counter may not.
    fn counts_down(&self, function: &Function, ends: [Value; 2]) -> bool {
        ends.into_iter().all(|end| {
            let source = match function.op(end) {
                Some(Op::SExt | Op::ZExt) => function.operand(end, 0),
                _ => end,
            };
            matches!(
                function.opcode(source),
                Opcode::Constant(_) | Opcode::Parameter(_)
            )
        })
    }

    /// A call costs the whole kernel a stack, and the registers of the calling convention.
    fn inlining(&self) -> InliningGrowth {
        InliningGrowth {
            leaf: 250,
            other: 250,
        }
    }

    fn limits(&self) -> &Limits {
        &Limits {
            integer_registers: 64,
            vector_registers: 96,
            vector_bits: 32,
            masks_accesses: false,
            speculated_instructions: 4,
            cycles_worth_a_branch: None,
            // A wave issues its counting in turn with its work, and unrolled loads share one wait.
            fully_unrolled_instructions: 640,
            partly_unrolled_instructions: 160,
            most_copies: 16,
            has_vectors: false,
            has_divergent_branches: true,
            gains_from_fewer_accesses: false,
            has_narrow_indices: true,
        }
    }
}
