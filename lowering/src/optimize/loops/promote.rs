//! Scalar promotion: keeps in a register what a loop loads and stores at one address.
//!
//! The loads go if no other store can touch the bytes. The stores move to the exit if no other load
//! can either; a loop over arrays that may overlap keeps them.

use crate::analysis::{Flow, Location, LoopShape, Traffic, data_of, first_after_phis};
use crate::ir::{Function, Opcode, Position, Value};

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, flow: &Flow, shape: &LoopShape) -> bool {
    let traffic = Traffic::of(function, flow, shape);
    if traffic.writes_all || traffic.may_stop {
        return false;
    }
    let mut changed = false;
    let mut done = Vec::new();
    for &(store, place) in &traffic.stores {
        if !done.contains(&place) && shape.defines(function, flow, store) {
            done.push(place);
            let promotion = Promotion {
                flow,
                shape,
                traffic: &traffic,
                address: function.operand(store, 0),
                place,
            };
            changed |= promotion.run(function, store);
        }
    }
    changed
}

struct Promotion<'a> {
    flow: &'a Flow,
    shape: &'a LoopShape,
    traffic: &'a Traffic,
    address: Value,
    place: Location,
}

impl Promotion<'_> {
    fn run(&self, function: &mut Function, store: Value) -> bool {
        let (flow, shape) = (self.flow, self.shape);
        if shape.defines(function, flow, self.address) {
            return false;
        }
        let ty = function.ty(data_of(function, store));
        let is_own = |access: Value| {
            matches!(function.opcode(access), Opcode::Load(_) | Opcode::Store(_))
                && function
                    .opcode(access)
                    .access()
                    .is_some_and(|how| how.class == self.place.class)
                && function.operand(access, 0) == self.address
                && function.ty(data_of(function, access)) == ty
                && function.block_of(access).is_some_and(|block| {
                    flow.loops.innermost(block) == Some(shape.id)
                        && shape.always_reaches(flow, block)
                })
        };
        let are_all_own = |accesses: &[(Value, Location)]| {
            (accesses.iter())
                .all(|&(access, at)| !at.may_overlap_in(function, &self.place) || is_own(access))
        };
        if !is_own(store) || !are_all_own(&self.traffic.stores) {
            return false;
        }
        let is_private = !self.traffic.reads_all && are_all_own(&self.traffic.loads);
        let blocks = shape.own_blocks(flow);
        let accesses: Vec<Value> = (blocks.flat_map(|block| function.instructions(block)))
            .filter(|&value| is_own(value))
            .collect();
        let (stores, loads): (Vec<Value>, Vec<Value>) =
            (accesses.iter()).partition(|&&access| data_of(function, access) != access);
        self.forward(function, &accesses);

        let exit = shape.exit.filter(|_| is_private);
        if let (Some(exit), Some((&last, earlier))) = (exit, stores.split_last()) {
            function.place(last, Position::Before(first_after_phis(function, exit)));
            earlier.iter().for_each(|&store| function.remove(store));
        }
        exit.is_some() || !loads.is_empty()
    }

    /// Gives each load the value last stored, which a phi carries round the loop.
    fn forward(&self, function: &mut Function, accesses: &[Value]) {
        let first = accesses[0];
        let mut current = data_of(function, first);
        let phi = (current == first).then(|| {
            let jump = function.terminator(self.shape.preheader);
            function.place(first, Position::Before(jump));
            current = function.add_phi(self.shape.header, function.ty(first), &[]);
            function.replace_uses(first, current);
            current
        });
        for &access in &accesses[1..] {
            match data_of(function, access) {
                load if load == access => {
                    function.replace_uses(load, current);
                    function.remove(load);
                }
                stored => current = stored,
            }
        }
        if let Some(phi) = phi {
            self.shape.fill_phi(function, phi, first, current);
        }
    }
}
