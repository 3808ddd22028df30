//! SSA construction, for a variable that several blocks define.
//!
//! Phis can be needed on the iterated dominance frontier of the definitions, and are built only
//! where a read reaches one. A variable costs time for that frontier or for the blocks where it is
//! live, whichever is smaller, however large the function is.

use cranelift_entity::SecondaryMap;
use dialects::Type;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{
    cfg::{Block, Cfg, Dominators},
    ir::{Function, Value},
};

/// Finds the definitions that reach reads, for one variable after another.
pub(super) struct Reaching<'a> {
    dominators: &'a Dominators,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 4]>>,
    /// Each block's subtree, as a range of the dominator preorder.
    subtrees: SecondaryMap<Block, (u32, u32)>,
    sources: SecondaryMap<Block, Source>,
    /// From each position in the preorder on, the nearest dominator that is a source.
    stretches: Vec<(u32, Option<Block>)>,
    unfilled_phis: Vec<Value>,
}

/// How a block gives the current variable a new value.
#[derive(Clone, Copy, Default)]
struct Source {
    is_join: bool,
    phi: Option<Value>,
    definition: Option<Value>,
}

impl<'a> Reaching<'a> {
    /// Every block of `function` must be reachable.
    pub fn new(function: &Function, dominators: &'a Dominators) -> Self {
        let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 4]>>::new();
        let mut subtrees = SecondaryMap::<Block, (u32, u32)>::new();
        for (position, &block) in dominators.preorder().iter().enumerate().rev() {
            let end = subtrees[block].1.max(position as u32 + 1);
            subtrees[block] = (position as u32, end);
            let Some(parent) = dominators.parent(block) else {
                continue;
            };
            subtrees[parent].1 = subtrees[parent].1.max(end);
            for &predecessor in function.cfg().predecessors(block) {
                let mut runner = predecessor;
                while runner != parent && frontiers[runner].last() != Some(&block) {
                    frontiers[runner].push(block);
                    runner = dominators.parent(runner).expect("the parent dominates it");
                }
            }
        }
        Self {
            dominators,
            frontiers,
            subtrees,
            sources: SecondaryMap::new(),
            stretches: Vec::new(),
            unfilled_phis: Vec::new(),
        }
    }

    /// Given the variable's value at the end of some blocks, its value on entry to each of `reads`.
    pub fn resolve(
        &mut self,
        function: &mut Function,
        ty: Type,
        definitions: &[(Block, Value)],
        reads: impl Iterator<Item = Block> + Clone,
    ) -> Vec<Value> {
        let sources = self.mark_sources(function.cfg(), definitions, reads.clone());
        let values = reads
            .map(|block| self.on_entry(function, ty, block))
            .collect();
        while let Some(phi) = self.unfilled_phis.pop() {
            let block = function.block_of(phi).expect("a phi is in a block");
            let predecessors = SmallVec::<[Block; 4]>::from(function.cfg().predecessors(block));
            let operands: SmallVec<[Value; 4]> = (predecessors.into_iter())
                .map(|predecessor| self.on_exit(function, ty, predecessor))
                .collect();
            function.set_operands(phi, &operands);
        }
        for block in sources {
            self.sources[block] = Source::default();
        }
        values
    }

    fn mark_sources(
        &mut self,
        cfg: &Cfg,
        definitions: &[(Block, Value)],
        reads: impl Iterator<Item = Block> + Clone,
    ) -> Vec<Block> {
        let mut sources = Vec::with_capacity(2 * definitions.len());
        for &(block, value) in definitions {
            self.sources[block].definition = Some(value);
            sources.push(block);
        }
        let (mut visited, mut live, mut patience) = (0, None, 4 * definitions.len() + 16);
        while let Some(&block) = sources.get(visited) {
            visited += 1;
            // In a ladder of branches the frontier runs to the function's end.
            if live.is_none() && visited > patience {
                live = self.live_blocks(cfg, reads.clone(), patience);
                patience *= 2;
            }
            let is_live = |join: &&Block| live.as_ref().is_none_or(|live| live.contains(*join));
            for &join in self.frontiers[block].iter().filter(is_live) {
                let source = &mut self.sources[join];
                if !std::mem::replace(&mut source.is_join, true) && source.definition.is_none() {
                    sources.push(join);
                }
            }
        }
        sources.sort_unstable_by_key(|&block| self.subtrees[block].0);

        self.stretches.clear();
        self.stretches.push((0, None));
        let mut open = SmallVec::<[Block; 8]>::new();
        for next in sources.iter().copied().map(Some).chain([None]) {
            let start = next.map_or(u32::MAX, |block| self.subtrees[block].0);
            while let Some(&top) = open.last().filter(|&&top| self.subtrees[top].1 <= start) {
                open.pop();
                self.stretches
                    .push((self.subtrees[top].1, open.last().copied()));
            }
            self.stretches.push((start, next));
            open.extend(next);
        }
        sources
    }

    /// The blocks that the variable is live into, if `steps` are enough to find them.
    fn live_blocks(
        &self,
        cfg: &Cfg,
        reads: impl Iterator<Item = Block>,
        mut steps: usize,
    ) -> Option<FxHashSet<Block>> {
        let (mut live, mut pending) = (FxHashSet::default(), Vec::from_iter(reads));
        while let Some(block) = pending.pop() {
            if live.insert(block) {
                let predecessors = cfg.predecessors(block);
                steps = steps.checked_sub(predecessors.len())?;
                let passes_on = |from: &&Block| self.sources[**from].definition.is_none();
                pending.extend(predecessors.iter().filter(passes_on));
            }
        }
        Some(live)
    }

    fn on_entry(&mut self, function: &mut Function, ty: Type, block: Block) -> Value {
        match self.dominators.parent(block) {
            _ if self.sources[block].is_join => self.phi(function, ty, block),
            Some(parent) => self.on_exit(function, ty, parent),
            None => function.undefined(ty),
        }
    }

    fn on_exit(&mut self, function: &mut Function, ty: Type, block: Block) -> Value {
        let position = self.subtrees[block].0;
        let after = (self.stretches).partition_point(|&(start, _)| start <= position);
        let Some(source) = self.stretches[after - 1].1 else {
            return function.undefined(ty);
        };
        (self.sources[source].definition).unwrap_or_else(|| self.phi(function, ty, source))
    }

    fn phi(&mut self, function: &mut Function, ty: Type, block: Block) -> Value {
        *self.sources[block].phi.get_or_insert_with(|| {
            let phi = function.add_phi(block, ty, &[]);
            self.unfilled_phis.push(phi);
            phi
        })
    }
}
