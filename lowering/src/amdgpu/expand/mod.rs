//! Writes out the operations that take a sequence here, once legalization has made them scalar.

mod division;
mod square_root;

use dialects::{Op, Type};

use crate::ir::{Builder, Function, GpuOp, Opcode, Value};

/// Whether `expand` replaces `op`.
pub fn handles(op: Op, ty: Type) -> bool {
    match op {
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => ty == Type::I32,
        Op::Sqrt => matches!(ty, Type::F32 | Type::F64),
        _ => false,
    }
}

/// Returns whether anything changed. What it builds may need legalizing again.
pub fn expand(function: &mut Function) -> bool {
    let mut changed = false;
    for value in function.values() {
        let Some(op) = function
            .op(value)
            .filter(|&op| handles(op, function.ty(value)))
        else {
            continue;
        };
        let (a, flags) = (function.operand(value, 0), function.flags(value));
        let mut builder = Builder::before(function, value);
        let result = match op {
            Op::Sqrt => square_root::square_root(&mut builder, a, flags),
            _ => {
                let divisor = builder.operand(value, 1);
                division::divide(&mut builder, op, a, divisor)
            }
        };
        function.replace(value, result);
        changed = true;
    }
    changed
}

impl Builder<'_> {
    /// The float nearest to `number`.
    fn float(&mut self, ty: Type, number: f64) -> Value {
        self.bits(ty, ty.format().round(number))
    }

    fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.emit(Op::Fma, self.ty(a), &[a, b, c])
    }

    /// One of the hardware's approximations.
    fn hardware(&mut self, op: GpuOp, operand: Value) -> Value {
        self.emit(Opcode::Gpu(op), self.ty(operand), &[operand])
    }
}
