//! A compiled function that Python can call.

use std::{ptr, slice, sync::Arc};

use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::PyTuple,
};
use rust_opt::{
    Jit,
    internal::jit::{self, Signature},
};

use crate::{
    arguments::{Arguments, Cells},
    compiler::Input,
    results::Results,
    slots::Slot,
};

/// What a module's functions share. Any of them keeps it alive.
pub struct Compiled {
    pub jit: Jit,
    pub input: Input,
}

/// A compiled function. Call it with an array or a number for each parameter.
///
/// It gives None, its one result, or a tuple, and releases the GIL while it runs.
#[pyclass(frozen, module = "rust_opt")]
pub struct Function {
    compiled: Arc<Compiled>,
    /// That of the packed wrapper.
    address: usize,
    /// Its name in the module.
    #[pyo3(get)]
    name: String,
    /// Its type, as MLIR prints it.
    #[pyo3(get)]
    signature: String,
    is_bare: bool,
    parameters: Vec<Slot>,
    results: Results,
}

impl Function {
    pub fn new(py: Python, compiled: Arc<Compiled>, signature: &Signature) -> PyResult<Self> {
        let Signature { name, is_bare, .. } = signature.clone();
        let refuse = |why: &str| PyTypeError::new_err(format!("cannot call `{name}`: {why}"));
        let packed = compiled.jit.lookup_packed(&name);
        let packed = packed.ok_or_else(|| refuse("it is variadic, or local to the module"))?;
        for array in signature.results.iter().flat_map(|slot| &slot.array) {
            if array.sizes.is_none() {
                return Err(refuse("a result has no rank"));
            } else if is_bare && !array.is_tensor {
                return Err(refuse("a bare pointer does not say who owns a result"));
            }
        }
        let slots = |all: &[jit::Slot]| -> PyResult<Vec<Slot>> {
            all.iter().map(|slot| Slot::new(py, slot)).collect()
        };
        let list = |all: &[jit::Slot]| Vec::from_iter(all.iter().map(|slot| &*slot.ty)).join(", ");
        Ok(Self {
            address: packed.address().as_ptr().expose_provenance(),
            signature: format!(
                "({}) -> ({})",
                list(&signature.parameters),
                list(&signature.results)
            ),
            parameters: slots(&signature.parameters)?,
            results: Results::new(slots(&signature.results)?, is_bare),
            compiled,
            name,
            is_bare,
        })
    }

    /// Says which argument a complaint is about.
    fn blame(&self, py: Python, index: usize, error: PyErr) -> PyErr {
        let (name, ty, reason) = (&self.name, &self.parameters[index].ty, error.value(py));
        let message = format!("argument {} of `{name}` must be {ty}: {reason}", index + 1);
        if error.is_instance_of::<PyTypeError>(py) {
            PyTypeError::new_err(message)
        } else if error.is_instance_of::<PyValueError>(py) {
            PyValueError::new_err(message)
        } else {
            error
        }
    }
}

#[pymethods]
impl Function {
    #[pyo3(signature = (*given))]
    fn __call__(&self, given: &Bound<PyTuple>) -> PyResult<Py<PyAny>> {
        let (py, count) = (given.py(), self.parameters.len());
        if given.len() != count {
            let (name, plural) = (&self.name, if count == 1 { "" } else { "s" });
            let message = format!(
                "`{name}` takes {count} argument{plural}, not {}",
                given.len()
            );
            return Err(PyTypeError::new_err(message));
        }
        let (mut arguments, mut cells) = (Arguments::default(), Cells::new());
        (arguments.bind(&self.parameters, given, self.is_bare, &mut cells))
            .map_err(|(index, error)| self.blame(py, index, error))?;
        let count = cells.len();
        cells.resize(count + self.results.bytes.div_ceil(jit::FLAT_BYTES), [0; 2]);
        let (wrapper, list) = (self.address, cells.as_mut_ptr().expose_provenance());
        // SAFETY: the module is alive, and the arguments and the room fit the signature.
        unsafe {
            py.detach(|| jit::call_packed(wrapper, ptr::with_exposed_provenance_mut(list)))
                .map_err(|error| self.compiled.input.raise(py, &error))?;
            let bytes = slice::from_raw_parts(cells[count..].as_ptr().cast(), self.results.bytes);
            self.results.take(py, bytes)
        }
    }

    fn __repr__(&self) -> String {
        format!("<rust_opt.Function {}{}>", self.name, self.signature)
    }
}
