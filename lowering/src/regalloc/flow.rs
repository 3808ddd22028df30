//! The control flow as the allocator sees it: blocks ranked by layout, numbered instructions, and
//! the stretches of the layout that control can repeat.

use std::{cell::OnceCell, ops::Range};

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::value::{Value, result};
use crate::{
    cfg::{Block, Cfg, Dominators, Order},
    mir::{Function, Inst, VReg, pseudo},
};

/// A block's index in the layout.
pub type Rank = u32;

/// Counts from one through each block's start, its instructions other than phis, and its end.
pub type Position = u32;

const UNPLACED: Rank = Rank::MAX;

#[derive(Clone, Copy)]
pub struct Span {
    pub block: Block,
    /// Where its phis are defined.
    pub start: Position,
    /// Where its successors' phis are read.
    pub end: Position,
    /// Counts the phis of every bank.
    pub phi_count: u32,
    /// Its place among the predecessors of its successors.
    pub column: u32,
    /// Whether control can pass it by on the way round its innermost cycle.
    pub is_conditional: bool,
    /// How often it runs, on a target that estimates that.
    pub runs: Option<f32>,
    first_phi: u32,
    last_phi: u32,
    cycle: Option<u32>,
}

/// The blocks from the target of a backward edge to its source: a loop, natural or not. Cycles nest.
#[derive(Clone, Copy)]
pub struct Cycle {
    pub first: Rank,
    pub last: Rank,
    pub start: Position,
    pub end: Position,
    /// How deeply cycles nest inside it.
    pub height: u32,
    parent: Option<u32>,
}

pub struct Flow<'a> {
    cfg: &'a Cfg,
    ranks: SecondaryMap<Block, Rank>,
    spans: Vec<Span>,
    cycles: Vec<Cycle>,
    phis: Vec<Inst>,
    dominators: OnceCell<Dominators>,
}

impl<'a> Flow<'a> {
    pub fn new(function: &Function, cfg: &'a Cfg, values: &PrimaryMap<VReg, Value>) -> Self {
        let mut flow = Self {
            cfg,
            ranks: SecondaryMap::with_default(UNPLACED),
            spans: Vec::with_capacity(function.layout.len()),
            cycles: Vec::new(),
            phis: Vec::new(),
            dominators: OnceCell::new(),
        };
        flow.ranks.resize(cfg.block_count());
        let mut start = 1;
        for (rank, &block) in (0..).zip(&function.layout) {
            let code = &function.blocks[block];
            let phi_count = code
                .iter()
                .take_while(|inst| inst.opcode == pseudo::PHI)
                .count();
            let first_phi = flow.phis.len() as u32;
            let is_allocated = |&&phi: &&Inst| values[result(function, phi)].is_allocated;
            flow.phis
                .extend(code[..phi_count].iter().filter(is_allocated));
            let end = start + (code.len() - phi_count) as u32 + 1;
            flow.ranks[block] = rank;
            flow.spans.push(Span {
                block,
                start,
                end,
                phi_count: phi_count as u32,
                column: 0,
                is_conditional: false,
                runs: function.frequencies.as_ref().map(|known| known.runs[block]),
                first_phi,
                last_phi: flow.phis.len() as u32,
                cycle: None,
            });
            start = end + 1;
        }
        for &block in &function.layout {
            for (column, &from) in (0..).zip(cfg.predecessors(block)) {
                if let Some(span) = flow.spans.get_mut(flow.ranks[from] as usize) {
                    span.column = column;
                }
            }
        }
        flow.find_cycles();
        flow.fill_cycles();
        flow
    }

    pub fn ranks(&self) -> Range<Rank> {
        0..self.spans.len() as Rank
    }

    #[inline]
    pub fn span(&self, rank: Rank) -> &Span {
        &self.spans[rank as usize]
    }

    pub fn position_count(&self) -> usize {
        self.spans.last().map_or(0, |span| span.end as usize)
    }

