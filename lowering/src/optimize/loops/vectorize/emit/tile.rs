//! A nest with the original's blocks and branches, each of whose values has a copy for each cell.
//!
//! Between two stores the cells are computed one after another, which keeps few values live.

use dialects::{Flags, IntCondition, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{CORNER, Cell, Emitter, Values, edges::Axis, panels::Panel, project};
use crate::{
    analysis::LoopShape,
    cfg::{Block, Loop},
    ir::{Opcode, Position, Value},
    optimize::loops::{
        detour::Detour,
        vectorize::{plan::Edge, roles::Varies, tiling::Gate, transfers::Transfer},
    },
};

/// A phi of a new loop's header, and what it starts as.
struct Open {
    within: Loop,
    phi: Value,
    start: Value,
    next: Next,
}

enum Next {
    Known(Value),
    /// What this held place has in this cell at the latch.
    Held(usize, Cell),
}

struct Tiler<'e, 'a> {
    e: &'e mut Emitter<'a>,
    axes: SmallVec<[Axis; 2]>,
    panel: Option<Panel<'a>>,
    twins: FxHashMap<Block, Block>,
    /// Where a forward edge to each block now leads: its twin, or a part of a lifted loop before it.
    entrances: FxHashMap<Block, Block>,
    /// The block that each new one stands for, as the source of an edge.
    origins: FxHashMap<Block, Block>,
    open: Vec<Open>,
    /// For each of the plan's held places, what it has in each cell.
    held: Vec<FxHashMap<Cell, Value>>,
}

impl Emitter<'_> {
    pub(super) fn tile(&mut self, [row_edge, lane_edge]: [Edge; 2]) {
        let (plan, top) = (self.plan, self.top);
        let axis = |(id, varies)| {
            let (edge, parts, lanes) = match varies {
                Varies::BY_ROW => (row_edge, plan.tile.rows, 1),
                _ => (lane_edge, plan.tile.columns, plan.tile.lanes),
            };
            Axis {
                id,
                edge,
                parts,
                lanes,
                count: self.count(id),
            }
        };
        let axes: SmallVec<[Axis; 2]> = plan.axes.iter().map(axis).collect();
        let least = Vec::from_iter(axes.iter().map(|axis| (axis.count, axis.fewest())));
        let mut guard = self.guard(&least);
        let gates = Values::from_iter(plan.gates.iter().map(|&gate| self.passes(gate)));
        for holds in gates.into_iter().chain(self.panel_suffices()) {
            guard.require(holds);
        }
        let is_safe = guard.holds(&mut self.b);
        let blocks = self.flow.loops.blocks(top.id);
        let detour = Detour::open(&mut self.b, &top, blocks, is_safe);
        let mut twins = FxHashMap::from_iter(blocks.iter().map(|&b| (b, self.b.add_block())));
        self.go_to(detour.entry);
        let panel = plan
            .packing
            .as_ref()
            .map(|packing| self.open_panel(packing, detour.exit));
        let (entry, exit) = (
            self.b.block(),
            panel.map_or(detour.exit, |panel| panel.done),
        );
        twins.extend([(detour.rejoin, entry), (detour.exit, exit)]);
        let mut tiler = Tiler {
            axes,
            panel,
            origins: twins.iter().map(|(&block, &twin)| (twin, block)).collect(),
            entrances: twins.clone(),
            twins,
            open: Vec::new(),
            held: vec![FxHashMap::default(); plan.held.len()],
            e: self,
        };
        tiler.make_room_for_lift();
        tiler.e.b.jump(tiler.entrances[&top.header]);
        blocks.iter().for_each(|&block| tiler.copy_block(block));
        blocks.iter().for_each(|&block| tiler.fill_phis(block));
    }

    fn passes(&mut self, gate: Gate) -> Value {
        let condition = self.b.operand(self.b.terminator(gate.from), 0);
        let condition = self.b.unary(Op::Freeze, condition);
        let is_inverted = self.b.cfg().successors(gate.from)[0] != gate.to;
        self.b.binary_int(Op::Xor, condition, is_inverted.into())
    }
}

impl Tiler<'_, '_> {
    /// The shape of the original loop that `is_it` accepts.
    fn shape(&self, is_it: impl Fn(&LoopShape) -> bool) -> Option<LoopShape> {
        let mut shapes = self.e.plan.nest.levels.iter().map(|level| level.shape);
        shapes.find(is_it)
    }

