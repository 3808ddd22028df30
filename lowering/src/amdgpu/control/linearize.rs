//! Rewrites selected code to follow the analysis: masks for the waiting lanes, a guard before each
//! gathered block, and the CFG that the program counter takes.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Waves;
use crate::{
    SourceLoc,
    amdgpu::{
        chip::Chip,
        registers::{EXEC, class},
        table::op,
    },
    cfg::{Block, Cfg, Dominators, Loops, Order},
    mir::{Function, Inst, Opcode, Operand, VReg},
    operands,
};

/// The masks that are collected edge by edge, each with the block that its lanes wait at.
type Collected = SmallVec<[(Block, VReg); 2]>;

/// The lanes that take one side of a divergent branch.
#[derive(Clone, Copy)]
struct Side {
    branch: Block,
    condition: VReg,
    if_true: bool,
    /// Whether it runs straight after the branch, while all of that block's lanes are active.
    is_first: bool,
}

struct Linearizer<'a> {
    function: &'a mut Function,
    waves: &'a Waves,
    chip: Chip,
    cfg: Cfg,
    lane_cfg: Cfg,
    layout: Vec<Block>,
    loc: SourceLoc,
    blocks: SecondaryMap<Block, Plan>,
}

/// What is known so far about one block of the order.
#[derive(Clone, Default)]
struct Plan {
    guard: Option<Block>,
    side: Option<Side>,
    /// The mask of its lanes, if it is an anchor or a later side needs them.
    saved: Option<VReg>,
    /// The edges into it, or into its guard.
    arrivals: Vec<(Block, Collected)>,
    /// Blocks that only carry one of those edges.
    edge_blocks: Vec<Block>,
    /// For a loop header, each exit's phi, which waits for the back edge.
    open_phis: Vec<(Block, Inst)>,
}

pub fn linearize(function: &mut Function, waves: &Waves, chip: Chip) {
    if !waves
        .order()
        .iter()
        .any(|&block| waves.blocks[block].is_gathered)
    {
        return;
    }
    let lane_cfg = std::mem::take(&mut function.cfg);
    let mut cfg = Cfg::default();
    lane_cfg.blocks().for_each(|_| _ = cfg.add_block());
    let (layout, loc, blocks) = Default::default();
    let mut linearizer = Linearizer {
        function,
        waves,
        chip,
        cfg,
        lane_cfg,
        layout,
        loc,
        blocks,
    };
    linearizer.run();
    let Linearizer {
        cfg,
        lane_cfg,
        layout,
        ..
    } = linearizer;
    let order = Order::new(&cfg);
    function.loops = Loops::new(&cfg, &order, &Dominators::new(&cfg, &order));
    (function.cfg, function.lane_cfg, function.layout) = (cfg, Some(lane_cfg), layout);
}

