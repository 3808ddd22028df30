//! What crosses a call: parameters and results, with what a calling convention needs to know.

use std::{borrow::Cow, sync::Arc};

use dialects::{Signedness, Type};

use super::{Inlining, SymbolId};

/// The parameters and results of a function or of one call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub results: Vec<Parameter>,
    /// For a variadic function, how many parameters are named. A call lists the rest after them.
    pub named_parameters: Option<usize>,
}

impl Signature {
    /// Whether the two pass and return the same types in the same ways.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let agree = |a: &[Parameter], b: &[Parameter]| {
            let shape = |parameter: &Parameter| (parameter.ty, parameter.passing);
            a.iter().map(shape).eq(b.iter().map(shape))
        };
        agree(&self.parameters, &other.parameters) && agree(&self.results, &other.results)
    }
}

/// One scalar or vector that is passed or returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub ty: Type,
    pub passing: Passing,
    /// How the sender widens a narrow integer.
    pub extension: Option<Signedness>,
    /// For a pointer: what is written while the function runs is reached through it alone.
    pub no_alias: bool,
    /// Set if this is a piece of something larger that conventions treat as a unit.
    pub part: Option<Part>,
    /// For the first part of a split integer or vector, even one in an array: the size of that.
    pub split_bytes: Option<u32>,
    /// For a leaf of an aggregate, where it lies in that.
    pub offset: Option<u64>,
    /// For the parts of an array, its alignment on the stack.
    pub stack_align_log2: Option<u8>,
}

impl Parameter {
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            passing: Passing::Value,
            extension: None,
            no_alias: false,
            part: None,
            split_bytes: None,
            offset: None,
            stack_align_log2: None,
        }
    }

    /// How the sender extends it, if it is an integer narrower than a word.
    pub fn extension_to_word(&self) -> Option<Signedness> {
        let is_narrow = matches!(self.ty, Type::I1 | Type::I8 | Type::I16);
        self.extension.filter(|_| is_narrow)
    }
}

/// What a parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    /// The address of bytes that the callee gets a copy of.
    Copy {
        size: u32,
        align_log2: u8,
    },
    /// The address that the callee writes its result to.
    ResultAddress,
}

/// A parameter's place among `count` consecutive ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub whole: Whole,
    pub index: u32,
    pub count: u32,
}

/// What was split into several parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whole {
    /// An array of one type, which is how front ends pass a homogeneous aggregate.
    Array,
    /// An integer wider than a register, low half first.
    Integer,
    /// A vector wider than a register, low lanes first.
    Vector,
}

/// What a call instruction calls, and how.
#[derive(Clone, Debug)]
pub struct CallSite {
    pub callee: Callee,
    pub signature: Arc<Signature>,
    pub memory: MemoryEffect,
    pub marks: CallMarks,
}

/// What the input says about one call, beyond what it passes.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallMarks {
    /// Unless it is the default, it overrides the callee's.
    pub inlining: Inlining,
    /// The call must not become a jump.
    pub keeps_caller: bool,
    /// If it gives new memory: the operands whose product is the size, or the one that is.
    pub allocates: Option<(u8, Option<u8>)>,
    /// Set if the callee may be taken for libc's.
    pub builtin: Option<Builtin>,
}

/// A function of libc that the optimizer knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    StringLength,
    CompareBytes,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "strlen" => Some(Self::StringLength),
            "memcmp" | "bcmp" => Some(Self::CompareBytes),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    Symbol(SymbolId),
    /// A function of libc, libm or libgcc, which the module need not declare.
    Runtime(Cow<'static, str>),
    /// The call's last operand.
    Indirect,
}

/// What a callee may do to memory that its caller can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemoryEffect {
    None,
    Reads,
    Writes,
}
