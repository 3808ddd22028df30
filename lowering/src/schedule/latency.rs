//! Hides latency, by list scheduling from the top down on a model of the pipes.
//!
//! It starts from an order and that order's pressure at each point. An instruction may overtake
//! others only if its results fit beside all of them, so the limit holds with no backtracking.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{
    graph::{Dependence, Edge, Graph, NodeId},
    lifetimes::{MAX_BANKS, Pressure},
};
use crate::mir::{Bank, InstructionInfo, Properties};

/// How many of the ready instructions are considered, besides the one on the longest path.
const LOOKAHEAD: usize = 6;
/// How many instructions one may overtake.
const REACH: usize = 256;
const URGENT_REACH: usize = 1024;
/// How many cycles an urgent node may wait for its operands ahead of other work.
const URGENT_STALL: u32 = 4;
/// How many nodes are placed before an urgent one that did not fit is tried again.
const URGENT_RETRY: usize = 8;
/// The latency of a GPU's memory, which is worth registers to hide.
const FAR_LATENCY: u8 = 100;

pub fn is_far_load(info: &InstructionInfo) -> bool {
    info.latency >= FAR_LATENCY && info.is(Properties::LOADS)
}

#[derive(Clone, Copy, Default)]
struct Timing {
    /// Its index in the starting order.
    place: u16,
    unplaced_predecessors: u16,
    /// The cycle at which its operands are ready.
    earliest: u32,
    /// The cycles from its start to the end of the longest path through it.
    height: u32,
    is_placed: bool,
    /// Whether it is a load from far memory, or leads to one.
    is_urgent: bool,
    /// The round trip to far memory that brings its operands.
    trip: u16,
}

#[derive(Default)]
pub struct Timeline {
    start: Vec<NodeId>,
    /// The pressure ahead of each place of the starting order, given what has overtaken it.
    profile: Vec<Pressure>,
    /// No entry of that is higher.
    highest: Pressure,
    unplaced_readers: Vec<u16>,
    timings: Vec<Timing>,
    /// A bit for each place whose node can be placed.
    ready: Vec<u64>,
    critical: BinaryHeap<(u32, Reverse<NodeId>)>,
    /// The places of the urgent nodes that are ready, and when the first may next be tried.
    urgent: BinaryHeap<Reverse<u16>>,
    next_try: usize,
    order: Vec<NodeId>,
    cycle: u32,
    issued: u8,
    pipes_free_at: [u32; 16],
    /// The round trips that have been waited for, and the last that has been started.
    awaited_trips: u16,
    pub trips: u16,
}

impl Timeline {
    /// Takes the starting order, and returns its peak pressure.
    pub fn measure(&mut self, graph: &Graph, order: &[NodeId], mut pressure: Pressure) -> Pressure {
        order.clone_into(&mut self.start);
        self.count_readers(graph);
        self.profile.clear();
        let mut peak = pressure;
        for &node in order {
            self.profile.push(pressure);
            pressure = pressure + self.growth(graph, node);
            graph
                .reads(node)
                .for_each(|(local, _)| self.unplaced_readers[local] -= 1);
            peak = peak.max(pressure);
        }
        self.highest = peak;
        peak
    }

    pub fn fill_stalls(&mut self, graph: &Graph, limit: Pressure, issue_width: u8) -> &[NodeId] {
        self.prepare(graph);
        let mut first = 0;
        while first < self.start.len() {
            let node = self.pick(graph, first, limit);
            let place = usize::from(self.timings[usize::from(node)].place);
            if place > first {
                let growth = self.growth(graph, node);
                for bank in (0..MAX_BANKS as u8)
                    .map(Bank)
                    .filter(|&bank| growth[bank] != 0)
                {
                    for pressure in &mut self.profile[first..=place] {
                        pressure[bank] += growth[bank];
                        self.highest[bank] = self.highest[bank].max(pressure[bank]);
                    }
                }
            }
            self.place(graph, node, issue_width);
            while self
                .start
                .get(first)
                .is_some_and(|&node| self.timings[usize::from(node)].is_placed)
            {
                first += 1;
            }
        }
        &self.order
    }

    fn count_readers(&mut self, graph: &Graph) {
        self.unplaced_readers.clear();
        self.unplaced_readers
            .extend(graph.locals.iter().map(|local| local.reader_count));
    }

