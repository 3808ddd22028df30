//! Makes operations, without the copies of each list that melior and MLIR's C API make.

use melior::ir::{Attribute, AttributeLike, BlockRef, Location, Type, TypeLike, Value, ValueLike};
use mlir_sys::MlirOperation;
use smallvec::SmallVec;

use crate::native::{self, RustOptDraft, RustOptNamed, string_ref};

/// The parts of a new operation. Nothing is inferred from them.
pub struct Draft<'c, 'a, 'p> {
    pub name: &'p str,
    pub location: Location<'c>,
    pub operands: &'p [Value<'c, 'a>],
    pub results: &'p [Type<'c>],
    pub attributes: &'p [(&'p str, Attribute<'c>)],
    pub successors: &'p [BlockRef<'c, 'a>],
    pub has_region: bool,
}

impl Draft<'_, '_, '_> {
    /// The operation, which the caller must put in a block.
    pub fn create(&self) -> MlirOperation {
        let named = |&(name, value): &(&str, Attribute)| RustOptNamed {
            name: string_ref(name),
            value: value.to_raw(),
        };
        let operands = SmallVec::<[_; 4]>::from_iter(self.operands.iter().map(ValueLike::to_raw));
        let results = SmallVec::<[_; 1]>::from_iter(self.results.iter().map(TypeLike::to_raw));
        let attributes = SmallVec::<[_; 4]>::from_iter(self.attributes.iter().map(named));
        let successors = SmallVec::<[_; 2]>::from_iter(self.successors.iter().map(|b| b.to_raw()));
        let draft = RustOptDraft {
            name: string_ref(self.name),
            location: self.location.to_raw(),
            operands: operands.as_ptr(),
            operandCount: operands.len(),
            results: results.as_ptr(),
            resultCount: results.len(),
            attributes: attributes.as_ptr(),
            attributeCount: attributes.len(),
            successors: successors.as_ptr(),
            successorCount: successors.len(),
            hasRegion: self.has_region,
        };
        // SAFETY: each list has the length that is given, and all that they name is alive.
        unsafe { native::rustOptCreate(&draft) }
    }
}
