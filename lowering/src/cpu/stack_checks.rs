//! Stack protectors, and probes for memory that is allocated as the function runs.
//!
//! They are added to legal code, just before selection, so nothing can merge or move them.

use std::sync::Arc;

use dialects::{IntCondition, Op, Type};
use smallvec::SmallVec;

use crate::{
    cfg::Block,
    ir::{
        Access, Builder, CallSite, Callee, Function, Guard, MemoryEffect, Opcode, Position, Slot,
        StackSlot, Value,
    },
};

fn volatile(align_log2: u8) -> Access {
    Access {
        align_log2,
        volatile: true,
        ..Access::default()
    }
}

fn find(function: &Function, wanted: fn(Opcode) -> bool) -> Vec<Value> {
    let all = function
        .blocks()
        .flat_map(|block| function.instructions(block));
    all.filter(|&value| wanted(function.opcode(value)))
        .collect()
}

fn allocations(function: &Function) -> Vec<Value> {
    find(function, |opcode| matches!(opcode, Opcode::Allocate(_)))
}

/// Adds the guard that the function asks for, and gives the slot that must lie above all others.
pub fn add_guard(function: &mut Function) -> Option<Slot> {
    match function.attributes.protections.guard {
        Guard::Never => return None,
        Guard::IfExposed if !function.lends_frame() => return None,
        _ => {}
    }
    let is_dynamic = !allocations(function).is_empty();
    let slot = function.slots.push(StackSlot {
        size: 8,
        align_log2: 3,
    });
    let mut body = function.instructions(Block::ENTRY);
    let first = body.find(|&value| !matches!(function.opcode(value), Opcode::Parameter(_)));
    drop(body);
    let mut b = Builder::before(function, first.expect("a terminator follows"));
    let mut copies = SmallVec::<[Value; 2]>::new();
    copies.push(b.floating(Opcode::Slot(slot), Type::I64));
    // Saved registers may lie between the slots and what is allocated later.
    if is_dynamic {
        let bytes = b.int(Type::I64, 16);
        copies.push(b.emit(Opcode::Allocate(4), Type::I64, &[bytes]));
    }
    let guard = b.emit(Opcode::StackGuard, Type::I64, &[]);
    for &copy in &copies {
        b.store(copy, guard, volatile(3));
    }
    let exits = find(&b, |opcode| opcode == Opcode::Return);
    if !exits.is_empty() {
        let failure = add_failure(&mut b);
        for exit in exits {
            check_guard(function, exit, &copies, failure);
        }
    }
    Some(slot)
}

fn add_failure(b: &mut Builder) -> Block {
    let failure = b.add_block();
    b.position = Position::End(failure);
    let site = CallSite {
        callee: Callee::Runtime("__stack_chk_fail".into()),
        signature: Arc::default(),
        memory: MemoryEffect::Writes,
        marks: Default::default(),
    };
    b.call(site, &[]);
    b.terminate(Opcode::Unreachable, &[], &[]);
    failure
}

fn check_guard(function: &mut Function, exit: Value, copies: &[Value], failure: Block) {
    for &copy in copies {
        let (mut b, rest) = split_before(function, exit);
        let kept = b.load(Type::I64, copy, volatile(3));
        let guard = b.emit(Opcode::StackGuard, Type::I64, &[]);
        let is_intact = b.compare(IntCondition::Eq, kept, guard);
        b.branch(is_intact, rest, failure);
    }
}

/// Before each allocation, reads what it will take from the top down.
pub fn add_probes(function: &mut Function) {
    let Some(interval) = function.attributes.protections.probe_interval else {
        return;
    };
    // Backwards, so that splitting a block moves each instruction once.
    for allocation in allocations(function).into_iter().rev() {
        let (opcode, bytes) = (function.opcode(allocation), function.operand(allocation, 0));
        let Opcode::Allocate(align_log2) = opcode else {
            unreachable!("it is an allocation");
        };
        let (mut b, rest) = split_before(function, allocation);
        let top = b.emit(Opcode::SaveStack, Type::I64, &[]);
        let bytes = b.resize(bytes, Type::I64, Op::ZExt);
        let deepest = b.binary_int(Op::Add, bytes, 1 << align_log2.max(4));
        let (body, zero) = (b.add_block(), b.int(Type::I64, 0));
        b.jump(body);

        b.position = Position::End(body);
        let depth = b.emit(Opcode::Phi, Type::I64, &[zero]);
        let next = b.binary_int(Op::Add, depth, interval.into());
        let goes_on = b.compare(IntCondition::Ult, next, deepest);
        let reached = b.select(goes_on, next, deepest);
        let address = b.binary(Op::Sub, top, reached);
        b.load(Type::I8, address, volatile(0));
        b.branch(goes_on, body, rest);
        b.push_operand(depth, next);
    }
}

/// Moves `first` and what follows it to a new block, and builds at the open end of the old one.
fn split_before(function: &mut Function, first: Value) -> (Builder<'_>, Block) {
    let block = function.block_of(first).expect("it is in a block");
    let (rest, loc) = (function.add_block(), function.loc(first));
    function.move_tail(first, rest);
    (Builder::new(function, Position::End(block), loc), rest)
}
