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
    /// `lgkmcnt`
    LocalAndScalar,
}

/// What one instruction asked of memory.
pub struct Request {
    pub unit: Unit,
    pub returns_data: bool,
    pub stored: Vec<Address>,
    /// The bytes that a scalar load reads.
    pub loaded: Range<u64>,
}

struct Pending {
    counter: Counter,
    /// Whether it finishes before the later ordered operations on its counter.
    is_ordered: bool,
    registers: Vec<Reg>,
    stored: Vec<Address>,
    loaded: Range<u64>,
}

#[derive(Default)]
pub struct Waits {
    pending: Vec<Pending>,
}

impl Waits {
    /// Checks the registers of an instruction, and notes its request if it made one.
    pub fn step(&mut self, chip: Chip, touched: &Touched, request: Option<Request>) -> Result<()> {
        let started = request.map_or(Vec::new(), |request| pending(chip, touched, request));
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

    /// Forgets what must be done once at most `allowed` operations on `counter` are left.
    pub fn wait(&mut self, counter: Counter, allowed: usize) {
        let is_queued = |pending: &Pending| pending.counter == counter && pending.is_ordered;
        let mut later = self
            .pending
            .iter()
            .filter(|pending| is_queued(pending))
            .count();
        self.pending.retain(|pending| {
            if is_queued(pending) {
                later -= 1;
                return later < allowed;
            }
            pending.counter != counter || allowed > 0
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
                    Address::Local(_) => pending.counter == Counter::LocalAndScalar,
                    Address::Global(_) => {
                        pending.counter != Counter::LocalAndScalar && !shares_cache
                    }
                    Address::Private(_) => false,
                })
        })
    }
}

fn pending(chip: Chip, touched: &Touched, request: Request) -> Vec<Pending> {
    let counts_stores_apart = chip != Chip::Gfx942 && !request.returns_data;
    let vector = if counts_stores_apart {
        Counter::VectorStores
    } else {
        Counter::VectorMemory
    };
    let (counters, is_ordered) = match request.unit {
        Unit::ScalarMemory => (vec![Counter::LocalAndScalar], false),
        Unit::Local => (vec![Counter::LocalAndScalar], true),
        Unit::Flat => (vec![vector, Counter::LocalAndScalar], chip != Chip::Gfx942),
        _ => (vec![vector], true),
    };
    let on = |counter| Pending {
        counter,
        is_ordered,
        registers: touched.writes.clone(),
        stored: request.stored.clone(),
        loaded: request.loaded.clone(),
    };
    counters.into_iter().map(on).collect()
}
