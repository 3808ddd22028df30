//! The patterns that each CPU writes for itself. A `value` is the root, and is legal.
//!
//! An op that a topic has no pattern for goes to the table's row that `selects` it.

use dialects::{Op, Signedness, Type};

use crate::{
    cfg::Block,
    ir::{Access, AtomicOp, Ordering, Scope, Value},
    mir::{Reference, VReg},
};

pub trait Constants {
    /// See [`crate::select::Selection::literal`].
    fn build_literal(&mut self, ty: Type, bits: u128) -> VReg;

    /// See [`crate::select::Selection::wide_constant`].
    fn wide_constant(&mut self, _value: Value) -> VReg {
        unreachable!("this CPU has no register so wide")
    }
}

pub trait Integers {
    /// Any other op that gives a scalar integer.
    fn integer(&mut self, op: Op, value: Value) -> Option<VReg>;
}

pub trait Floats {
    /// Any other op that gives a float, or a vector of them.
    fn float(&mut self, op: Op, value: Value) -> Option<VReg>;
}

pub trait Vectors {
    /// Any other op that gives a vector of integers.
    fn vector(&mut self, op: Op, value: Value) -> Option<VReg>;
}

pub trait Conversions {
    fn bitcast(&mut self, ty: Type, source: Value) -> VReg;

    /// `FExt` and `FTrunc`.
    fn resize_float(&mut self, value: Value) -> VReg;

    fn float_from_integer(&mut self, value: Value, signedness: Signedness) -> VReg;

    /// Saturating or not.
    fn integer_from_float(&mut self, value: Value, signedness: Signedness) -> VReg;
}

pub trait Lanes {
    fn splat(&mut self, ty: Type, scalar: Value) -> VReg;

    fn extract_lane(&mut self, value: Value) -> VReg;

    fn insert_lane(&mut self, value: Value) -> VReg;

    fn slice(&mut self, value: Value) -> VReg;

    fn concat(&mut self, value: Value) -> VReg;
}

pub trait Shuffles {
    fn shuffle(&mut self, value: Value) -> VReg;
}

pub trait Memory {
    /// Plain, volatile or atomic.
    fn load(&mut self, load: Value, access: Access) -> VReg;

    fn store(&mut self, store: Value, access: Access);

    /// Grows the frame by the integer `bytes`, and gives the new memory's address.
    fn allocate(&mut self, bytes: Value, align_log2: u8) -> VReg;

    /// Loads the C library's value for stack protectors.
    fn stack_guard(&mut self) -> VReg;

    /// The stack pointer.
    fn save_stack(&mut self) -> VReg;

    fn restore_stack(&mut self, token: VReg);
}

pub trait Atomics {
    fn update(&mut self, value: Value, update: AtomicOp, access: Access) -> VReg;

    fn compare_exchange(&mut self, value: Value, access: Access) -> VReg;

    fn fence(&mut self, ordering: Ordering, scope: Scope);
}

pub trait Branches {
    /// Branches to one of the blocks on the `i1` `flag`, and returns the other, for a jump.
    fn branch(&mut self, flag: Value, if_true: Block, if_false: Block) -> Block;

    /// Jumps to an entry of `table`. The index is in range, and has 64 bits.
    fn table_jump(&mut self, index: VReg, table: Reference);
}
