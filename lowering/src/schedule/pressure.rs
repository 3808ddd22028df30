//! Orders a region to need fewer registers and moves, by list scheduling from the bottom up.
//!
//! No one rule suits both a register tile, which should keep its order and load each operand late,
//! and a wide vector, whose parts should each be finished in turn. So the rules are tried from the
//! mildest on, until one fits.

use std::collections::BinaryHeap;

use super::{
    demand,
    graph::{Dependence, Graph, NodeId},
    lifetimes::{Pressure, Survey},
};
use crate::mir::{Bank, Properties};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    /// Only what avoids a move leaves its place.
    Keep,
    /// What frees registers goes just ahead of its first user.
    Sink,
    /// So does what takes no more than it frees.
    SinkChains,
    /// Everything goes just ahead of its first user.
    DepthFirst,
    /// What takes the fewest registers goes next. It finds the order of a tile's products that
    /// shares their factors.
    Greedy,
    /// From the top down, by [`demand`] for the registers of one bank.
    Demand(Bank),
}

/// How many of the ready nodes the greedy rule compares.
const CHOICES: usize = 48;

#[derive(Clone, Copy, Default)]
struct Waiting {
    /// The successors that are not yet placed: those that must follow, and those that should.
    required: u16,
    desired: u16,
    is_queued: bool,
}

#[derive(Default)]
pub struct Orders {
    best: Vec<NodeId>,
    trial: Vec<NodeId>,
    waiting: Vec<Waiting>,
    is_live: Vec<bool>,
    /// The nodes that can be placed, by urgency.
    at_once: Vec<NodeId>,
    next: Vec<NodeId>,
    choices: Vec<NodeId>,
    in_order: BinaryHeap<NodeId>,
    at_a_price: BinaryHeap<NodeId>,
    /// The pressure after each node of the trial, less that at the end.
    profile: Vec<Pressure>,
}

impl Orders {
    pub fn best(
        &mut self,
        graph: &Graph,
        survey: &Survey,
        limit: Pressure,
        lane_bank: Option<Bank>,
    ) -> &[NodeId] {
        let crowded = Pressure::from_fn(|bank| (survey.peak[bank] > limit[bank]).into());
        if crowded == Pressure::default() && !survey.overwrites_early {
            self.best.clear();
            self.best.extend(0..graph.nodes.len() as NodeId);
            return &self.best;
        }
        let mut least = (i32::MAX, i64::MAX);
        let rules: &[Rule] = match lane_bank.filter(|_| crowded != Pressure::default()) {
            Some(bank) => &[
                Rule::Sink,
                Rule::Greedy,
                Rule::Demand(bank),
                Rule::DepthFirst,
            ],
            None => &[Rule::Keep, Rule::Sink, Rule::SinkChains, Rule::DepthFirst],
        };
        for &rule in rules {
            let at_end = survey.at_start - self.arrange(graph, rule, crowded);
            let pressures = self.profile.iter().map(|&pressure| at_end + pressure);
            let excess = pressures
                .clone()
                .map(|each| i64::from(each.excess(limit)))
                .sum();
            // The peak in a GPU's lanes costs waves, however brief it is.
            let peak =
                lane_bank.and_then(|bank| pressures.map(|each| each[bank].max(limit[bank])).max());
            if (peak.unwrap_or(0), excess) < least {
                least = (peak.unwrap_or(0), excess);
                std::mem::swap(&mut self.best, &mut self.trial);
            }
            if excess == 0 || crowded == Pressure::default() {
                break;
            }
        }
        &self.best
    }

