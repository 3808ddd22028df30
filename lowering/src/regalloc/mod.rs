//! Register allocation on SSA form, for every target.
//!
//! One backward sweep finds each value's uses, live range and hints ([`liveness`]). One forward
//! sweep then keeps each live value in a register, in its slot, or in both. A block starts from a
//! predecessor's registers ([`joins`]); ahead of a loop, what the loop has no room for is spilled
//! first ([`loops`]). An instruction takes free registers ([`choice`]), or else evicts the value
//! whose next use is furthest ([`constraints`]), unless it can read memory ([`folding`]). Last, [`edges`] reconciles the two ends of each
//! edge with parallel [`moves`], and [`spills`] share slots.
//!
//! Eviction is part of assignment because, with tuples and overlapping classes, no count of live
//! values can promise that a register will be found.
//!
//! On a GPU all this runs twice: for the uniform banks, then for the per-lane ones. Those
//! are first tried within the registers of the occupancy that the scheduler chose ([`ceiling`]).
//!
//! A register that a terminator reads must be read by the block's first terminator, and the block
//! must then have no edge to a join. `MOVE` and `SWAP` work on single registers, except for a
//! `MOVE` between banks. The virtual registers in what the allocator inserts only give the class.

mod banks;
mod ceiling;
mod check;
mod choice;
mod constraints;
mod edges;
mod flow;
mod folding;
mod instruction;
mod joins;
mod liveness;
mod loops;
mod moves;
mod spills;
#[cfg(test)]
pub(crate) mod tests;
mod transfers;
mod value;
mod views;

use cranelift_entity::PrimaryMap;

use crate::{
    Result, SourceLoc,
    cfg::Cfg,
    mir::{Bank, BankInfo, Function, Inst, Occupancy, RegSet, RegisterFile, VReg},
};
use banks::{BankState, Class};
pub use check::{check, check_statuses};
use flow::{Flow, Position, Rank};
use liveness::Liveness;
use value::Value;

/// Gives every register operand a physical register.
pub fn allocate(function: &mut Function) -> Result<()> {
    function.frame.used = vec![RegSet::default(); function.registers.banks.len()];
    let cfg = std::mem::take(&mut function.cfg);
    let lane_cfg = function.lane_cfg.take();
    let result = match &lane_cfg {
        None if function.launch.is_some() => ceiling::allocate_for_waves(function, &cfg, &cfg),
        None => allocate_banks(function, &cfg, Banks::All, None).map(drop),
        Some(lane_cfg) => ceiling::allocate_for_waves(function, &cfg, lane_cfg),
    };
    (function.cfg, function.lane_cfg) = (cfg, lane_cfg);
    result
}

/// The banks that one run allocates.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Banks {
    All,
    Uniform,
    PerLane,
}

impl Banks {
    fn include(self, bank: &BankInfo) -> bool {
        self == Self::All || (self == Self::PerLane) == bank.is_per_lane
    }
}

struct Allocator<'a> {
    function: &'a mut Function,
    registers: &'static RegisterFile,
    run: Banks,
    flow: &'a Flow<'a>,
    liveness: Liveness,
    values: PrimaryMap<VReg, Value>,
    classes: Vec<Class>,
    banks: Vec<BankState>,
    /// The block and the instruction being allocated.
    rank: Rank,
    position: Position,
    loc: SourceLoc,
    /// The first call after `position`.
    next_call: Position,
    /// The block's new code so far.
    code: Vec<Inst>,
    boundaries: joins::Boundaries,
    step: constraints::Step,
    moves: moves::ParallelMove,
    spills: spills::Spills,
}

/// Under a ceiling it gives up at the first spill, which leaves the function half allocated, and
/// returns false.
fn allocate_banks(
    function: &mut Function,
    cfg: &Cfg,
    run: Banks,
    ceiling: Option<Occupancy>,
) -> Result<bool> {
    let registers = function.registers;
    let mut values = Value::all(function, run);
    let flow = Flow::new(function, cfg, &values);
    let mut liveness = Liveness::new(function, &flow, &mut values);
    let views = views::widen(function, &liveness.splits, &values);
    if !views.is_empty() {
        values = Value::all(function, run);
        liveness = Liveness::new(function, &flow, &mut values);
    }
    let (classes, banks) = banks::describe(function, ceiling);
    let mut allocator = Allocator {
        function,
        registers,
        run,
        flow: &flow,
        liveness,
        values,
        classes,
        banks,
        rank: 0,
        position: 0,
        loc: SourceLoc::default(),
        next_call: 0,
        code: Vec::new(),
        boundaries: Default::default(),
        step: Default::default(),
        moves: Default::default(),
        spills: Default::default(),
    };
    for rank in flow.ranks() {
        allocator.allocate_block(rank)?;
        if ceiling.is_some() && allocator.spills.exist() {
            return Ok(false);
        }
    }
    allocator.resolve_joins();
    if ceiling.is_some() && allocator.spills.exist() {
        return Ok(false);
    }
    allocator.finish_spills();
    views::narrow(allocator.function, &views);
    for (used, bank) in allocator
        .function
        .frame
        .used
        .iter_mut()
        .zip(&allocator.banks)
    {
        *used |= bank.used;
    }
    Ok(true)
}

impl Allocator<'_> {
    fn allocate_block(&mut self, rank: Rank) -> Result<()> {
        let span = self.flow.span(rank);
        let mut old = std::mem::take(&mut self.function.blocks[span.block]);
        let (phis, body) = old.split_at(span.phi_count as usize);
        (self.rank, self.position) = (rank, span.start);
        self.next_call = self.liveness.call_after(span.start);
        self.code.reserve(old.len());
        for &phi in phis {
            if !self.values[value::result(self.function, phi)].is_allocated {
                self.code.push(phi);
            }
        }
        self.enter_block(&old);
        for &inst in body {
            self.position += 1;
            self.allocate_instruction(inst)?;
        }
        self.position = span.end;
        self.leave_block();
        old.clear();
        self.function.blocks[span.block] = std::mem::replace(&mut self.code, old);
        Ok(())
    }

    #[inline]
    fn bank(&self, bank: Bank) -> &BankState {
        &self.banks[usize::from(bank.0)]
    }

    #[inline]
    fn bank_mut(&mut self, bank: Bank) -> &mut BankState {
        &mut self.banks[usize::from(bank.0)]
    }

    #[inline]
    fn class_of(&self, vreg: VReg) -> &Class {
        &self.classes[usize::from(self.values[vreg].class.0)]
    }
}
