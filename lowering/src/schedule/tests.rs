//! Tests of the scheduler, on the allocator's synthetic machine.

use cranelift_entity::EntityRef;

use super::{Machine, lifetimes::registers, schedule_for};
use crate::{
    analysis::{Location, Object},
    cfg::Block,
    ir::Value,
    mir::{Function, Inst, Occupancy, Opcode, Properties, Role, VReg, pseudo},
    operands,
    regalloc::tests::{allocated, machine::*, random::random_function},
};

fn scheduled(before: &Function, is_in_order: bool, budget: Option<u32>) -> Function {
    let mut after = before.clone();
    let level = |budget: u32, waves| Occupancy {
        waves,
        bank: before.registers.class(LANE).bank,
        registers: budget * 2 / waves,
    };
    let levels = budget.map(|budget| [2, 1].map(|waves| level(budget, waves)));
    schedule_for(
        &mut after,
        &Machine {
            issue_width: 1,
            is_in_order,
            has_short_window: false,
            occupancies: levels.as_ref().map_or(&[], |levels| levels),
        },
    );
    after
}

fn count(function: &Function, opcode: Opcode) -> usize {
    let code = function
        .layout
        .iter()
        .flat_map(|&block| &function.blocks[block]);
    code.filter(|inst| inst.opcode == opcode).count()
}

/// Says that the block's last instruction touches 16 bytes of its own.
fn locate(f: &mut Function, block: usize, index: i64) {
    let location = f.locations.push(Location {
        class: Default::default(),
        space: 0,
        object: Object::Unknown,
        base: Value::new(0),
        offset: 16 * index,
        size: 16,
    });
    f.blocks[Block::new(block)].last_mut().unwrap().location = location.into();
}

fn load(f: &mut Function, class: crate::mir::RegClass, index: i64) -> VReg {
    let vreg = build(f, 0, LOAD, class, &[]);
    locate(f, 0, index);
    vreg
}

#[test]
fn parts_of_a_wide_vector_are_finished_in_turn() {
    let mut f = function(1, &[]);
    let a: Vec<_> = (0..12).map(|part| load(&mut f, VECTOR, part)).collect();
    let b: Vec<_> = (12..24).map(|part| load(&mut f, VECTOR, part)).collect();
    let sums: Vec<_> = a
        .iter()
        .zip(&b)
        .map(|(&a, &b)| build(&mut f, 0, COMPUTE, VECTOR, &[a, b]))
        .collect();
    for (part, sum) in (0..).zip(sums) {
        push(&mut f, 0, STORE, operands![sum]);
        locate(&mut f, 0, part);
    }
    assert!(count(&allocated(&f), pseudo::SPILL) > 0);
    assert_eq!(
        count(&allocated(&scheduled(&f, false, None)), pseudo::SPILL),
        0
    );
}

#[test]
fn a_tile_loads_each_operand_late() {
    let mut f = function(1, &[]);
    let mut sums: Vec<_> = (0..4).map(|index| load(&mut f, VECTOR, index)).collect();
    let operands: Vec<_> = (4..28).map(|index| load(&mut f, VECTOR, index)).collect();
    for step in operands.chunks(4) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = build(
                &mut f,
                0,
                COMPUTE,
                VECTOR,
                &[*sum, step[index / 2], step[2 + index % 2]],
            );
        }
    }
    push(&mut f, 0, RETURN, sums.into_iter().map(Into::into));
    assert_eq!(
        count(&allocated(&scheduled(&f, false, None)), pseudo::SPILL),
        0
    );
}

#[test]
fn a_counter_is_read_before_it_steps() {
    let mut f = function(4, &[(0, 1), (1, 2), (1, 3), (2, 1)]);
    let (first, next) = (load(&mut f, INTEGER, 0), f.new_vreg(INTEGER));
    let counter = build(&mut f, 1, pseudo::PHI, INTEGER, &[first, next]);
    push(&mut f, 1, COMPUTE, [def(next), counter.into()]);
    push(&mut f, 1, STORE, operands![counter]);
    push(&mut f, 1, BRANCH, operands![next]);
    push(&mut f, 2, pseudo::JUMP, operands![Block::new(1)]);
    assert_eq!(count(&allocated(&f), pseudo::MOVE), 1);
    assert_eq!(
        count(&allocated(&scheduled(&f, false, None)), pseudo::MOVE),
        0
    );
}

#[test]
fn an_in_order_machine_loads_early_within_its_budget() {
    let mut f = function(1, &[]);
    let mut sum = load(&mut f, LANE, 0);
    for index in 1..20 {
        let next = load(&mut f, LANE, index);
        sum = build(&mut f, 0, COMPUTE, LANE, &[sum, next]);
    }
    let after = scheduled(&f, true, Some(10));
    let leading = after.blocks[Block::ENTRY]
        .iter()
        .take_while(|inst| inst.opcode == LOAD);
    // Two are left for the gaps between tuples.
    assert_eq!(leading.count(), 8);
    assert_eq!(allocated(&after).frame.used[2].len(), 8);
}

/// For each instruction, the earlier ones whose results, status or stores it sees.
fn inputs(function: &Function, block: Block) -> Vec<(String, Vec<String>)> {
    let code = &function.blocks[block];
    let text = |&inst: &Inst| function.display(inst).to_string();
    let describe = |(index, &inst): (usize, &Inst)| {
        let earlier = code[..index].iter();
        let is_read = |vreg| {
            registers(function, inst).any(|(_, reg, own)| own == vreg && reg.role == Role::Use)
        };
        let feeds = |other: Inst| {
            registers(function, other).any(|(_, reg, vreg)| reg.role != Role::Use && is_read(vreg))
        };
        let touches = |inst: Inst| {
            function
                .info(inst)
                .is(Properties::LOADS | Properties::STORES | Properties::CALL)
        };
        let mut seen: Vec<_> = earlier
            .clone()
            .filter(|&&other| feeds(other) || touches(inst) && touches(other))
            .map(text)
            .collect();
        if inst.opcode == SELECT {
            seen.extend(
                earlier
                    .rev()
                    .find(|other| other.opcode == COMPARE)
                    .map(text),
            );
        }
        seen.sort();
        (text(&inst), seen)
    };
    let mut all: Vec<_> = code.iter().enumerate().map(describe).collect();
    all.sort();
    all
}

#[test]
fn random_functions_keep_their_dependences() {
    let mut changed = 0;
    for seed in 2..60 {
        let before = random_function(seed);
        let after = scheduled(&before, seed % 2 == 0, (seed % 4 == 0).then_some(2));
        changed += usize::from(before.to_string() != after.to_string());
        for &block in &before.layout {
            assert_eq!(inputs(&before, block), inputs(&after, block), "seed {seed}");
        }
    }
    assert!(changed > 20);
}
