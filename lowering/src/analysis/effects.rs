//! What an instruction does to memory, as far as moving other accesses past it goes.

use super::Location;
use crate::ir::{Function, MemoryEffect, Opcode, Value};

#[derive(Clone, Copy)]
pub enum Effect {
    None,
    /// A plain load, masked or not.
    Load,
    /// A plain store, masked or not.
    Store,
    /// May read anything, and may not return.
    ReadsAll,
    /// May write anything, may order other threads' writes, and may not return.
    WritesAll,
}

impl Effect {
    #[inline]
    pub fn of(function: &Function, value: Value) -> Self {
        match function.opcode(value) {
            Opcode::Load(how) | Opcode::MaskedLoad(how) if how.is_plain() => Self::Load,
            Opcode::Store(how) | Opcode::MaskedStore(how) if how.is_plain() => Self::Store,
            Opcode::Gather(how) if how.is_plain() => Self::ReadsAll,
            Opcode::Call(id) if function.calls[id].memory != MemoryEffect::Writes => Self::ReadsAll,
            Opcode::Gpu(op) if op.reads_memory() => Self::ReadsAll,
            Opcode::Gpu(op) if !op.writes_memory() => Self::None,
            opcode if opcode.has_effect() && !opcode.is_terminator() => Self::WritesAll,
            _ => Self::None,
        }
    }
}

/// The bytes of an access whose effect is `Load` or `Store`.
pub fn location(function: &Function, access: Value) -> Location {
    Location::of(function, access).expect("a plain access has a location")
}

/// The value that a load gives or a store writes.
pub fn data_of(function: &Function, access: Value) -> Value {
    match function.opcode(access) {
        Opcode::Store(_) | Opcode::MaskedStore(_) => function.operand(access, 1),
        _ => access,
    }
}

/// Whether the result depends on the operands alone, so that it may be merged and moved.
#[inline]
pub fn is_pure(opcode: Opcode) -> bool {
    match opcode {
        Opcode::Pure(_) => true,
        Opcode::Gpu(op) => op.is_pure(),
        _ => false,
    }
}

/// Whether `value` is a division that some operands would make undefined.
pub fn may_trap(function: &Function, value: Value) -> bool {
    function.op(value).is_some_and(|op| op.info().may_trap)
        && (function.as_signed(function.operand(value, 1))).is_none_or(|divisor| divisor <= 0)
}
