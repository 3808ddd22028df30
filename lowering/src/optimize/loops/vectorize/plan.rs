//! Chooses what a nest becomes.

use std::rc::Rc;

use dialects::{Flags, Op, Type};

use super::{
    Obstacle,
    carried::Carried,
    cost::{Costs, Variant},
    dependence::{self, Check},
    nest::{Level, Nest, Touch},
    roles::{Axes, Lift, Roles, Varies},
    transfers::{Held, MOST_FIELDS, Move, Shield, Transfer, Transfers},
};
use crate::{
    analysis::{Flow, data_of, may_trap},
    cfg::Loop,
    ir::{Function, Opcode, Value},
    optimize::Context,
};

/// A plan must take at most this share of the time, since the estimates are rough.
const WORTHWHILE: f32 = 0.85;
/// A larger tile must take at most this share of a smaller one's time.
const WORTH_MORE_CODE: f32 = 0.96;
/// The cycles of a test at run time, and of joining one accumulator's lanes.
const CHECK_CYCLES: f32 = 2.0;
const JOIN_CYCLES: f32 = 6.0;
/// Those of a tail's mask, and of its load from a store that it half overlaps.
const TAIL_CYCLES: f32 = 10.0;
/// With more accesses that go a lane at a time, each must feed this many simple instructions.
const FEW_ACCESSES: usize = 3;
const WORK_FOR_EACH_LANE: usize = 12;
const MOST_TILE_INSTRUCTIONS: u32 = 320;
const ROWS: [u32; 7] = [1, 2, 3, 4, 5, 6, 8];
const COLUMNS: [u32; 6] = [1, 2, 3, 4, 6, 8];

/// The iterations that run in step: `rows` of one loop, by `columns` vectors of the other.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub rows: u32,
    pub columns: u32,
    pub lanes: u32,
}

impl Tile {
    pub const SCALAR: Self = Self {
        rows: 1,
        columns: 1,
        lanes: 1,
    };
}

/// What a tile does at the end of an axis. It repeats iterations, and needs no remainder loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edge {
    /// The count is a multiple of the tile's extent.
    Exact,
    /// The last tile moves back, over the one before. The nest must not read what it writes.
    Shifted,
    /// The last tile's parts move back over each other. They run in step, so they all load the
    /// old value, and all store the same new one.
    Folded,
}

pub(super) struct Plan {
    pub nest: Rc<Nest>,
    pub roles: Rc<Roles>,
    pub axes: Axes,
    pub tile: Tile,
    /// For each of the nest's touches.
    pub moves: Vec<Move>,
    pub checks: Vec<Check>,
    pub held: Vec<Held>,
    pub carried: Carried,
    /// For the rows and the lanes of a tile. A lone innermost loop has a remainder instead.
    pub edges: Option<[Edge; 2]>,
    /// Whether that remainder is one more vector, which overlaps the last and masks what is done.
    pub has_tail: bool,
    /// The cycles saved each time that the nest runs.
    pub saving: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Planner<'a> {
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub context: &'a Context<'a>,
    pub nest: &'a Rc<Nest>,
}

