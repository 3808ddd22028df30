//! What a `memref.copy` of unranked memrefs calls, for a module that is given no library with it.

use std::{ptr, slice};

#[repr(C)]
pub struct Unranked {
    rank: usize,
    /// The two pointers, the offset, the sizes and the strides.
    fields: *const isize,
}

impl Unranked {
    /// Its first element, its sizes and its strides.
    unsafe fn parts(&self, bytes: isize) -> (*mut u8, &[isize], &[isize]) {
        // SAFETY: the module vouches for the descriptor.
        let fields = unsafe { slice::from_raw_parts(self.fields, 3 + 2 * self.rank) };
        let start = fields[1].wrapping_add(fields[2].wrapping_mul(bytes));
        let (sizes, strides) = fields[3..].split_at(self.rank);
        (
            ptr::with_exposed_provenance_mut(start as usize),
            sizes,
            strides,
        )
    }
}

/// The address of the function that has this name in MLIR's runner library.
pub fn function(name: &str) -> Option<usize> {
    (name == "memrefCopy").then(|| (copy as *const ()).expose_provenance())
}

unsafe extern "C" fn copy(bytes: isize, source: &Unranked, target: &Unranked) {
    // SAFETY: the module vouches for both, and that they have one shape.
    unsafe {
        let ((from, sizes, steps), (to, _, strides)) = (source.parts(bytes), target.parts(bytes));
        if !sizes.contains(&0) {
            copy_part(bytes, sizes, (from, steps), (to, strides));
        }
    }
}

/// An element, and the strides from it.
type Cursor<'a> = (*mut u8, &'a [isize]);

unsafe fn copy_part(bytes: isize, sizes: &[isize], from: Cursor, to: Cursor) {
    // SAFETY: the caller vouches for each element.
    unsafe {
        let Some((&count, inner)) = sizes.split_first() else {
            return ptr::copy(from.0, to.0, bytes as usize);
        };
        for index in 0..count {
            let [from, to] = [from, to]
                .map(|(start, strides)| (start.offset(index * strides[0] * bytes), &strides[1..]));
            copy_part(bytes, inner, from, to);
        }
    }
}