    /// The panel, if this loop runs only its iterations at a time.
    fn refilled_along(&self, id: Loop) -> Option<Panel<'_>> {
        self.panel
            .filter(|panel| panel.is_refilled && panel.packing.along == id)
    }

    fn axis(&self, id: Loop) -> Option<Axis> {
        self.axes.iter().copied().find(|axis| axis.id == id)
    }

    fn copy_block(&mut self, block: Block) {
        let (plan, twin) = (self.e.plan, self.twins[&block]);
        // The way round a gate is not copied.
        if self
            .e
            .b
            .cfg()
            .predecessors(self.entrances[&block])
            .is_empty()
        {
            return;
        }
        self.e.b.loc = self.e.b.loc(self.e.b.terminator(block));
        if let Some(over) = self.lifted_over().filter(|over| over.header == block) {
            self.open_lifted(&over);
        }
        self.e.go_to(twin);
        if let Some(shape) = self.loop_in_place(|shape| shape.header == block) {
            self.open_loop(&shape, twin);
        }
        if let Some(shape) = self.shape(|shape| shape.exit == Some(block)) {
            self.release_held(shape.id);
        }
        let mut run = Vec::new();
        let values = self
            .e
            .b
            .instructions(block)
            .filter(|&v| plan.roles.needs(v));
        for value in Vec::from_iter(values) {
            match self.e.b.opcode(value) {
                Opcode::Phi if self.is_copied_phi(value) => {
                    for cell in self.e.cells(plan.roles.varies(value)) {
                        let ty = self.e.type_of_copy(value);
                        let phi = self.e.b.add_phi(twin, ty, &[]);
                        self.e.define(value, cell, phi);
                    }
                }
                Opcode::Store(_) => {
                    self.compute_run(&std::mem::take(&mut run));
                    self.store(value);
                }
                Opcode::Branch => {}
                _ => run.push(value),
            }
        }
        self.compute_run(&run);
        if let Some(shape) = self.shape(|shape| shape.preheader == block)
            && self.entrances[&shape.header] == self.twins[&shape.header]
        {
            self.take_held(shape.id);
        }
        self.terminate(block);
    }

    /// As `shape`, but never the lifted loop, whose blocks now run once.
    fn loop_in_place(&self, is_it: impl Fn(&LoopShape) -> bool) -> Option<LoopShape> {
        self.shape(is_it)
            .filter(|shape| self.lifted_over().is_none() || shape.id != self.e.plan.axes.lanes)
    }

    /// The loop that the lanes' now goes around, if it moves.
    fn lifted_over(&self) -> Option<LoopShape> {
        let axes = self.e.plan.axes;
        let id = if self.panel.is_some() {
            axes.rows
        } else {
            axes.lift
        };
        Some(self.e.plan.nest.level(id?).shape)
    }

    /// Puts a header and a latch for the lifted loop around its old parent.
    fn make_room_for_lift(&mut self) {
        let Some(over) = self.lifted_over() else {
            return;
        };
        let mut sources = self.e.b.cfg().predecessors(over.header).iter().copied();
        let outside = sources
            .find(|&from| from != over.latch)
            .expect("a loop has a way in");
        for (from, to) in [(outside, over.header), (over.latch, exit_of(&over))] {
            let block = self.e.b.add_block();
            self.entrances.insert(to, block);
            self.origins.insert(block, from);
        }
    }

    fn open_lifted(&mut self, over: &LoopShape) {
        let (header, lifted) = (self.entrances[&over.header], self.e.plan.lane_level().shape);
        self.e.go_to(header);
        self.open_loop(&lifted, header);
        if let Some(panel) = &self.panel {
            self.e.fill_panel(panel);
        }
        self.take_held(over.id);
        self.e.b.jump(self.twins[&over.header]);
    }

    fn close_lifted(&mut self, over: &LoopShape) {
        let (exit, id) = (exit_of(over), self.e.plan.axes.lanes);
        self.e.go_to(self.entrances[&exit]);
        self.release_held(over.id);
        self.repeat_axis(id, [self.entrances[&over.header], self.twins[&exit]]);
        self.close_loop(id);
    }

    fn is_copied_phi(&self, value: Value) -> bool {
        let plan = self.e.plan;
        plan.roles.needs(value) && plan.axes.induction(&self.e.b, &plan.nest, value).is_none()
    }

    fn compute_run(&mut self, run: &[Value]) {
        let plan = self.e.plan;
        for cell in self.e.cells(Varies::all()) {
            for &value in run
                .iter()
                .filter(|&&v| project(cell, plan.roles.varies(v)) == cell)
            {
                self.e.b.loc = self.e.b.loc(value);
                let is_load = self.e.b.opcode(value).access().is_some();
                let copy = match is_load.then(|| plan.nest.touch_index(value)).flatten() {
                    None => self.e.compute(value, cell),
                    Some(index) if let Some(held) = self.holder(index) => self.held[held][&cell],
                    Some(index)
                        if let Some(panel) = &self.panel
                            && let Some(place) = panel
                                .packing
                                .place_of(&plan.nest, &plan.nest.touches[index]) =>
                    {
                        self.e.read_panel(panel, place, cell)
                    }
                    Some(index) if plan.moves[index].transfer == Transfer::Transposed => {
                        if let [0, column] = cell {
                            for (row, copy) in (0..).zip(self.e.load_rows(index, column)) {
                                self.e.define(value, [row, column], copy);
                            }
                        }
                        continue;
                    }
                    Some(index) => self.e.load(index, cell, None),
                };
                self.e.define(value, cell, copy);
            }
        }
    }

    fn store(&mut self, value: Value) {
        let (plan, data) = (self.e.plan, self.e.b.operand(value, 1));
        let index = plan.nest.touch_index(value).expect("a store is a touch");
        self.e.b.loc = self.e.b.loc(value);
        let cells = self.e.cells(Varies::all());
        let written = cells.map(|cell| (cell, self.e.wide(data, cell))).collect();
        match self.holder(index) {
            Some(held) => self.held[held] = written,
            None => self.store_cells(index, &written),
        }
    }

    fn store_cells(&mut self, index: usize, written: &FxHashMap<Cell, Value>) {
        let tile = self.e.plan.tile;
        if self.e.plan.moves[index].transfer != Transfer::Transposed {
            // Row by row, so that neighbours can be paired.
            return (self.e.cells(Varies::all()))
                .for_each(|cell| self.e.store(index, cell, written[&cell], None));
        }
        for column in 0..tile.columns {
            let rows = (0..tile.rows).map(|row| written[&[row, column]]);
            self.e.store_transposed(index, column, rows.collect());
        }
    }

    /// The held place that touch number `index` reads or writes.
    fn holder(&self, index: usize) -> Option<usize> {
        let (plan, flow) = (self.e.plan, self.e.flow);
        let touch = &plan.nest.touches[index];
        (plan.held.iter()).position(|held| held.covers(flow, &plan.nest, touch))
    }

    /// Loads the places that are held throughout a loop.
    fn take_held(&mut self, id: Loop) {
        let plan = self.e.plan;
        for (index, held) in plan.held.iter().enumerate().filter(|(_, h)| h.within == id) {
            for column in 0..plan.tile.columns {
                let rows = (0..).zip(self.e.load_rows(held.touch, column));
                self.held[index].extend(rows.map(|(row, value)| ([row, column], value)));
            }
        }
    }

    fn release_held(&mut self, id: Loop) {
        let plan = self.e.plan;
        for (index, held) in plan.held.iter().enumerate().filter(|(_, h)| h.within == id) {
            let written = std::mem::take(&mut self.held[index]);
            // A lifted loop's latch comes to them before the old parent's exit does.
            if !written.is_empty() {
                self.store_cells(held.touch, &written);
            }
        }
    }

    /// Gives the new header a count of iterations, and phis for what is held.
    fn open_loop(&mut self, shape: &LoopShape, header: Block) {
        let (plan, flow) = (self.e.plan, self.e.flow);
        let (within, zero) = (shape.id, self.e.b.int(Type::I64, 0));
        let start = self
            .refilled_along(within)
            .map_or(zero, |panel| panel.first);
        let phi = self.e.b.add_phi(header, Type::I64, &[]);
        let (iterations, next) = match self.axis(within) {
            Some(axis) => self.e.place_tile(&axis, phi),
            None => (smallvec![phi], self.e.b.binary_int(Op::Add, phi, 1)),
        };
        self.e.iterations.insert(within, iterations);
        self.open.push(Open {
            within,
            phi,
            start,
            next: Next::Known(next),
        });
        for (index, held) in plan
            .held
            .iter()
            .enumerate()
            .filter(|_| !plan.axes.contains(within))
        {
            let mut touches = plan.nest.touches.iter();
            let is_used = touches.any(|touch| {
                held.covers(flow, &plan.nest, touch) && flow.loops.contains(within, touch.block)
            });
            if !is_used || !flow.loops.contains(held.within, shape.header) {
                continue;
            }
            for cell in self.e.cells(Varies::all()) {
                let start = self.held[index][&cell];
                let ty = self.e.b.ty(start);
                let phi = self.e.b.add_phi(header, ty, &[]);
                self.held[index].insert(cell, phi);
                self.open.push(Open {
                    within,
                    phi,
                    start,
                    next: Next::Held(index, cell),
                });
            }
        }
    }

    fn terminate(&mut self, block: Block) {
        let (plan, branch) = (self.e.plan, self.e.b.terminator(block));
        let (closed, lanes) = (
            self.loop_in_place(|shape| shape.latch == block),
            &plan.lane_level().shape,
        );
        self.e.b.loc = self.e.b.loc(branch);
        let target = |to: Block| match closed {
            Some(shape) if shape.header == to => self.twins[&to],
            _ => self.entrances[&to],
        };
        let gate = plan.gates.iter().find(|gate| gate.from == block);
        match (closed, self.lifted_over()) {
            (Some(shape), _)
                if plan.axes.contains(shape.id) || self.refilled_along(shape.id).is_some() =>
            {
                self.repeat_axis(shape.id, [shape.header, exit_of(&shape)].map(target));
            }
            (_, Some(_)) if block == lanes.latch => self.e.b.jump(target(exit_of(lanes))),
            _ if let Some(gate) = gate => self.e.b.jump(target(gate.to)),
            _ => {
                let operands = self.e.b.operands(branch).iter();
                let operands: Values = operands.map(|&each| self.e.get(each, CORNER)).collect();
                let successors = self.e.b.cfg().successors(block).iter().copied();
                let (successors, opcode) = (
                    Vec::from_iter(successors.map(target)),
                    self.e.b.opcode(branch),
                );
                self.e.b.terminate(opcode, &operands, &successors);
            }
        }
        if let Some(shape) = closed {
            self.close_loop(shape.id);
        }
        if let Some(over) = self.lifted_over().filter(|over| over.latch == block) {
            self.close_lifted(&over);
        }
    }

    fn repeat_axis(&mut self, id: Loop, [header, exit]: [Block; 2]) {
        let counter = self.open.iter().find(|open| open.within == id);
        let Some(&Next::Known(next)) = counter.map(|open| &open.next) else {
            unreachable!("a loop's first phi counts")
        };
        let (condition, end) = match (self.axis(id), self.panel) {
            (Some(axis), _) => (IntCondition::Ult, axis.count),
            (None, panel) => (
                IntCondition::Ne,
                panel.expect("only a panel splits a loop").end,
            ),
        };
        let repeats = self.e.b.compare(condition, next, end);
        self.e.b.branch(repeats, header, exit);
    }

    /// In the new latch, once that has its branch.
    fn close_loop(&mut self, id: Loop) {
        self.e.mark(self.e.b.block(), Flags::VECTORIZED);
        // Blocks are copied in order, so a header's first edge is the one from outside.
        for open in self.open.extract_if(.., |open| open.within == id) {
            let next = match open.next {
                Next::Known(next) => next,
                Next::Held(index, cell) => self.held[index][&cell],
            };
            self.e.b.set_operands(open.phi, &[open.start, next]);
        }
    }

    /// Where a counter that begins at `start` takes up again for a new panel.
    fn resumed(&mut self, phi: Value, start: Value, cell: Cell) -> Option<Value> {
        let panel = self.panel.filter(|panel| panel.is_refilled)?;
        let mut counters = self
            .e
            .plan
            .nest
            .level(panel.packing.along)
            .inductions
            .iter();
        let counter = counters.find(|each| (each.phi, each.start) == (phi, start))?;
        Some(
            self.e
                .advance(counter, self.e.b.ty(phi), panel.first, cell)
                .0,
        )
    }

    fn fill_phis(&mut self, block: Block) {
        let phis = Vec::from_iter(self.e.b.phis(block).filter(|&phi| self.is_copied_phi(phi)));
        for from in self.e.b.cfg().predecessors(self.twins[&block]).to_vec() {
            self.e.b.position = Position::Before(self.e.b.terminator(from));
            for &phi in &phis {
                let incoming = self.e.b.incoming(phi, self.origins[&from]);
                for cell in self.e.cells(self.e.plan.roles.varies(phi)) {
                    let resumed = self.resumed(phi, incoming, cell);
                    let (copy, input) = (
                        self.e.get(phi, cell),
                        resumed.unwrap_or_else(|| self.e.input(phi, incoming, cell)),
                    );
                    self.e.b.push_operand(copy, input);
                }
            }
        }
    }
}

fn exit_of(shape: &LoopShape) -> Block {
    shape.exit.expect("each loop of a nest has an exit")
}
