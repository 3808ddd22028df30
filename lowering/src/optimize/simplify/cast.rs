//! Integer extensions, truncations, and the casts that keep every bit.

use dialects::{Flags, Op, Type};

use super::{Folder, bitwise::without_unread_bits};
use crate::ir::{Opcode, Value};

/// How deep an expression is searched, to compute it in narrower lanes.
const NARROWED_DEPTH: u32 = 5;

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
            let depth = if ty.is_vector() || is_short(ty) {
                NARROWED_DEPTH
            } else {
                0
            };
            (operands
                .iter()
                .all(|&each| narrows_freely(f, each, ty, depth)))
            .then(|| {
                let narrow = operands.map(|value| f.make(Op::Trunc, ty, &[value]));
                f.make(inner, ty, &narrow)
            })
        }
        Op::Shl | Op::LShr if is_short(ty) && narrows_freely(f, a, ty, NARROWED_DEPTH) => {
            let (_, amount) = f.with_constant(a, inner)?;
            let narrow = f.make(Op::Trunc, ty, &[x]);
            Some(f.with_bits(inner, narrow, amount))
        }
        // Narrower lanes are more lanes in a register.
        Op::Shl | Op::LShr | Op::AShr if ty.is_vector() && f.has_one_use(a) => {
            let amount = u32::try_from(f.with_constant(a, inner)?.1).ok()?;
            let needed = match inner {
                Op::Shl => ty.lane_bits().max(amount.checked_add(1)?),
                _ => ty.lane_bits().checked_add(amount)?,
            };
            (needed <= f.ty(a).lane_bits() / 2).then_some(())?;
            let middle = ty.with_int_lanes(needed.next_power_of_two());
            (middle.bits() < f.ty(a).bits() && narrows_freely(f, x, middle, NARROWED_DEPTH)).then(
                || {
                    let narrow = f.make(Op::Trunc, middle, &[x]);
                    let shift = if inner == Op::Shl { inner } else { Op::LShr };
                    let shifted = f.with_bits(shift, narrow, amount.into());
                    f.resize(shifted, ty, Op::ZExt)
                },
            )
        }
        Op::MulWide(_) if f.has_one_use(a) && f.ty(x) == ty => {
            let other = f.operand(a, 1);
            Some(f.binary(Op::Mul, x, other))
        }
        Op::Splat if f.has_one_use(a) => {
            let narrow = f.make(Op::Trunc, ty.scalar(), &[x]);
            Some(f.make(Op::Splat, ty, &[narrow]))
        }
        _ => None,
    }
}

/// Whether it is a scalar that C widens to compute with. Narrowed again, it has one form.
fn is_short(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

/// Whether the folds above would leave no truncation of `value` to `ty`.
fn narrows_freely(f: &Folder, value: Value, ty: Type, depth: u32) -> bool {
    let inputs_do = |count: usize| {
        let mut inputs = f.operands(value)[..count].iter();
        depth > 0
            && f.has_one_use(value)
            && inputs.all(|&input| narrows_freely(f, input, ty, depth - 1))
    };
    match f.op(value) {
        Some(Op::ZExt | Op::SExt) => f.ty(f.operand(value, 0)).bits() <= ty.bits(),
        Some(Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor) => inputs_do(2),
        Some(Op::Shl) => {
            let amount = f.with_constant(value, Op::Shl);
            amount.is_some_and(|(_, amount)| amount < ty.lane_bits().into()) && inputs_do(1)
        }
        Some(Op::LShr) if is_short(ty) => {
            let is_small = |(x, amount): (Value, u128)| {
                amount < ty.bits().into()
                    && f.op(x) == Some(Op::ZExt)
                    && narrows_freely(f, x, ty, 0)
            };
            f.with_constant(value, Op::LShr).is_some_and(is_small) && inputs_do(0)
        }
        Some(Op::MulWide(_)) => f.ty(f.operand(value, 0)) == ty && inputs_do(0),
        Some(Op::Splat) => inputs_do(0),
        _ => f.as_constant(value).is_some(),
    }
}
