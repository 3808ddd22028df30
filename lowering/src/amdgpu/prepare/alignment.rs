//! Raises the alignment of accesses to LDS to what their addresses show, so that they can be wide.

use dialects::{Op, Type};

use crate::{
    analysis::Induction,
    cfg::Order,
    ir::{Function, Opcode, Value, space},
};

/// The widest access is of 16 bytes.
const ENOUGH: u8 = 4;

pub fn raise(function: &mut Function, order: &Order) {
    if function.attributes.local_addresses.is_empty() {
        return;
    }
    let addresses: rustc_hash::FxHashMap<_, _> = function
        .attributes
        .local_addresses
        .iter()
        .copied()
        .collect();
    let mut zeros = function.value_table::<u8>();
    for &block in order.blocks() {
        let mut next = function.first(block);
        while let Some(value) = next {
            next = function.next(value);
            let of = |value: Value| {
                let number = match function.opcode(value) {
                    Opcode::Symbol(symbol) => addresses.get(&symbol).map(|&address| address.into()),
                    _ => function.as_bits(value),
                };
                number.map_or(zeros[value], |number| {
                    number.trailing_zeros().min(ENOUGH.into()) as u8
                })
            };
            let mut opcode = function.opcode(value);
            if let Opcode::Load(access) | Opcode::Store(access) = &mut opcode {
                if access.space == space::LOCAL {
                    access.align_log2 = access.align_log2.max(of(function.operand(value, 0)));
                    function.set_opcode(value, opcode);
                }
            } else if matches!(function.ty(value), Type::I32 | Type::I64) {
                zeros[value] = trailing_zeros(function, value, of).min(ENOUGH);
            }
        }
    }
}

/// `of` gives them for what dominates `value`, and zero for the rest.
fn trailing_zeros(function: &Function, value: Value, of: impl Fn(Value) -> u8) -> u8 {
    if let Some(counter) = Induction::of(function, value) {
        return of(counter.start).min(of(counter.step));
    }
    match (function.op(value), function.operands(value)) {
        (Some(Op::SExt | Op::ZExt | Op::Trunc), &[a]) => of(a),
        (Some(Op::Add | Op::PtrAdd | Op::Sub | Op::Or | Op::Xor | Op::Select), &[.., a, b]) => {
            of(a).min(of(b))
        }
        (Some(Op::And), &[a, b]) => of(a).max(of(b)),
        (Some(Op::Mul), &[a, b]) => of(a) + of(b),
        (Some(Op::Shl), &[a, by]) => {
            of(a)
                + function
                    .as_bits(by)
                    .map_or(0, |by| by.min(ENOUGH.into()) as u8)
        }
        _ => 0,
    }
}
