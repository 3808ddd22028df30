//! Made-up targets, which between them call for every remedy.

use dialects::{Element, FloatCondition, IntCondition, Op, Type};

use crate::{
    ir::{Access, AtomicOp, Opcode},
    legalize::Legality,
};

/// What every target must have.
fn is_required(opcode: Opcode, result: Type, operand: Type) -> bool {
    use Op::*;
    let is_wide_float = |ty| ty == Type::F32 || ty == Type::F64;
    let is_aligned_word = |access: Access, ty: Type| {
        matches!(ty, Type::I8 | Type::I16 | Type::I32) && ty.bytes() <= 1 << access.align_log2
    };
    match opcode {
        Opcode::Pure(And | Or | Xor) if result == Type::I1 => true,
        Opcode::Pure(Or | Shl | LShr) if result == Type::I64 => true,
        Opcode::Pure(And | Or | Xor | Select | Add | Sub | Mul | Shl | LShr | AShr) => {
            result == Type::I32
        }
        Opcode::Pure(ICmp(_)) | Opcode::Switch(_) => operand == Type::I32,
        Opcode::Pure(FAdd | FMul | FDiv) => is_wide_float(operand),
        Opcode::Pure(FCmp(FloatCondition::Oeq | FloatCondition::Olt)) => is_wide_float(operand),
        Opcode::Pure(FExt | FTrunc) => is_wide_float(result) && is_wide_float(operand),
        Opcode::Pure(SIToFP | UIToFP) => is_wide_float(result) && operand == Type::I32,
        Opcode::Pure(FPToSI | FPToUI) => is_wide_float(operand) && result == Type::I32,
        Opcode::Load(access) => is_aligned_word(access, result),
        Opcode::Store(access) => is_aligned_word(access, operand),
        Opcode::CompareExchange(_) => matches!(result, Type::I32 | Type::I64),
        _ => false,
    }
}

/// No vectors, and nothing that it can do without.
pub struct Minimal;

impl Legality for Minimal {
    fn max_lanes(&self, _: Element) -> u32 {
        1
    }

    fn supports(&self, opcode: Opcode, result: Type, operand: Type) -> bool {
        is_required(opcode, result, operand)
    }
}

/// Registers of 128 bits, with either most operations or few.
pub struct Simd {
    pub is_rich: bool,
}

impl Legality for Simd {
    fn max_lanes(&self, element: Element) -> u32 {
        128 / element.bits()
    }

    fn supports(&self, opcode: Opcode, result: Type, operand: Type) -> bool {
        use Op::*;
        let op = match opcode {
            Opcode::Pure(op) => op,
            Opcode::Load(_) => return self.is_rich || result.bits() >= 64 || !result.is_vector(),
            Opcode::Store(_) | Opcode::Switch(_) | Opcode::CompareExchange(_) => return true,
            Opcode::Atomic(op, _) => return matches!(op, AtomicOp::Add | AtomicOp::Exchange),
            _ => return false,
        };
        let has_halves = [result, operand].map(Type::element).contains(&Element::F16);
        let is_narrow_vector = operand.is_vector() && operand.lane_bits() < 64;
        let is_word = !operand.is_vector() && operand.bits() >= 32;
        match op {
            _ if is_required(opcode, result, operand) => true,
            And | Or | Xor | Add | Sub | Bitcast | Splat | Shuffle | SExt | ZExt | Trunc => true,
            Select => self.is_rich || !result.is_vector() || operand.is_vector(),
            Shl | LShr | AShr | ICmp(IntCondition::Eq | IntCondition::Sgt | IntCondition::Ugt) => {
                is_word || operand.is_vector()
            }
            Mul | UMulHigh | Ctlz => is_word || is_narrow_vector && self.is_rich,
            SDiv | UDiv | FunnelShr => is_word,
            FExt | FTrunc => result.lane_bits().max(operand.lane_bits()) < 64 || !has_halves,
            _ if has_halves && !self.is_rich => false,
            FAdd | FSub | FMul | FDiv | Sqrt | Fma => true,
            FCmp(FloatCondition::Oeq | FloatCondition::Ogt | FloatCondition::Oge) => true,
            SIToFP | UIToFP | FPToSI | FPToUI => {
                result.is_vector() || result.bits() >= 32 && is_word
            }
            _ if !self.is_rich => false,
            FNeg | FAbs | MinNum | Maximum | Floor | RoundToZero | MulWide(_) => true,
            SMin | SMax | UMin | UMax | SAddSat | USubSat => is_narrow_vector,
            ReduceAdd | ReduceUMax | ReduceMaxNum => operand.bits() >= 64,
            Ctpop | BitReverse => operand.is_vector() && operand.lane_bits() == 8,
            _ => false,
        }
    }

    fn passed_as(&self, vector: Type) -> Type {
        match vector.lanes().next_power_of_two() {
            1 if self.is_rich => vector.vector((64 / vector.lane_bits().max(8)).max(2)),
            lanes @ 2..=4 if self.is_rich && !vector.is_float() => {
                vector.with_int_lanes(vector.lane_bits().max(64 / lanes))
            }
            _ => vector,
        }
    }
}

/// Pairs of 16-bit lanes, wide accesses, little for `i64`, and no library.
pub struct Gpu;

impl Legality for Gpu {
    fn max_lanes(&self, element: Element) -> u32 {
        if element.bits() == 16 { 2 } else { 1 }
    }

    fn supports(&self, opcode: Opcode, result: Type, operand: Type) -> bool {
        use Op::*;
        let op = match opcode {
            Opcode::Load(_) | Opcode::Store(_) => return true,
            Opcode::Pure(op) => op,
            _ => return is_required(opcode, result, operand),
        };
        match op {
            _ if is_required(opcode, result, operand) => true,
            Bitcast | FAdd | FMul | Fma | Sqrt | FNeg => true,
            Add | Sub | Mul | Shl | SMin | SMax | Xor => result.lane_bits() == 16,
            UMulHigh | Ctlz | Ctpop | BitReverse => result == Type::I32,
            Rcp => result == Type::F32,
            FCmp(_) | RoundEven | Ldexp => !operand.is_vector(),
            FExt | FTrunc => result.bits() + operand.bits() == 48,
            _ => false,
        }
    }

    fn has_runtime(&self) -> bool {
        false
    }

    fn max_tuple_words(&self, access: Access) -> u32 {
        if access.align_log2 >= 2 { 4 } else { 1 }
    }
}
