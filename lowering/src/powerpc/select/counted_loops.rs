//! Moves the counter of an innermost loop to the count register, if it only counts down to zero.

use cranelift_entity::SecondaryMap;

use crate::{
    cfg::{Block, Loop},
    mir::{self, Inst, Operand, Role, VReg},
    operands,
    powerpc::{
        fields::{Bit, Condition},
        registers::class,
        table::op,
    },
};

/// A loop's `next = phi - 1; if next != 0`, by the positions of its instructions.
struct Countdown {
    phi: usize,
    step: usize,
    compare: usize,
    latch: Block,
    preheader: Block,
    start: VReg,
    /// The phi's register and the step's.
    counters: [VReg; 2],
}

pub fn use_count_register(function: &mut mir::Function) {
    let loops = function
        .loops
        .iter()
        .filter(|&id| !function.loops.has_inner_loop(id));
    let found: Vec<_> = loops
        .filter_map(|id| Some((function.loops.header(id), countdown(function, id)?)))
        .collect();
    if found.is_empty() {
        return;
    }
    let mut uses = SecondaryMap::<VReg, u32>::new();
    for &inst in function.blocks.values().flatten() {
        let registers = function
            .operands(inst)
            .iter()
            .filter_map(|operand| operand.as_reg());
        for vreg in registers
            .filter(|reg| reg.role == Role::Use)
            .filter_map(|reg| reg.vreg.expand())
        {
            uses[vreg] += 1;
        }
    }
    for (header, countdown) in found {
        if countdown.counters.map(|counter| uses[counter]) == [1, 2] {
            convert(function, header, &countdown);
        }
    }
}

fn countdown(function: &mir::Function, id: Loop) -> Option<Countdown> {
    let (header, cfg) = (function.loops.header(id), &function.cfg);
    let predecessors: [Block; 2] = cfg.predecessors(header).try_into().ok()?;
    let inside = usize::from(function.loops.contains(id, predecessors[1]));
    let preheader =
        Some(predecessors[1 - inside]).filter(|&block| !function.loops.contains(id, block))?;
    // The back edge has a block of its own.
    let &[latch] = cfg.predecessors(predecessors[inside]) else {
        return None;
    };
    let code = &function.blocks[latch];
    let &[compare, branch, _] = code.last_chunk()?;
    let tests_zero = branch.opcode == op::B_IF
        && Condition::of(function.operands(branch)[0]).bit == Bit::Equal
        && matches!(compare.opcode, op::CMPDI_0 | op::CMPWI_0)
        && function.operands(compare)[1] == 0.into();
    let vreg = |inst: Inst, index: usize| function.operands(inst).get(index)?.as_vreg();
    let next = vreg(compare, 0).filter(|_| tests_zero)?;
    let step = code
        .iter()
        .rposition(|&inst| inst.opcode == op::ADDI && vreg(inst, 0) == Some(next))?;
    let counter =
        vreg(code[step], 1).filter(|_| function.operands(code[step])[2] == Operand::Imm(-1))?;
    let mut phis = function.blocks[header]
        .iter()
        .take_while(|inst| inst.opcode == op::PHI);
    let phi =
        phis.position(|&phi| vreg(phi, 0) == Some(counter) && vreg(phi, 1 + inside) == Some(next))?;
    let counter_status = function.table[usize::from(op::MTCTR.0)].status_writes;
    let mut body = function
        .loops
        .blocks(id)
        .iter()
        .flat_map(|&block| &function.blocks[block]);
    body.all(|&inst| function.info(inst).status_writes & counter_status == 0)
        .then_some(Countdown {
            phi,
            step,
            compare: code.len() - 3,
            latch,
            preheader,
            start: vreg(function.blocks[header][phi], 2 - inside)?,
            counters: [counter, next],
        })
}

fn convert(function: &mut mir::Function, header: Block, countdown: &Countdown) {
    let &Countdown {
        phi,
        step,
        compare,
        latch,
        preheader,
        mut start,
        ..
    } = countdown;
    let [test, branch] = [compare, compare + 1].map(|index| function.blocks[latch][index]);
    let [condition, target] = [0, 1].map(|index| function.operands(branch)[index]);
    let opcode = if Condition::of(condition).is_set {
        op::BDZ
    } else {
        op::BDNZ
    };
    function.blocks[latch][compare + 1] = function.make(opcode, [target], branch.loc);
    function.blocks[latch].remove(compare);
    function.blocks[latch].remove(step);
    function.blocks[header].remove(phi);

    let mut setup = Vec::new();
    if test.opcode == op::CMPWI_0 {
        // A word that starts at zero goes round 2^32 times.
        function.classes[start] = class::BASE;
        for (opcode, numbers) in [
            (op::ADDI, &[-1][..]),
            (op::RLDICL, &[0, 32]),
            (op::ADDI, &[1]),
        ] {
            let result = function.new_vreg(class::BASE);
            let operands = operands![result, start]
                .into_iter()
                .chain(numbers.iter().map(|&number| Operand::Imm(number)));
            setup.push(function.make(opcode, operands, branch.loc));
            start = result;
        }
    }
    setup.push(function.make(op::MTCTR, operands![start], branch.loc));
    let end = function.terminators_start(preheader);
    function.blocks[preheader].splice(end..end, setup);
}
