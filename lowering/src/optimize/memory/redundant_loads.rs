//! Load PRE: replaces a load with a phi, where the ways into a join have its value at hand.
//!
//! If one way lacks it, the load moves there. So a loop that stores what its next round loads
//! carries the value in a register.

use dialects::Type;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::{
    analysis::{Effect, Flow, Location, data_of, location, split_offset},
    cfg::Block,
    ir::{AliasClass, Builder, Function, Opcode, Value},
    optimize::{ConstantData, reaching::Reaching},
};

/// How many accesses and blocks are looked at for each load. It keeps each query constant in time.
const SEARCH_STEPS: u32 = 64;
const MOST_PREDECESSORS: usize = 8;

/// The phi that holds what is at a base and an offset, as a block starts. It holds only for the
/// class of access that it was found for.
type Merged = FxHashMap<(Block, Value, i64, Type, AliasClass), Value>;
type Definitions = SmallVec<[(Block, Value); 4]>;

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow, data: &ConstantData) -> bool {
    let (mut reaching, mut changed) = (None, false);
    let (mut accesses, mut merged) = (None, Merged::default());
    for &block in &flow.order.blocks()[1..] {
        let mut next = function.first(block);
        while let Some(load) = next {
            next = function.next(load);
            match Effect::of(function, load) {
                Effect::WritesAll => break,
                Effect::Load if !function.ty(load).is_vector() => {}
                _ => continue,
            }
            if (accesses.get_or_insert_with(|| Accesses::of(function))).may_repeat(function, load)
                && let Some(plan) = Search::new(function, load, &merged).plan(flow, data)
            {
                let known = match plan {
                    Outcome::AtHand(value) => value,
                    Outcome::Merges(plan) => {
                        let place = location(function, load);
                        let key = (
                            plan.join,
                            place.base,
                            place.offset,
                            function.ty(load),
                            place.class,
                        );
                        let phi = plan.carry_out(function, load, flow, &mut reaching);
                        merged.insert(key, phi);
                        phi
                    }
                };
                function.replace(load, known);
                changed = true;
            }
        }
    }
    changed
}

/// How often the function accesses each base and offset. Most loads are alone, and need no search.
struct Accesses(FxHashMap<(Value, i64), u32>);

impl Accesses {
    fn of(function: &Function) -> Self {
        let mut counts = FxHashMap::default();
        counts.reserve(function.value_count() / 8);
        for value in function.values() {
            if function.opcode(value).access().is_some() && function.block_of(value).is_some() {
                let place = split_offset(function, function.operand(value, 0));
                *counts.entry(place).or_default() += 1;
            }
        }
        Self(counts)
    }

    fn may_repeat(&self, function: &Function, load: Value) -> bool {
        let (base, offset) = split_offset(function, function.operand(load, 0));
        let is_accessed = |&input: &Value| {
            let (base, more) = split_offset(function, input);
            self.0.contains_key(&(base, more.wrapping_add(offset)))
        };
        // An address that this pass has changed is not counted.
        self.0.get(&(base, offset)) != Some(&1)
            || function.is_phi(base)
                && (function.operands(base).iter().take(MOST_PREDECESSORS)).any(is_accessed)
    }
}

enum Outcome {
    AtHand(Value),
    Merges(Plan),
}

/// Where a load's value is, for each predecessor of `join`.
struct Plan {
    join: Block,
    ways: SmallVec<[Way; 2]>,
}

enum Way {
    /// At the ends of these blocks, one of which every path comes through.
    Known(Definitions),
    /// Only in memory.
    Missing(Location),
}

/// What a stretch of one block does to the bytes.
enum Finding {
    Holds(Value),
    Keeps,
    Loses,
}

struct Search<'f> {
    function: &'f Function,
    merged: &'f Merged,
    load: Value,
    steps: u32,
    /// Whether something has been passed that may not return.
    may_stop: bool,
}

impl<'f> Search<'f> {
    fn new(function: &'f Function, load: Value, merged: &'f Merged) -> Self {
        Self {
            function,
            merged,
            load,
            steps: SEARCH_STEPS,
            may_stop: false,
        }
    }

    fn plan(mut self, flow: &Flow, data: &ConstantData) -> Option<Outcome> {
        let (function, cfg) = (self.function, self.function.cfg());
        let place = location(function, self.load);
        let home = function.block_of(self.load)?;
        let (mut join, mut start) = (home, function.previous(self.load));
        loop {
            match self.scan(join, start, &place) {
                Finding::Holds(value) => return Some(Outcome::AtHand(value)),
                Finding::Keeps => {}
                Finding::Loses => return None,
            }
            let &[only] = cfg.predecessors(join) else {
                break;
            };
            self.steps = self.steps.checked_sub(1)?;
            (function.block_of(place.base) != Some(join)).then_some(())?;
            (join, start) = (only, function.last(only));
        }
        let predecessors = cfg.predecessors(join);
        (2..=MOST_PREDECESSORS)
            .contains(&predecessors.len())
            .then_some(())?;
        let mut may_move =
            join == home && !self.may_stop || data.is_always_readable(function, &place);
        let mut ways = SmallVec::new();
        for (column, &from) in predecessors.iter().enumerate() {
            let place = match function.block_of(place.base) == Some(join) {
                true => through_phi(function, &place, column),
                false => place,
            };
            ways.push(match self.definitions(from, &place) {
                Some(found) => Way::Known(found),
                None => {
                    // On the way round a loop it would run as often, and hold a register too.
                    let is_latch = flow.dominators.dominates(join, from);
                    let fits = !is_latch && cfg.successors(from).len() == 1;
                    (std::mem::take(&mut may_move) && fits).then_some(Way::Missing(place))?
                }
            });
        }
        Some(Outcome::Merges(Plan { join, ways }))
    }

