//! From a source to a module that has been through the caller's pipeline, in a context that is
//! kept for the next compile.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::{exceptions::PyValueError, prelude::*, types::PyBytes};
use rust_opt::{
    Error, ErrorKind,
    internal::{Source, capturing, collect_remarks, full_registry, native, with_room},
    melior::{Context, ir::OperationRef, pass::PassManager, utility::parse_pass_pipeline},
};

/// A context keeps every constant and location, so it is replaced after this much source.
const BYTES_PER_CONTEXT: usize = 4 << 20;

/// What `rust_opt._source.Input` holds.
#[derive(FromPyObject)]
pub struct Input {
    name: String,
    source: Py<PyBytes>,
    pipeline: Option<String>,
    explain: bool,
}

/// Making a context takes longer than compiling a small module.
struct Session {
    context: Context,
    bytes_read: usize,
}

// SAFETY: the context has no threads of its own, and nothing that borrows it outlives a compile.
unsafe impl Send for Session {}

/// Locked only under the GIL, so that a fork never finds it locked.
fn idle_sessions(_: Python) -> MutexGuard<'static, Vec<Session>> {
    static IDLE: Mutex<Vec<Session>> = Mutex::new(Vec::new());
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    fn new() -> Self {
        // A pool of threads would not survive a fork.
        let context = Context::new_with_threading(false);
        // SAFETY: the context is alive, and one thread at a time has its session.
        unsafe { native::rustOptDropLocks(context.to_raw()) };
        context.append_dialect_registry(&full_registry());
        rust_opt::register(&context);
        Self {
            context,
            bytes_read: 0,
        }
    }
}

impl Input {
    /// Lets `finish` have the module, without the GIL. Gives its result, and the remarks.
    pub fn compile<T: Send>(
        &self,
        py: Python,
        finish: impl FnOnce(OperationRef) -> Result<T, ErrorKind> + Send,
    ) -> PyResult<(T, Vec<String>)> {
        let source = Source::new(self.name.clone(), self.source.as_bytes(py).into());
        let source = source.map_err(|message| {
            self.raise(py, &Error::without_location(ErrorKind::Invalid, message))
        })?;
        let idle = idle_sessions(py).pop();
        let (session, (outcome, remarks)) = py.detach(|| {
            let mut session = idle.unwrap_or_else(Session::new);
            session.bytes_read += source.bytes().len();
            let work = || with_room(|| self.run(&session.context, &source, finish));
            let outcome = match self.explain {
                true => collect_remarks(work),
                false => (work(), Vec::new()),
            };
            (session, outcome)
        });
        if session.bytes_read < BYTES_PER_CONTEXT {
            idle_sessions(py).push(session);
        }
        let product = outcome?.map_err(|error| self.raise(py, &error))?;
        Ok((product, remarks.iter().map(ToString::to_string).collect()))
    }

    fn run<T>(
        &self,
        context: &Context,
        source: &Source,
        finish: impl FnOnce(OperationRef) -> Result<T, ErrorKind>,
    ) -> PyResult<Result<T, Error>> {
        let passes = self.pipeline.as_deref().map(|text| passes(context, text));
        let passes = passes.transpose()?;
        Ok(capturing(context, || {
            let mut module = source.parse(context).map_err(|_| ErrorKind::Invalid)?;
            if let Some(passes) = passes {
                passes.run(&mut module).map_err(|_| ErrorKind::Invalid)?;
            }
            finish(module.as_operation())
        }))
    }

    /// The exception for an error, which quotes the source.
    pub fn raise(&self, py: Python, error: &Error) -> PyErr {
        let diagnostics = Vec::from_iter(error.diagnostics().iter().map(|each| {
            let position = each.position.as_ref();
            let position = position.map(|at| (&at.file, at.line, at.column));
            (&each.message, position, each.to_string())
        }));
        let kind = format!("{:?}", error.kind()).to_lowercase();
        let arguments = (kind, diagnostics, &self.name, self.source.bind(py));
        let made = py.import("rust_opt._errors");
        match made.and_then(|errors| errors.call_method1("from_diagnostics", arguments)) {
            Ok(exception) => PyErr::from_value(exception),
            Err(failure) => failure,
        }
    }
}

/// As `--pass-pipeline` spells it, or without the outer `builtin.module(...)`.
fn passes<'c>(context: &'c Context, text: &str) -> PyResult<PassManager<'c>> {
    let text = text.trim();
    let is_anchored = text.starts_with("builtin.module(") || text.starts_with("any(");
    let anchored = match is_anchored {
        true => text.into(),
        false => format!("builtin.module({text})"),
    };
    let passes = PassManager::new(context);
    parse_pass_pipeline(passes.as_operation_pass_manager(), &anchored)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(passes)
}
