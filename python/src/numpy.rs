//! The little of NumPy's C interface that a call needs. It is the same in every release since 1.7.
//!
//! NumPy is imported when a function with an array is first looked up, and not before.

use std::{
    ffi::{c_int, c_void},
    ops::Range,
    ptr, slice,
};

use pyo3::{ffi, prelude::*, sync::PyOnceLock, types::PyCapsule};

const WRITEABLE: c_int = 0x400;

/// The start of `PyArrayObject`.
#[repr(C)]
struct Header {
    object: ffi::PyObject,
    data: *mut u8,
    rank: c_int,
    sizes: *const i64,
    strides: *const i64,
    base: *mut ffi::PyObject,
    dtype: *mut ffi::PyObject,
    flags: c_int,
}

type NewFromDescr = unsafe extern "C" fn(
    *mut ffi::PyTypeObject,
    *mut ffi::PyObject,
    c_int,
    *const i64,
    *const i64,
    *mut c_void,
    c_int,
    *mut ffi::PyObject,
) -> *mut ffi::PyObject;
type SetBaseObject = unsafe extern "C" fn(*mut ffi::PyObject, *mut ffi::PyObject) -> c_int;

struct Api {
    array_type: usize,
    new_from_descr: NewFromDescr,
    set_base_object: SetBaseObject,
}

fn api(py: Python) -> PyResult<&'static Api> {
    static API: PyOnceLock<Api> = PyOnceLock::new();
    API.get_or_try_init(py, || {
        let capsule = (py.import("numpy._core._multiarray_umath")?).getattr("_ARRAY_API")?;
        let table = capsule.downcast::<PyCapsule>()?.pointer().cast::<usize>();
        // SAFETY: NumPy never moves an entry of its table, and is never unloaded.
        Ok(unsafe {
            Api {
                array_type: *table.add(2),
                new_from_descr: *table.add(94).cast(),
                set_base_object: *table.add(282).cast(),
            }
        })
    })
}

/// Calls a function of `rust_opt._arrays`, where the uncommon cases are.
pub fn in_python<'py>(
    py: Python<'py>,
    name: &str,
    arguments: impl pyo3::call::PyCallArgs<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    py.import("rust_opt._arrays")?.call_method1(name, arguments)
}

/// A `numpy.ndarray`. Python code can reshape it, so none may run while its slices are in use.
pub struct Array<'py>(Bound<'py, PyAny>);

impl<'py> Array<'py> {
    /// The object itself if it is an array, and else a view of its memory.
    pub fn of(object: Bound<'py, PyAny>) -> PyResult<Self> {
        let (py, array_type) = (object.py(), api(object.py())?.array_type);
        // SAFETY: both are alive.
        match unsafe { ffi::PyObject_TypeCheck(object.as_ptr(), array_type as _) } {
            0 => Self::of(in_python(py, "view", (object,))?),
            _ => Ok(Self(object)),
        }
    }

    /// An array over memory that `owner` keeps alive. The strides are in bytes.
    ///
    /// # Safety
    ///
    /// Each element must lie in that memory, and there must be a stride for each size.
    pub unsafe fn over(
        data: usize,
        dtype: &Bound<'py, PyAny>,
        [sizes, strides]: [&[i64]; 2],
        owner: Bound<'py, PyAny>,
    ) -> PyResult<Self> {
        let (py, api) = (dtype.py(), api(dtype.py())?);
        // SAFETY: the caller vouches for the memory, and each call takes the reference it is given.
        unsafe {
            let array = (api.new_from_descr)(
                api.array_type as _,
                dtype.clone().into_ptr(),
                sizes.len() as c_int,
                sizes.as_ptr(),
                strides.as_ptr(),
                data as _,
                WRITEABLE,
                ptr::null_mut(),
            );
            let array = Bound::from_owned_ptr_or_err(py, array)?;
            match (api.set_base_object)(array.as_ptr(), owner.into_ptr()) {
                0 => Ok(Self(array)),
                _ => Err(PyErr::fetch(py)),
            }
        }
    }

    /// A new array with the same elements, in order and without gaps.
    pub fn copy(&self) -> PyResult<Self> {
        Self::of(in_python(self.0.py(), "copy", (&self.0,))?)
    }

    pub fn into_object(self) -> Bound<'py, PyAny> {
        self.0
    }

    fn header(&self) -> &Header {
        // SAFETY: it is an array, and we hold the GIL.
        unsafe { &*self.0.as_ptr().cast() }
    }

    fn list(&self, first: *const i64) -> &[i64] {
        match self.header().rank {
            0 => &[],
            // SAFETY: each list has an entry for each dimension.
            rank => unsafe { slice::from_raw_parts(first, rank as usize) },
        }
    }

    pub fn data(&self) -> usize {
        self.header().data.expose_provenance()
    }

    pub fn sizes(&self) -> &[i64] {
        self.list(self.header().sizes)
    }

    /// In bytes.
    pub fn strides(&self) -> &[i64] {
        self.list(self.header().strides)
    }

    pub fn is_writable(&self) -> bool {
        self.header().flags & WRITEABLE != 0
    }

    /// Whether its dtype is this very object.
    pub fn has_dtype(&self, dtype: &Py<PyAny>) -> bool {
        self.header().dtype == dtype.as_ptr()
    }

    pub fn dtype(&self) -> Bound<'py, PyAny> {
        // SAFETY: the array holds it.
        unsafe { Bound::from_borrowed_ptr(self.0.py(), self.header().dtype) }
    }

    /// The addresses from its lowest element to its highest, if each takes so many bytes.
    pub fn extent(&self, bytes: usize) -> Range<usize> {
        let mut extent = self.data()..self.data().wrapping_add(bytes);
        for (&size, &stride) in self.sizes().iter().zip(self.strides()) {
            let span = (size - 1).max(0).wrapping_mul(stride) as isize;
            let end = if span < 0 {
                &mut extent.start
            } else {
                &mut extent.end
            };
            *end = end.wrapping_add_signed(span);
        }
        extent
    }
}
