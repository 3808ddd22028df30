//! What the selector accepts, beyond the ops that a row `selects`. The legalizer rewrites the rest.

use dialects::{Element, Factors, FloatCondition, Op, Type};

use super::{X86, convention};
use crate::{
    cpu,
    ir::{AtomicOp, Opcode, Ordering, Parameter},
    legalize::Legality,
};

impl Legality for X86 {
    fn max_lanes(&self, element: Element) -> u32 {
        256 / element.bits()
    }

    fn supports(&self, opcode: Opcode, result: Type, operand: Type) -> bool {
        match opcode {
            Opcode::Pure(op) if self.0.row_for(op, result).is_some() => true,
            Opcode::Pure(Op::Select) => !result.is_vector() || operand.is_vector(),
            Opcode::Pure(Op::Splat | Op::Shuffle) => true,
            Opcode::Pure(Op::Bitcast) => result.lane_bits() >= 8 && operand.lane_bits() >= 8,
            Opcode::Pure(op) if result.is_float() || operand.is_float() => {
                supports_floats(op, result, operand)
            }
            Opcode::Pure(op) if operand.is_vector() => supports_vectors(op, operand),
            Opcode::Pure(op) => supports_scalars(op, operand),
            Opcode::Load(access) => access.ordering == Ordering::NotAtomic || result.bits() <= 64,
            Opcode::Store(access) => access.ordering == Ordering::NotAtomic || operand.bits() <= 64,
            Opcode::MaskedLoad(_) | Opcode::MaskedStore(_) | Opcode::Gather(_) => {
                operand.lane_bits() >= 32
            }
            Opcode::Atomic(AtomicOp::Exchange | AtomicOp::Add, _) | Opcode::CompareExchange(_) => {
                !result.is_vector() && !result.is_float()
            }
            Opcode::Switch(_) => operand.bits() >= 32,
            _ => false,
        }
    }

    fn converts_across_widths(&self, op: Op, result: Type, operand: Type) -> bool {
        matches!(
            (op, result.scalar(), operand.scalar()),
            (Op::SIToFP | Op::UIToFP, Type::F64, Type::I32) | (Op::FPToSI, Type::I32, Type::F64)
        )
    }

    fn returns_in_registers(&self, results: &[Parameter]) -> bool {
        convention::result_registers(results).is_some()
    }

    fn passed_as(&self, vector: Type) -> Type {
        let lanes = vector.lanes();
        match vector.element() {
            Element::F16 => vector.vector(lanes.max(2)),
            _ if lanes == 1 => vector.scalar(),
            Element::Int(1) if lanes > 32 => vector.scalar(),
            _ => cpu::filling_128_bits(vector),
        }
    }
}

fn supports_floats(op: Op, result: Type, operand: Type) -> bool {
    use Op::*;
    let (to, from) = (result.lane_bits(), operand.lane_bits());
    let has_halves = result.element() == Element::F16 || operand.element() == Element::F16;
    match op {
        // F16C converts to and from singles alone.
        FExt | FTrunc => to == 32 || from == 32,
        _ if has_halves => false,
        FCmp(condition) => !matches!(condition, FloatCondition::Never | FloatCondition::Always),
        FNeg | FAbs | CopySign | Sqrt | Fma | FMulAdd => true,
        MinNum | MaxNum | Minimum | Maximum | Floor | Ceil | RoundToZero | RoundEven => true,
        SIToFP | UIToFP | FPToSI | FPToUI if result.is_vector() => (to, from) == (32, 32),
        SIToFP => from >= 8,
        UIToFP => (8..=32).contains(&from),
        FPToSI => to >= 8,
        FPToUI => (8..=32).contains(&to),
        _ => false,
    }
}

fn supports_scalars(op: Op, operand: Type) -> bool {
    use Op::*;
    match op {
        And | Or | Xor => true,
        // Garbage in the high bits does not reach the low ones.
        Add | Sub | Mul | Shl | ICmp(_) => operand.bits() >= 8,
        LShr | AShr | FunnelShl | FunnelShr | SDiv | UDiv | SRem | URem => operand.bits() >= 32,
        SMin | SMax | UMin | UMax | Abs => operand.bits() >= 32,
        SMulHigh | UMulHigh => operand.bits() == 64,
        _ => false,
    }
}

fn supports_vectors(op: Op, operand: Type) -> bool {
    use Op::*;
    match op {
        And | Or | Xor | Mul | Shl | LShr | AShr | ICmp(_) | SExt | ZExt | Trunc | SignBits => true,
        SMulHigh | UMulHigh => operand.lane_bits() == 32,
        Dot(factors) => factors == Factors::SignedHalves,
        Lookup => true,
        Ctpop => operand.lane_bits() == 8,
        _ => false,
    }
}
