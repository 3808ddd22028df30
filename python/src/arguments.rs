//! Checks Python's arguments against a signature, and lays them out for a packed call.

use pyo3::{
    exceptions::{PyOverflowError, PyTypeError, PyValueError},
    prelude::*,
    types::PyTuple,
};
use rust_opt::internal::jit;
use smallvec::SmallVec;

use crate::{
    numpy::{Array, in_python},
    slots::{Element, Kind, Slot},
};

/// The place of one of the wrapper's parameters. A number in a descriptor takes its first half.
pub type Cell = [i64; jit::FLAT_BYTES / 8];
pub type Cells = SmallVec<[Cell; 48]>;

/// An argument whose type is right.
enum Value<'py> {
    Scalar(Cell),
    Array(Array<'py>),
}

#[derive(Default)]
pub struct Arguments<'py> {
    /// They keep the arrays alive.
    values: SmallVec<[Value<'py>; 10]>,
    /// Those of the unranked memrefs.
    descriptors: Vec<Vec<i64>>,
}

impl<'py> Arguments<'py> {
    /// A failure comes with the argument's index. There must be one for each slot.
    pub fn bind(
        &mut self,
        slots: &[Slot],
        given: &Bound<'py, PyTuple>,
        is_bare: bool,
        cells: &mut Cells,
    ) -> Result<(), (usize, PyErr)> {
        // The caller's own code may run in this loop, so no address is taken before the next.
        for (index, (slot, object)) in slots.iter().zip(given).enumerate() {
            let value = match slot.array {
                Some(_) => Array::of(object).map(Value::Array),
                None => scalar(&slot.element, &object)
                    .map(|bits| Value::Scalar([bits as i64, (bits >> 64) as i64])),
            };
            self.values.push(value.map_err(|error| (index, error))?);
        }
        for index in 0..slots.len() {
            (self.place(slots, index, is_bare, cells)).map_err(|error| (index, error))?;
        }
        Ok(())
    }

    fn place(
        &mut self,
        slots: &[Slot],
        index: usize,
        is_bare: bool,
        cells: &mut Cells,
    ) -> PyResult<()> {
        let element = &slots[index].element;
        let (array, wanted) = match (&self.values[index], &slots[index].array) {
            (Value::Array(array), Some(wanted)) => (array, wanted),
            (&Value::Scalar(bits), _) => {
                cells.push(bits);
                return Ok(());
            }
            _ => unreachable!("the slot chose the kind of value"),
        };
        check_type(array, element, wanted)?;
        if !wanted.is_tensor && !array.is_writable() {
            return Err(PyValueError::new_err("the array is read-only"));
        }
        let first = cells.len();
        let fits = describe(array, element, wanted, cells);
        if wanted.is_tensor && (!fits || wanted.is_written || self.is_exposed(slots, index)) {
            let copy = array.copy()?;
            cells.truncate(first);
            if !describe(&copy, element, wanted, cells) {
                return Err(misfit(&copy, element));
            }
            self.values[index] = Value::Array(copy);
        } else if !fits {
            return Err(misfit(array, element));
        }
        if is_bare {
            cells[first] = cells[first + 1];
            cells.truncate(first + 1);
        } else if wanted.sizes.is_none() {
            let fields = Vec::from_iter(cells.drain(first..).map(|cell| cell[0]));
            let (rank, address) = ((fields.len() - 3) / 2, fields.as_ptr().expose_provenance());
            cells.extend([[rank as i64, 0], [address as i64, 0]]);
            self.descriptors.push(fields);
        }
        Ok(())
    }

    /// Whether a write to a memref could change this argument while the function reads it.
    fn is_exposed(&self, slots: &[Slot], index: usize) -> bool {
        let extent = |index: usize| match &self.values[index] {
            Value::Array(array) => array.extent(slots[index].element.bytes),
            Value::Scalar(_) => 0..0,
        };
        let is_memref =
            |&other: &usize| slots[other].array.as_ref().is_some_and(|it| !it.is_tensor);
        (0..slots.len()).filter(is_memref).any(|other| {
            let (own, other) = (extent(index), extent(other));
            own.start < other.end && other.start < own.end
        })
    }
}

