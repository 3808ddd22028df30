//! The legal form: what a target's selector may count on, and what it must accept.
//!
//! **Types.** The scalars are `i1`, `i8`, `i16`, `i32`, `i64`, `f16`, `f32` and `f64`. In a
//! register, the bits above a narrow integer may hold anything. A vector has lanes of one of these
//! but `i1`, and 2, 4, 8... of them up to [`Legality::max_lanes`]; a short one sits in the low
//! lanes of its register, and its loads and stores touch its own bytes alone.
//!
//! **Always accepted**, without a call of [`Legality::supports`]:
//! - constants, phis, parameters, calls, jumps, branches, returns, fences, traps, stack operations;
//! - `Freeze`, `IntToPtr` and `PtrAdd` on scalars (on vectors they are gone, or an `Add`);
//! - `SExt`, `ZExt` and `Trunc` between any two scalar integers;
//! - `Bitcast` between two scalars;
//! - `ExtractLane` and `InsertLane`, whose index is a constant in range;
//! - `Slice`, which gives the low or high half, and `Concat`, whose halves may be undefined.
//!
//! **Asked, but there is no remedy** for refusing `And`, `Or`, `Xor`, `Select`, `Add`, `Sub`,
//! `Mul`, the shifts, `ICmp` and `Switch` on `i32`; `And`, `Or` and `Xor` on `i1`; `Or`, `Shl` and
//! `LShr` on `i64`; `FAdd`, `FMul` and `FCmp` on `f32` and `f64`, conversions between these two
//! and with `i32`; or an aligned `Load` or `Store` of `i8`, `i16` or `i32`.
//!
//! **Never seen:** `MemoryCopy` and its kin; a load or store of `i1`.
//!
//! **Shapes.**
//! - A scalar comparison gives `i1`. A vector one gives a *mask*: integer lanes as wide as its
//!   operands', each all ones or zero. A vector `Select` takes such a mask of its own lane width,
//!   or one `i1` if the target supports that.
//! - A vector extension or truncation, of integers or floats, doubles or halves the lanes. So a
//!   whole register widens as `SExt(Slice(x))` twice, and two narrow as
//!   `Concat(Trunc(a), Trunc(b))`. A clamp to the narrow range stays right under its `Trunc`, as
//!   `SMin(SMax(x, low), high)` or `UMin(x, high)`.
//! - A vector conversion between integers and floats keeps the lanes' width, unless the target
//!   [has one that does not](Legality::converts_across_widths).
//! - A masked, gathered or scattered access is asked about with its data's type twice, and takes a
//!   mask of that lane width.
//! - A `Shuffle` has operands and a result of one type, and a constant list of `i32` lanes, which
//!   may hold `Constant::ANY_LANE`. With one source, the second operand is undefined.
//! - An `i64` operation that is refused works on `Trunc(x)` and `Trunc(LShr(x, 32))`, and ends in
//!   `Or(ZExt(low), Shl(ZExt(high), 32))`.
//!
//! **Signatures** hold legal types too. An `i128` is two `i64`, and a long vector its registers,
//! or its lanes where LLVM passes those, each marked as a [`Part`](crate::ir::Part). A `bf16` is
//! passed as an `f16` with the same bits.

use dialects::{Element, Op, Type};

use crate::ir::{Access, Opcode, Parameter};

/// What a target's selector accepts.
pub trait Legality: Sync {
    /// The most lanes of `element` in one register, a power of two; 1 if it has no vectors of
    /// them. Asked about `i8` to `i64`, `f16`, `f32` and `f64`; a float has the answer of the
    /// integer of its width.
    fn max_lanes(&self, element: Element) -> u32;

    /// Whether the selector accepts `opcode` on legal types: that of its result, and that of the
    /// operand that tells most about it (the first; for a store or an atomic update, the value).
    /// A target that compares no vectors gets an `i1` for each lane instead of masks.
    fn supports(&self, opcode: Opcode, result: Type, operand: Type) -> bool;

    /// Whether one instruction converts between these legal vectors of integers and of floats,
    /// whose lanes differ in width.
    fn converts_across_widths(&self, _op: Op, _result: Type, _operand: Type) -> bool {
        false
    }

    /// Whether the code may call libc, libm and libgcc.
    fn has_runtime(&self) -> bool {
        true
    }

    /// The type that a vector of 1, 2, 4... lanes crosses a call as, before it is split: the same,
    /// or one with wider integer lanes or more lanes, which then crosses as itself. Lanes of `i1`
    /// that it leaves become bytes, and a scalar means that each lane crosses alone, as that type.
    /// Only a target with masks is asked.
    fn passed_as(&self, vector: Type) -> Type {
        vector
    }

    /// Whether the convention has registers for all these results, which are legal. If not, they
    /// go to memory, whose address becomes the first parameter.
    fn returns_in_registers(&self, _results: &[Parameter]) -> bool {
        true
    }

    /// For a target whose accesses are wider than its vectors, the most `i32` words in one.
    ///
    /// A long vector then moves as *tuples*: vectors of 2, 3, 4, 8 or 16 `i32`. A `Load` of one is
    /// used by `ExtractLane` alone, and a `Store` takes a chain of `InsertLane`.
    fn max_tuple_words(&self, _access: Access) -> u32 {
        1
    }
}
