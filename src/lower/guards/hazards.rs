//! What can go wrong in each operation.

use melior::ir::{TypeLike, ValueLike, operation::OperationLike};
use mlir_sys::mlirAffineExprIsPureAffine;

use crate::{
    lower::{
        affine::Map,
        types::{DYNAMIC, sizes, width},
    },
    ops::{
        properties::{Operand, Operation, Properties},
        structure::{definition, name, users},
    },
};

/// A static buffer of up to this many elements stays in the frame, unchecked.
const MAX_UNCHECKED_ALLOCA: i64 = 1 << 14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    /// It takes a memref as this operand, and then the indices or the inputs of a map.
    Index(usize, Reach),
    /// The same under a mask: only the lanes that are on must be inside.
    Lanes(usize),
    /// Two memrefs must have one shape.
    TypeShapes,
    /// The shapes of a `linalg` operation's operands must fit its maps.
    Loops,
    Cast,
    Slice,
    /// It must keep the number of elements.
    Reshape,
    /// It may name any memory, which must lie in the buffer that it comes from.
    Reinterpretation,
    Dimension,
    Allocation,
    Stack,
    Division {
        is_signed: bool,
    },
    /// An affine expression divides by a symbol.
    Divisor,
    Step,
    Assertion,
    Unreachable,
}

/// How far an access goes from its indices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Element,
    /// A vector along the last dimensions.
    Vector,
    /// A vector along those that a map names.
    Transfer,
}

impl Hazard {
    pub fn named(name: &str) -> Option<Self> {
        use Reach::*;
        let (dialect, rest) = name.split_once('.')?;
        Some(match (dialect, rest.trim_end_matches('i')) {
            ("memref" | "affine", "load" | "generic_atomic_rmw") => Self::Index(0, Element),
            ("memref" | "affine", "store" | "atomic_rmw") => Self::Index(1, Element),
            ("vector", "load") | ("affine", "vector_load") => Self::Index(0, Vector),
            ("vector", "store") | ("affine", "vector_store") => Self::Index(1, Vector),
            ("vector", "transfer_read") => Self::Index(0, Transfer),
            ("vector", "transfer_write") => Self::Index(1, Transfer),
            ("vector", "maskedload" | "maskedstore" | "expandload" | "compressstore") => {
                Self::Lanes(0)
            }
            ("vector", "gather" | "scatter") => Self::Lanes(0),
            ("memref", "copy") | ("linalg", "softmax") => Self::TypeShapes,
            ("memref", "cast") => Self::Cast,
            ("memref", "subview") => Self::Slice,
            ("memref", "expand_shape" | "collapse_shape" | "reshape") => Self::Reshape,
            ("memref", "reinterpret_cast" | "view") => Self::Reinterpretation,
            ("memref", "dim") => Self::Dimension,
            ("memref", "alloc" | "realloc") => Self::Allocation,
            ("memref", "alloca") | ("func", "call" | "call_indirect") => Self::Stack,
            ("linalg", "index" | "yield") => return None,
            ("linalg", _) => Self::Loops,
            ("arith" | "index", "divs" | "rems" | "ceildivs" | "floordivs")
            | ("llvm", "sdiv" | "srem") => Self::Division { is_signed: true },
            ("arith" | "index", "divu" | "remu" | "ceildivu") | ("llvm", "udiv" | "urem") => {
                Self::Division { is_signed: false }
            }
            ("affine", "apply" | "min" | "max" | "for" | "parallel" | "if") => Self::Divisor,
            ("affine", "delinearize_index") => Self::Divisor,
            ("scf", "for" | "parallel" | "forall") => Self::Step,
            ("cf", "assert") => Self::Assertion,
            ("ub", "unreachable") => Self::Unreachable,
            _ => return None,
        })
    }

    /// Whether an operation of such a name may fail at all. The verifier has seen to static shapes.
    pub fn threatens(self, operation: Operation) -> bool {
        let is_dynamic = |value: Operand| {
            let ty = value.r#type();
            ty.is_unranked_mem_ref() || sizes(ty).contains(&DYNAMIC)
        };
        match (self, name(operation)) {
            (Self::Loops | Self::TypeShapes, _) => operation.operands().any(is_dynamic),
            (Self::Dimension, _) => sizes(operation.input(0).r#type()).is_empty(),
            (Self::Stack, "memref.alloca") => {
                let shape = sizes(operation.output().r#type()).into_iter();
                operation.operand_count() > 0
                    || shape.fold(1, i64::saturating_mul) > MAX_UNCHECKED_ALLOCA
            }
            (Self::Division { .. }, _) => !is_positive_constant(operation.input(1)),
            (Self::Step, "scf.for") => !is_positive_constant(operation.input(2)),
            (Self::Step, _) => operation.operand_count() > 0,
            (Self::Divisor, "affine.if" | "affine.delinearize_index") => true,
            (Self::Divisor, _) => MAPS
                .iter()
                .flat_map(|map| operation.property(map))
                .any(|map| {
                    // SAFETY: the context owns the expressions.
                    (Map::of(map).results())
                        .any(|each| !unsafe { mlirAffineExprIsPureAffine(each) })
                }),
            _ => true,
        }
    }

    /// What it is for this operation, which may have a mask.
    pub(super) fn refined(self, operation: Operation) -> Self {
        let Self::Index(first, Reach::Transfer) = self else {
            return self;
        };
        // A read has its padding where a write has its vector.
        let has_mask = operation.operand_count() > 2 + sizes(operation.input(first).r#type()).len();
        let is_masked = (operation.parent_operation()).is_some_and(|by| name(by) == "vector.mask");
        if has_mask || is_masked {
            Self::Lanes(first)
        } else {
            self
        }
    }

    pub fn message(self) -> &'static str {
        match self {
            Self::Index(..) | Self::Lanes(_) => "an index is out of bounds",
            Self::TypeShapes | Self::Loops => "the shapes of the operands do not agree",
            Self::Cast => "the shape or the layout is not the one that it is cast to",
            Self::Slice | Self::Reinterpretation => "the view is out of bounds",
            Self::Reshape => "the elements do not fit the new shape",
            Self::Dimension => "there is no such dimension",
            Self::Allocation => "a size is negative, or there is not enough memory",
            Self::Stack => "there is not enough room on the stack",
            Self::Division { .. } => "an integer division is by zero, or overflows",
            Self::Divisor => "the divisor of an affine division is not positive",
            Self::Step => "a loop's step is not positive",
            Self::Assertion => "an assertion has failed",
            Self::Unreachable => "this was said to be unreachable",
        }
    }
}

const MAPS: [&str; 5] = [
    "map",
    "lowerBoundMap",
    "upperBoundMap",
    "lowerBoundsMap",
    "upperBoundsMap",
];

fn is_positive_constant(value: Operand) -> bool {
    let constant = definition(value).filter(|&by| name(by).ends_with(".constant"));
    let bits = width(value.r#type());
    let number = constant
        .filter(|_| (1..=64).contains(&bits))
        .and_then(|by| by.number("value"));
    number.is_some_and(|number| number << (64 - bits) > 0)
}

/// Whether a view is only ever sliced. It may then overhang its buffer, as long as no slice does.
pub fn is_only_sliced(view: Operand) -> bool {
    users(view).all(|user| name(user) == "memref.subview")
}
