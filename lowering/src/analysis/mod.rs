//! What passes and targets ask about a function. Each question is answered here, once.
//!
//! | Question | Ask |
//! | --- | --- |
//! | the order of blocks, dominators and loops | [`Flow`], and [`shapes`] for loops in normal form |
//! | how often a block runs | [`Frequencies`], or just [`cold_blocks`] |
//! | what an instruction, or a whole loop, does to memory | [`Effect`], [`Traffic`] |
//! | whether two accesses can overlap | [`Location`], [`Object`] |
//! | an integer's bits, or its bounds | [`KnownBits`] for one value, [`Ranges`] for all at once |
//! | what a branch has settled | [`Comparison`] |
//! | how addresses move in a nest, and which iterations depend on others | [`nest`] |
//! | how a value moves in a loop, and how often that runs | [`Induction`], [`Counters`], [`ExitTest`] |
//!
//! A question about one value looks a fixed number of steps back, so it takes constant time.

mod alias;
mod effects;
mod flow;
mod frequency;
mod implication;
mod induction;
mod known_bits;
pub mod nest;
mod polynomial;
mod progression;
mod ranges;
mod scopes;
mod shape;
mod traffic;
mod trip_count;

pub use alias::{Location, Object, split_offset};
pub use effects::{Effect, data_of, is_pure, location, may_trap};
pub use flow::{Flow, block_of_use, first_after_phis};
pub use frequency::{Frequencies, cold_blocks};
pub use implication::{
    Comparison, EQUAL, GREATER, LESS, WrappingRange, condition_on_entry, orders,
};
pub use induction::Induction;
pub use known_bits::{KnownBits, as_addition, sign_bit};
pub use polynomial::{Factor, Polynomial, Widening};
pub use progression::{Counters, Progression};
pub use ranges::{Range, Ranges, is_tracked};
pub use scopes::InlinedScopes;
pub use shape::{LoopShape, other_successor, shapes};
pub use traffic::Traffic;
pub use trip_count::{ExitTest, TripCount};
