//! Lists, enumerations and elements, out of upstream's attributes.

use std::{borrow::Cow, rc::Rc};

use melior::ir::{Attribute, AttributeLike, Type as MlirType};
use mlir_sys::*;

use super::types::{Sizes, element, is_complex, sizes};
use crate::{
    failure::Reading,
    ops::properties::{Contents, Makeup, Operation, Properties, makeup},
};

/// The most bytes that sparse elements may stand for.
const MAX_BYTES: usize = 1 << 31;

/// The case of an enumeration, as `add` in `#vector.kind<add>`. It prints, so callers keep it.
pub fn last_word(attribute: Attribute) -> Rc<str> {
    let text = attribute.to_string();
    let mut words = text.trim_end_matches('>').rsplit(['<', ' ']);
    words.next().unwrap_or_default().into()
}

/// The integers or truth values in an array of any kind.
pub fn integers(list: Attribute) -> Sizes {
    if list.is_array() {
        list.elements().filter_map(Contents::number).collect()
    } else if let Ok(stored) = Stored::of(list) {
        let count = sizes(list.r#type()).iter().product::<i64>() as usize;
        (0..count).map(|index| stored.bits(index) as i64).collect()
    } else {
        list.numbers().collect()
    }
}

/// The same for a property. One that is absent is empty.
pub fn list(operation: Operation, name: &str) -> Sizes {
    operation.property(name).map(integers).unwrap_or_default()
}

/// The elements of a constant in order, each number in as many whole bytes as it needs.
pub struct Stored<'c> {
    pub bytes: Cow<'c, [u8]>,
    /// The bytes in one number, and in one element, which may be a complex pair.
    pub number_size: usize,
    pub element_size: usize,
    /// Whether one element stands for all.
    pub is_splat: bool,
}

impl<'c> Stored<'c> {
    pub fn of(elements: Attribute<'c>) -> Reading<Self> {
        let unsupported = || "this kind of constant is not supported, or its resource has no data";
        if !elements.is_elements() {
            return Err(unsupported().into());
        } else if elements.is_sparse_elements() {
            return Self::of_sparse(elements);
        }
        let (held, raw) = (element(elements.r#type()), elements.to_raw());
        let bits = number_bits(element(held));
        let number_size = bits.div_ceil(8) as usize;
        let element_size = number_size << usize::from(is_complex(held));
        let is_dense = elements.is_dense_elements();
        // SAFETY: they are dense elements.
        let is_splat = is_dense && unsafe { mlirDenseElementsAttrIsSplat(raw) };
        let count = if is_splat { 1 } else { count(elements) };
        let bytes = match elements.raw_elements() {
            _ if count == 0 => Cow::Borrowed(&[][..]),
            Some(packed) if bits == 1 && is_dense && !is_complex(held) => (0..count)
                .map(|at| packed[at / 8] >> (at % 8) & 1)
                .collect(),
            Some(bytes) if Some(bytes.len()) == count.checked_mul(element_size) => bytes.into(),
            Some(_) => return Err("the constant does not fit its type".into()),
            None => return Err(unsupported().into()),
        };
        Ok(Self {
            bytes,
            number_size,
            element_size,
            is_splat,
        })
    }

    fn of_sparse(sparse: Attribute<'c>) -> Reading<Self> {
        // SAFETY: they are sparse elements, whose parts the context owns.
        let [indices, values] = unsafe {
            [
                mlirSparseElementsAttrGetIndices,
                mlirSparseElementsAttrGetValues,
            ]
            .map(|part| Attribute::from_raw(part(sparse.to_raw())))
        };
        let (shape, listed) = (sizes(sparse.r#type()), count(values));
        let (indices, values) = (Self::of(indices)?, Self::of(values)?);
        let size = count(sparse).saturating_mul(values.element_size);
        if size > MAX_BYTES {
            return Err(format!(
                "a sparse constant may take at most {MAX_BYTES} bytes"
            ));
        }
        let mut bytes = vec![0; size];
        // Where a position is listed twice, the first counts.
        for entry in (0..listed).rev() {
            let dimensions = (entry * shape.len()..).zip(&shape);
            let position = dimensions.fold(0, |outer, (at, &size)| {
                outer * size as usize + indices.bits(at) as usize
            });
            bytes[position * values.element_size..][..values.element_size]
                .copy_from_slice(values.element(entry));
        }
        Ok(Self {
            bytes: bytes.into(),
            is_splat: false,
            ..values
        })
    }

    pub fn element(&self, index: usize) -> &[u8] {
        let index = if self.is_splat { 0 } else { index };
        &self.bytes[index * self.element_size..][..self.element_size]
    }

    /// The low bits of an element.
    pub fn bits(&self, index: usize) -> u128 {
        let bytes = self.element(index).iter().rev();
        bytes.fold(0, |high, &byte| high << 8 | u128::from(byte))
    }
}

fn count(elements: Attribute) -> usize {
    let shape = sizes(elements.r#type());
    shape.into_iter().fold(1, i64::saturating_mul) as usize
}

fn number_bits(ty: MlirType) -> u32 {
    match makeup(ty) {
        Makeup::Integer(bits) | Makeup::Float(bits) => bits,
        _ => 64,
    }
}
