//! Moves constants to the outside of an address, so that neighbouring accesses share the rest
//! and each folds its own offset.

use dialects::{Flags, Op};

use super::{Addresses, Folder};
use crate::{analysis::as_addition, ir::Value};

/// How deep in an offset a constant is looked for.
const SEARCH_DEPTH: u32 = 5;

pub(super) fn fold(f: &mut Folder, root: Value) -> Option<Value> {
    let [base, offset] = f.operand_array(root);
    let inner = f.with_constant(base, Op::PtrAdd);
    if let Some(bytes) = f.as_bits(offset) {
        return match inner {
            _ if bytes == 0 => Some(base),
            Some((base, more)) => Some(f.with_bits(Op::PtrAdd, base, bytes.wrapping_add(more))),
            None => None,
        };
    }
    if f.addresses == Addresses::Settled || f.ty(root).is_vector() {
        return None;
    }
    let split = split_constant(f, offset, SEARCH_DEPTH);
    if inner.is_none() && split.is_none() {
        return None;
    }
    let (base, outer) = inner.unwrap_or((base, 0));
    let (rest, constant) = split.unwrap_or((offset, 0));
    let shared = f.binary(Op::PtrAdd, base, rest);
    Some(f.with_bits(Op::PtrAdd, shared, outer.wrapping_add(constant)))
}

/// `value` as something else plus a constant.
fn split_constant(f: &mut Folder, value: Value, depth: u32) -> Option<(Value, u128)> {
    let depth = depth.checked_sub(1)?;
    match f.op(value)? {
        Op::Add | Op::Or => {
            let ([a, b], _) = as_addition(f, value)?;
            let Some(constant) = f.as_bits(b) else {
                return split_both(f, Op::Add, [a, b], depth);
            };
            let (rest, more) = split_constant(f, a, depth).unwrap_or((a, 0));
            Some((rest, constant.wrapping_add(more)))
        }
        Op::Sub => split_both(f, Op::Sub, f.operand_array(value), depth),
        op @ (Op::Mul | Op::Shl) => {
            let [a, b] = f.operand_array(value);
            let factor = match (op, f.as_bits(b)?) {
                (Op::Shl, amount) => 1_u128.checked_shl(amount.try_into().ok()?)?,
                (_, factor) => factor,
            };
            let (rest, constant) = split_constant(f, a, depth)?;
            Some((f.binary(op, rest, b), constant.wrapping_mul(factor)))
        }
        // An extension passes through a sum that does not wrap.
        op @ (Op::SExt | Op::ZExt) => {
            let ([narrow, b], flags) = as_addition(f, f.operand(value, 0))?;
            let (needed, constant) = match op {
                Op::SExt => (Flags::NSW, f.as_signed(b)? as u128),
                _ => (Flags::NUW, f.as_bits(b)?),
            };
            let ty = f.ty(narrow);
            let has_room = || {
                let room = (ty.lane_mask() >> 1).checked_sub(f.known_bits(narrow).maximum(ty));
                room.is_some_and(|room| constant <= room)
            };
            (flags.contains(needed) || has_room())
                .then(|| (f.make(op, f.ty(value), &[narrow]), constant))
        }
        _ => None,
    }
}

fn split_both(f: &mut Folder, op: Op, parts: [Value; 2], depth: u32) -> Option<(Value, u128)> {
    let splits = parts.map(|part| split_constant(f, part, depth));
    splits[0].or(splits[1])?;
    let [(a, left), (b, right)] = [0, 1].map(|i| splits[i].unwrap_or((parts[i], 0)));
    let constant = match op {
        Op::Add => left.wrapping_add(right),
        _ => left.wrapping_sub(right),
    };
    Some((f.binary(op, a, b), constant))
}