impl Linearizer<'_> {
    fn run(&mut self) {
        let waves = self.waves;
        for &block in waves.order() {
            let visit = &waves.blocks[block];
            if visit.is_gathered {
                self.blocks[block].guard = Some(self.add_block());
                visit
                    .anchor
                    .into_iter()
                    .for_each(|anchor| _ = self.saved_mask(anchor));
                continue;
            }
            // The same order of predecessors keeps the scalar phis right.
            for &from in self.lane_cfg.predecessors(block) {
                self.cfg.add_edge(from, block);
            }
        }
        for &block in waves.order() {
            self.loc = self.function.blocks[block]
                .last()
                .map_or(self.loc, |last| last.loc);
            self.layout.append(&mut self.blocks[block].edge_blocks);
            let collected = match self.blocks[block].guard {
                Some(guard) => self.fill_guard(block, guard),
                None => self.merge(block, block),
            };
            self.layout.push(block);
            self.leave(block, collected);
        }
    }

    fn fill_guard(&mut self, block: Block, guard: Block) -> Collected {
        self.layout.push(guard);
        let mut collected = self.merge(block, guard);
        match (self.waves.blocks[block].anchor, self.blocks[block].side) {
            (_, Some(side)) => self.activate_side(guard, side),
            (Some(anchor), _) => {
                let saved = self.saved_mask(anchor);
                self.append(guard, self.move_mask(), operands![EXEC, saved]);
            }
            (None, None) => {
                let own = take(&mut collected, block).map_or(Operand::Imm(0), Operand::from);
                self.append(guard, self.move_mask(), operands![EXEC, own]);
            }
        }
        if self.waves.may_be_skipped(block) {
            let next = self.waves.block_at(self.waves.blocks[block].waiting[0]);
            let skip = self.add_edge_block(guard, next);
            self.go_to(skip, next, collected.clone());
            self.append(guard, op::S_CBRANCH_EXECZ, operands![skip]);
        }
        self.append(guard, op::JUMP, operands![block]);
        self.cfg.add_edge(guard, block);
        collected
    }

    fn activate_side(&mut self, guard: Block, side: Side) {
        let (condition, keep) = (side.condition, self.keep_where(side.if_true));
        match self.blocks[side.branch].saved {
            Some(saved) if side.is_first => {
                let opcode = match side.if_true {
                    true => self
                        .chip
                        .by_wave(op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64),
                    false => self
                        .chip
                        .by_wave(op::S_ANDN1_SAVEEXEC_B32, op::S_ANDN1_SAVEEXEC_B64),
                };
                self.append(guard, opcode, operands![saved, condition]);
            }
            Some(saved) => self.append(guard, keep, operands![EXEC, saved, condition]),
            None => self.append(guard, keep, operands![EXEC, EXEC, condition]),
        }
    }

    /// Joins the collected masks of the edges into `entry`, which is `block` or its guard.
    fn merge(&mut self, block: Block, entry: Block) -> Collected {
        let mut arrivals = std::mem::take(&mut self.blocks[block].arrivals);
        if self.waves.loops.headed_by(block).is_some() {
            let (preheader, collected) = arrivals.pop().expect("a loop has one way in");
            return self.open_loop(block, preheader, collected);
        }
        let mut targets: Vec<Block> = arrivals
            .iter()
            .flat_map(|(_, masks)| masks)
            .map(|&(to, _)| to)
            .collect();
        targets.sort_unstable();
        targets.dedup();
        if entry == block && !targets.is_empty() {
            arrivals.sort_by_cached_key(|&(from, _)| self.cfg.predecessor_index(from, entry));
        }
        let mut merged = Collected::new();
        for to in targets {
            let masks: Vec<_> = arrivals
                .iter_mut()
                .map(|(from, masks)| (*from, take(masks, to)))
                .collect();
            let mask = match masks[0].1 {
                Some(mask) if masks.iter().all(|&(_, other)| other == Some(mask)) => mask,
                _ => {
                    let inputs: Vec<VReg> = masks
                        .into_iter()
                        .map(|(from, mask)| self.or_no_lanes(from, mask))
                        .collect();
                    self.add_phi(entry, &inputs).0
                }
            };
            merged.push((to, mask));
        }
        merged
    }

    /// Each exit's mask grows from round to round.
    fn open_loop(
        &mut self,
        header: Block,
        preheader: Block,
        mut collected: Collected,
    ) -> Collected {
        let waves = self.waves;
        let id = waves.loops.headed_by(header).expect("it is a header");
        for exit in waves.blocks[header]
            .waiting
            .iter()
            .map(|&position| waves.block_at(position))
        {
            let from = self.lane_cfg.predecessors(exit)[0];
            let is_own_exit = waves.loops.contains(id, from) && waves.divergent_loops[id];
            if is_own_exit && waves.blocks[exit].anchor.is_none() {
                let earlier = take(&mut collected, exit);
                let initial = self.or_no_lanes(preheader, earlier);
                let (mask, phi) = self.add_phi(header, &[initial, initial]);
                self.blocks[header].open_phis.push((exit, phi));
                collected.push((exit, mask));
            }
        }
        collected
    }

    fn leave(&mut self, block: Block, mut collected: Collected) {
        let waves = self.waves;
        let successors = SmallVec::<[Block; 2]>::from_slice(self.lane_cfg.successors(block));
        if self.function.blocks[block]
            .last()
            .is_some_and(|last| last.opcode == op::DIVERGE)
        {
            return self.diverge(block, [successors[0], successors[1]], collected);
        }
        if let Some(saved) = self.blocks[block].saved {
            self.insert(block, self.move_mask(), operands![saved, EXEC]);
        }
        for &to in &successors {
            if waves.positions[to] <= waves.positions[block] {
                let column = 1 + self.cfg.predecessor_index(block, to);
                for (exit, phi) in std::mem::take(&mut self.blocks[to].open_phis) {
                    let mask =
                        take(&mut collected, exit).expect("an exit waits throughout its loop");
                    self.function.operands_mut(phi)[column] = mask.into();
                }
            } else if !waves.blocks[to].is_gathered {
                self.blocks[to].arrivals.push((block, collected.clone()));
            } else {
                let first_waiting = waves.blocks[block]
                    .waiting
                    .first()
                    .copied()
                    .unwrap_or(u32::MAX);
                let next = waves.block_at(first_waiting.min(waves.positions[to]));
                let from = self.take_over_edge(block, to, next);
                let mut collected = collected.clone();
                self.collect(from, to, EXEC.into(), &mut collected);
                self.go_to(from, next, collected);
            }
        }
    }

    /// The earlier side runs first. The other's lanes wait.
    fn diverge(
        &mut self,
        branch: Block,
        [if_true, if_false]: [Block; 2],
        mut collected: Collected,
    ) {
        let waves = self.waves;
        let terminator = self.function.blocks[branch]
            .pop()
            .expect("it ends the block");
        let condition = self.function.operands(terminator)[0]
            .as_vreg()
            .expect("it has a mask");
        // It may outlast both sides, whose own code makes better use of `vcc`.
        self.function.classes[condition] = self.chip.by_wave(class::S32, class::S64);
        let true_is_first = waves.positions[if_true] < waves.positions[if_false];
        let (first, second) = if true_is_first {
            (if_true, if_false)
        } else {
            (if_false, if_true)
        };
        let side = |is_first| Side {
            branch,
            condition,
            if_true: true_is_first == is_first,
            is_first,
        };
        self.blocks[first].side = Some(side(true));
        if waves.loops.innermost(second) == waves.loops.innermost(branch) {
            self.saved_mask(branch);
            self.blocks[second].side = Some(side(false));
        } else if waves.blocks[second].anchor.is_none() {
            let leaving = self.function.new_vreg(class::MASK);
            self.append(
                branch,
                self.keep_where(!true_is_first),
                operands![leaving, EXEC, condition],
            );
            self.collect(branch, second, leaving.into(), &mut collected);
        }
        self.go_to(branch, first, collected);
    }

    /// Adds `lanes` to those that wait at `to`, unless its anchor has them all.
    fn collect(&mut self, from: Block, to: Block, lanes: Operand, collected: &mut Collected) {
        if self.waves.blocks[to].anchor.is_none() {
            let mask = self.function.new_vreg(class::MASK);
            let or = self.chip.by_wave(op::S_OR_B32, op::S_OR_B64);
            match take(collected, to) {
                Some(earlier) => self.append(from, or, operands![mask, earlier, lanes]),
                None => self.append(from, self.move_mask(), operands![mask, lanes]),
            }
            collected.push((to, mask));
        }
    }

    /// Makes the edge from `block` to `to` end in an unfinished block, and returns that.
    fn take_over_edge(&mut self, block: Block, to: Block, next: Block) -> Block {
        if self.lane_cfg.successors(block).len() == 1 {
            self.function.blocks[block].pop();
            return block;
        }
        let edge = self.add_edge_block(block, next);
        for index in self.function.terminators_start(block)..self.function.blocks[block].len() {
            let target = &mut self
                .function
                .operands_mut(self.function.blocks[block][index])[0];
            if *target == to.into() {
                *target = edge.into();
            }
        }
        edge
    }

    /// Ends `from` with a jump to the guard of `next`.
    fn go_to(&mut self, from: Block, next: Block, collected: Collected) {
        let guard = self.blocks[next]
            .guard
            .expect("lanes wait only at gathered blocks");
        self.append(from, op::JUMP, operands![guard]);
        self.cfg.add_edge(from, guard);
        self.blocks[next].arrivals.push((from, collected));
    }

    fn add_edge_block(&mut self, from: Block, next: Block) -> Block {
        let edge = self.add_block();
        self.cfg.add_edge(from, edge);
        self.blocks[next].edge_blocks.push(edge);
        edge
    }

    fn add_block(&mut self) -> Block {
        self.lane_cfg.add_block();
        self.cfg.add_block()
    }

    fn add_phi(&mut self, block: Block, inputs: &[VReg]) -> (VReg, Inst) {
        let mask = self.function.new_vreg(class::MASK);
        let operands = std::iter::once(Operand::virt(mask).defined())
            .chain(inputs.iter().map(|&input| input.into()));
        let phi = self.function.make(op::PHI, operands, self.loc);
        self.function.blocks[block].insert(0, phi);
        (mask, phi)
    }

    fn or_no_lanes(&mut self, block: Block, mask: Option<VReg>) -> VReg {
        mask.unwrap_or_else(|| {
            let none = self.function.new_vreg(class::MASK);
            self.insert(block, self.move_mask(), operands![none, 0]);
            none
        })
    }

    fn saved_mask(&mut self, block: Block) -> VReg {
        *self.blocks[block]
            .saved
            .get_or_insert_with(|| self.function.new_vreg(class::MASK))
    }

    fn move_mask(&self) -> Opcode {
        self.chip.by_wave(op::S_MOV_B32, op::S_MOV_B64)
    }

    /// The row that keeps the lanes of one mask in which another has this value.
    fn keep_where(&self, is_set: bool) -> Opcode {
        match is_set {
            true => self.chip.by_wave(op::S_AND_B32, op::S_AND_B64),
            false => self.chip.by_wave(op::S_ANDN2_B32, op::S_ANDN2_B64),
        }
    }

    fn append<const N: usize>(&mut self, block: Block, opcode: Opcode, operands: [Operand; N]) {
        let inst = self.function.make(opcode, operands, self.loc);
        self.function.blocks[block].push(inst);
    }

    /// Adds an instruction before the terminators.
    fn insert<const N: usize>(&mut self, block: Block, opcode: Opcode, operands: [Operand; N]) {
        let (inst, index) = (
            self.function.make(opcode, operands, self.loc),
            self.function.terminators_start(block),
        );
        self.function.blocks[block].insert(index, inst);
    }
}

fn take(collected: &mut Collected, block: Block) -> Option<VReg> {
    let index = collected.iter().position(|&(to, _)| to == block)?;
    Some(collected.swap_remove(index).1)
}
