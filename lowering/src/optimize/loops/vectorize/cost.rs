//! Estimates a nest's cycles for any tile, from one count of its instructions.
//!
//! An iteration takes as long as its instructions need to issue, or as its longest carried chain.

use dialects::{Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    carried::Carried,
    nest::{Level, Touch},
    packing::Packing,
    plan::{Planner, Tile},
    roles::{Axes, Roles, Varies},
    transfers::{Held, Move, Shield, Transfer},
};
use crate::{
    analysis::data_of,
    ir::{Opcode, Value},
    optimize::{lane_costs::LaneCosts, size::masked_size},
};

/// The instructions that start in a cycle, as arithmetic sustains it.
const ISSUED: f32 = 3.0;
/// A loop's counter, test and branch.
const LOOP_CONTROL: f32 = 2.0;
/// What places a tile whose columns may fold, and each of those.
const FOLDING: f32 = 3.0;
/// In instructions: a branch on data, with its share of mispredictions.
const DATA_BRANCH: u32 = 6;
/// In instructions: moving a lane there.
const TO_INTEGER_REGISTER: u32 = 3;
/// The cycles from a store to a load of what it wrote.
const STORE_TO_LOAD: u32 = 6;
/// The chain of a loop this short overlaps the next one's.
const SHORT_LOOP: u64 = 4;

/// A number for each combination of `Varies`.
#[derive(Clone, Copy, Default)]
pub(super) struct ByRole([u32; 4]);

impl ByRole {
    fn add(&mut self, varies: Varies, count: u32) {
        self.0[usize::from(varies.bits())] += count;
    }

    pub fn in_tile(self, tile: Tile) -> u32 {
        let [once, by_row, by_lane, by_both] = self.0;
        once + by_row * tile.rows + (by_lane + by_both * tile.rows) * tile.columns
    }

    /// Those live at once, when a tile is computed row after row.
    fn along_a_row(self, tile: Tile) -> u32 {
        let [once, by_row, by_lane, _] = self.0;
        once.min(2) + by_row.min(1) + by_lane.min(2) * tile.columns * u32::from(tile.rows > 1)
    }
}

/// One loop's own blocks.
#[derive(Default)]
struct Tally {
    work: ByRole,
    /// What fills a panel, once for all rows.
    packing: ByRole,
    /// The cycles of the longest carried chain.
    chain: u32,
    /// Vector registers, or scalar floats, that are carried round, and that are loaded.
    carried: ByRole,
    loaded: ByRole,
    /// Integer registers: addresses, and scalar integers that are carried round.
    integers: ByRole,
}

/// A nest with a number of lanes, and a way to make each access.
#[derive(Clone, Copy)]
pub(super) struct Variant<'a> {
    pub roles: &'a Roles,
    pub axes: Axes,
    pub lanes: u32,
    pub moves: &'a [Move],
    pub held: &'a [Held],
    pub carried: &'a Carried,
    pub packing: Option<&'a Packing>,
}

pub(super) struct Costs<'a> {
    planner: &'a Planner<'a>,
    axes: Axes,
    /// For each of the nest's levels.
    tallies: SmallVec<[Tally; 4]>,
}

impl<'a> Costs<'a> {
    pub fn new(planner: &'a Planner<'a>, variant: &Variant) -> Self {
        let counter = Counter {
            planner,
            variant,
            lanes: planner.lane_costs(),
        };
        Self {
            planner,
            axes: variant.axes,
            tallies: (planner.nest.levels.iter().map(|level| counter.tally(level))).collect(),
        }
    }

    /// The cycles of one iteration of the nest's innermost loop, with one row and one column.
    pub fn iteration(&self) -> f32 {
        self.tallies[0].cycles(Tile::SCALAR)
    }

