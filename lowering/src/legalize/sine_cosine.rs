//! The sine and cosine of one angle, from one call that reduces the angle once.

use dialects::{Element, Op, Type};
use rustc_hash::FxHashMap;

use super::calls::runtime_call;
use crate::ir::{Access, Builder, Function, MemoryEffect, Opcode, StackSlot, Value};

pub fn pair_sines_with_cosines(function: &mut Function) {
    let pairs = find_pairs(function);
    let sizes = pairs.iter().map(|&[first, _]| function.ty(first).bytes());
    let Some(size) = sizes.max().map(|size| size.next_multiple_of(16)) else {
        return;
    };
    // Each pair's results are loaded at once, so all share a slot.
    let slot = function.slots.push(StackSlot {
        size: 2 * u64::from(size),
        align_log2: 4,
    });
    let base = function.floating(Opcode::Slot(slot), Type::I64);
    for pair in pairs {
        let (ty, angles) = (function.ty(pair[0]), function.operand(pair[0], 0));
        let mut builder = Builder::before(function, pair[0]);
        let cosines = builder.offset(base, size.into());
        call_for_each_lane(&mut builder, angles, [base, cosines]);
        let results = pair.map(|value| {
            let is_sine = builder.op(value) == Some(Op::Sin);
            builder.load(ty, if is_sine { base } else { cosines }, Access::default())
        });
        for (value, result) in pair.into_iter().zip(results) {
            function.replace(value, result);
        }
    }
}

/// The two of each pair are in one block, and in its order.
fn find_pairs(function: &Function) -> Vec<[Value; 2]> {
    let mut pairs = Vec::new();
    if !function.may_have(Op::Sin) {
        return pairs;
    }
    let mut seen = FxHashMap::default();
    for block in function.blocks() {
        for value in function.instructions(block) {
            let (op, other) = match function.op(value) {
                Some(Op::Sin) => (Op::Sin, Op::Cos),
                Some(Op::Cos) => (Op::Cos, Op::Sin),
                _ => continue,
            };
            let angle = function.operand(value, 0);
            if !matches!(function.ty(value).element(), Element::F32 | Element::F64) {
                continue;
            }
            match seen.remove(&(block, angle, other)) {
                Some(first) => pairs.push([first, value]),
                None => drop(seen.insert((block, angle, op), value)),
            }
        }
    }
    pairs
}

fn call_for_each_lane(builder: &mut Builder, angles: Value, outputs: [Value; 2]) {
    let ty = builder.ty(angles);
    let scalar = ty.scalar();
    let name = if scalar == Type::F32 {
        "sincosf"
    } else {
        "sincos"
    };
    let parameters = [scalar, Type::I64, Type::I64];
    let site = runtime_call(name, parameters, None, MemoryEffect::Writes);
    for lane in 0..ty.lanes() {
        let angle = if ty.is_vector() {
            builder.extract_lane(angles, lane)
        } else {
            angles
        };
        let offset = i64::from(lane * scalar.bytes());
        let [sine, cosine] = outputs.map(|output| builder.offset(output, offset));
        builder.call(site.clone(), &[angle, sine, cosine]);
    }
}
