//! How each parameter and result of a function is held in memory and in Python.

use std::ops::RangeInclusive;

use pyo3::prelude::*;
use rust_opt::internal::jit::{self, Array};

use crate::numpy::in_python;

pub struct Slot {
    /// As MLIR prints it.
    pub ty: String,
    pub element: Element,
    pub array: Option<Array>,
}

pub struct Element {
    pub kind: Kind,
    pub bytes: usize,
    pub align: usize,
    /// The dtypes that it takes, and first the one that it gives. A plain scalar needs none.
    pub dtypes: Vec<Py<PyAny>>,
}

pub enum Kind {
    Bool,
    /// The numbers that it takes. One that takes negative ones also gives them.
    Integer(RangeInclusive<i128>),
    F32,
    F64,
    /// NumPy converts it.
    Other,
}

impl Slot {
    /// A `TypeError` if no Python value stands for the type.
    pub fn new(py: Python, slot: &jit::Slot) -> PyResult<Self> {
        let (kind, mut bytes) = plain(&slot.element).unwrap_or((Kind::Other, 0));
        let mut dtypes: Vec<Py<PyAny>> = Vec::new();
        if slot.array.is_some() || matches!(kind, Kind::Other) {
            dtypes = in_python(py, "dtypes", (&slot.element, &slot.ty))?.extract()?;
            bytes = dtypes[0].getattr(py, "itemsize")?.extract(py)?;
        }
        let parts = if slot.element.starts_with("complex") {
            2
        } else {
            1
        };
        Ok(Self {
            ty: slot.ty.clone(),
            element: Element {
                kind,
                bytes,
                align: bytes / parts,
                dtypes,
            },
            array: slot.array.clone(),
        })
    }
}

/// The types that Python has itself, with their sizes.
fn plain(name: &str) -> Option<(Kind, usize)> {
    let (sign, bits) = match name {
        "i1" => return Some((Kind::Bool, 1)),
        "f32" => return Some((Kind::F32, 4)),
        "f64" => return Some((Kind::F64, 8)),
        "index" => ("", "64"),
        _ => name.split_once('i')?,
    };
    let bits: usize = (bits.parse().ok()).filter(|bits| [8, 16, 32, 64].contains(bits))?;
    let half = 1i128 << (bits - 1);
    let range = match sign {
        "" => -half..=2 * half - 1,
        "s" => -half..=half - 1,
        "u" => 0..=2 * half - 1,
        _ => return None,
    };
    Some((Kind::Integer(range), bits / 8))
}
