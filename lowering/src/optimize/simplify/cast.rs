//! Integer extensions, truncations, and the casts that keep every bit.

use dialects::{Flags, Op, Type};

use super::{Folder, bitwise::without_unread_bits};
use crate::ir::{Opcode, Value};

pub(super) fn fold(f: &mut Folder, root: Value, op: Op) -> Option<Value> {
    let (a, ty) = (f.operand(root, 0), f.ty(root));
    if f.is_undefined(a) {
        let stays_undefined = matches!(op, Op::Bitcast | Op::Trunc);
        return Some(if stays_undefined {
            f.undefined(ty)
        } else {
            f.bits(ty, 0)
        });
    }
    match op {
        Op::ZExt | Op::SExt => extend(f, op, a, ty),
        Op::Trunc => truncate(f, a, ty),
        Op::Bitcast if f.ty(a) == ty => Some(a),
        Op::Bitcast => f.matches(a, op).map(|[x]| f.make(op, ty, &[x])),
        // These are the same bits at every use already.
        Op::Freeze => {
            let is_fixed = f.opcode(a).floats()
                || matches!(f.opcode(a), Opcode::Parameter(_) | Opcode::Pure(Op::Freeze));
            is_fixed.then_some(a)
        }
        _ => (f.op(a) == Some(op)).then_some(a),
    }
}

fn extend(f: &mut Folder, op: Op, a: Value, ty: Type) -> Option<Value> {
    let inner = f.op(a)?;
    let x = f.operand(a, 0);
    match inner {
        Op::ZExt => Some(f.make(inner, ty, &[x])),
        Op::SExt if op == inner => Some(f.make(inner, ty, &[x])),
        Op::Trunc if f.ty(x) == ty => {
            let (kept, promise) = match op {
                Op::ZExt => (f.ty(a).lane_mask(), Flags::NUW),
                _ => (f.ty(a).lane_mask() >> 1, Flags::NSW),
            };
            if f.flags(a).contains(promise) || f.known_bits(x).maximum(ty) <= kept {
                return Some(x);
            }
            (op == Op::ZExt && f.has_one_use(a)).then(|| f.with_bits(Op::And, x, kept))
        }
        _ => None,
    }
}

fn truncate(f: &mut Folder, a: Value, ty: Type) -> Option<Value> {
    let inner = f.op(a)?;
    let x = f.operand(a, 0);
    if let Some(needed) = without_unread_bits(f, a, ty.lane_mask()) {
        return Some(f.make(Op::Trunc, ty, &[needed]));
    }
    match inner {
        Op::ZExt | Op::SExt | Op::Trunc => Some(f.resize(x, ty, inner)),
        Op::And
            if f.with_constant(a, inner)
                .is_some_and(|(_, mask)| !mask & ty.lane_mask() == 0) =>
        {
            Some(f.make(Op::Trunc, ty, &[x]))
        }
        // The low bits of these depend on low bits alone, so the extensions were needless.
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor if f.has_one_use(a) => {
            let operands = f.operand_array::<2>(a);
            let is_free = |&value: &Value| match f.op(value) {
                Some(Op::ZExt | Op::SExt) => f.ty(f.operand(value, 0)).bits() <= ty.bits(),
                _ => f.as_constant(value).is_some(),
            };
            operands.iter().all(is_free).then(|| {
                let narrow = operands.map(|value| f.make(Op::Trunc, ty, &[value]));
                f.make(inner, ty, &narrow)
            })
        }
        _ => None,
    }
}
