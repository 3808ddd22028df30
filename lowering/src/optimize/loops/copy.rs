//! Copies whole nests, with all their exits.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    analysis::{Flow, LoopShape, may_trap},
    cfg::{Block, Loop},
    ir::{Function, Position, Value},
    optimize::{
        duplicate::{copy_instruction, restore_ssa},
        loops::detour::fork,
    },
};

/// How many instructions may lie between an assumed value and the nest that gains from it.
const SEARCH_DEPTH: u32 = 3;

pub(super) struct Copier<'a> {
    flow: &'a Flow,
    /// For the latest nest.
    twins: FxHashMap<Value, Value>,
    /// Each value of each nest, with its twin.
    copies: Vec<(Loop, Value, Value)>,
}

impl<'a> Copier<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        Self {
            flow,
            twins: FxHashMap::default(),
            copies: Vec::new(),
        }
    }

    pub fn twin(&self, value: Value) -> Value {
        self.twins.get(&value).copied().unwrap_or(value)
    }

    /// Adds a copy that runs if `is_taken`. In it, each of `assumed` stands for the value before it.
    pub fn copy(
        &mut self,
        function: &mut Function,
        shape: &LoopShape,
        is_taken: Value,
        assumed: &[(Value, Value)],
    ) {
        let ways = fork(function, shape, is_taken);
        self.copy_from(function, shape, ways, assumed);
    }

    /// The same from the empty block `entry`, for a nest whose preheader is now `stay`.
    pub fn copy_from(
        &mut self,
        function: &mut Function,
        shape: &LoopShape,
        [entry, stay]: [Block; 2],
        assumed: &[(Value, Value)],
    ) {
        let (flow, blocks) = (self.flow, self.flow.loops.blocks(shape.id));
        self.twins = assumed.iter().copied().collect();
        let body = Vec::from_iter(shape.instructions(function, flow));
        for &value in body.iter().filter(|_| !assumed.is_empty()) {
            for operand in SmallVec::<[Value; 4]>::from(function.operands(value)) {
                if !shape.defines(function, flow, operand) {
                    self.recompute(function, operand, Position::End(entry), SEARCH_DEPTH);
                }
            }
        }
        let mut places =
            FxHashMap::from_iter(blocks.iter().map(|&block| (block, function.add_block())));
        places.insert(stay, entry);
        for value in body.into_iter().chain([function.terminator(stay)]) {
            let place = places[&function.block_of(value).expect("it is in the nest")];
            let twin = copy_instruction(function, value, Position::End(place), |each| {
                self.twin(each)
            });
            if function.is_phi(twin) {
                function.set_operands(twin, &[]);
            }
            self.twins.insert(value, twin);
            self.copies.push((shape.id, value, twin));
        }
        for &from in [stay].iter().chain(blocks) {
            for to in function.cfg().successors(from).to_vec() {
                function.add_edge(places[&from], places.get(&to).copied().unwrap_or(to));
                for phi in Vec::from_iter(function.phis(to)) {
                    let own = if places.contains_key(&to) {
                        self.twin(phi)
                    } else {
                        phi
                    };
                    function.push_operand(own, self.twin(function.incoming(phi, from)));
                }
            }
        }
    }

    /// Gives `value` a twin at `position`, if it follows from what is assumed.
    fn recompute(&mut self, function: &mut Function, value: Value, position: Position, depth: u32) {
        let is_free = function.op(value).is_some() && !may_trap(function, value);
        if depth == 0 || !is_free || self.twins.contains_key(&value) {
            return;
        }
        let operands = SmallVec::<[Value; 4]>::from(function.operands(value));
        for &operand in &operands {
            self.recompute(function, operand, position, depth - 1);
        }
        if operands
            .iter()
            .any(|operand| self.twins.contains_key(operand))
        {
            let twin = copy_instruction(function, value, position, |each| self.twin(each));
            self.twins.insert(value, twin);
        }
    }

    /// Lets what follows each nest read the results of whichever version ran.
    pub fn finish(self, function: &mut Function) {
        let is_result = |&(id, value, _): &(Loop, Value, Value)| {
            let mut homes = function
                .users(value)
                .filter_map(|user| function.block_of(user));
            homes.any(|block| !self.flow.loops.contains(id, block))
        };
        let results = self.copies.iter().copied().filter(is_result);
        let results = Vec::from_iter(results.map(|(_, value, twin)| (value, twin)));
        if !results.is_empty() {
            restore_ssa(function, results);
        }
    }
}