    /// Whether the starting order keeps the edge. If so, it stays kept.
    #[inline]
    fn binds(&self, edge: &Edge) -> bool {
        self.timings[usize::from(edge.from)].place < self.timings[usize::from(edge.to)].place
    }

    fn prepare(&mut self, graph: &Graph) {
        self.count_readers(graph);
        self.order.clear();
        self.critical.clear();
        self.urgent.clear();
        (self.next_try, self.awaited_trips, self.trips) = (0, 0, 0);
        (self.cycle, self.issued, self.pipes_free_at) = Default::default();
        self.ready.clear();
        self.ready.resize(self.start.len().div_ceil(64), 0);
        self.timings.clear();
        self.timings.resize(self.start.len(), Timing::default());
        for (place, &node) in (0..).zip(&self.start) {
            self.timings[usize::from(node)].place = place;
        }
        for &node in self.start.iter().rev() {
            let info = graph.nodes[usize::from(node)].info;
            let (mut height, mut is_urgent) = (u32::from(info.latency), is_far_load(info));
            for edge in graph.outgoing(node) {
                if self.binds(edge) {
                    let successor = &mut self.timings[usize::from(edge.to)];
                    successor.unplaced_predecessors += 1;
                    is_urgent |= successor.is_urgent;
                    height = height.max(successor.height + u32::from(edge.latency));
                }
            }
            self.timings[usize::from(node)].height = height;
            self.timings[usize::from(node)].is_urgent = is_urgent;
        }
        for node in 0..self.start.len() as NodeId {
            self.offer_if_ready(node);
        }
    }

    #[inline]
    fn offer_if_ready(&mut self, node: NodeId) {
        let timing = self.timings[usize::from(node)];
        if timing.unplaced_predecessors == 0 {
            self.ready[usize::from(timing.place / 64)] |= 1 << (timing.place % 64);
            self.critical.push((timing.height, Reverse(node)));
            if timing.is_urgent {
                self.urgent.push(Reverse(timing.place));
            }
        }
    }

    /// Of the nodes that fit, the one that can start first, and then the one on the longest path.
    fn pick(&mut self, graph: &Graph, first: usize, limit: Pressure) -> NodeId {
        if let Some(node) = self.pick_urgent(graph, first, limit) {
            return node;
        }
        while let Some(&(_, Reverse(node))) = self.critical.peek()
            && (self.timings[usize::from(node)].is_placed || !self.fits(graph, node, first, limit))
        {
            self.critical.pop();
        }
        let rank = |node: NodeId| {
            (
                self.start_cycle(graph, node).0,
                Reverse(self.timings[usize::from(node)].height),
            )
        };
        let mut best = (rank(self.start[first]), self.start[first]);
        if let Some(&(_, Reverse(node))) = self.critical.peek()
            && rank(node) < best.0
        {
            best = (rank(node), node);
        }
        for place in self.ready_places(first).skip(1).take(LOOKAHEAD) {
            let node = self.start[place];
            let timing = &self.timings[usize::from(node)];
            let at_best = (timing.earliest.max(self.cycle), Reverse(timing.height));
            if at_best < best.0 && rank(node) < best.0 && self.fits(graph, node, first, limit) {
                best = (rank(node), node);
            }
        }
        best.1
    }

    /// Far loads go as early as they fit, so that many share one wait.
    fn pick_urgent(&mut self, graph: &Graph, first: usize, limit: Pressure) -> Option<NodeId> {
        while let Some(&Reverse(place)) = self.urgent.peek() {
            let node = self.start[usize::from(place)];
            let timing = self.timings[usize::from(node)];
            if timing.is_placed {
                self.urgent.pop();
            } else if self.order.len() < self.next_try
                || timing.earliest > self.cycle + URGENT_STALL
            {
                return None;
            } else if self.fits(graph, node, first, limit) {
                return Some(node);
            } else {
                self.next_try = self.order.len() + URGENT_RETRY;
            }
        }
        None
    }

