//! Turns what a function gave into Python's values, which own their memory.

use pyo3::{
    IntoPyObjectExt,
    prelude::*,
    types::{PyBytes, PyTuple},
};
use smallvec::SmallVec;

use crate::{
    numpy::{Array, in_python},
    slots::{Element, Kind, Slot},
};

/// The allocated pointer of a global's memref.
const NOT_ALLOCATED: usize = 0xdead_beef;

/// Memory from `malloc`, which goes when the last array over it does.
#[pyclass(frozen, module = "rust_opt._native")]
struct Allocation(usize);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the function handed it over, or it is null.
        unsafe { libc::free(self.0 as _) };
    }
}

/// The struct that holds a function's results.
pub struct Results {
    /// Each with its offset.
    fields: Vec<(Slot, usize)>,
    is_bare: bool,
    pub bytes: usize,
}

impl Results {
    /// Each array must have a rank, and with bare pointers a static shape.
    pub fn new(slots: Vec<Slot>, is_bare: bool) -> Self {
        let mut bytes = 0usize;
        let place = |slot: Slot| {
            let (size, align) = match slot.array.as_ref().map(rank) {
                Some(_) if is_bare => (8, 8),
                Some(rank) => (8 * (3 + 2 * rank), 8),
                None => (slot.element.bytes, slot.element.align),
            };
            let offset = bytes.next_multiple_of(align);
            bytes = offset + size;
            (slot, offset)
        };
        Self {
            fields: slots.into_iter().map(place).collect(),
            is_bare,
            bytes,
        }
    }

    /// `None`, the one result, or a tuple.
    ///
    /// # Safety
    ///
    /// `given` must be what the function has just given, and its arguments must be alive.
    pub unsafe fn take(&self, py: Python, given: &[u8]) -> PyResult<Py<PyAny>> {
        if self.fields.is_empty() {
            return Ok(py.None());
        }
        let mut values = SmallVec::<[Py<PyAny>; 4]>::new();
        // Several memrefs may be views of one allocation.
        let mut lent: Vec<Allocation> = Vec::new();
        for (slot, offset) in &self.fields {
            let (bytes, element) = (&given[*offset..], &slot.element);
            let Some(array) = &slot.array else {
                values.push(scalar(py, element, &bytes[..element.bytes])?);
                continue;
            };
            let words = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| i64::from_le_bytes(word));
            let mut fields: SmallVec<[i64; 16]> = words.take(3 + 2 * rank(array)).collect();
            if self.is_bare {
                fields = [fields[0], fields[0], 0][..].into();
                fields.extend(array.sizes.iter().flatten().flatten().copied());
                for axis in 0..rank(array) {
                    fields.push(fields[4 + axis..3 + rank(array)].iter().product());
                }
            }
            let (allocated, step) = (fields[0] as usize, element.bytes as i64);
            let data = fields[1].wrapping_add(fields[2].wrapping_mul(step)) as usize;
            let (sizes, strides) = fields[3..].split_at_mut(rank(array));
            strides
                .iter_mut()
                .for_each(|stride| *stride = stride.wrapping_mul(step));
            let owned = if array.is_tensor { allocated } else { 0 };
            let owner = Bound::new(py, Allocation(owned))?.into_any();
            let dtype = element.dtypes[0].bind(py);
            // SAFETY: the descriptor says where the elements are. A memref's are copied at once.
            let mut view = unsafe { Array::over(data, dtype, [sizes, strides], owner) }?;
            if !array.is_tensor {
                if allocated != NOT_ALLOCATED && lent.iter().all(|each| each.0 != allocated) {
                    lent.push(Allocation(allocated));
                }
                view = view.copy()?;
            }
            values.push(view.into_object().unbind());
        }
        match values.len() {
            1 => Ok(values.remove(0)),
            _ => PyTuple::new(py, values)?.into_py_any(py),
        }
    }
}

fn rank(array: &rust_opt::internal::jit::Array) -> usize {
    array.sizes.as_ref().map_or(0, Vec::len)
}

fn scalar(py: Python, element: &Element, bytes: &[u8]) -> PyResult<Py<PyAny>> {
    let bits = (bytes.iter().rev()).fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
    match &element.kind {
        Kind::Bool => (bits & 1 == 1).into_py_any(py),
        Kind::F32 => f32::from_bits(bits as u32).into_py_any(py),
        Kind::F64 => f64::from_bits(bits).into_py_any(py),
        Kind::Integer(range) if *range.start() == 0 => bits.into_py_any(py),
        Kind::Integer(_) => {
            let spare = 64 - 8 * bytes.len();
            ((bits << spare) as i64 >> spare).into_py_any(py)
        }
        Kind::Other => {
            let arguments = (PyBytes::new(py, bytes), &element.dtypes[0]);
            Ok(in_python(py, "scalar_from", arguments)?.unbind())
        }
    }
}