    /// The cycles of the whole nest. A tile that hangs over an edge costs as much as any.
    pub fn cycles(&self, tile: Tile, columns_fold: bool) -> f32 {
        let (nest, loops) = (self.planner.nest, &self.planner.flow.loops);
        let trips = |level: &Level| {
            let extent = match level.shape.id {
                id if id == self.axes.lanes => tile.columns * tile.lanes,
                id if Some(id) == self.axes.rows => tile.rows,
                _ => return level.likely_trips(),
            } as f32;
            match level.constant_count() {
                Some(_) => (level.likely_trips() / extent).ceil(),
                None => (level.likely_trips() + (extent - 1.0) / 2.0) / extent,
            }
        };
        let each = nest.levels.iter().zip(&self.tallies).map(|(level, tally)| {
            let around = nest.levels.iter();
            let is_lifted_over = self.axes.lift == Some(level.shape.id);
            let around = around.filter(|outer| {
                loops.contains(outer.shape.id, level.shape.header)
                    || is_lifted_over && outer.shape.id == self.axes.lanes
            });
            let packing = tally.packing.in_tile(tile) as f32 / ISSUED;
            let rows = self.axes.rows.map_or(1.0, |id| trips(nest.level(id)));
            let folds = columns_fold && level.shape.id == self.axes.lanes && tile.lanes > 1;
            let folding = if folds {
                FOLDING * (1 + tile.columns) as f32 / ISSUED
            } else {
                0.0
            };
            around.map(trips).product::<f32>() * (tally.cycles(tile) + packing / rows + folding)
        });
        each.sum()
    }

    /// The instructions that the tile becomes.
    pub fn size(&self, tile: Tile) -> u32 {
        self.tallies
            .iter()
            .map(|each| each.work.in_tile(tile))
            .sum()
    }

    pub fn fits_registers(&self, tile: Tile) -> bool {
        let limits = self.planner.context.target.tuning().limits();
        self.tallies.iter().all(|tally| {
            let vectors = tally.carried.in_tile(tile) + tally.loaded.along_a_row(tile) + 1;
            let integers = tally.integers.in_tile(tile) + 3;
            vectors <= limits.vector_registers.min(32) && integers <= limits.integer_registers
        })
    }
}

impl Tally {
    fn cycles(&self, tile: Tile) -> f32 {
        ((self.work.in_tile(tile) as f32 + LOOP_CONTROL) / ISSUED).max(self.chain as f32)
    }
}

struct Counter<'a> {
    planner: &'a Planner<'a>,
    variant: &'a Variant<'a>,
    lanes: LaneCosts<'a>,
}

