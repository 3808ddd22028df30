//! The dependences among a region's instructions, and the values that they read and write.

use std::ops::Range;

use super::lifetimes::{Lifetimes, Pressure};
use crate::{
    analysis::Location,
    mir::{Function, Inst, InstructionInfo, Operand, Properties, Reference, Role, VReg},
};

/// An instruction, by its place in the region before scheduling.
pub type NodeId = u16;

/// Past so many stores, or pairs of accesses, the next store waits for all of them.
const MAX_PENDING_STORES: usize = 32;
const MAX_PENDING_PAIRS: usize = 2048;

/// The target's status registers, then one that stands for all unallocated registers.
const STATUS_COUNT: usize = 9;
const UNALLOCATED: u16 = 1 << 8;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Dependence {
    Data,
    #[default]
    Order,
    /// Saves a move, but may be broken. It can point backwards, and so close a cycle.
    Reuse,
}

#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub latency: u8,
    pub kind: Dependence,
}

pub struct Node {
    inst: Inst,
    pub info: &'static InstructionInfo,
    /// The registers of its results that are used.
    pub written: Pressure,
    reads: Range<u32>,
}

/// A value that the region reads and that dies in it. No order changes what the others cost.
pub struct Local {
    vreg: VReg,
    pub size: Pressure,
    pub reader_count: u16,
    overwriter: Option<NodeId>,
}

/// The edges, grouped by one of their ends.
#[derive(Default)]
struct Adjacency {
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

#[derive(Default)]
struct Status {
    writer: Option<NodeId>,
    readers: Vec<NodeId>,
    /// The writers since the last read. They need no order among themselves, except for the last.
    unread: Vec<NodeId>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub locals: Vec<Local>,
    reads: Vec<u32>,
    edges: Vec<Edge>,
    incoming: Adjacency,
    outgoing: Adjacency,
    statuses: [Status; STATUS_COUNT],
    loads: Vec<(NodeId, Location)>,
    stores: Vec<(NodeId, Location)>,
    /// An access that follows every earlier one and precedes every later one.
    fence: Option<NodeId>,
    overwrites: Vec<(NodeId, VReg)>,
}

impl Graph {
    #[inline]
    pub fn incoming(&self, node: NodeId) -> &[Edge] {
        self.incoming.at(node)
    }

    #[inline]
    pub fn outgoing(&self, node: NodeId) -> &[Edge] {
        self.outgoing.at(node)
    }

    /// The locals that a node reads, each once.
    #[inline]
    pub fn reads(&self, node: NodeId) -> impl Iterator<Item = (usize, &Local)> {
        let Range { start, end } = self.nodes[usize::from(node)].reads;
        let reads = self.reads[start as usize..end as usize].iter();
        reads.map(|&local| (local as usize, &self.locals[local as usize]))
    }

    pub fn write(&self, order: &[NodeId], code: &mut [Inst]) {
        assert_eq!(order.len(), code.len(), "each instruction is scheduled");
        for (place, &node) in code.iter_mut().zip(order) {
            *place = self.nodes[usize::from(node)].inst;
        }
    }

    /// `first` is the position of the region's first instruction.
    pub fn build(
        &mut self,
        function: &Function,
        code: &[Inst],
        first: u32,
        lifetimes: &mut Lifetimes,
    ) {
        self.nodes.clear();
        self.locals.clear();
        self.reads.clear();
        self.edges.clear();
        self.loads.clear();
        self.stores.clear();
        self.fence = None;
        let last = first + code.len() as u32 - 1;
        for &inst in code {
            self.add_node(function, inst, first..last + 1, lifetimes);
        }
        // What follows the region may read any status.
        for status in &mut self.statuses {
            status.settle(&mut self.edges);
            status.readers.clear();
            status.writer = None;
        }
        self.add_reuse_edges(lifetimes);
        self.incoming.group(&self.edges, code.len(), |edge| edge.to);
        self.outgoing
            .group(&self.edges, code.len(), |edge| edge.from);
    }

    fn add_node(
        &mut self,
        function: &Function,
        inst: Inst,
        region: Range<u32>,
        lifetimes: &mut Lifetimes,
    ) {
        let (id, info) = (self.nodes.len() as NodeId, function.info(inst));
        let (mut status_reads, mut status_writes) =
            (u16::from(info.status_reads), u16::from(info.status_writes));
        let (mut written, mut reads_pool) = (Pressure::default(), false);
        let first_read = self.reads.len();
        for (index, &operand) in function.operands(inst).iter().enumerate() {
            reads_pool |= matches!(operand, Operand::Address(Reference::Constant(_), _));
            let Operand::Reg(reg) = operand else { continue };
            let Some(vreg) = reg.vreg.expand() else {
                status_reads |= UNALLOCATED;
                status_writes |= if reg.role == Role::Use {
                    0
                } else {
                    UNALLOCATED
                };
                continue;
            };
            let value = &mut lifetimes.values[vreg];
            if reg.role != Role::Use {
                if value.end > value.start {
                    written = written + Pressure::of(value.bank, value.size);
                }
                let old = lifetimes.overwritten_by(function, inst, reg, region.end - 1);
                self.overwrites.extend(old.map(|old| (id, old)));
                continue;
            }
            if region.contains(&value.start) {
                let from = (value.start - region.start) as NodeId;
                let delay = info
                    .operands
                    .get(index)
                    .map_or(0, |operand| operand.read_delay);
                let latency = self.nodes[usize::from(from)]
                    .info
                    .latency
                    .saturating_sub(delay);
                self.edges.push(Edge {
                    from,
                    to: id,
                    latency,
                    kind: Dependence::Data,
                });
            }
            if value.end < region.end {
                if self
                    .locals
                    .get(value.local as usize)
                    .is_none_or(|local| local.vreg != vreg)
                {
                    value.local = self.locals.len() as u32;
                    self.locals.push(Local {
                        vreg,
                        size: Pressure::of(value.bank, value.size),
                        reader_count: 0,
                        overwriter: None,
                    });
                }
                if !self.reads[first_read..].contains(&value.local) {
                    self.reads.push(value.local);
                    self.locals[value.local as usize].reader_count += 1;
                }
            }
        }
        let reads = first_read as u32..self.reads.len() as u32;
        self.nodes.push(Node {
            inst,
            info,
            written,
            reads,
        });
        if status_reads | status_writes != 0 {
            self.order_statuses(id, status_reads, status_writes);
        }
        let reads_constant = reads_pool || info.is(Properties::REMATERIALIZABLE);
        if info.is(Properties::LOADS | Properties::STORES) && !reads_constant {
            let location = inst.location.expand().map(|id| function.locations[id]);
            self.order_access(id, location, info.is(Properties::STORES));
        }
    }

