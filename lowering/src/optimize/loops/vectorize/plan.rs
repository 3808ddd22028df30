//! Chooses what a nest becomes.

use std::rc::Rc;

use dialects::{Flags, Op, Type};

use super::{
    Obstacle,
    carried::Carried,
    cost::{Costs, Variant},
    dependence::{self, Check},
    nest::{Level, Nest, Stream, Touch},
    packing::Packing,
    roles::{Axes, Roles, Varies},
    tiling::Gates,
    transfers::{Held, MOST_FIELDS, Move, Shield, Transfer, Transfers},
};
use crate::{
    analysis::{Flow, Object, data_of, may_trap},
    ir::{Function, Value},
    optimize::{Context, lane_costs::LaneCosts, loops::in_step},
};

/// A plan must take at most this share of the time, since the estimates are rough.
pub(super) const WORTHWHILE: f32 = 0.85;
/// The cycles of a test at run time, and of joining one accumulator's lanes.
pub(super) const CHECK_CYCLES: f32 = 2.0;
const JOIN_CYCLES: f32 = 6.0;
/// Those that unrolling will take off each turn of a lone loop, and not off a tile's.
const UNROLLING_CYCLES: f32 = 0.5;
/// Those of a tail's mask, and of its load from a store that it half overlaps.
const TAIL_CYCLES: f32 = 10.0;
/// With more accesses that go a lane at a time, each must feed this many simple instructions.
const FEW_ACCESSES: usize = 3;
const WORK_FOR_EACH_LANE: usize = 12;
/// A nest with no more iterations in all is left to unrolling.
const FEW_TRIPS: u64 = 16;
/// So many instructions leave registers for several vectors at once.
const BRIEF_BODY: usize = 24;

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
    pub packing: Option<Packing>,
    pub gates: Gates,
    /// For the rows and the lanes of a tile. A lone innermost loop has a remainder instead.
    pub edges: Option<[Edge; 2]>,
    /// Whether that remainder is one more vector, which overlaps the last and masks what is done.
    pub has_tail: bool,
    /// Whether the checks also let the target's unrolled copies of the new loop run in step.
    pub is_spaced: bool,
    /// What runs in the place of the original, if a sum turns out too long for its panel.
    pub fallbacks: Vec<Plan>,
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
        let mut carried = Carried::of(self)?;
        let axes = Axes::alone(level.shape.id);
        let roles = Roles::new(function, flow, nest, axes);
        if (nest.body.iter()).any(|&value| roles.needs(value) && self.may_trap_unasked(value)) {
            return Err(Obstacle::Conditional);
        }
        carried.shorten_chain(self, &roles);
        let moves = self.transfers(&roles, axes).of_innermost(&carried);
        let moves = moves.map_err(|why| carried.tangle.unwrap_or(why))?;
        let turns = Vec::from_iter(moves.iter().map(Move::turn));
        if let Some(why) = carried.tangle
            && moves.iter().all(|how| how.transfer == Transfer::InOrder)
        {
            return Err(why);
        }
        if self.is_better_unrolled(&moves) {
            return Err(Obstacle::NoGain);
        }
        let iteration = |lanes| {
            let variant = Variant {
                roles: &roles,
                axes,
                lanes,
                moves: &moves,
                held: &[],
                carried: &carried,
                packing: None,
            };
            Costs::new(self, &variant).iteration()
        };

        let (trips, scalar) = (level.likely_trips(), iteration(1));
        let mut best = Err(match carried.lacks_reassoc {
            true => Obstacle::StrictOrder,
            false if let Some(why) = carried.tangle => why,
            false if carried.serial.is_empty() => Obstacle::NoGain,
            false => Obstacle::Recurrence,
        });
        let may_redo = self.may_redo_iterations(&roles, &moves, &carried);
        let mut least = trips * scalar * WORTHWHILE;
        for lanes in self.widths(&roles, &carried) {
            let checks = match dependence::of_innermost(nest, &turns, lanes, self.is_parallel()) {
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
                + (carried.accumulators.len() + 5 * carried.searches.len()) as f32 * JOIN_CYCLES;
            if cycles < least {
                (least, best) = (cycles, Ok((lanes, checks, tail < rest)));
            }
        }
        let (lanes, checks, has_tail) = best?;
        // A tile would hold such a chain in registers, and does not count it among its own savings.
        let saving = if carried.revisited.is_empty() {
            trips * scalar - least + trips / lanes as f32 * UNROLLING_CYCLES
        } else {
            0.0
        };
        Ok(Plan {
            has_tail,
            saving,
            ..self.lone_plan(lanes, roles, moves, checks, carried)
        })
    }

    /// For an innermost loop with a scalar remainder, whose `checks` cover one vector.
    fn lone_plan(
        &self,
        lanes: u32,
        roles: Roles,
        moves: Vec<Move>,
        checks: Vec<Check>,
        carried: Carried,
    ) -> Plan {
        let spaced = self.checks_in_step(&moves, lanes);
        Plan {
            nest: self.nest.clone(),
            roles: Rc::new(roles),
            axes: Axes::alone(self.nest.top().shape.id),
            tile: Tile {
                lanes,
                ..Tile::SCALAR
            },
            moves,
            is_spaced: spaced.is_some(),
            checks: spaced.unwrap_or(checks),
            held: Vec::new(),
            carried,
            packing: None,
            gates: Gates::new(),
            edges: None,
            has_tail: false,
            fallbacks: Vec::new(),
            saving: 0.0,
        }
    }

    /// What lets several vectors make all their loads before any stores, if the target wants that.
    fn checks_in_step(&self, moves: &[Move], lanes: u32) -> Option<Vec<Check>> {
        let (nest, vectors) = (self.nest, self.context.target.tuning().vectors_in_step());
        let is_plain = |how: &Move| how.shield == Shield::None && how.transfer != Transfer::InOrder;
        let is_wanted = vectors > 1
            && nest.body.len() <= in_step::MOST_INSTRUCTIONS
            && nest.touches.is_sorted_by_key(|touch| touch.is_store)
            && moves.iter().all(is_plain);
        let turns = is_wanted.then(|| Vec::from_iter(moves.iter().map(Move::turn)))?;
        let count = nest.top().constant_count().unwrap_or(u64::MAX);
        let together = count.min((lanes * vectors).into()) as u32;
        dependence::of_innermost(nest, &turns, together, self.is_parallel()).ok()
    }

    /// For a loop of vectors that are half a register or less: several of its iterations fill one.
    pub fn widened(&self) -> Option<Plan> {
        let (function, nest, level) = (self.function, self.nest, self.nest.top());
        let (id, lanes) = (
            level.shape.id,
            self.lanes_in_register(nest.vector_bits).min(4),
        );
        let is_whole = |touch: &Touch| {
            touch.ty.is_vector()
                && nest
                    .stream_of(touch)
                    .and_then(|each| each.constant_step(id))
                    == Some(touch.bytes())
        };
        level.count.as_ref()?;
        let is_long = level
            .constant_count()
            .is_none_or(|count| count >= (2 * lanes).into());
        let is_plain =
            nest.touches.iter().all(is_whole) && level.carried(function).next().is_none();
        (is_long && is_plain && nest.touches.iter().any(|touch| touch.is_store)).then_some(())?;
        let axes = Axes::alone(id);
        let roles = Roles::new(function, self.flow, nest, axes);
        let moves = self
            .transfers(&roles, axes)
            .of_innermost(&Default::default())
            .ok()?;
        let turns = Vec::from_iter(moves.iter().map(Move::turn));
        let checks = dependence::of_innermost(nest, &turns, lanes, self.is_parallel()).ok()?;
        Some(self.lone_plan(lanes, roles, moves, checks, Carried::default()))
    }

    pub fn is_parallel(&self) -> bool {
        let mut counters = self.nest.top().inductions.iter();
        counters.any(|each| self.function.flags(each.phi).contains(Flags::PARALLEL))
    }

    /// Whether it is so short that unrolling will remove it, and fills its vectors clumsily or from
    /// a slot, which unrolling would turn into registers.
    pub fn is_better_unrolled(&self, moves: &[Move]) -> bool {
        let counts = self.nest.levels.iter().map(Level::constant_count);
        let trips = counts.fold(1_u64, |all, count| {
            all.saturating_mul(count.unwrap_or(u64::MAX))
        });
        let is_clumsy = |(touch, how): (&Touch, &Move)| match how.transfer {
            Transfer::Apart | Transfer::Gathered => true,
            Transfer::Interleaved { .. } => trips <= FEW_TRIPS / 4,
            _ => matches!(touch.object, Object::Slot(_)) && trips <= FEW_TRIPS / 4,
        };
        trips <= FEW_TRIPS && self.nest.touches.iter().zip(moves).any(is_clumsy)
    }

    pub fn lane_costs(&self) -> LaneCosts<'_> {
        LaneCosts {
            function: self.function,
            target: self.context.target,
        }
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

    pub fn transfers<'a>(&'a self, roles: &'a Roles, axes: Axes) -> Transfers<'a> {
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
    pub fn lane_sizes<'a>(
        &'a self,
        roles: &'a Roles,
        carried: &'a Carried,
    ) -> impl Iterator<Item = u32> + Clone + 'a {
        let is_absorbed =
            |value: &Value| carried.sums.iter().any(|sum| sum.absorbed.contains(value));
        let wide = self
            .nest
            .body
            .iter()
            .copied()
            .filter(move |value| !is_absorbed(value));
        (wide.filter(|&value| roles.varies(value).contains(Varies::BY_LANE)))
            .map(|value| self.function.ty(data_of(self.function, value)))
            .filter(|&ty| ty != Type::VOID && ty != Type::I1)
            .map(|ty| ty.bits().next_power_of_two().max(8))
    }

    pub fn lanes_in_register(&self, bits: u32) -> u32 {
        self.context.target.tuning().limits().vector_bits / bits
    }

    /// The numbers of lanes worth trying for an innermost loop, the fewest first.
    fn widths(&self, roles: &Roles, carried: &Carried) -> impl Iterator<Item = u32> + use<> {
        let sizes = self.lane_sizes(roles, carried);
        let [fewest, most] = [sizes.clone().max(), sizes.min()]
            .map(|bits| self.lanes_in_register(bits.unwrap_or(64)));
        let limits = self.context.target.tuning().limits();
        let most = most.min(fewest * (limits.vector_registers / 8).min(4));
        let count = self.nest.top().constant_count().unwrap_or(u64::MAX);
        // A few vectors that would be unrolled away run in step as one long one.
        let in_step = most * self.context.target.tuning().vectors_in_step().min(4);
        let is_brief = carried.is_empty() && self.nest.body.len() <= BRIEF_BODY;
        let most = match count.is_power_of_two() && count <= in_step.into() && is_brief {
            true => in_step,
            false => most,
        };
        let least = carried
            .sums
            .iter()
            .map(|sum| sum.fewest_lanes())
            .fold((fewest / 2).max(2), u32::max);
        let powers = (least.ilog2()..=most.max(least).ilog2()).map(|log| 1 << log);
        powers.filter(move |&lanes| u64::from(lanes) <= count)
    }
}

