//! Moves values into vector registers where one scalar register cannot serve lanes that have parted.

use dialects::{IntCondition, Op, Type};

use super::{Uniformity, Waves};
use crate::{
    cfg::Block,
    ir::{Builder, Function, GpuOp, Opcode, Value},
};

impl Waves {
    pub(super) fn keep_in_lanes(&mut self, function: &mut Function) {
        for position in 0..self.order().len() as u32 {
            let block = self.block_at(position);
            if self.blocks[block].is_gathered {
                let conditions: Vec<Value> = function
                    .phis(block)
                    .filter(|&phi| function.ty(phi) == Type::I1)
                    .collect();
                conditions
                    .into_iter()
                    .for_each(|phi| self.widen_phi(function, block, phi));
                self.set_constants_early(function, block);
            }
        }
        if self.divergent_loops.values().any(|&diverges| diverges) {
            for value in function.values() {
                if self.may_escape(function, value) {
                    self.copy_if_escaping(function, value);
                }
            }
        }
    }

    /// Whether `value` is in a loop, and is used by a phi or in another block.
    fn may_escape(&self, function: &Function, value: Value) -> bool {
        let home = function.block_of(value);
        let is_elsewhere = |user| function.block_of(user) != home || function.is_phi(user);
        home.is_some_and(|home| self.loops.innermost(home).is_some())
            && function.users(value).any(is_elsewhere)
    }

    /// Gives all lanes a phi's constant before they part, so that an empty side need not run.
    fn set_constants_early(&mut self, function: &mut Function, block: Block) {
        let phis: Vec<Value> = function.phis(block).collect();
        for index in 0..function.cfg().predecessors(block).len() {
            let side = function.cfg().predecessors(block)[index];
            let &[fork] = function.cfg().predecessors(side) else {
                continue;
            };
            let branch = function.terminator(fork);
            let diverges = function.opcode(branch) == Opcode::Branch
                && self.values[branch] == Uniformity::Divergent;
            if !diverges
                || function.first(side) != function.last(side)
                || self.loops.innermost(fork) != self.loops.innermost(block)
            {
                continue;
            }
            for &phi in &phis {
                let input = function.operand(phi, index);
                if function.as_constant(input).is_some() {
                    let ty = function.ty(input);
                    let copy = Builder::before(function, branch).emit(
                        Opcode::Gpu(GpuOp::PerLane),
                        ty,
                        &[input],
                    );
                    self.values[copy] = Uniformity::Divergent;
                    function.set_operand(phi, index, copy);
                }
            }
        }
    }

    /// Lanes reach a gathered block one group at a time, so a condition is merged as an integer.
    fn widen_phi(&mut self, function: &mut Function, block: Block, phi: Value) {
        let mut inputs = function.operands(phi).to_vec();
        for (index, input) in inputs.iter_mut().enumerate() {
            let end = function.terminator(function.cfg().predecessors(block)[index]);
            *input = self.widen(&mut Builder::before(function, end), *input);
        }
        let wide = function.add_phi(block, Type::I32, &inputs);
        self.values[wide] = Uniformity::Divergent;
        let condition = self.test(&mut function.builder_after(phi), wide);
        function.replace_uses(phi, condition);
        function.remove(phi);
    }

    /// A copy stands between a divergent loop and each use after it. Even where it needs no code,
    /// it keeps selection from looking through to the loop's scalars.
    fn copy_if_escaping(&mut self, function: &mut Function, value: Value) {
        let place_of = |(user, index): (Value, usize)| {
            let block = function.block_of(user).expect("a user is in a block");
            let is_phi = function.is_phi(user);
            if is_phi {
                function.cfg().predecessors(block)[index]
            } else {
                block
            }
        };
        let placed = function.uses(value).map(|used| (used, place_of(used)));
        let uses: Vec<_> = placed
            .filter(|&(_, block)| self.escapes(function, value, block))
            .collect();
        if uses.is_empty() {
            return;
        }
        let is_condition = function.ty(value) == Type::I1;
        let mut builder = function.builder_after(value);
        let kept = if is_condition {
            self.widen(&mut builder, value)
        } else {
            value
        };
        let copy = builder.emit(Opcode::Gpu(GpuOp::PerLane), builder.ty(kept), &[kept]);
        self.values[copy] = Uniformity::Divergent;
        for ((user, index), block) in uses {
            let anchor = if function.is_phi(user) {
                function.terminator(block)
            } else {
                user
            };
            let seen = if is_condition {
                self.test(&mut Builder::before(function, anchor), copy)
            } else {
                copy
            };
            function.set_operand(user, index, seen);
        }
    }

    fn widen(&mut self, builder: &mut Builder, condition: Value) -> Value {
        if let Some(bit) = builder.as_bits(condition) {
            return builder.bits(Type::I32, bit);
        }
        let wide = builder.emit(Op::ZExt, Type::I32, &[condition]);
        self.values[wide] = Uniformity::Divergent;
        wide
    }

    fn test(&mut self, builder: &mut Builder, wide: Value) -> Value {
        let zero = builder.int(Type::I32, 0);
        let condition = builder.compare(IntCondition::Ne, wide, zero);
        self.values[condition] = Uniformity::Divergent;
        condition
    }
}
