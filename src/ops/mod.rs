//! Reads MLIR's operations, types and constants in the terms of the `dialects` crate.
//!
//! A name is compared as text only the first time that it is seen.

mod atomics;
mod attributes;
mod context;
mod draft;
mod names;
mod parts;
pub mod properties;
pub mod structure;
mod types;

pub use atomics::ATOMIC_OPS;
pub use attributes::{
    constant, constant_attribute, denormals, integer_attribute, intrinsic_name, lanes_attribute,
    string_attribute, symbol_attribute,
};
pub use context::borrow_context;
use dialects::{Flags, FloatClasses, FloatCondition, IntCondition, Op, Signedness};
pub use draft::Draft;
use melior::ir::{OperationRef, operation::OperationLike};
pub use names::{NameTable, op_named, op_of_intrinsic};
pub use parts::{Parts, argument, arguments, discardable_attributes};
pub use types::{mlir_element, shape, ty};

use crate::native;

/// Says what operations mean. One reader serves any number of contexts.
#[derive(Default)]
pub struct Reader {
    names: NameTable<Meaning>,
}

/// What all operations of one name share.
#[derive(Clone, Copy)]
struct Meaning {
    op: Option<Op>,
    calls_intrinsic: bool,
    flag_carriers: u8,
}

impl Reader {
    pub fn new() -> Self {
        Self::default()
    }

    /// The pure operation that this is: one of ours, an upstream twin, or a call of a twin.
    ///
    /// Its operands are the `Op`'s, in order. Its types are not checked.
    #[inline]
    pub fn op(&self, operation: OperationRef) -> Option<Op> {
        let meaning = self.meaning(operation);
        let op = if meaning.calls_intrinsic {
            // Nothing verifies a call against the intrinsic's signature.
            op_of_intrinsic(intrinsic_name(operation)?).filter(|op| {
                operation.operand_count() == op.info().arity && operation.result_count() == 1
            })?
        } else {
            meaning.op?
        };
        let number = |name| integer_attribute(operation, name);
        Some(match op {
            Op::ICmp(_) => Op::ICmp(*IntCondition::ALL.get(number("predicate")? as usize)?),
            Op::FCmp(_) => Op::FCmp(*FloatCondition::ALL.get(number("predicate")? as usize)?),
            Op::IsClass(_) => Op::IsClass(FloatClasses::from_bits_truncate(number("bit")? as _)),
            Op::MulWide(_) if operation.has_attribute("isUnsigned") => {
                Op::MulWide(Signedness::Unsigned)
            }
            Op::MulWide(_) => Op::MulWide(Signedness::Signed),
            Op::FTrunc if operation.has_attribute("roundingmode") => return None,
            op => op,
        })
    }

    /// The fast-math, overflow and exactness flags of any operation.
    #[inline]
    pub fn flags(&self, operation: OperationRef) -> Flags {
        match self.meaning(operation).flag_carriers {
            0 => Flags::NONE,
            // SAFETY: the carriers were found on an operation of the same name.
            carriers => Flags::from_bits_retain(unsafe {
                native::rustOptGetFlags(operation.to_raw(), carriers)
            }),
        }
    }

    #[inline]
    fn meaning(&self, operation: OperationRef) -> Meaning {
        self.names.get(operation, |name| Meaning {
            op: op_named(name),
            calls_intrinsic: matches!(name, "llvm.call_intrinsic" | "llvm.call"),
            // SAFETY: the operation is alive.
            flag_carriers: unsafe { native::rustOptFlagCarriers(operation.to_raw()) },
        })
    }
}
