//! What the selector accepts, beyond the ops that a row `selects`. The legalizer rewrites the rest.

use dialects::{Element, Factors, FloatCondition, Op, Type};

use super::{AArch64, feature};
use crate::{
    cpu::is_general,
    ir::{AtomicOp, Opcode, Ordering, Parameter},
    legalize::Legality,
};

impl Legality for AArch64 {
    fn max_lanes(&self, element: Element) -> u32 {
        128 / element.bits()
    }

    fn supports(&self, opcode: Opcode, result: Type, operand: Type) -> bool {
        use AtomicOp::{Add, And, Exchange, Or, SMax, SMin, Sub, UMax, UMin, Xor};
        let has_halves = result.element() == Element::F16 || operand.element() == Element::F16;
        match opcode {
            Opcode::Pure(op) if self.0.row_for(op, result).is_some() => true,
            Opcode::Pure(op) if has_halves && !self.0.has(feature::FP16) && !needs_no_fp16(op) => {
                false
            }
            Opcode::Atomic(SMin | SMax | UMin | UMax, _) if !self.0.has(feature::LSE) => false,
            Opcode::Pure(op) if result.is_vector() || operand.is_vector() => {
                supports_floats(op) || supports_vectors(op, result, operand)
            }
            Opcode::Pure(op) => supports_floats(op) || supports_scalars(op, result, operand),
            Opcode::Load(access) => access.ordering == Ordering::NotAtomic || result.bits() <= 64,
            Opcode::Store(access) => access.ordering == Ordering::NotAtomic || operand.bits() <= 64,
            Opcode::Atomic(
                Exchange | Add | Sub | And | Or | Xor | SMin | SMax | UMin | UMax,
                _,
            )
            | Opcode::CompareExchange(_) => is_general(result),
            Opcode::Switch(_) => operand.bits() >= 32,
            _ => false,
        }
    }

    fn returns_in_registers(&self, results: &[Parameter]) -> bool {
        super::convention::result_registers(results).is_some()
    }

    fn passed_as(&self, vector: Type) -> Type {
        let lanes = vector.lanes().next_power_of_two();
        if vector.lane_bits() * lanes >= 64 && vector.lane_bits() >= 8 && lanes > 1 {
            vector
        } else if lanes == 1 && matches!(vector.element(), Element::Int(1) | Element::F16) {
            vector.scalar()
        } else if vector.lane_bits() == 64 {
            Type::F64
        } else if vector.is_float() || lanes == 1 {
            vector.vector((64 / vector.lane_bits().max(8)).max(2))
        } else {
            vector.with_int_lanes((64 / lanes).max(8))
        }
    }
}

/// The operations that convert a half to a wider float or back, or only move its bits.
fn needs_no_fp16(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        FExt | FTrunc | Select | Bitcast | Splat | Shuffle | CopySign
    )
}

/// The operations that exist for every type of float, as scalars and as vectors.
fn supports_floats(op: Op) -> bool {
    use Op::*;
    match op {
        FCmp(condition) => !matches!(condition, FloatCondition::Never | FloatCondition::Always),
        Fma | FMulAdd | CopySign | MinNum | MaxNum | FExt | FTrunc => true,
        _ => false,
    }
}

fn supports_scalars(op: Op, result: Type, operand: Type) -> bool {
    use Op::*;
    match op {
        And | Or | Xor | Select | Bitcast => true,
        // Garbage in the high bits does not reach the low ones, or is dealt with.
        Add | Sub | Mul | Shl | ICmp(_) | SIToFP | UIToFP => operand.bits() >= 8,
        FPToSI | FPToUI => result.bits() >= 8,
        LShr | AShr | SMin | SMax | UMin | UMax | Abs | UAddSat | USubSat => result.bits() >= 32,
        FunnelShl | FunnelShr | Cttz | Ctpop => result.bits() >= 32,
        FPToSISat | FPToUISat => result.bits() >= 32,
        SMulHigh | UMulHigh => result.bits() >= 32,
        MulWide(_) => result.bits() == 64,
        _ => false,
    }
}

fn supports_vectors(op: Op, result: Type, operand: Type) -> bool {
    use Op::*;
    let has_narrow_lanes = operand.lane_bits() < 64;
    // A reduction would take in the garbage beyond a shorter vector.
    let fills_register = operand.bits() >= 64;
    match op {
        Add | Sub | And | Or | Xor | Shl | LShr | AShr | ICmp(_) | Select => true,
        Ctpop | ByteSwap | BitReverse => true,
        SExt | ZExt | Trunc | MulWide(_) | Splat | Shuffle => true,
        SIToFP | UIToFP | FPToSI | FPToUI | FPToSISat | FPToUISat => {
            result.lane_bits() == operand.lane_bits()
        }
        Dot(factors) => !matches!(factors, Factors::MixedBytes | Factors::BFloats),
        Bitcast => result.lane_bits() >= 8 && operand.lane_bits() >= 8,
        Mul | SMulHigh | UMulHigh => has_narrow_lanes,
        ReduceSMin | ReduceSMax | ReduceUMin | ReduceUMax => fills_register && has_narrow_lanes,
        ReduceAdd | ReduceFAdd | ReduceMinNum | ReduceMaxNum | ReduceMinimum | ReduceMaximum => {
            fills_register
        }
        _ => false,
    }
}
