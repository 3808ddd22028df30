//! An MLIR optimizer and a fast back end that keeps floating-point results exact.
//!
//! | To | Use |
//! | --- | --- |
//! | prepare a context | [`register`] |
//! | get a module | [`parse`], or [`melior`] with the builders in [`rarith`] and [`amdgcn`] |
//! | turn it into an object file, assembly or LLVM IR | [`compile()`] |
//! | call its functions in this process | [`Jit`] |
//! | rewrite it with rules of your own | [`rules`] |
//!
//! A context belongs to one thread. Any number of threads may compile at once, each in its own.
//! `docs/embedding.md` walks through a whole front end.

#[warn(missing_docs)]
mod api;
mod codegen;
mod compile;
mod explain;
mod export;
mod failure;
mod graph;
mod jit;
mod langref;
mod layout;
mod lower;
mod native;
mod ops;
mod output;
mod passes;
mod source;
mod stack;
mod target;
mod tensors;
mod walk;

pub use api::{
    builders::{amdgcn, rarith},
    compile::{Emit, Options, compile, parse},
    context::register,
    rules,
    target::Target,
};
pub use dialects::Flags;
pub use failure::error::{Diagnostic, Error, ErrorKind, Position};
pub use jit::{Jit, JitOptions, Packed};
/// The version of melior whose types this crate takes.
pub use melior;
pub use passes::{register_dialects, register_passes};

/// What the command line, the plugin and the tests need beyond that. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        api::compile::compile_reporting,
        codegen::read,
        compile::{Emit, Options, lower_for_target},
        explain::{collect as collect_remarks, enable as enable_explaining},
        export::to_llvm_ir,
        failure::{INTERNAL_ERROR, Reported, error::capturing, report},
        langref::manual as attribute_manual,
        lower::is_lowered,
        ops::borrow_context,
        passes::{all_dialects, full_registry, register_dialects_raw},
        source::Source,
        stack::with_room,
    };

    pub mod jit {
        pub use crate::jit::{
            FLAT_BYTES, HOST_FEATURES, Request, checks::call as call_packed, host, load, load_copy,
            signature::*,
        };
    }

    pub mod native {
        pub use crate::native::*;
    }

    pub mod output {
        pub use crate::output::{COMMAND_INPUT, FileId, spare, write};
    }

    pub mod target {
        pub use crate::target::Request;
    }
}