    fn order_statuses(&mut self, id: NodeId, reads: u16, writes: u16) {
        for (bit, status) in self.statuses.iter_mut().enumerate() {
            if reads >> bit & 1 != 0 {
                status.settle(&mut self.edges);
                self.edges.extend(status.writer.map(|from| Edge {
                    from,
                    to: id,
                    latency: self.nodes[usize::from(from)].info.latency,
                    kind: Dependence::Data,
                }));
                status.readers.push(id);
            }
            if writes >> bit & 1 != 0 {
                // Chains the readers, so that many of them and many writers take few edges.
                if status.readers.len() > 1 && !status.unread.is_empty() {
                    let first = status.unread[0];
                    status.readers.clear();
                    status.readers.push(first);
                }
                let readers = status.readers.iter().filter(|&&reader| reader != id);
                self.edges
                    .extend(readers.map(|&reader| Edge::order(reader, id)));
                status.unread.push(id);
            }
        }
    }

    fn order_access(&mut self, id: NodeId, location: Option<Location>, is_store: bool) {
        self.edges
            .extend(self.fence.map(|fence| Edge::order(fence, id)));
        let is_full = self.stores.len() >= MAX_PENDING_STORES
            || self.stores.len() * self.loads.len() >= MAX_PENDING_PAIRS;
        let Some(location) = location.filter(|_| !(is_store && is_full)) else {
            let pending = self.loads.drain(..).chain(self.stores.drain(..));
            self.edges
                .extend(pending.map(|(other, _)| Edge::order(other, id)));
            self.fence = Some(id);
            return;
        };
        let loads = if is_store { &self.loads[..] } else { &[] };
        for (other, touched) in self.stores.iter().chain(loads) {
            if touched.may_overlap(&location) {
                self.edges.push(Edge::order(*other, id));
            }
        }
        if is_store {
            &mut self.stores
        } else {
            &mut self.loads
        }
        .push((id, location));
    }

    /// Asks that each value be read before its register is taken over.
    fn add_reuse_edges(&mut self, lifetimes: &Lifetimes) {
        if self.overwrites.is_empty() {
            return;
        }
        for (id, old) in self.overwrites.drain(..) {
            let local = self.locals.get_mut(lifetimes.values[old].local as usize);
            if let Some(local) = local.filter(|local| local.vreg == old) {
                local.overwriter = Some(id);
            }
        }
        for (from, node) in (0..).zip(&self.nodes) {
            for &local in &self.reads[node.reads.start as usize..node.reads.end as usize] {
                if let Some(to) = self.locals[local as usize]
                    .overwriter
                    .filter(|&to| to != from)
                {
                    self.edges.push(Edge {
                        from,
                        to,
                        latency: 0,
                        kind: Dependence::Reuse,
                    });
                }
            }
        }
    }
}

impl Edge {
    fn order(from: NodeId, to: NodeId) -> Self {
        Self {
            from,
            to,
            ..Self::default()
        }
    }
}

impl Status {
    /// Makes the last writer the one that readers see.
    fn settle(&mut self, edges: &mut Vec<Edge>) {
        if let Some(last) = self.unread.pop() {
            edges.extend(self.unread.drain(..).map(|other| Edge::order(other, last)));
            self.writer = Some(last);
            self.readers.clear();
        }
    }
}

impl Adjacency {
    #[inline]
    fn at(&self, node: NodeId) -> &[Edge] {
        let node = usize::from(node);
        &self.edges[self.starts[node] as usize..self.starts[node + 1] as usize]
    }

    /// A counting sort.
    fn group(&mut self, edges: &[Edge], node_count: usize, end: impl Fn(&Edge) -> NodeId) {
        self.starts.clear();
        self.starts.resize(node_count + 2, 0);
        self.edges.resize(edges.len(), Edge::default());
        for edge in edges {
            self.starts[usize::from(end(edge)) + 2] += 1;
        }
        for node in 2..self.starts.len() {
            self.starts[node] += self.starts[node - 1];
        }
        for edge in edges {
            let next = &mut self.starts[usize::from(end(edge)) + 1];
            self.edges[*next as usize] = *edge;
            *next += 1;
        }
    }
}
