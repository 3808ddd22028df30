//! Orders a region from the top down, making each value only when something demands it.
//!
//! What frees as many registers as it takes goes as soon as it can. Once a wide value has been
//! read, its other readers are demanded too, so a tile of matrix products finishes one step of
//! all its sums before it loads the factors of the next.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::graph::{Dependence, Graph, NodeId};
use crate::mir::Bank;

/// The registers of a value that is worth finishing with.
const WIDE: i32 = 4;
/// The steps for each node after which no more readers are demanded, since each such demand may
/// walk a chain again.
const STEPS_PER_NODE: usize = 16;

#[derive(Clone, Copy, Default)]
struct Progress {
    unplaced_predecessors: u16,
    /// The nodes on the longest path to it.
    depth: u16,
    is_placed: bool,
}

struct Demands<'a> {
    graph: &'a Graph,
    bank: Bank,
    nodes: Vec<Progress>,
    /// For each local, its readers, and how many of them are not yet placed.
    readers: Vec<(SmallVec<[NodeId; 4]>, u16)>,
    /// Those that may have become free to place.
    offers: Vec<NodeId>,
    /// The wide locals that have been read.
    begun: Vec<usize>,
    steps_left: usize,
    order: &'a mut Vec<NodeId>,
}

/// Appends an order that needs few registers of `bank`.
pub fn arrange(graph: &Graph, bank: Bank, order: &mut Vec<NodeId>) {
    let mut demands = Demands {
        graph,
        bank,
        nodes: vec![Progress::default(); graph.nodes.len()],
        readers: vec![Default::default(); graph.locals.len()],
        offers: Vec::new(),
        begun: Vec::new(),
        steps_left: STEPS_PER_NODE * graph.nodes.len(),
        order,
    };
    let all = 0..graph.nodes.len() as NodeId;
    for node in all.clone() {
        let mut progress = Progress::default();
        for from in predecessors(graph, node) {
            progress.unplaced_predecessors += 1;
            progress.depth = (progress.depth).max(demands.nodes[usize::from(from)].depth + 1);
        }
        demands.nodes[usize::from(node)] = progress;
        for (local, _) in graph.reads(node) {
            demands.readers[local].0.push(node);
            demands.readers[local].1 += 1;
        }
    }
    for root in all.filter(|&node| successors(graph, node).next().is_none()) {
        demands.meet(root);
    }
}

fn predecessors(graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    let edges = graph.incoming(node).iter();
    edges.filter_map(|edge| (edge.kind != Dependence::Reuse).then_some(edge.from))
}

fn successors(graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    let edges = graph.outgoing(node).iter();
    edges.filter_map(|edge| (edge.kind != Dependence::Reuse).then_some(edge.to))
}

impl Demands<'_> {
    /// Places `root` after all that it depends on, the longest chain first.
    fn meet(&mut self, root: NodeId) {
        let mut pending = vec![root];
        while let Some(&node) = pending.last() {
            self.steps_left = self.steps_left.saturating_sub(1);
            let progress = self.nodes[usize::from(node)];
            if progress.is_placed {
                pending.pop();
            } else if progress.unplaced_predecessors > 0 {
                let first = pending.len();
                let is_unplaced = |&from: &NodeId| !self.nodes[usize::from(from)].is_placed;
                pending.extend(predecessors(self.graph, node).filter(is_unplaced));
                pending[first..]
                    .sort_by_key(|&from| (self.nodes[usize::from(from)].depth, Reverse(from)));
            } else {
                self.place(node);
                self.take_offers();
                // Those with the fewest readers left are finished first.
                self.begun
                    .sort_by_key(|&local| Reverse(self.readers[local].1));
                for local in self.begun.drain(..).filter(|_| self.steps_left > 0) {
                    pending.extend(self.readers[local].0.iter().rev());
                }
            }
        }
    }

    fn take_offers(&mut self) {
        while let Some(node) = self.offers.pop() {
            let progress = self.nodes[usize::from(node)];
            if !progress.is_placed && progress.unplaced_predecessors == 0 && self.is_free(node) {
                self.place(node);
            }
        }
    }

    /// Whether it frees registers of the bank, and no fewer than it takes.
    fn is_free(&self, node: NodeId) -> bool {
        let dying = (self.graph.reads(node)).filter(|&(index, _)| self.readers[index].1 == 1);
        let freed: i32 = dying.map(|(_, local)| local.size[self.bank]).sum();
        freed > 0 && freed >= self.graph.nodes[usize::from(node)].written[self.bank]
    }

    fn place(&mut self, node: NodeId) {
        self.order.push(node);
        self.nodes[usize::from(node)].is_placed = true;
        for to in successors(self.graph, node) {
            let waiting = &mut self.nodes[usize::from(to)].unplaced_predecessors;
            *waiting -= 1;
            self.offers.extend((*waiting == 0).then_some(to));
        }
        for (index, local) in self.graph.reads(node) {
            let (readers, left) = &mut self.readers[index];
            if *left == local.reader_count && *left > 1 && local.size[self.bank] >= WIDE {
                self.begun.push(index);
            }
            *left -= 1;
            if *left == 1 {
                self.offers.extend(readers.iter());
            }
        }
    }
}