    /// The block's phis that this run allocates.
    #[inline]
    pub fn phis(&self, rank: Rank) -> &[Inst] {
        let span = self.span(rank);
        &self.phis[span.first_phi as usize..span.last_phi as usize]
    }

    #[inline]
    pub fn predecessors(&self, rank: Rank) -> impl Iterator<Item = Rank> + Clone {
        self.ranked(self.cfg.predecessors(self.span(rank).block))
    }

    #[inline]
    pub fn successors(&self, rank: Rank) -> impl Iterator<Item = Rank> + Clone {
        self.ranked(self.cfg.successors(self.span(rank).block))
    }

    /// How often a block runs for each run of another, if that is estimated.
    #[inline]
    pub fn share(&self, rank: Rank, of: Rank) -> Option<f32> {
        Some(self.span(rank).runs? / self.span(of).runs?.max(f32::MIN_POSITIVE))
    }

    pub fn is_join(&self, rank: Rank) -> bool {
        self.cfg.predecessors(self.span(rank).block).len() > 1
    }

    /// The innermost cycle around a block.
    #[inline]
    pub fn cycle(&self, rank: Rank) -> Option<&Cycle> {
        Some(&self.cycles[self.span(rank).cycle? as usize])
    }

    /// The cycles around a block, from the inside out.
    #[inline]
    pub fn cycles_around(&self, rank: Rank) -> impl Iterator<Item = &Cycle> {
        std::iter::successors(self.cycle(rank), |cycle| {
            Some(&self.cycles[cycle.parent? as usize])
        })
    }

    pub fn dominates(&self, a: Rank, b: Rank) -> bool {
        let compute = || Dominators::new(self.cfg, &Order::new(self.cfg));
        let dominators = self.dominators.get_or_init(compute);
        dominators.dominates(self.span(a).block, self.span(b).block)
    }

    #[inline]
    fn ranked(&self, blocks: &[Block]) -> impl Iterator<Item = Rank> + Clone {
        let ranks = blocks.iter().map(|&block| self.ranks[block]);
        ranks.filter(|&rank| rank != UNPLACED)
    }

    /// Works backwards, and stretches each cycle over those that start inside it.
    fn find_cycles(&mut self) {
        let mut outermost = Vec::<u32>::new();
        for first in self.ranks().rev() {
            let Some(mut last) = self.predecessors(first).filter(|&from| from >= first).max()
            else {
                continue;
            };
            let id = self.cycles.len() as u32;
            let mut height = 0;
            while let Some(inner) =
                outermost.pop_if(|&mut id| self.cycles[id as usize].first <= last)
            {
                let inner = &mut self.cycles[inner as usize];
                inner.parent = Some(id);
                last = last.max(inner.last);
                height = height.max(inner.height + 1);
            }
            outermost.push(id);
            self.cycles.push(Cycle {
                first,
                last,
                start: self.span(first).start,
                end: self.span(last).end,
                height,
                parent: None,
            });
        }
    }

    /// Tells each block its innermost cycle, and whether an edge within that jumps over it.
    fn fill_cycles(&mut self) {
        let mut upcoming = (0..self.cycles.len() as u32).rev().peekable();
        // Each open cycle, with the furthest block in it that an edge has led to so far.
        let mut open = Vec::<(u32, Rank)>::new();
        for rank in self.ranks() {
            while open
                .pop_if(|(id, _)| self.cycles[*id as usize].last < rank)
                .is_some()
            {}
            open.extend(
                upcoming
                    .next_if(|&id| self.cycles[id as usize].first == rank)
                    .map(|id| (id, rank)),
            );
            let Some((id, reach)) = open.last_mut() else {
                continue;
            };
            let span = &mut self.spans[rank as usize];
            (span.cycle, span.is_conditional) = (Some(*id), *reach > rank);
            let last = self.cycles[*id as usize].last;
            *reach = self
                .successors(rank)
                .filter(|&to| to <= last)
                .fold(*reach, Rank::max);
        }
    }
}