impl Planner<'_> {
    /// For a nest of one loop.
    pub fn innermost(&self) -> Result<Plan, Obstacle> {
        let (function, flow, nest) = (self.function, self.flow, self.nest);
        let level = nest.top();
        level.count.as_ref().ok_or(Obstacle::Uncounted)?;
        if self.is_too_scattered() {
            return Err(Obstacle::Scattered);
        }
        let carried = Carried::of(function, flow, nest, self.context.target.tuning())?;
        let axes = Axes {
            rows: None,
            lanes: level.shape.id,
            lift: None,
        };
        let roles = Roles::new(function, flow, nest, axes);
        if (nest.body.iter()).any(|&value| roles.needs(value) && self.may_trap_unasked(value)) {
            return Err(Obstacle::Conditional);
        }
        let moves = self.transfers(&roles, axes).of_innermost()?;
        let iteration = |lanes| {
            let variant = Variant {
                roles: &roles,
                axes,
                lanes,
                moves: &moves,
                held: &[],
                carried: &carried,
            };
            Costs::new(self, &variant).iteration()
        };
        let is_parallel = (level.inductions.iter())
            .any(|each| function.flags(each.phi).contains(Flags::PARALLEL));
        let (trips, scalar) = (level.likely_trips(), iteration(1));
        let mut best = Err(match carried.lacks_reassoc {
            true => Obstacle::StrictOrder,
            false if carried.serial.is_empty() => Obstacle::NoGain,
            false => Obstacle::Recurrence,
        });
        let may_redo = self.may_redo_iterations(&roles, &moves, &carried);
        let mut least = trips * scalar * WORTHWHILE;
        for lanes in self.widths(&roles) {
            let checks = match dependence::of_innermost(nest, &moves, lanes, is_parallel) {
                Ok(checks) => checks,
                Err(why) => {
                    best = best.or(Err(why));
                    break;
                }
            };
            let left =
                (level.constant_count()).map_or(lanes / 2, |n| (n % u64::from(lanes)) as u32);
            let (turn, rest) = (iteration(lanes), left as f32 * scalar);
            let tail = if may_redo { turn + TAIL_CYCLES } else { rest };
            let cycles = (trips - left as f32) / lanes as f32 * turn
                + rest.min(tail)
                + checks.len() as f32 * CHECK_CYCLES
                + carried.accumulators.len() as f32 * JOIN_CYCLES;
            if cycles < least {
                (least, best) = (cycles, Ok((lanes, checks, tail < rest)));
            }
        }
        let (lanes, checks, has_tail) = best?;
        Ok(Plan {
            nest: nest.clone(),
            roles: Rc::new(roles),
            axes,
            tile: Tile {
                lanes,
                ..Tile::SCALAR
            },
            moves,
            checks,
            held: Vec::new(),
            carried,
            edges: None,
            has_tail,
            saving: trips * scalar - least,
        })
    }

    /// Whether a long body would mostly move single lanes. That multiplies its size, and so must
    /// gain more than an estimate can miss by.
    fn is_too_scattered(&self) -> bool {
        let (function, nest, tuning) = (self.function, self.nest, self.context.target.tuning());
        let id = nest.top().shape.id;
        let is_apart = |touch: &&Touch| {
            let step = nest.stream_of(touch).map(|stream| stream.constant_step(id));
            step.is_some_and(|step| {
                step.is_none_or(|step| step.abs() > MOST_FIELDS * touch.bytes())
            })
        };
        let apart = nest.touches.iter().filter(is_apart).count();
        let weight = |&value: &Value| match function.op(value) {
            None | Some(Op::PtrAdd) => 0,
            Some(op) => (tuning.latency(op, function.ty(value)) as usize / 3).max(1),
        };
        apart > FEW_ACCESSES.max(nest.touches.len() * 3 / 4)
            && nest.body.iter().map(weight).sum::<usize>() < WORK_FOR_EACH_LANE * apart
    }

    /// For a nest of more, if it beats plans for the inner loops that save `saved`.
    pub fn tiled(&self, saved: f32) -> Result<Plan, Obstacle> {
        let (nest, loops) = (self.nest, &self.flow.loops);
        let top = nest.top().shape.id;
        let only_child = |parent: Loop| {
            let ids = nest.levels.iter().map(|level| level.shape.id);
            let mut children = ids.filter(|&id| loops.parent(id) == Some(parent));
            children.next().filter(|_| children.next().is_none())
        };
        let mut plans = Vec::new();
        for (rows, next) in [(None, Some(top)), (Some(top), only_child(top))] {
            let Some(next) = next else { continue };
            let lifted = only_child(next).and_then(|id| Some((id, Some(self.lift(next, id)?))));
            for (lanes, lift) in lifted.into_iter().chain([(next, None)]) {
                plans.extend(self.best_tile(Axes { rows, lanes, lift }, saved));
            }
        }
        let best = plans
            .into_iter()
            .max_by(|a, b| a.saving.total_cmp(&b.saving));
        best.ok_or(Obstacle::NoGain)
    }

    /// Lifting pays if the outer loop comes back to the places that the inner one stores to.
    fn lift(&self, over: Loop, lanes: Loop) -> Option<Lift> {
        let (function, flow, nest) = (self.function, self.flow, self.nest);
        let stores = nest.touches.iter().filter(|touch| touch.is_store);
        stores
            .filter_map(|store| nest.stream_of(store))
            .find(|each| each.step(over).is_none())?;
        let (outer, entrance) = (&nest.level(over).shape, nest.level(lanes).shape.preheader);
        if outer.always_reaches(flow, entrance) {
            return Some(Lift { over, gate: None });
        }
        let &[block] = function.cfg().predecessors(entrance) else {
            return None;
        };
        let branch = function.terminator(block);
        let is_gate = function.opcode(branch) == Opcode::Branch
            && outer.always_reaches(flow, block)
            && !nest
                .top()
                .shape
                .defines(function, flow, function.operand(branch, 0));
        let gate = Some(block);
        is_gate.then_some(Lift { over, gate })
    }

    fn best_tile(&self, axes: Axes, saved: f32) -> Result<Plan, Obstacle> {
        let (function, flow, nest) = (self.function, self.flow, self.nest);
        for level in axes.iter().map(|(id, _)| nest.level(id)) {
            level.count.as_ref().ok_or(Obstacle::Uncounted)?;
            if level.carried(function).next().is_some() {
                return Err(Obstacle::Recurrence);
            }
        }
        let checks = dependence::of_tile(nest, axes)?;
        let roles = Roles::new(function, flow, nest, axes);
        roles.check_tile(function, flow, nest, axes)?;
        let transfers = self.transfers(&roles, axes);
        let (held, carried) = (transfers.held(), Carried::default());
        let costs_of = |axes, lanes, moves: &[Move], held: &[Held]| {
            let variant = Variant {
                roles: &roles,
                axes,
                lanes,
                moves,
                held,
                carried: &carried,
            };
            Costs::new(self, &variant)
        };
        let scalar = costs_of(
            Axes { lift: None, ..axes },
            1,
            &transfers.of_tile(1, false),
            &[],
        )
        .cycles(Tile::SCALAR);
        let overhead = checks.len() as f32 * CHECK_CYCLES;
        let (mut best, mut bar) = (None, (scalar - saved) * WORTHWHILE - overhead);
        // Wider vectors are columns here.
        let count = nest.level(axes.lanes).constant_count().unwrap_or(u64::MAX);
        let full = self.lanes_in_register(self.lane_sizes(&roles).max().unwrap_or(64));
        let widest = full.min(1 << count.ilog2().min(8));
        let variants = [
            (widest, false),
            (widest, true),
            (widest / 2, false),
            (1, false),
        ];
        for (index, (lanes, transposes)) in variants.into_iter().enumerate() {
            if lanes == 0 || variants[..index].contains(&(lanes, transposes)) {
                continue;
            }
            let moves = transfers.of_tile(lanes, transposes);
            if transposes && !moves.iter().any(|how| how.transfer == Transfer::Transposed) {
                continue;
            }
            let costs = costs_of(axes, lanes, &moves, &held);
            for tile in tiles(axes, lanes, transposes) {
                let is_small = costs.size(tile) <= MOST_TILE_INSTRUCTIONS;
                let is_least = tile.columns == 1 && (tile.rows == 1 || transposes);
                if (is_small || is_least && lanes > 1)
                    && costs.fits_registers(tile)
                    && let Some(edges) = self.edges(axes, tile, transposes)
                    && let cycles = costs.cycles(tile)
                    && cycles < bar
                {
                    bar = cycles * WORTH_MORE_CODE;
                    best = Some((tile, edges, transposes, cycles));
                }
            }
        }
        let (tile, edges, transposes, cycles) = best.ok_or(Obstacle::NoGain)?;
        Ok(Plan {
            nest: nest.clone(),
            axes,
            tile,
            moves: transfers.of_tile(tile.lanes, transposes),
            roles: Rc::new(roles),
            checks,
            held,
            carried,
            edges: Some(edges),
            has_tail: false,
            saving: scalar - cycles - overhead,
        })
    }

    fn edges(&self, axes: Axes, tile: Tile, transposes: bool) -> Option<[Edge; 2]> {
        let nest = self.nest;
        let may_repeat = !nest.updates_in_place();
        let edge = |id: Option<Loop>, parts: u32, lanes: u32, is_rigid: bool| {
            let (count, extent) = (
                id.and_then(|id| nest.level(id).constant_count()),
                parts * lanes,
            );
            let can_fold = !is_rigid && (lanes == 1 || parts > 1);
            match count {
                _ if extent == 1 => Some(Edge::Exact),
                Some(n) if n.is_multiple_of(extent.into()) => Some(Edge::Exact),
                Some(n) if n <= (extent - lanes).into() => None,
                Some(n) if may_repeat && n > extent.into() => Some(Edge::Shifted),
                None if may_repeat && !can_fold => Some(Edge::Shifted),
                _ => can_fold.then_some(Edge::Folded),
            }
        };
        Some([
            edge(axes.rows, tile.rows, 1, transposes)?,
            edge(Some(axes.lanes), tile.columns, tile.lanes, false)?,
        ])
    }

    fn transfers<'a>(&'a self, roles: &'a Roles, axes: Axes) -> Transfers<'a> {
        Transfers {
            function: self.function,
            flow: self.flow,
            nest: self.nest,
            roles,
            axes,
        }
    }

    /// Whether lanes would run a division that may trap without its condition.
    fn may_trap_unasked(&self, value: Value) -> bool {
        let is_conditional = |block| !self.nest.top().shape.always_reaches(self.flow, block);
        may_trap(self.function, value) && self.function.block_of(value).is_some_and(is_conditional)
    }

    /// Whether finished iterations can run again, on whatever memory now holds, to no effect.
    fn may_redo_iterations(&self, roles: &Roles, moves: &[Move], carried: &Carried) -> bool {
        let can_be_masked = |(touch, how): (&Touch, &Move)| match how.transfer {
            Transfer::Whole | Transfer::Reversed | Transfer::Deferred => true,
            _ => !touch.is_store && touch.stream.is_some(),
        };
        carried.serial.is_empty()
            && carried.delayed.is_empty()
            && self.nest.touches.iter().zip(moves).all(can_be_masked)
            && !(self.nest.body.iter())
                .any(|&value| roles.needs(value) && may_trap(self.function, value))
    }

    /// The bits in each value that would become a vector, but for masks.
    fn lane_sizes<'a>(&'a self, roles: &'a Roles) -> impl Iterator<Item = u32> + Clone + 'a {
        let wide = self.nest.body.iter().copied();
        (wide.filter(|&value| roles.varies(value).contains(Varies::BY_LANE)))
            .map(|value| self.function.ty(data_of(self.function, value)))
            .filter(|&ty| ty != Type::VOID && ty != Type::I1)
            .map(|ty| ty.bits().next_power_of_two().max(8))
    }

    fn lanes_in_register(&self, bits: u32) -> u32 {
        self.context.target.tuning().limits().vector_bits / bits
    }

    /// The numbers of lanes worth trying for an innermost loop, the fewest first.
    fn widths(&self, roles: &Roles) -> impl Iterator<Item = u32> + use<> {
        let sizes = self.lane_sizes(roles);
        let [fewest, most] = [sizes.clone().max(), sizes.min()]
            .map(|bits| self.lanes_in_register(bits.unwrap_or(64)));
        let limits = self.context.target.tuning().limits();
        let most = most.min(fewest * (limits.vector_registers / 8).min(4));
        let count = self.nest.top().constant_count().unwrap_or(u64::MAX);
        let powers = (fewest.ilog2().max(2) - 1..=most.ilog2()).map(|log| 1 << log);
        powers.filter(move |&lanes| u64::from(lanes) <= count)
    }
}

