//! The numbered parts of operations and blocks.
//!
//! Asked for a part that is not there, melior prints its owner into the error, and printing
//! verifies the whole module. `clippy.toml` forbids those methods in favour of these.
#![expect(clippy::disallowed_methods, reason = "each index is checked first")]

use melior::ir::{
    Attribute, BlockLike, BlockRef, Identifier, OperationRef, RegionLike, RegionRef, Value,
    operation::OperationLike,
};

use crate::native;

/// # Safety
///
/// The value must be null, or live as long as the result.
#[inline]
unsafe fn present<'c, 'a>(value: mlir_sys::MlirValue) -> Option<Value<'c, 'a>> {
    // SAFETY: the caller vouches for it.
    (!value.ptr.is_null()).then(|| unsafe { Value::from_raw(value) })
}

/// Each method takes constant time, and gives nothing for an index past the end.
pub trait Parts<'c: 'a, 'a>: OperationLike<'c, 'a> {
    #[inline]
    fn operand_at(&self, index: usize) -> Option<Value<'c, 'a>> {
        // SAFETY: the operation is alive, and the index is checked.
        unsafe { present(native::rustOptOperand(self.to_raw(), index)) }
    }

    #[inline]
    fn result_at(&self, index: usize) -> Option<Value<'c, 'a>> {
        // SAFETY: as above.
        unsafe { present(native::rustOptResult(self.to_raw(), index)) }
    }

    fn region_at(&self, index: usize) -> Option<RegionRef<'c, 'a>> {
        (index < self.region_count()).then(|| self.region(index).ok())?
    }

    /// The first block of a region.
    fn entry_of(&self, region: usize) -> Option<BlockRef<'c, 'a>> {
        self.region_at(region)?.first_block()
    }

    #[inline]
    fn successor_at(&self, index: usize) -> Option<BlockRef<'c, 'a>> {
        (index < self.successor_count()).then(|| self.successor(index).ok())?
    }
}

impl<'c: 'a, 'a> Parts<'c, 'a> for OperationRef<'c, 'a> {}

#[inline]
pub fn argument<'c: 'a, 'a>(block: BlockRef<'c, 'a>, index: usize) -> Option<Value<'c, 'a>> {
    (index < block.argument_count()).then(|| block.argument(index).ok().map(Value::from))?
}

pub fn arguments<'c: 'a, 'a>(block: BlockRef<'c, 'a>) -> impl Iterator<Item = Value<'c, 'a>> {
    (0..).map_while(move |index| argument(block, index))
}

/// The attributes that the operation's definition does not name.
pub fn discardable_attributes<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
) -> impl Iterator<Item = (Identifier<'c>, Attribute<'c>)> {
    // SAFETY: the operation is alive.
    let may_have = unsafe { native::rustOptMayHaveDiscardableAttributes(operation.to_raw()) };
    let count = may_have.then(|| operation.discardable_attribute_count());
    (0..count.unwrap_or(0)).flat_map(move |index| operation.discardable_attribute_at(index))
}
