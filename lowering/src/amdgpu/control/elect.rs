//! One atomic addition for a wave whose lanes all add the same number at the same address.

use dialects::{IntCondition, Op, Type};

use super::{Uniformity, Waves};
use crate::{
    amdgpu::chip::Chip,
    ir::{AtomicOp, Builder, Function, GpuOp, Opcode, Ordering, Position, Value, space},
};

/// Returns whether anything changed.
pub fn add_in_one_lane(function: &mut Function, waves: &Waves, chip: Chip) -> bool {
    let is_shared = |&update: &Value| match function.opcode(update) {
        Opcode::Atomic(AtomicOp::Add | AtomicOp::Sub, access) => {
            let block = function.block_of(update).expect("it is in a block");
            let is_uniform = |&operand: &Value| {
                waves.uniformity(operand) != Uniformity::Divergent
                    && !waves.escapes(function, operand, block)
            };
            function.ty(update) == Type::I32
                && !access.volatile
                && access.ordering == Ordering::Relaxed
                && matches!(access.space, space::GLOBAL | space::LOCAL)
                && function.operands(update).iter().all(is_uniform)
        }
        _ => false,
    };
    let mut updates = Vec::new();
    for block in function.blocks() {
        updates.extend(function.instructions(block).filter(is_shared));
    }
    // Each block is split from its end backwards.
    updates
        .iter()
        .rev()
        .for_each(|&update| elect(function, update, chip));
    !updates.is_empty()
}

fn elect(function: &mut Function, update: Value, chip: Chip) {
    let (loc, amount) = (function.loc(update), function.operand(update, 1));
    let mut b = Builder::before(function, update);
    let (head, all) = (b.block(), b.bits(Type::I1, 1));
    let active = b.emit(
        Opcode::Gpu(GpuOp::Ballot),
        Type::int(chip.wave_size()),
        &[all],
    );
    let zero = b.int(Type::I32, 0);
    let (mut rank, mut count) = (zero, None);
    let halves = [(0, GpuOp::CountLowLanes), (32, GpuOp::CountHighLanes)];
    for (shift, counter) in halves.into_iter().take(chip.by_wave(1, 2)) {
        let moved = if shift == 0 {
            active
        } else {
            b.binary_int(Op::LShr, active, shift)
        };
        let half = b.resize(moved, Type::I32, Op::ZExt);
        rank = b.emit(Opcode::Gpu(counter), Type::I32, &[half, rank]);
        let own = b.unary(Op::Ctpop, half);
        count = Some(count.map_or(own, |earlier| b.binary(Op::Add, earlier, own)));
    }
    let total = b.binary(Op::Mul, count.expect("a wave has lanes"), amount);
    let is_first = b.compare(IntCondition::Eq, rank, zero);

    let [alone, after] = [(); 2].map(|()| function.add_block());
    function.move_tail(function.next(update).expect("a terminator follows"), after);
    function.place(update, Position::End(alone));
    function.set_operand(update, 1, total);
    Builder::new(function, Position::End(head), loc).branch(is_first, alone, after);
    Builder::new(function, Position::End(alone), loc).jump(after);
    if function.use_count(update) > 0 {
        // Each lane sees what it would have if the lanes had gone in order.
        let is_sum = matches!(function.opcode(update), Opcode::Atomic(AtomicOp::Add, _));
        let joined = function.add_phi(after, Type::I32, &[zero, zero]);
        let mut b = function.builder_after(joined);
        let first = b.emit(Opcode::Gpu(GpuOp::ReadFirstLane), Type::I32, &[joined]);
        let earlier = b.binary(Op::Mul, rank, amount);
        let old = b.binary(if is_sum { Op::Add } else { Op::Sub }, first, earlier);
        function.replace_uses(update, old);
        function.set_operand(joined, 1, update);
    }
}