/// The smallest first.
fn tiles(axes: Axes, lanes: u32, transposes: bool) -> Vec<Tile> {
    let rows = match axes.rows {
        None => &[1],
        Some(_) if transposes => &[lanes],
        Some(_) => &ROWS[1..],
    };
    let row = |&rows: &u32| {
        COLUMNS.map(|columns| Tile {
            rows,
            columns,
            lanes,
        })
    };
    let mut tiles = Vec::from_iter(rows.iter().flat_map(row));
    tiles.sort_by_key(|tile| tile.rows * tile.columns);
    tiles
}

impl Plan {
    pub fn lane_level(&self) -> &Level {
        self.nest.level(self.axes.lanes)
    }

    /// Whether it only passes whole vectors from some arrays to others, which no tile would do better.
    pub fn only_streams(&self) -> bool {
        let is_plain = |how: &Move| how.transfer != Transfer::Apart && how.shield == Shield::None;
        self.carried.is_empty() && self.moves.iter().all(is_plain) && !self.nest.updates_in_place()
    }

    /// For `--explain`.
    pub fn summary(&self) -> String {
        let Tile {
            rows,
            columns,
            lanes,
        } = self.tile;
        let mut text = match (columns, lanes) {
            (_, 1) => format!("interleaved: {columns} of its iterations at a time"),
            (1, _) => format!("vectorized: {lanes} lanes"),
            _ => format!("vectorized: {columns} vectors of {lanes} lanes"),
        };
        if rows > 1 {
            text += &format!(", for {rows} iterations of a loop around it");
        }
        if self.axes.lift.is_some() {
            text += ", interchanged with its parent";
        }
        if !self.carried.serial.is_empty() {
            text += ", with one chain left in order";
        }
        if !self.checks.is_empty() {
            text += ", unless its arrays overlap";
        }
        text
    }
}
