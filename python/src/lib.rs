//! `rust_opt._native`, which the Python package in `../rust_opt` wraps.

mod arguments;
mod compiler;
mod function;
mod numpy;
mod results;
mod slots;

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use compiler::Input;
use function::{Compiled, Function};
use pyo3::{
    exceptions::{PyKeyError, PyValueError},
    prelude::*,
    types::PyBytes,
};
use rust_opt::{
    Emit, JitOptions, Options, Target,
    internal::{
        compile_reporting,
        jit::{self as loader, Signature},
    },
    melior::ir::operation::{OperationLike, OperationPrintingFlags},
};

/// A module in memory, and the signatures of its public functions.
#[pyclass(frozen, module = "rust_opt._native")]
struct Image {
    compiled: Arc<Compiled>,
    signatures: HashMap<String, Signature>,
    #[pyo3(get)]
    names: Vec<String>,
    #[pyo3(get)]
    remarks: Vec<String>,
}

#[pymethods]
impl Image {
    fn function(&self, py: Python, name: &str) -> PyResult<Function> {
        let signature = self.signatures.get(name);
        let signature = signature.ok_or_else(|| PyKeyError::new_err(name.to_owned()))?;
        Function::new(py, self.compiled.clone(), signature)
    }
}

#[pyfunction]
fn jit(py: Python, input: Input, libraries: Vec<PathBuf>, checked: bool) -> PyResult<Image> {
    let options = JitOptions::new().checked(checked);
    let options = (libraries.into_iter()).fold(options, JitOptions::shared_library);
    let ((jit, mut signatures), remarks) = input.compile(py, |module| {
        let signatures = loader::signatures(module);
        let request = loader::Request {
            is_flat: true,
            ..Default::default()
        };
        // SAFETY: running the module is what the caller asked for.
        let jit = unsafe { loader::load(module, &options, request) }?;
        Ok((jit, signatures))
    })?;
    signatures.retain(|signature| signature.is_public);
    Ok(Image {
        compiled: Arc::new(Compiled { jit, input }),
        names: signatures.iter().map(|each| each.name.clone()).collect(),
        signatures: (signatures.into_iter().map(|each| (each.name.clone(), each))).collect(),
        remarks,
    })
}

#[pyfunction]
fn compile<'py>(
    py: Python<'py>,
    input: Input,
    target: Option<&str>,
    features: &str,
    emit: &str,
    bare_pointers: bool,
) -> PyResult<(Bound<'py, PyBytes>, Vec<String>)> {
    let options = Options::new().verify(false).bare_pointers(bare_pointers);
    let mut options = options.emit(match emit {
        "obj" => Emit::Object,
        "asm" => Emit::Assembly,
        "llvm" => Emit::LlvmIr,
        "hsaco" => Emit::Hsaco,
        _ => {
            let message = format!("cannot emit '{emit}'; choose obj, asm, llvm or hsaco");
            return Err(PyValueError::new_err(message));
        }
    });
    if let Some(name) = target {
        let target = Target::named(name).and_then(|target| match features {
            "" => Ok(target),
            _ => target.with_features(features),
        });
        options = options.target(target.map_err(|error| PyValueError::new_err(error.to_string()))?);
    } else if !features.is_empty() {
        return Err(PyValueError::new_err("features need a target"));
    }
    let (bytes, remarks) = input.compile(py, |module| compile_reporting(module, &options))?;
    Ok((PyBytes::new(py, &bytes), remarks))
}

/// The generic form with locations, which loses nothing.
#[pyfunction]
fn as_text<'py>(py: Python<'py>, input: Input) -> PyResult<Bound<'py, PyBytes>> {
    let (text, _) = input.compile(py, |module| {
        let flags = OperationPrintingFlags::new().print_generic_operation_form();
        let text = module.to_string_with_flags(flags.enable_debug_info(true, false));
        Ok(text.expect("MLIR prints ASCII"))
    })?;
    Ok(PyBytes::new(py, text.as_bytes()))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("TARGETS", Vec::from_iter(Target::all().map(Target::name)))?;
    module.add("HOST_FEATURES", loader::HOST_FEATURES)?;
    module.add_class::<Function>()?;
    module.add_class::<Image>()?;
    module.add_function(wrap_pyfunction!(as_text, module)?)?;
    module.add_function(wrap_pyfunction!(jit, module)?)?;
    module.add_function(wrap_pyfunction!(compile, module)?)
}
