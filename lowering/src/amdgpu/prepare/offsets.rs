//! Moves constants outwards, so that a loop keeps `x` in a register, and not each `x + constant`.

use dialects::{Op, Type};

use crate::ir::{Builder, Function, Opcode, Value, space};

/// Fewer values that differ from one other by a constant are cheaper to keep.
const SMALLEST_FAMILY: u32 = 4;

/// `(x + c) + y` → `(x + y) + c`, and so for `|`. Returns whether anything changed.
pub fn move_outwards(function: &mut Function) -> bool {
    let mut changed = false;
    for root in function.values() {
        let (Some(op @ (Op::Add | Op::Or)), Type::I32) = (function.op(root), function.ty(root))
        else {
            continue;
        };
        let [a, b] = function.operand_array(root);
        let found = [[a, b], [b, a]].into_iter().find_map(|[kept, y]| {
            let [x, constant] = function.matches(kept, op)?;
            let is_relative =
                function.as_bits(constant).is_some() && function.use_count(x) >= SMALLEST_FAMILY;
            let is_shared =
                function.block_of(y).is_some() && function.use_count(y) >= SMALLEST_FAMILY;
            (is_relative && is_shared && function.block_of(kept) != function.block_of(root))
                .then_some([x, y, constant])
        });
        if let Some([x, y, constant]) = found {
            let mut b = Builder::before(function, root);
            let shared = b.binary(op, x, y);
            let moved = b.binary(op, shared, constant);
            function.replace(root, moved);
            changed = true;
        }
    }
    changed
}

/// `(x + c) << n` → `(x << n) + (c << n)`, where that is an address in LDS, or a part of one.
/// Returns whether anything changed.
pub fn scale_constants(function: &mut Function) -> bool {
    let is_local = |function: &Function, user: Value| match function.opcode(user) {
        Opcode::Load(how) | Opcode::Store(how) => how.space == space::LOCAL,
        _ => function.op(user) == Some(Op::PtrAdd),
    };
    let mut changed = false;
    for root in function.values() {
        if let Some([sum, by]) = function.matches(root, Op::Shl)
            && function.ty(root) == Type::I32
            && let sum = function.matches(sum, Op::Trunc).map_or(sum, |[wide]| wide)
            && let Some([x, constant]) = function.matches(sum, Op::Add)
            && [constant, by]
                .iter()
                .all(|&each| function.as_bits(each).is_some())
            && function.use_count(x) >= SMALLEST_FAMILY
            && function.users(root).all(|user| is_local(function, user))
        {
            let mut b = Builder::before(function, root);
            let [shared, offset] = [x, constant].map(|each| {
                let word = b.resize(each, Type::I32, Op::ZExt);
                b.binary(Op::Shl, word, by)
            });
            let moved = b.binary(Op::Add, shared, offset);
            function.replace(root, moved);
            changed = true;
        }
    }
    changed
}
