//! The compact SSA that the back end optimizes and selects from.
//!
//! An instruction has at most one result, so a [`Value`] names both. There are no aggregates and
//! no pointer type: aggregates are split into their leaves on the way in, and a pointer is an
//! integer as wide as its address space. Legalization keeps this form and these semantics, and
//! only narrows the types and operations in use.

mod alias_class;
mod allocations;
mod builder;
mod compact;
mod edges;
mod function;
mod gpu;
mod module;
mod opcode;
mod print;
mod protections;
mod signature;
mod uses;
mod verify;

use cranelift_entity::entity_impl;

pub use alias_class::{AliasClass, TypeClass};
pub use builder::{Builder, Position};
pub use function::{Function, FunctionAttributes, Inlining, StackSlot, SwitchTable};
pub use gpu::{Axis, Conduct, GpuOp, Input, Intrinsic, Kernel, KernelArgument, is_tuple, space};
pub use module::{
    AddressForm, AddressInData, Alias, Global, Group, Linkage, Module, OwnSections, Retention,
    Symbol, SymbolKind, Symbols, Visibility,
};
pub use opcode::{Access, AtomicOp, Hints, Opcode, Ordering, Scope, SizeQuery};
pub use protections::{Functions, Guard, Protections};
pub use signature::{
    Builtin, CallMarks, CallSite, Callee, MemoryEffect, Parameter, Part, Passing, Signature, Whole,
};
pub use verify::verify;

/// An instruction, and its result if it has one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// An entry in a function's constants.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ConstantId(u32);
entity_impl!(ConstantId, "constant");

/// A fixed-size object in a function's frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// An entry in a function's call sites.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallId(u32);
entity_impl!(CallId, "call");

/// An entry in a function's switch tables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SwitchId(u32);
entity_impl!(SwitchId, "switch");

/// A function or global of the module, defined or not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");
