//! The pure operations. The build script generates the enum and its table from `td/`.

use crate::{Factors, FloatClasses, FloatCondition, IntCondition, Signedness};

include!(concat!(env!("OUT_DIR"), "/ops.rs"));

/// What an operation's TableGen record says about it.
#[derive(Debug)]
pub struct OpInfo {
    /// The operation, with an arbitrary payload if it carries one.
    pub op: Op,
    /// Its name in `rarith` or `amdgcn`, if it belongs to one.
    pub own_name: Option<&'static str>,
    /// Upstream operations and LLVM intrinsics that mean the same.
    pub twins: &'static [&'static str],
    /// The number of operands.
    pub arity: usize,
    /// Whether the first two operands may be swapped.
    pub commutative: bool,
    /// Whether each lane of the result depends on that lane of the operands alone.
    pub lanewise: bool,
    /// Whether some operands are undefined behaviour, so that it may not run speculatively.
    pub may_trap: bool,
    /// The C function that computes it on doubles.
    pub libm: Option<&'static str>,
    /// For a reduction, the operation that combines two lanes.
    pub combiner: Option<Op>,
}

impl Op {
    /// The operation's table row.
    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &OPS[self.index()]
    }
}

/// Gives the table a value for each variant that carries one.
trait Payload {
    const FIRST: Self;
}

impl Payload for IntCondition {
    const FIRST: Self = Self::Eq;
}

impl Payload for FloatCondition {
    const FIRST: Self = Self::Never;
}

impl Payload for FloatClasses {
    const FIRST: Self = Self::empty();
}

impl Payload for Signedness {
    const FIRST: Self = Self::Signed;
}

impl Payload for Factors {
    const FIRST: Self = Self::SignedBytes;
}
