//! A packed tile's panel: its memory, the loop over blocks that refills it, and the copy into it.

use dialects::{Flags, IntCondition, Op, Type};
use smallvec::smallvec;

use super::{CORNER, Cell, Emitter};
use crate::{
    cfg::Block,
    ir::{Access, Opcode, Value},
    optimize::loops::vectorize::packing::{PANEL_BYTES, Packing},
};

/// A cache line.
const ALIGN_LOG2: u8 = 6;
/// The smallest guard below a stack.
const PAGE_BYTES: i64 = 4096;

#[derive(Clone, Copy)]
pub(super) struct Panel<'a> {
    pub packing: &'a Packing,
    address: Value,
    /// The iterations that it holds are those from `first` up to `end`.
    pub first: Value,
    pub end: Value,
    /// Whether it holds only some at a time.
    pub is_refilled: bool,
    /// Where to go when the nest is done with it.
    pub done: Block,
}

impl<'a> Emitter<'a> {
    /// Whether the loop fits a panel that cannot be refilled, if that is in doubt.
    pub(super) fn panel_suffices(&mut self) -> Option<Value> {
        let (plan, packing) = (self.plan, self.plan.packing.as_ref()?);
        plan.may_outgrow_panel().then(|| {
            let capacity = self
                .b
                .bits(Type::I64, packing.capacity(&plan.nest, plan.tile).into());
            let count = self.count(packing.along);
            let count = self.b.unary(Op::Freeze, count);
            self.b.compare(IntCondition::Ule, count, capacity)
        })
    }

    /// Builds what goes around the nest, which leads on to `exit`. It leaves a block open for the nest.
    pub(super) fn open_panel(&mut self, packing: &'a Packing, exit: Block) -> Panel<'a> {
        let (nest, tile) = (&self.plan.nest, self.plan.tile);
        let (count, zero) = (self.count(packing.along), self.b.int(Type::I64, 0));
        let b = &mut self.b;
        let capacity = b.bits(Type::I64, packing.capacity(nest, tile).into());
        let entries = b.binary(Op::UMin, count, capacity);
        let bytes = b.binary_int(Op::Mul, entries, packing.entry_bytes(nest, tile));
        let token = b.emit(Opcode::SaveStack, Type::I64, &[]);
        let address = b.emit(Opcode::Allocate(ALIGN_LOG2), Type::I64, &[bytes]);
        // From the top down, so that a stack that is too small faults in its guard page.
        let probe = Access {
            volatile: true,
            ..Access::default()
        };
        for page in 1..=(PANEL_BYTES as i64 / PAGE_BYTES).max(1) {
            let below = b.binary_int(Op::Add, bytes, -page * PAGE_BYTES);
            let offset = b.binary_int(Op::SMax, below, 0);
            let (place, byte) = (b.binary(Op::PtrAdd, address, offset), b.int(Type::I8, 0));
            b.store(place, byte, probe);
        }
        let [start, after] = [(); 2].map(|()| b.add_block());
        b.jump(start);
        let mut panel = Panel {
            packing,
            address,
            first: zero,
            end: count,
            is_refilled: packing.is_resumable && packing.may_overflow(nest, tile),
            done: after,
        };
        if panel.is_refilled {
            panel.done = self.b.add_block();
            panel.first = self.b.add_phi(start, Type::I64, &[zero]);
            self.go_to(start);
            let full = self.b.binary(Op::Add, panel.first, capacity);
            panel.end = self.b.binary(Op::UMin, full, count);
            self.go_to(panel.done);
            self.repeat_until(panel.first, [panel.end, count], [start, after]);
        }
        self.go_to(after);
        self.b.emit(Opcode::RestoreStack, Type::VOID, &[token]);
        self.b.jump(exit);
        self.go_to(start);
        panel
    }

    /// Ends a loop whose counter goes on to `next`, unless that is `end`.
    fn repeat_until(
        &mut self,
        counter: Value,
        [next, end]: [Value; 2],
        [header, exit]: [Block; 2],
    ) {
        let repeats = self.b.compare(IntCondition::Ne, next, end);
        self.b.branch(repeats, header, exit);
        self.b.push_operand(counter, next);
        self.mark(self.b.block(), Flags::VECTORIZED);
    }

    /// For the present lanes. It leaves a new block open.
    pub(super) fn fill_panel(&mut self, panel: &Panel) {
        let [body, after] = [(); 2].map(|()| self.b.add_block());
        self.b.jump(body);
        self.go_to(body);
        let counter = self.b.add_phi(body, Type::I64, &[panel.first]);
        self.iterations
            .insert(panel.packing.along, smallvec![counter]);
        for (place, &index) in panel.packing.places.iter().enumerate() {
            for column in 0..self.plan.tile.columns {
                let data = self.load(index, [0, column], None);
                let address = self.in_panel(panel, place, column);
                self.b.store(address, data, Access::default());
            }
        }
        let next = self.b.binary_int(Op::Add, counter, 1);
        self.repeat_until(counter, [next, panel.end], [body, after]);
        self.go_to(after);
    }

    pub(super) fn read_panel(&mut self, panel: &Panel, place: usize, [_, column]: Cell) -> Value {
        let ty = self.across(self.plan.nest.touches[panel.packing.places[place]].ty);
        let address = self.in_panel(panel, place, column);
        self.b.load(ty, address, Access::default())
    }

    fn in_panel(&mut self, panel: &Panel, place: usize, column: u32) -> Value {
        let (nest, tile, packing) = (&self.plan.nest, self.plan.tile, panel.packing);
        let entry = self.iteration(packing.along, CORNER);
        let entry = self.b.binary(Op::Sub, entry, panel.first);
        let travel = self
            .b
            .binary_int(Op::Mul, entry, packing.entry_bytes(nest, tile));
        let start = self.b.binary(Op::PtrAdd, panel.address, travel);
        let across = nest.touches[packing.places[place]].bytes() * i64::from(column * tile.lanes);
        self.b
            .offset(start, packing.offset(nest, tile, place) + across)
    }
}
