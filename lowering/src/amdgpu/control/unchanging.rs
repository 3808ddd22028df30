//! The memory that scalar loads may read. Their cache never sees a kernel's own stores.

use cranelift_entity::SecondaryMap;

use super::Waves;
use crate::{
    analysis::Object,
    ir::{Access, Function, GpuOp, Opcode, Scope, Symbols, Value, space},
};

/// More written objects than this are taken for one unknown object.
const MOST_OBJECTS: usize = 16;

pub(super) struct Unchanging<'a> {
    symbols: &'a Symbols,
    /// Each written object, with the first time at which it may have changed.
    first_writes: Vec<(Object, u32)>,
    /// When each load runs, counted in instructions.
    times: SecondaryMap<Value, u32>,
}

impl<'a> Unchanging<'a> {
    pub fn new(function: &Function, symbols: &'a Symbols, waves: &Waves) -> Self {
        let mut this = Self {
            symbols,
            first_writes: Vec::new(),
            times: function.value_table(),
        };
        let (mut now, mut outside_loops) = (0, 0);
        for &block in waves.order() {
            let is_looping = waves.loops.depth(block) > 0;
            for value in function.instructions(block) {
                now += 1;
                // In a loop, a write precedes the next round's loads.
                outside_loops = if is_looping { outside_loops } else { now };
                if matches!(function.opcode(value), Opcode::Load(_)) {
                    this.times[value] = now;
                }
                if let Some(object) = this.written_by(function, value)
                    && this.first_writes.iter().all(|&(known, _)| known != object)
                {
                    this.first_writes.push((object, outside_loops));
                }
            }
        }
        this
    }

    pub fn allows_scalar_load(&self, function: &Function, load: Value) -> bool {
        let Opcode::Load(access) = function.opcode(load) else {
            return false;
        };
        let fits = matches!(function.ty(load).bytes(), 4 | 8 | 16) && access.align_log2 >= 2;
        let object = Object::of(function, function.operand(load, 0));
        let is_constant =
            matches!(object, Object::Symbol(symbol) if self.symbols[symbol].is_constant);
        let is_written = |&(written, time): &(Object, u32)| {
            time < self.times[load] && written.may_overlap(object)
        };
        let is_unwritten =
            function.attributes.kernel.is_some() && !self.first_writes.iter().any(is_written);
        fits && access.is_plain()
            && (access.space == space::CONSTANT
                || access.space == space::GLOBAL && (is_constant || is_unwritten))
    }

    /// Whether the kernel may write, at any time, where `load` reads.
    pub fn may_be_overwritten(&self, function: &Function, load: Value) -> bool {
        let object = Object::of(function, function.operand(load, 0));
        let is_global = |access: Access| access.space == space::GLOBAL;
        function.opcode(load).access().is_some_and(is_global)
            && !matches!(object, Object::Symbol(symbol) if self.symbols[symbol].is_constant)
            && (self.first_writes.iter()).any(|&(written, _)| written.may_overlap(object))
    }

    fn written_by(&self, function: &Function, value: Value) -> Option<Object> {
        match function.opcode(value) {
            Opcode::Load(access) if access.is_plain() => None,
            Opcode::Store(access) if matches!(access.space, space::LOCAL | space::PRIVATE) => None,
            Opcode::Store(_) if self.first_writes.len() < MOST_OBJECTS => {
                Some(Object::of(function, function.operand(value, 0)))
            }
            Opcode::Fence(_, scope) if scope < Scope::Workgroup => None,
            Opcode::Gpu(op) => (op.writes_buffer() || op == GpuOp::Wait).then_some(Object::Unknown),
            // A fence lets other waves' stores through.
            opcode => (opcode.access().is_some()
                || matches!(opcode, Opcode::Call(_) | Opcode::Fence(..)))
            .then_some(Object::Unknown),
        }
    }
}