    /// The values that `place` has on all paths to the end of `last`.
    fn definitions(&mut self, last: Block, place: &Location) -> Option<Definitions> {
        let function = self.function;
        let mut blocks: SmallVec<[Block; 8]> = smallvec![last];
        let (mut found, mut visited) = (Definitions::new(), 0);
        while let Some(&block) = blocks.get(visited) {
            visited += 1;
            match self.scan(block, function.last(block), place) {
                // A value that the loop never changes is for hoisting to judge.
                Finding::Holds(value) if value != self.load || visited > 1 => {
                    found.push((block, value));
                }
                Finding::Keeps
                    if block != Block::ENTRY && function.block_of(place.base) != Some(block) =>
                {
                    for &from in function.cfg().predecessors(block) {
                        self.steps = self.steps.checked_sub(1)?;
                        if !blocks.contains(&from) {
                            blocks.push(from);
                        }
                    }
                }
                _ => return None,
            }
        }
        found
            .iter()
            .any(|&(_, value)| value != self.load)
            .then_some(found)
    }

    /// Looks from `start` back to the beginning of `block`.
    fn scan(&mut self, block: Block, start: Option<Value>, place: &Location) -> Finding {
        let function = self.function;
        let earlier = std::iter::successors(start, |&value| function.previous(value));
        for (index, value) in earlier
            .take_while(|&value| !function.is_phi(value))
            .enumerate()
        {
            let effect = Effect::of(function, value);
            let is_step = !matches!(effect, Effect::None) || index % 4 == 3;
            if value == place.base || is_step && self.steps == 0 {
                return Finding::Loses;
            }
            self.steps -= u32::from(is_step);
            match effect {
                Effect::None => continue,
                Effect::Load if function.ty(value) != function.ty(self.load) => continue,
                Effect::Load | Effect::Store => {}
                // Keeping a value across a call costs what loading it again does.
                _ if matches!(function.opcode(value), Opcode::Call(_)) => return Finding::Loses,
                Effect::ReadsAll => {
                    self.may_stop = true;
                    continue;
                }
                Effect::WritesAll => return Finding::Loses,
            }
            let (other, data) = (location(function, value), data_of(function, value));
            if (other.base, other.offset, other.space) == (place.base, place.offset, place.space)
                && function.ty(data) == function.ty(self.load)
            {
                return Finding::Holds(data);
            }
            if matches!(effect, Effect::Store) && other.may_overlap_in(function, place) {
                return Finding::Loses;
            }
        }
        match (self.merged).get(&(
            block,
            place.base,
            place.offset,
            function.ty(self.load),
            place.class,
        )) {
            Some(&phi) if function.block_of(phi).is_some() => Finding::Holds(phi),
            _ => Finding::Keeps,
        }
    }
}

/// `place`, whose base is a phi, as one predecessor would name it.
fn through_phi(function: &Function, place: &Location, column: usize) -> Location {
    let input = Location::at(function, function.operand(place.base, column), place.size);
    Location {
        object: input.object,
        base: input.base,
        offset: input.offset.wrapping_add(place.offset),
        ..*place
    }
}

impl Plan {
    fn carry_out<'f>(
        self,
        function: &mut Function,
        load: Value,
        flow: &'f Flow,
        reaching: &mut Option<Reaching<'f>>,
    ) -> Value {
        let (ty, loc) = (function.ty(load), function.loc(load));
        let mut inputs = SmallVec::<[Value; 4]>::new();
        for (column, way) in self.ways.into_iter().enumerate() {
            let from = function.cfg().predecessors(self.join)[column];
            inputs.push(match way {
                Way::Known(found) if found.len() == 1 => found[0].1,
                Way::Known(found) => {
                    let reaching =
                        reaching.get_or_insert_with(|| Reaching::new(function, &flow.dominators));
                    reaching.resolve(function, ty, &found, [from].into_iter())[0]
                }
                Way::Missing(place) => {
                    let mut access = function.opcode(load).access().expect("it is a load");
                    // Where the load might not have run, its promise might not hold.
                    access.align_log2 = 0;
                    let jump = function.terminator(from);
                    let b = &mut Builder::before(function, jump);
                    b.loc = loc;
                    let address = b.offset(place.base, place.offset);
                    b.load(ty, address, access)
                }
            });
        }
        function.add_phi(self.join, ty, &inputs)
    }
}
