//! Chooses the tile for a nest of several loops.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{
    Obstacle,
    carried::Carried,
    cost::{Costs, Variant},
    dependence,
    packing::Packing,
    plan::{CHECK_CYCLES, Edge, Plan, Planner, Tile, WORTHWHILE},
    roles::{Axes, Roles},
    transfers::{Held, Move, Transfer},
};
use crate::{
    analysis::LoopShape,
    cfg::{Block, Loop},
    ir::Opcode,
};

/// A larger tile must take at most this share of a smaller one's time.
const WORTH_MORE_CODE: f32 = 0.96;
const MOST_TILE_INSTRUCTIONS: u32 = 320;
const ROWS: [u32; 7] = [1, 2, 3, 4, 5, 6, 8];
/// Where each row streams through memory of its own, more would fight over the cache's sets.
const MOST_STREAMING_ROWS: u32 = 4;
/// Columns that may fold each need an address, which only a loop inside the tile repays.
const MOST_FOLDED_COLUMNS: u32 = 2;
const COLUMNS: [u32; 6] = [1, 2, 3, 4, 6, 8];

/// A branch that is the same throughout a nest, and is tested ahead of it to go this way.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Gate {
    pub from: Block,
    pub to: Block,
}

pub(super) type Gates = SmallVec<[Gate; 2]>;

impl Planner<'_> {
    /// For a nest of more, if it beats plans for the inner loops that save `saved`.
    pub fn tiled(&self, saved: f32, may_pack: bool) -> Result<Plan, Obstacle> {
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
            let lifted = only_child(next)
                .filter(|_| self.is_worth_lifting(next))
                .map(|id| (id, Some(next)));
            for (lanes, lift) in lifted.into_iter().chain([(next, None)]) {
                plans.extend(self.best_tile(Axes { rows, lanes, lift }, saved, may_pack));
            }
        }
        let best = plans
            .into_iter()
            .max_by(|a, b| a.saving.total_cmp(&b.saving));
        best.ok_or(Obstacle::NoGain)
    }

    /// Lifting pays if the outer loop comes back to the places that the inner one stores to.
    fn is_worth_lifting(&self, over: Loop) -> bool {
        let stores = self.nest.touches.iter().filter(|touch| touch.is_store);
        (stores.filter_map(|store| self.nest.stream_of(store)))
            .any(|each| each.step(over).is_none())
    }

    /// What must hold for each iteration of `outer` to enter `inner`, which is just inside it.
    pub fn gates(&self, outer: &LoopShape, inner: &LoopShape) -> Option<Gates> {
        let (function, flow, top) = (self.function, self.flow, &self.nest.top().shape);
        let (mut gates, mut to) = (Gates::new(), inner.preheader);
        while !outer.always_reaches(flow, to) {
            let &[from] = function.cfg().predecessors(to) else {
                return None;
            };
            let branch = function.terminator(from);
            if function.opcode(branch) == Opcode::Branch {
                (!top.defines(function, flow, function.operand(branch, 0))).then_some(())?;
                gates.push(Gate { from, to });
            }
            to = from;
        }
        Some(gates)
    }

    fn best_tile(&self, axes: Axes, saved: f32, may_pack: bool) -> Result<Plan, Obstacle> {
        let (function, flow, nest) = (self.function, self.flow, self.nest);
        for level in axes.iter().map(|(id, _)| nest.level(id)) {
            level.count.as_ref().ok_or(Obstacle::Uncounted)?;
            if level.carried(function).next().is_some() {
                return Err(Obstacle::Recurrence);
            }
        }
        let gates = match axes.lift {
            Some(over) => self.gates(&nest.level(over).shape, &nest.level(axes.lanes).shape),
            None => Some(Gates::new()),
        };
        let gates = gates.ok_or(Obstacle::Branching)?;
        let (checks, sharing) = dependence::of_tile(function, nest, &axes.loops())?;
        let roles = Roles::new(function, flow, nest, axes);
        roles.check_tile(function, flow, nest, axes)?;
        let transfers = self.transfers(&roles, axes);
        let (held, carried) = (transfers.held(&sharing), Carried::default());
        let costs_of = |axes, lanes, moves: &[Move], held: &[Held], packing: Option<&Packing>| {
            let variant = Variant {
                roles: &roles,
                axes,
                lanes,
                moves,
                held,
                carried: &carried,
                packing,
            };
            Costs::new(self, &variant)
        };
        let scalar = costs_of(
            Axes { lift: None, ..axes },
            1,
            &transfers.of_tile(1, false),
            &[],
            None,
        )
        .cycles(Tile::SCALAR, false);
        let may_repeat = !nest.updates_in_place() && sharing.is_empty();
        let overhead = checks.len() as f32 * CHECK_CYCLES;
        let (mut best, mut bar) = (None, (scalar - saved) * WORTHWHILE - overhead);
        // Wider vectors are columns here.
        let count = nest.level(axes.lanes).constant_count().unwrap_or(u64::MAX);
        let full = self.lanes_in_register(self.lane_sizes(&roles, &carried).max().unwrap_or(64));
        let widest = full.min(1 << count.ilog2().min(8));
        let packing = Packing::of(self, &roles, axes).filter(|_| may_pack && widest > 1);
        // Sizes are seldom multiples of five.
        let has_known_rows = nest.top().constant_count().is_some();
        let streams = axes.lift.is_none() && !flow.loops.has_inner_loop(axes.lanes);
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
            let packing = packing.as_ref().filter(|_| index == 0);
            if packing.is_none() && self.is_better_unrolled(&moves) {
                continue;
            }
            let costs = costs_of(axes, lanes, &moves, &held, packing);
            for tile in tiles(axes, lanes, transposes) {
                let is_small = costs.size(tile) <= MOST_TILE_INSTRUCTIONS;
                let is_least = tile.columns == 1 && (tile.rows == 1 || transposes);
                if (is_small || is_least && lanes > 1)
                    && (tile.rows != 5 || has_known_rows)
                    && (tile.rows <= MOST_STREAMING_ROWS || transposes || !streams)
                    && costs.fits_registers(tile)
                    && packing.is_none_or(|each| each.fits(nest, tile))
                    && let Some(edges) = self.edges(axes, tile, transposes, may_repeat)
                    && (tile.columns <= MOST_FOLDED_COLUMNS || edges[1] != Edge::Folded || !streams)
                    && let cycles = costs.cycles(tile, edges[1] == Edge::Folded)
                    && cycles < bar
                {
                    bar = cycles * WORTH_MORE_CODE;
                    best = Some((tile, edges, transposes, packing.is_some(), cycles));
                }
            }
        }
        let (tile, edges, transposes, packs, cycles) = best.ok_or(Obstacle::NoGain)?;
        let packing = packing.filter(|_| packs);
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
            gates: packing.as_ref().map_or(gates, |each| each.gates.clone()),
            packing,
            has_tail: false,
            is_spaced: false,
            fallbacks: Vec::new(),
            saving: scalar - cycles - overhead,
        })
    }

    fn edges(
        &self,
        axes: Axes,
        tile: Tile,
        transposes: bool,
        may_repeat: bool,
    ) -> Option<[Edge; 2]> {
        let nest = self.nest;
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
