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

type Strides = SmallVec<[i64; 6]>;

/// An argument whose type is right.
enum Value<'py> {
    Scalar(u128),
    Array(Array<'py>),
}

#[derive(Default)]
pub struct Arguments<'py> {
    /// They keep the arrays alive.
    values: SmallVec<[Value<'py>; 6]>,
    words: SmallVec<[i64; 40]>,
    /// The word where each of the wrapper's parameters starts.
    starts: SmallVec<[usize; 40]>,
    /// Each word that is to hold the address of the next, for an unranked memref.
    links: Vec<usize>,
}

impl<'py> Arguments<'py> {
    /// A failure comes with the argument's index. There must be one for each slot.
    pub fn bind(
        &mut self,
        slots: &[Slot],
        given: &Bound<'py, PyTuple>,
        is_bare: bool,
    ) -> Result<(), (usize, PyErr)> {
        // The caller's own code may run in this loop, so no address is taken before the next.
        for (index, (slot, object)) in slots.iter().zip(given).enumerate() {
            let value = match slot.array {
                Some(_) => Array::of(object).map(Value::Array),
                None => scalar(&slot.element, &object).map(Value::Scalar),
            };
            self.values.push(value.map_err(|error| (index, error))?);
        }
        for index in 0..slots.len() {
            (self.place(slots, index, is_bare)).map_err(|error| (index, error))?;
        }
        Ok(())
    }

    /// The address of each parameter. They are valid until `self` moves.
    pub fn addresses(&mut self) -> impl Iterator<Item = *mut ()> {
        let words = self.words.as_mut_ptr();
        for &link in &self.links {
            // SAFETY: a descriptor follows each link.
            unsafe { *words.add(link) = words.add(link + 1).expose_provenance() as i64 };
        }
        (self.starts.iter()).map(move |&start| words.wrapping_add(start).cast())
    }

    fn push(&mut self, word: i64) {
        self.starts.push(self.words.len());
        self.words.push(word);
    }

    fn place(&mut self, slots: &[Slot], index: usize, is_bare: bool) -> PyResult<()> {
        let element = &slots[index].element;
        let (array, wanted) = match (&self.values[index], &slots[index].array) {
            (Value::Array(array), Some(wanted)) => (array, wanted),
            (&Value::Scalar(bits), _) => {
                self.push(bits as i64);
                self.words.push((bits >> 64) as i64);
                return Ok(());
            }
            _ => unreachable!("the slot chose the kind of value"),
        };
        check_type(array, element, wanted)?;
        if !wanted.is_tensor && !array.is_writable() {
            return Err(PyValueError::new_err("the array is read-only"));
        }
        let mut found = strides(array, element, wanted);
        let mut copy = None;
        if wanted.is_tensor
            && (found.is_none() || wanted.is_written || self.is_exposed(slots, index))
        {
            found = strides(copy.insert(array.copy()?), element, wanted);
        }
        let array = copy.as_ref().unwrap_or(array);
        let strides = found.ok_or_else(|| {
            PyValueError::new_err(match array.data().is_multiple_of(element.align) {
                true => format!("the array's strides, in bytes, are {:?}", array.strides()),
                false => "the array's elements are not aligned".into(),
            })
        })?;
        let offset = wanted
            .layout
            .as_ref()
            .and_then(|layout| layout.1)
            .unwrap_or(0);
        let base = (array.data() as i64).wrapping_sub(offset.wrapping_mul(element.bytes as i64));
        // With no allocated pointer, a function cannot free the memory, nor hand it over.
        let mut fields = SmallVec::<[i64; 16]>::from_slice(&[0, base, offset]);
        fields.extend_from_slice(array.sizes());
        fields.extend_from_slice(&strides);
        if is_bare {
            self.push(base);
        } else if wanted.sizes.is_some() {
            fields.into_iter().for_each(|field| self.push(field));
        } else {
            self.push(strides.len() as i64);
            self.links.push(self.words.len());
            self.push(0);
            self.words.extend(fields);
        }
        if let Some(copy) = copy {
            self.values[index] = Value::Array(copy);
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
    let dtype = array.dtype();
    let mut dtypes = element.dtypes.iter();
    if !dtypes.clone().any(|each| dtype.is(each))
        && !dtypes.any(|each| dtype.eq(each).unwrap_or(false))
    {
        return Err(PyTypeError::new_err(format!(
            "the array's dtype is {dtype}"
        )));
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

/// The strides in elements, if the type allows the array's.
fn strides(array: &Array, element: &Element, wanted: &jit::Array) -> Option<Strides> {
    let (sizes, bytes) = (array.sizes(), element.bytes as i64);
    let is_empty = sizes.contains(&0);
    let (mut strides, mut packed) = (Strides::from_slice(array.strides()), 1i64);
    for (axis, (stride, &size)) in strides.iter_mut().zip(sizes).enumerate().rev() {
        let required = match &wanted.layout {
            Some((stated, _)) => stated[axis],
            None if wanted.sizes.is_none() && !wanted.is_tensor => None,
            None => Some(packed),
        };
        *stride = match required {
            // No step is ever taken along this axis, so NumPy's stride means nothing.
            _ if is_empty || size == 1 => required.unwrap_or(packed),
            Some(required) => (required.checked_mul(bytes)? == *stride).then_some(required)?,
            None => (*stride % bytes == 0).then_some(*stride / bytes)?,
        };
        packed = packed.wrapping_mul(size);
    }
    (is_empty || array.data() & (element.align - 1) == 0).then_some(strides)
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
