//! Memory operations that a wave has started and not yet waited for.

use std::ops::Range;

use crate::{
    Chip, Result, fail,
    memory::Address,
    syntax::Unit,
    wave::{Reg, Touched, register_name},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// `vmcnt`
    VectorMemory,
    /// `vscnt`
    VectorStores,
    /// `lgkmcnt`, or `dscnt`
    LocalAndScalar,
    /// `kmcnt`, on GFX12
    Scalar,
}

/// What one instruction asked of memory.
pub struct Request {
    pub unit: Unit,
    pub returns_data: bool,
    /// Whether the data go to LDS, and not to registers.
    pub fills_local: bool,
    pub stored: Vec<Address>,
    /// The bytes that a scalar load reads.
    pub loaded: Range<u64>,
}

struct Pending {
    counter: Counter,
    /// Whether it finishes before the later ordered operations on its counter.
    is_ordered: bool,
    fills_local: bool,
    registers: Vec<Reg>,
    stored: Vec<Address>,
    loaded: Range<u64>,
    /// The length of the chain of global loads that it ends, or zero.
    round_trips: u64,
}

#[derive(Default)]
pub struct Waits {
    pending: Vec<Pending>,
    /// The longest chain so far of global loads, each started after the wait for the one before.
    pub round_trips: u64,
}

impl Waits {
    /// Checks the registers of an instruction, and notes its request if it made one.
    pub fn step(&mut self, chip: Chip, touched: &Touched, request: Option<Request>) -> Result<()> {
        let started = request.map_or(Vec::new(), |request| {
            pending(chip, touched, request, self.round_trips)
        });
        for earlier in &self.pending {
            // A later load that finishes in order may target the same register.
            let follows = |later: &Pending| {
                later.counter == earlier.counter
                    && (earlier.is_ordered && later.is_ordered
                        || later.counter == Counter::VectorMemory)
            };
            let may_overwrite = started.iter().any(follows);
            let writes = touched.writes.iter().filter(|_| !may_overwrite);
            if let Some(&reg) = touched
                .reads
                .iter()
                .chain(writes)
                .find(|reg| earlier.registers.contains(reg))
            {
                fail!(
                    "{} is used before a wait on {:?}",
                    register_name(reg),
                    earlier.counter
                );
            }
        }
        self.pending.extend(started);
        Ok(())
    }

    /// Whether a store to these bytes could get there before a scalar load has read them.
    pub fn overtakes_scalar_load(&self, bytes: Range<u64>) -> bool {
        let mut loaded = self.pending.iter().map(|pending| &pending.loaded);
        loaded.any(|loaded| loaded.start < bytes.end && bytes.start < loaded.end)
    }

    /// Whether a load is still on its way to this byte of LDS.
    pub fn is_filling(&self, at: u64) -> bool {
        let mut fills = self.pending.iter().filter(|pending| pending.fills_local);
        fills.any(|pending| pending.stored.contains(&Address::Local(at & !3)))
    }

    /// Forgets what must be done once at most `allowed` operations on `counter` are left.
    pub fn wait(&mut self, counter: Counter, allowed: usize) {
        let is_queued = |pending: &Pending| pending.counter == counter && pending.is_ordered;
        let mut later = self
            .pending
            .iter()
            .filter(|pending| is_queued(pending))
            .count();
        self.pending.retain(|pending| {
            let is_left = if is_queued(pending) {
                later -= 1;
                later < allowed
            } else {
                pending.counter != counter || allowed > 0
            };
            if !is_left {
                self.round_trips = self.round_trips.max(pending.round_trips);
            }
            is_left
        });
    }

    pub fn pending_registers(&self) -> impl Iterator<Item = Reg> {
        self.pending
            .iter()
            .flat_map(|pending| pending.registers.iter().copied())
    }

    /// The stores that another wave of the workgroup may not see yet.
    pub fn outstanding_stores(&self, shares_cache: bool) -> impl Iterator<Item = Address> {
        self.pending.iter().flat_map(move |pending| {
            pending
                .stored
                .iter()
                .copied()
                .filter(move |address| match address {
                    Address::Local(_) => {
                        pending.fills_local || pending.counter == Counter::LocalAndScalar
                    }
                    Address::Global(_) => {
                        pending.counter != Counter::LocalAndScalar && !shares_cache
                    }
                    Address::Private(_) => false,
                })
        })
    }
}

fn pending(chip: Chip, touched: &Touched, request: Request, trips: u64) -> Vec<Pending> {
    let is_trip = request.returns_data && request.unit != Unit::Local;
    let counts_stores_apart = chip.generation() != 9 && !request.returns_data;
    let vector = if counts_stores_apart {
        Counter::VectorStores
    } else {
        Counter::VectorMemory
    };
    let (counters, is_ordered) = match request.unit {
        Unit::ScalarMemory if chip.generation() == 12 => (vec![Counter::Scalar], false),
        Unit::ScalarMemory => (vec![Counter::LocalAndScalar], false),
        Unit::Local => (vec![Counter::LocalAndScalar], true),
        Unit::Flat => (
            vec![vector, Counter::LocalAndScalar],
            chip.generation() != 9,
        ),
        _ => (vec![vector], true),
    };
    let on = |counter| Pending {
        counter,
        is_ordered,
        fills_local: request.fills_local,
        registers: touched.writes.clone(),
        stored: request.stored.clone(),
        loaded: request.loaded.clone(),
        round_trips: if is_trip { trips + 1 } else { 0 },
    };
    counters.into_iter().map(on).collect()
}
