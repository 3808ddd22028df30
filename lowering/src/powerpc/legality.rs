//! What the selector accepts, beyond the ops that a row `selects`. The legalizer rewrites the rest.

use dialects::{Element, Factors, FloatCondition, Op, Type};

use super::PowerPc;
use crate::{
    cpu,
    cpu::is_general,
    ir::{AtomicOp, Opcode, Ordering, Parameter},
    legalize::Legality,
};

impl Legality for PowerPc {
    fn max_lanes(&self, element: Element) -> u32 {
        128 / element.bits()
    }

    fn supports(&self, opcode: Opcode, result: Type, operand: Type) -> bool {
        use AtomicOp::{Add, And, Exchange, Nand, Or, Sub, Xor};
        match opcode {
            Opcode::Pure(op) if self.0.row_for(op, result).is_some() => true,
            Opcode::Pure(Op::Bitcast) => result.lane_bits() >= 8 && operand.lane_bits() >= 8,
            Opcode::Pure(Op::Select) => result.is_vector() == operand.is_vector(),
            Opcode::Pure(Op::Splat | Op::Shuffle | Op::FExt | Op::FTrunc) => true,
            Opcode::Pure(op) if result.is_float() || operand.is_float() => {
                supports_floats(op, result, operand)
            }
            Opcode::Pure(op) if operand.is_vector() => supports_vectors(op, operand.lane_bits()),
            Opcode::Pure(op) => supports_scalars(op, operand.bits()),
            Opcode::Load(access) => access.ordering == Ordering::NotAtomic || result.bits() <= 64,
            Opcode::Store(access) => access.ordering == Ordering::NotAtomic || operand.bits() <= 64,
            Opcode::Atomic(Exchange | Add | Sub | And | Nand | Or | Xor, _)
            | Opcode::CompareExchange(_) => is_general(result),
            Opcode::Switch(_) => operand.bits() >= 32,
            _ => false,
        }
    }

    fn returns_in_registers(&self, results: &[Parameter]) -> bool {
        super::convention::result_registers(results).is_some()
    }

    fn passed_as(&self, vector: Type) -> Type {
        let lanes = vector.lanes();
        match vector.element() {
            _ if lanes == 1 => vector.scalar(),
            Element::F16 => vector.scalar(),
            _ => cpu::filling_128_bits(vector),
        }
    }
}

/// Halves are only converted.
fn supports_floats(op: Op, result: Type, operand: Type) -> bool {
    use Op::*;
    if result.element() == Element::F16 || operand.element() == Element::F16 {
        return false;
    }
    let is_vector = operand.is_vector();
    let converts = |integer: Type, narrowest| match is_vector {
        true => result.lane_bits() == operand.lane_bits(),
        false => integer.bits() >= narrowest,
    };
    match op {
        FCmp(condition) => !matches!(condition, FloatCondition::Never | FloatCondition::Always),
        Fma | FMulAdd | CopySign | MinNum | MaxNum => true,
        // The VMX instructions for these flush subnormals, as Linux sets them up.
        Minimum | Maximum => !is_vector,
        SIToFP | UIToFP => converts(operand, 8),
        FPToSI | FPToUI => converts(result, 8),
        // The signed instructions do not turn a NaN into zero. Nor, under qemu 7.2, do the vector
        // ones once an earlier lane is out of range.
        FPToUISat => !is_vector && converts(result, 32),
        _ => false,
    }
}

fn supports_scalars(op: Op, bits: u32) -> bool {
    use Op::*;
    match op {
        And | Or | Xor => true,
        // Garbage in the high bits does not reach the low ones, or is dealt with.
        Add | Sub | Mul | Shl | LShr | AShr | ICmp(_) => bits >= 8,
        SMin | SMax | UMin | UMax | Abs => bits >= 32,
        FunnelShl | FunnelShr | Ctlz | Cttz | Ctpop => bits >= 32,
        ByteSwap => bits >= 16,
        MulWide(_) => bits == 32,
        _ => false,
    }
}

fn supports_vectors(op: Op, lane_bits: u32) -> bool {
    use Op::*;
    match op {
        Add | Sub | And | Or | Xor | Shl | LShr | AShr | FunnelShl | FunnelShr | ICmp(_) => true,
        Abs | SExt | ZExt | Trunc | MulWide(_) | SignBits => true,
        Mul | SMulHigh | UMulHigh => lane_bits < 64,
        Dot(factors) => !matches!(factors, Factors::SignedBytes | Factors::BFloats),
        ByteSwap => lane_bits > 8,
        _ => false,
    }
}
