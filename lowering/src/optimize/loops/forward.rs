//! Loop load elimination: carries in a register what one iteration stores and the next loads.

use dialects::Type;

use crate::{
    analysis::{Counters, Flow, Location, LoopShape, Traffic},
    ir::{Function, Opcode, Value},
};

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow, shapes: &[LoopShape]) -> bool {
    let mut changed = false;
    for shape in shapes
        .iter()
        .filter(|shape| !flow.loops.has_inner_loop(shape.id))
    {
        if shape.stays_rolled(function) {
            continue;
        }
        let traffic = Traffic::of(function, flow, shape);
        for &(store, written) in traffic
            .stores
            .iter()
            .filter(|_| !traffic.writes_all && !traffic.may_stop)
        {
            let is_beside = |(_, read): &&(Value, Location)| {
                read.base == written.base && !read.may_overlap(&written)
            };
            for &(load, read) in traffic.loads.iter().filter(is_beside) {
                let is_clear = |&(other, place): &(Value, Location)| {
                    other == store || !place.may_overlap(&read) && !place.may_overlap(&written)
                };
                if traffic.stores.iter().all(is_clear) {
                    changed |=
                        forward(function, flow, shape, [(store, written), (load, read)]).is_some();
                }
            }
        }
    }
    changed
}

fn forward(
    function: &mut Function,
    flow: &Flow,
    shape: &LoopShape,
    [(store, written), (load, read)]: [(Value, Location); 2],
) -> Option<()> {
    let (Opcode::Store(_), Opcode::Load(access)) = (function.opcode(store), function.opcode(load))
    else {
        return None;
    };
    let (data, ty) = (function.operand(store, 1), function.ty(load));
    let is_certain = |access| {
        function
            .block_of(access)
            .is_some_and(|block| shape.always_reaches(flow, block))
    };
    let is_plain = function.ty(data) == ty && function.ty(read.base) == Type::I64;
    (is_plain && is_certain(store) && is_certain(load)).then_some(())?;
    let moving = Counters {
        function,
        flow,
        shape,
    }
    .progression(read.base)?;
    (moving.step.as_constant()? == written.offset.wrapping_sub(read.offset)).then_some(())?;
    let b = &mut shape.before_loop(function);
    let base = moving.start.build(b, flow, Type::I64, Some(moving.root));
    let address = b.offset(base, read.offset);
    let first = b.load(ty, address, access);
    let phi = function.add_phi(shape.header, ty, &[]);
    shape.fill_phi(function, phi, first, data);
    function.replace(load, phi);
    Some(())
}