impl Counter<'_> {
    fn tally(&self, level: &Level) -> Tally {
        let (Planner { function, flow, .. }, nest) = (*self.planner, self.planner.nest);
        let Variant { roles, carried, .. } = *self.variant;
        let is_innermost = !flow.loops.has_inner_loop(level.shape.id);
        let (axes, tuning) = (self.variant.axes, self.planner.context.target.tuning());
        let is_lifted = axes.lift.is_some() && level.shape.id == axes.lanes;
        // The loop that is innermost in the tile, if these blocks are in it.
        let reducing = match axes.lift {
            Some(over) if is_lifted && is_innermost || over == level.shape.id => Some(over),
            _ => (is_innermost && !axes.contains(level.shape.id)).then_some(level.shape.id),
        };
        let mut tally = Tally::default();
        let mut streams = SmallVec::<[Option<usize>; 8]>::new();
        let mut kept = SmallVec::<[Value; 4]>::new();
        let blocks = level.shape.own_blocks(flow);
        let values = blocks.flat_map(|block| function.instructions(block));
        // `LOOP_CONTROL` covers these, whether or not the tile keeps the loop's own.
        let branch = function.terminator(level.shape.latch);
        let is_control = |value| {
            value == branch
                || function.operands(branch).contains(&value)
                || !roles.varies(value).contains(Varies::BY_LANE)
                    && level.inductions.iter().any(|each| each.next == value)
        };
        for value in values.filter(|&value| roles.needs(value) && !is_control(value)) {
            let varies = roles.varies(value);
            let is_serial = carried.serial.contains(&value);
            let lanes = match varies.contains(Varies::BY_LANE) && !is_serial {
                true => self.variant.lanes,
                false => 1,
            };
            let size = self
                .lanes
                .registers(function.ty(data_of(function, value)), lanes);
            let sum = carried
                .sums
                .iter()
                .find(|sum| lanes > 1 && sum.absorbed.contains(&value));
            if is_innermost && !is_lifted && lanes > 1 {
                self.note_row_splats(level, value, &mut kept);
            }
            let work = match function.opcode(value) {
                _ if let Some(sum) = sum => {
                    u32::from(value == sum.next)
                        * sum.cost
                        * self.lanes.registers(sum.narrow, lanes)
                }
                Opcode::Pure(op) if is_serial => {
                    self.variant.lanes * (self.lanes.op(op, value, 1) + self.extractions(value))
                }
                Opcode::Pure(op) => self.lanes.op(op, value, lanes),
                Opcode::Branch if self.variant.lanes == 1 && !varies.is_empty() => DATA_BRANCH,
                Opcode::Branch => u32::from(nest.levels.len() == 1),
                Opcode::Phi if function.block_of(value) != Some(level.shape.header) => {
                    size * u32::from(lanes > 1)
                }
                Opcode::Phi if level.induction(function, value).is_some() => {
                    2 * size * u32::from(lanes > 1)
                }
                Opcode::Phi if lanes == 1 && !function.ty(value).is_float() => {
                    tally.integers.add(varies, 1);
                    0
                }
                Opcode::Phi => {
                    tally.carried.add(varies, size);
                    0
                }
                _ => {
                    let index = nest.touch_index(value).expect("all else is an access");
                    let touch = &nest.touches[index];
                    if (self.variant.held.iter()).any(|held| held.covers(flow, nest, touch)) {
                        if is_lifted && touch.is_store {
                            tally.carried.add(varies, size);
                            tally.chain = tuning.latency(Op::FAdd, touch.ty).max(1);
                        }
                        continue;
                    }
                    if is_innermost && !touch.is_store {
                        tally.loaded.add(varies, size);
                    }
                    let cost = match is_serial {
                        true => self.variant.lanes * (1 + self.extractions(value)),
                        false => self.access(touch, self.variant.moves[index], lanes),
                    };
                    if self
                        .variant
                        .packing
                        .is_some_and(|packing| packing.place_of(nest, touch).is_some())
                    {
                        tally.packing.add(varies, cost + size);
                        tally.work.add(varies, size);
                        continue;
                    }
                    let moving = nest.stream_of(touch).and_then(|each| each.step(reducing?));
                    if moving.is_some() && !streams.contains(&touch.stream) {
                        streams.push(touch.stream);
                        tally.integers.add(varies, 1);
                    }
                    cost
                }
            };
            tally.work.add(varies, work);
        }
        tally.carried.add(Varies::BY_ROW, kept.len() as u32);
        if self.variant.lanes > 1 {
            let insertions = carried.handed_on.len() as u32 * self.variant.lanes;
            tally.work.add(Varies::BY_LANE, 3 * insertions / 2);
            let ranks = self.lanes.registers(Type::I32, self.variant.lanes);
            tally.work.add(
                Varies::BY_LANE,
                carried.searches.len() as u32 * (2 + 2 * ranks),
            );
        }
        if is_innermost && level.constant_count().is_none_or(|n| n > SHORT_LOOP) {
            tally.chain = tally.chain.max(self.chain(level));
        }
        tally
    }

    /// Lists the operands that each row computes ahead of a loop, and so keeps in vectors throughout.
    fn note_row_splats(&self, level: &Level, user: Value, kept: &mut SmallVec<[Value; 4]>) {
        let Planner { function, flow, .. } = *self.planner;
        for &input in function.operands(user) {
            if function.op(user).is_some()
                && self.variant.roles.varies(input) == Varies::BY_ROW
                && !level.shape.defines(function, flow, input)
                && !kept.contains(&input)
            {
                kept.push(input);
            }
        }
    }

    /// What it takes to give a link of the chain one lane of each vector that it reads.
    fn extractions(&self, link: Value) -> u32 {
        let (
            function,
            Variant {
                roles,
                carried,
                lanes,
                ..
            },
        ) = (self.planner.function, *self.variant);
        let is_vector = |input: &&Value| {
            lanes > 1
                && roles.varies(**input).contains(Varies::BY_LANE)
                && !carried.serial.contains(input)
        };
        let is_even = self
            .planner
            .nest
            .touch(link)
            .is_some_and(|touch| touch.stream.is_some());
        let inputs = function.operands(link)[is_even.into()..]
            .iter()
            .filter(is_vector);
        inputs
            .map(|&input| {
                if function.ty(input).is_float() {
                    1
                } else {
                    TO_INTEGER_REGISTER
                }
            })
            .sum()
    }

    fn chain(&self, level: &Level) -> u32 {
        let Planner { function, flow, .. } = *self.planner;
        let Variant { carried, lanes, .. } = *self.variant;
        let tuning = self.planner.context.target.tuning();
        // Unrolling splits the chains that may be regrouped.
        let is_free =
            |phi: &Value| carried.delayed.contains(phi) || carried.accumulator(*phi).is_some();
        let phis = || level.carried(function).filter(|phi| !is_free(phi));
        let mut depths: FxHashMap<Value, u32> = phis()
            .chain(carried.revisited.iter().copied())
            .map(|start| (start, 0))
            .collect();
        if depths.is_empty() {
            return 0;
        }
        let blocks = level.shape.own_blocks(flow);
        for value in blocks.flat_map(|block| function.instructions(block)) {
            let inputs = function.operands(value).iter();
            if let Some(&depth) = inputs.filter_map(|input| depths.get(input)).max() {
                let own =
                    (function.op(value)).map_or(0, |op| tuning.latency(op, function.ty(value)));
                depths.entry(value).or_insert(depth + own);
            }
        }
        let ends = phis().filter_map(|phi| depths.get(&function.incoming(phi, level.shape.latch)));
        let repeats = if carried.serial.is_empty() { 1 } else { lanes };
        let nest = self.planner.nest;
        let stores = nest.touches.iter().filter(|touch| touch.is_store);
        // Within a vector each lane takes the stored value from its register, as a lone store's
        // loads always can.
        let delay = STORE_TO_LOAD * u32::from(stores.clone().count() > 1);
        let is_link = |store: &&Touch| {
            let mut loads = carried
                .revisited
                .iter()
                .filter_map(|&load| nest.touch(load));
            loads.any(|load| load.stream == store.stream)
        };
        let through_memory = (stores.filter(is_link))
            .filter_map(|store| depths.get(&store.value))
            .map(|depth| depth * repeats + delay);
        ends.map(|depth| depth * repeats)
            .chain(through_memory)
            .max()
            .unwrap_or(0)
    }

    fn access(&self, touch: &Touch, how: Move, lanes: u32) -> u32 {
        let (size, tuning) = (
            self.lanes.registers(touch.ty, lanes),
            self.planner.context.target.tuning(),
        );
        let fills_register = touch.ty.bits() * lanes >= tuning.limits().vector_bits;
        let plain = match how.transfer {
            _ if lanes == 1 => return 1,
            Transfer::Deferred => 0,
            Transfer::InOrder => lanes,
            Transfer::Scalar | Transfer::Whole => size,
            Transfer::Reversed => 2 * size,
            Transfer::Interleaved { fields, .. }
                if fills_register && tuning.moves_records(fields) =>
            {
                2 * size
            }
            Transfer::Interleaved { fields, .. } => size * (1 + fields),
            Transfer::Transposed => size * (1 + lanes.ilog2()),
            Transfer::Apart => 5 * lanes / 2,
            Transfer::Gathered if touch.bytes() < 4 || touch.is_store => 5 * lanes,
            Transfer::Gathered => 3 * lanes,
        };
        match how.shield {
            Shield::None => plain,
            Shield::Blend => 3 * plain,
            // Without the instruction, each lane has a branch.
            Shield::Mask => plain + 2 * masked_size(touch.ty.vector(lanes), tuning.limits()),
        }
    }
}
