//! A buffer's descriptor is in scalar registers. Where lanes may have different ones, a loop serves
//! in each round the lanes that agree with the first that is left.

use dialects::{IntCondition, Op, Type};

use super::{Uniformity, Waves};
use crate::ir::{Builder, Function, GpuOp, Opcode, Position, Value};

const SCALAR_OPERANDS: [usize; 5] = [0, 1, 2, 3, GpuOp::WAVE_OFFSET];

/// Returns whether it added any loop.
pub fn take_in_turns(function: &mut Function, waves: &Waves) -> bool {
    let differing = |access: Value| {
        let block = function.block_of(access)?;
        matches!(function.opcode(access), Opcode::Gpu(op) if op.accesses_buffer()).then_some(())?;
        let differs = |&index: &usize| {
            let word = function.operand(access, index);
            waves.uniformity(word) == Uniformity::Divergent || waves.escapes(function, word, block)
        };
        let indices: Vec<usize> = SCALAR_OPERANDS.into_iter().filter(differs).collect();
        (!indices.is_empty()).then_some((access, indices))
    };
    let accesses: Vec<_> = function.values().filter_map(differing).collect();
    for (access, indices) in &accesses {
        repeat(&mut Builder::before(function, *access), *access, indices);
    }
    !accesses.is_empty()
}

fn repeat(b: &mut Builder, access: Value, differing: &[usize]) {
    let (block, [head, body, latch, rest]) = (b.block(), [(); 4].map(|()| b.add_block()));
    b.move_tail(access, rest);
    b.position = Position::End(block);
    b.jump(head);

    b.position = Position::End(head);
    let mut agrees = None;
    for &index in differing {
        let own = b.operand(access, index);
        let first = b.emit(Opcode::Gpu(GpuOp::ReadFirstLane), Type::I32, &[own]);
        let same = b.compare(IntCondition::Eq, own, first);
        agrees = Some(agrees.map_or(same, |others| b.binary(Op::And, others, same)));
        b.set_operand(access, index, first);
    }
    let agrees = agrees.expect("some word differs");
    b.branch(agrees, body, latch);

    let is_word = |b: &Builder, user| matches!(b.opcode(user), Opcode::Gpu(GpuOp::Word(_)));
    let mut results: Vec<Value> = b.users(access).filter(|&user| is_word(b, user)).collect();
    for &value in [access].iter().chain(&results) {
        b.place(value, Position::End(body));
    }
    b.position = Position::End(body);
    b.jump(latch);

    if results.is_empty() && b.use_count(access) > 0 {
        results.push(access);
    }
    for result in results {
        let (ty, from_body) = (b.ty(result), b.cfg().predecessor_index(body, latch));
        let nothing = b.undefined(ty);
        let merged = b.add_phi(latch, ty, &[nothing; 2]);
        b.replace_uses(result, merged);
        b.set_operand(merged, from_body, result);
    }
    b.position = Position::End(latch);
    b.branch(agrees, rest, head);
}