    /// Fills `trial`. Returns the pressure at its start, less that at its end.
    fn arrange(&mut self, graph: &Graph, rule: Rule, crowded: Pressure) -> Pressure {
        self.trial.clear();
        self.profile.clear();
        self.is_live.clear();
        self.is_live.resize(graph.locals.len(), false);
        if let Rule::Demand(bank) = rule {
            demand::arrange(graph, bank, &mut self.trial);
            let mut pressure = Pressure::default();
            for index in (0..self.trial.len()).rev() {
                self.step_back(graph, self.trial[index], &mut pressure);
            }
            return pressure;
        }
        self.waiting.clear();
        for node in 0..graph.nodes.len() as NodeId {
            let edges = graph.outgoing(node);
            let desired = edges
                .iter()
                .filter(|edge| edge.kind == Dependence::Reuse)
                .count();
            let required = (edges.len() - desired) as u16;
            self.waiting.push(Waiting {
                required,
                desired: desired as u16,
                is_queued: edges.is_empty(),
            });
            match (required, desired) {
                (0, 0) => self.in_order.push(node),
                (0, _) => self.at_a_price.push(node),
                _ => {}
            }
        }
        let mut pressure = Pressure::default();
        while let Some(node) = self
            .take_cheapest(graph, rule, crowded)
            .or_else(|| self.pop())
        {
            self.trial.push(node);
            self.step_back(graph, node, &mut pressure);
            for edge in graph.incoming(node) {
                let waiting = &mut self.waiting[usize::from(edge.from)];
                match edge.kind {
                    Dependence::Reuse => waiting.desired -= 1,
                    _ => waiting.required -= 1,
                }
                if waiting.required > 0 || waiting.is_queued {
                    continue;
                }
                if waiting.desired > 0 {
                    self.at_a_price.push(edge.from);
                    continue;
                }
                waiting.is_queued = true;
                if rule == Rule::Keep {
                    self.in_order.push(edge.from);
                    continue;
                }
                let growth = self.growth(graph, edge.from).weighted(crowded);
                let is_constant = graph.nodes[usize::from(edge.from)]
                    .info
                    .is(Properties::REMATERIALIZABLE);
                match rule {
                    _ if growth < 0 || is_constant => self.at_once.push(edge.from),
                    Rule::SinkChains if growth == 0 && edge.kind == Dependence::Data => {
                        self.next.push(edge.from)
                    }
                    Rule::Greedy if edge.kind == Dependence::Data && growth == 0 => {
                        self.choices.push(edge.from)
                    }
                    Rule::DepthFirst if edge.kind == Dependence::Data => self.next.push(edge.from),
                    _ => self.in_order.push(edge.from),
                }
            }
        }
        self.trial.reverse();
        pressure
    }

    /// Takes the pressure after a node to that ahead of it.
    #[inline]
    fn step_back(&mut self, graph: &Graph, node: NodeId, pressure: &mut Pressure) {
        self.profile.push(*pressure);
        *pressure = *pressure + self.growth(graph, node);
        graph
            .reads(node)
            .for_each(|(local, _)| self.is_live[local] = true);
    }

    fn take_cheapest(&mut self, graph: &Graph, rule: Rule, crowded: Pressure) -> Option<NodeId> {
        if rule != Rule::Greedy || !self.at_once.is_empty() {
            return None;
        }
        while self.choices.len() < CHOICES
            && let Some(node) = self.in_order.pop()
        {
            self.choices.push(node);
        }
        let start = self.choices.len().saturating_sub(2 * CHOICES);
        let cost = |&index: &usize| {
            let node = self.choices[index];
            (
                self.growth(graph, node).weighted(crowded),
                std::cmp::Reverse(node),
            )
        };
        let index = (start..self.choices.len()).min_by_key(cost)?;
        Some(self.choices.swap_remove(index))
    }

    fn pop(&mut self) -> Option<NodeId> {
        let ready = self.at_once.pop().or_else(|| self.next.pop());
        ready.or_else(|| self.in_order.pop()).or_else(|| {
            let mut unqueued = std::iter::from_fn(|| self.at_a_price.pop());
            unqueued.find(|&node| {
                !std::mem::replace(&mut self.waiting[usize::from(node)].is_queued, true)
            })
        })
    }

    /// How many more registers are live ahead of the node than after it, if it is placed now.
    #[inline]
    fn growth(&self, graph: &Graph, node: NodeId) -> Pressure {
        let mut growth = Pressure::default() - graph.nodes[usize::from(node)].written;
        for (index, local) in graph.reads(node) {
            if !self.is_live[index] {
                growth = growth + local.size;
            }
        }
        growth
    }
}
