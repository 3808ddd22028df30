//! Loop sinking: moves a loop under the branch that follows it, if only one arm wants its results.
//!
//! A GPU's workgroup often ends a reduction so: every work-item sums, and the first one stores.

use rustc_hash::FxHashSet;

use crate::{
    analysis::{Counters, ExitTest, Flow, LoopShape, block_of_use, is_pure, may_trap},
    cfg::Block,
    ir::{Function, Opcode, Position, Value},
    optimize::branches,
};

struct Plan {
    shape: LoopShape,
    exit: Block,
    /// The successor of `exit` that reads the results, and the other one.
    reader: Block,
    bypass: Block,
    /// What `exit` computes without the loop.
    early: Vec<Value>,
}

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow, shapes: &[LoopShape]) -> bool {
    let plans: Vec<Plan> = (shapes.iter())
        .filter_map(|shape| {
            let plan = plan(function, flow, shape)?;
            // A loop that may never end must run.
            let test = ExitTest::of(function, flow, shape)?;
            test.trip_count(
                &Counters {
                    function,
                    flow,
                    shape,
                },
                0,
            )
            .map(|_| plan)
        })
        .collect();
    plans.iter().for_each(|plan| branch_first(function, plan));
    !plans.is_empty()
}

fn plan(function: &Function, flow: &Flow, shape: &LoopShape) -> Option<Plan> {
    let (cfg, exit) = (function.cfg(), shape.exit?);
    let branch = function.terminator(exit);
    (function.opcode(branch) == Opcode::Branch && !flow.loops.has_inner_loop(shape.id))
        .then_some(())?;
    let (mut early, mut late) = (Vec::new(), FxHashSet::default());
    let is_late = |late: &FxHashSet<Value>, value| {
        late.contains(&value) || shape.defines(function, flow, value)
    };
    for value in function.instructions(exit) {
        let reads_late = (function.operands(value).iter()).any(|&each| is_late(&late, each));
        match is_pure(function.opcode(value)) && !may_trap(function, value) && !reads_late {
            true => early.push(value),
            false => _ = late.insert(value),
        }
    }
    let moved = || {
        shape
            .instructions(function, flow)
            .chain(late.iter().copied())
    };
    let has_effect =
        |value| function.opcode(value).has_effect() && !function.opcode(value).is_terminator();
    (!is_late(&late, function.operand(branch, 0)) && !moved().any(has_effect)).then_some(())?;

    let &[first, second] = cfg.successors(exit) else {
        return None;
    };
    let reads_alone = |&(reader, bypass): &(Block, Block)| {
        let is_covered = |(user, index)| {
            let home = block_of_use(function, user, index);
            function.block_of(user) != Some(bypass) && home == exit
                || flow.loops.contains(shape.id, home)
                || flow.dominators.dominates(reader, home)
        };
        cfg.predecessors(reader).len() == 1
            && flow.loops.headed_by(bypass).is_none()
            && flow.loops.innermost(bypass) == flow.loops.innermost(exit)
            && moved().all(|value| function.uses(value).all(is_covered))
    };
    let (reader, bypass) = [(first, second), (second, first)]
        .into_iter()
        .find(reads_alone)?;
    Some(Plan {
        shape: *shape,
        exit,
        reader,
        bypass,
        early,
    })
}

fn branch_first(function: &mut Function, plan: &Plan) {
    let Plan {
        shape,
        exit,
        reader,
        bypass,
        ..
    } = *plan;
    let end = function.terminator(shape.preheader);
    for &value in &plan.early {
        function.place(value, Position::Before(end));
    }
    function.split_edge(shape.preheader, shape.header);
    function.set_opcode(end, Opcode::Branch);
    function.set_operands(end, &[function.operand(function.terminator(exit), 0)]);
    function.add_edge(shape.preheader, bypass);
    if function.cfg().successors(exit)[0] == bypass {
        function.swap_successors(shape.preheader);
    }
    for phi in function.phis(bypass).collect::<Vec<_>>() {
        function.push_operand(phi, function.incoming(phi, exit));
    }
    branches::jump_only_to(function, exit, reader);
}
