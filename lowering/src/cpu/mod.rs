//! What every CPU's back end shares, between [`crate::select`] and a target's own patterns.
//!
//! A CPU implements [`Cpu`], and the traits that it lists, for its `Selector`: one trait for each
//! file of its `select/`. This layer decides which of them an instruction goes to, and writes the
//! sequences that differ only in their rows. After allocation, [`finish`] does the same for a
//! [`Writer`] that implements [`Finishing`].

mod arguments;
mod calls;
mod conditions;
mod dispatch;
mod finish;
mod masks;
mod note;
mod parameters;
mod stack_checks;
mod topics;
mod upper_bits;
mod variadic;

pub use arguments::{Arguments, Place, ResultRegisters, filling_128_bits};
pub use calls::{CallOperands, Calls};
pub use conditions::{Chain, Conditions};
pub use dispatch::{Cpu, Linkage, is_general, select};
pub use finish::{Finishing, Framing, Landing, Writer, finish};
pub use masks::Masks;
pub use note::add_property_note;
pub use parameters::{Parameters, Save};
pub use topics::{
    Atomics, Branches, Constants, Conversions, Floats, Integers, Lanes, Memory, Shuffles, Vectors,
};
pub use upper_bits::ClearsUpperHalf;
pub use variadic::saved_or_on_stack;
