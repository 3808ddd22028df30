//! The sizes, alignments and fields of the `llvm` dialect's types, for the lowering and the walk.

mod data_layout;
pub mod shapes;

pub use data_layout::{DataLayout, align_log2};
use dialects::Type;

/// What stands for a GPU's pointer in address space 8.
pub const DESCRIPTOR: Type = Type::I32.vector(4);
/// And in address space 7: a descriptor and an offset.
pub const FAT_POINTER: Type = Type::I32.vector(5);