    fn ready_places(&self, first: usize) -> impl Iterator<Item = usize> {
        let words = self
            .ready
            .iter()
            .enumerate()
            .skip(first / 64)
            .take(REACH / 64);
        words.flat_map(|(word, &bits)| {
            let nonzero = |bits: u64| (bits != 0).then_some(bits);
            let rests =
                std::iter::successors(nonzero(bits), move |bits| nonzero(bits & (bits - 1)));
            rests.map(move |bits| word * 64 + bits.trailing_zeros() as usize)
        })
    }

    #[inline]
    fn fits(&self, graph: &Graph, node: NodeId, first: usize, limit: Pressure) -> bool {
        let place = usize::from(self.timings[usize::from(node)].place);
        // A constant is ready at once wherever it stands, and would only hold a register.
        let may_wait = !self.timings[usize::from(node)].is_urgent;
        let is_constant =
            may_wait && (graph.nodes[usize::from(node)].info).is(Properties::REMATERIALIZABLE);
        let reach = match may_wait {
            true if is_constant => LOOKAHEAD / 2,
            true => REACH,
            false => URGENT_REACH,
        };
        if place - first > reach {
            return false;
        }
        let growth = self.growth(graph, node);
        // What takes no pipe gains nothing from going early.
        if may_wait
            && graph.nodes[usize::from(node)].info.pipes == 0
            && growth.excess(Pressure::default()) > 0
        {
            return false;
        }
        let mut banks = (0..MAX_BANKS as u8)
            .map(Bank)
            .filter(|&bank| growth[bank] > 0);
        banks.all(|bank| {
            let room = limit[bank] - growth[bank];
            self.highest[bank] <= room
                || self.profile[first..=place]
                    .iter()
                    .all(|pressure| pressure[bank] <= room)
        })
    }

    /// How many more registers are live after the node than ahead of it, if it is placed now.
    #[inline]
    fn growth(&self, graph: &Graph, node: NodeId) -> Pressure {
        let mut growth = graph.nodes[usize::from(node)].written;
        for (index, local) in graph.reads(node) {
            if self.unplaced_readers[index] == 1 {
                growth = growth - local.size;
            }
        }
        growth
    }

    /// When the node could start, and on which pipe.
    #[inline]
    fn start_cycle(&self, graph: &Graph, node: NodeId) -> (u32, Option<usize>) {
        let mut pipes = graph.nodes[usize::from(node)].info.pipes;
        let mut best = (0, None);
        while pipes != 0 {
            let pipe = pipes.trailing_zeros() as usize;
            if best.1.is_none() || self.pipes_free_at[pipe] < best.0 {
                best = (self.pipes_free_at[pipe], Some(pipe));
            }
            pipes &= pipes - 1;
        }
        (
            best.0
                .max(self.cycle)
                .max(self.timings[usize::from(node)].earliest),
            best.1,
        )
    }

    fn place(&mut self, graph: &Graph, node: NodeId, issue_width: u8) {
        let (start, pipe) = self.start_cycle(graph, node);
        if start > self.cycle {
            (self.cycle, self.issued) = (start, 0);
        }
        if let Some(pipe) = pipe {
            self.pipes_free_at[pipe] =
                start + u32::from(graph.nodes[usize::from(node)].info.occupancy);
            self.issued += 1;
        }
        if self.issued >= issue_width {
            (self.cycle, self.issued) = (start + 1, 0);
        }
        self.order.push(node);
        let timing = &mut self.timings[usize::from(node)];
        timing.is_placed = true;
        let mut trip = timing.trip;
        if pipe.is_some() {
            self.awaited_trips = self.awaited_trips.max(trip);
        }
        if is_far_load(graph.nodes[usize::from(node)].info) {
            trip = self.awaited_trips + 1;
            self.trips = trip;
        }
        self.ready[usize::from(timing.place / 64)] &= !(1 << (timing.place % 64));
        graph
            .reads(node)
            .for_each(|(local, _)| self.unplaced_readers[local] -= 1);
        for edge in graph.outgoing(node) {
            if self.binds(edge) {
                let successor = &mut self.timings[usize::from(edge.to)];
                successor.earliest = successor.earliest.max(start + u32::from(edge.latency));
                successor.unplaced_predecessors -= 1;
                if edge.kind == Dependence::Data {
                    successor.trip = successor.trip.max(trip);
                }
                self.offer_if_ready(edge.to);
            }
        }
    }
}