impl Plan {
    pub fn lane_level(&self) -> &Level {
        self.nest.level(self.axes.lanes)
    }

    /// Whether a lone loop's touch reads one place, which the checks keep every store from.
    pub fn loads_once(&self, index: usize) -> bool {
        let stream = self.nest.stream_of(&self.nest.touches[index]);
        self.moves[index].transfer == Transfer::Scalar
            && stream.is_some_and(|each| each.steps.is_empty())
    }

    /// Whether a sum may be too long for a panel that cannot be refilled.
    pub fn may_outgrow_panel(&self) -> bool {
        let packing = self
            .packing
            .as_ref()
            .filter(|packing| !packing.is_resumable);
        packing.is_some_and(|packing| packing.may_overflow(&self.nest, self.tile))
    }

    /// Whether it only passes whole vectors from some arrays to others, which no tile would do better.
    pub fn only_streams(&self) -> bool {
        let is_plain = |how: &Move| how.transfer != Transfer::Apart && how.shield == Shield::None;
        self.carried.is_empty() && self.moves.iter().all(is_plain) && !self.nest.updates_in_place()
    }

    /// Whether the loop around it reads some vectors again each time, which a tile's rows would
    /// share. That does not repay a tile's stricter tests for overlap.
    pub fn rereads(&self, function: &Function, flow: &Flow) -> bool {
        let Some(parent) = flow.loops.parent(self.axes.lanes) else {
            return false;
        };
        let varies =
            |value| (function.block_of(value)).is_some_and(|at| flow.loops.contains(parent, at));
        let is_fixed = |stream: &Stream| {
            !varies(stream.root) && !stream.start.factors().any(|factor| varies(factor.value))
        };
        self.checks.is_empty() && self.nest.streams.iter().any(is_fixed)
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
        if self.packing.is_some() {
            text += ", from a packed panel";
        }
        if !self.carried.searches.is_empty() {
            text += ", with a search in each";
        }
        if !self.carried.sums.is_empty() {
            text += ", summed as dot products";
        }
        if !self.carried.serial.is_empty() {
            text += ", with one chain left in order";
        }
        if !self.carried.late.is_empty() {
            text += " and vectors after it";
        }
        let mut accesses = self.nest.touches.iter().zip(&self.moves);
        if accesses.any(|(touch, how)| touch.is_store && how.transfer == Transfer::Gathered) {
            text += ", with a scatter";
        }
        if !self.checks.is_empty() {
            text += ", unless its arrays overlap";
        }
        text
    }
}