fn check_type(array: &Array, element: &Element, wanted: &jit::Array) -> PyResult<()> {
    let dtypes = &element.dtypes;
    if !dtypes.iter().any(|each| array.has_dtype(each)) {
        let dtype = array.dtype();
        if !dtypes.iter().any(|each| dtype.eq(each).unwrap_or(false)) {
            return Err(PyTypeError::new_err(format!(
                "the array's dtype is {dtype}"
            )));
        }
    }
    let sizes = array.sizes();
    let fits = |(&size, wanted): (&i64, &Option<i64>)| wanted.is_none_or(|wanted| wanted == size);
    match &wanted.sizes {
        Some(wanted) if wanted.len() != sizes.len() || !sizes.iter().zip(wanted).all(fits) => Err(
            PyValueError::new_err(format!("the array's shape is {sizes:?}")),
        ),
        _ => Ok(()),
    }
}

#[cold]
fn misfit(array: &Array, element: &Element) -> PyErr {
    PyValueError::new_err(match array.data().is_multiple_of(element.align) {
        true => format!("the array's strides, in bytes, are {:?}", array.strides()),
        false => "the array's elements are not aligned".into(),
    })
}

/// Adds the fields of an array's descriptor. Gives whether the type allows its strides.
#[inline]
fn describe(array: &Array, element: &Element, wanted: &jit::Array, cells: &mut Cells) -> bool {
    let (sizes, bytes) = (array.sizes(), element.bytes as i64);
    let first = cells.len();
    cells.resize(first + 3 + 2 * sizes.len(), [0; 2]);
    let (head, lists) = cells[first..].split_at_mut(3);
    let offset = (wanted.layout.as_ref().and_then(|layout| layout.1)).unwrap_or(0);
    // With no allocated pointer, a function cannot free the memory, nor hand it over.
    head[1][0] = (array.data() as i64).wrapping_sub(offset.wrapping_mul(bytes));
    head[2][0] = offset;

    let is_empty = sizes.contains(&0);
    let (mut fits, mut packed) = (array.data() & (element.align - 1) == 0, 1i64);
    for (axis, (&size, &stride)) in sizes.iter().zip(array.strides()).enumerate().rev() {
        let required = match &wanted.layout {
            Some((stated, _)) => stated[axis],
            None if wanted.sizes.is_none() && !wanted.is_tensor => None,
            None => Some(packed),
        };
        // Where no step is ever taken, NumPy's stride means nothing.
        let is_idle = is_empty || size == 1;
        let own = required.unwrap_or_else(|| if is_idle { packed } else { stride / bytes });
        fits &= is_idle || own.checked_mul(bytes) == Some(stride);
        (lists[axis][0], lists[sizes.len() + axis][0]) = (size, own);
        packed = packed.wrapping_mul(size);
    }
    fits || is_empty
}

/// The bits of a number.
fn scalar(element: &Element, object: &Bound<PyAny>) -> PyResult<u128> {
    let py = object.py();
    let out_of_range = || PyValueError::new_err("the number is out of range");
    let convert = || match &element.kind {
        Kind::F32 => Ok((object.extract::<f64>()? as f32).to_bits().into()),
        Kind::F64 => Ok(object.extract::<f64>()?.to_bits().into()),
        Kind::Bool => match object
            .extract::<bool>()
            .map(i64::from)
            .or_else(|_| object.extract())?
        {
            number @ (0 | 1) => Ok(number as u128),
            _ => Err(out_of_range()),
        },
        Kind::Integer(range) => {
            let signed = object.extract::<i64>().map(i128::from);
            let number = signed.or_else(|_| object.extract::<u64>().map(i128::from))?;
            (range.contains(&number).then_some(number as u128)).ok_or_else(out_of_range)
        }
        Kind::Other => in_python(py, "scalar_bits", (object, &element.dtypes[0]))?.extract(),
    };
    convert().map_err(
        |error: PyErr| match error.is_instance_of::<PyOverflowError>(py) {
            true => out_of_range(),
            false => error,
        },
    )
}
