//! Failures as values, made from the diagnostics that MLIR and we emit.

use std::{fmt, sync::mpsc};

use melior::{
    Context,
    diagnostic::{self, DiagnosticHandlerId, DiagnosticSeverity},
    ir::Location,
};

use super::INTERNAL_ERROR;
use crate::native;

/// Why a call failed, and where. It outlives the context, and prints as a compiler's error does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    /// Never empty.
    diagnostics: Vec<Diagnostic>,
}

/// Whose fault a failure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input does not parse, or does not verify.
    Invalid,
    /// The target is unknown, is not named, or is not the module's.
    Target,
    /// The input is valid, but holds something that we do not compile. LLVM may.
    Unsupported,
    /// A caller's rule broke the module, or never finished.
    Rule,
    /// A bug in rust-opt.
    Internal,
    /// The JIT cannot find a library, a symbol or a function.
    Link,
    /// A `cf.assert` or one of the JIT's checks failed in a call.
    Check,
}

/// One message about one place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What is wrong, without the place.
    pub message: String,
    /// The first file and line in the location, if it has one.
    pub position: Option<Position>,
    /// The whole location as MLIR prints it, such as `loc("layer3")`.
    pub location: String,
}

/// A place in a source file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Position {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.diagnostics[0].message
    }

    /// Where, if the operation's location has a line.
    pub fn position(&self) -> Option<&Position> {
        self.diagnostics[0].position.as_ref()
    }

    /// The error, and then its notes and any further errors.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    #[doc(hidden)]
    pub fn without_location(kind: ErrorKind, message: String) -> Self {
        let diagnostic = Diagnostic {
            message,
            position: None,
            location: UNKNOWN_LOCATION.into(),
        };
        Self::of(kind, diagnostic)
    }

    pub(crate) fn of(kind: ErrorKind, diagnostic: Diagnostic) -> Self {
        let diagnostics = vec![diagnostic];
        Self { kind, diagnostics }
    }
}

const UNKNOWN_LOCATION: &str = "loc(unknown)";

impl Diagnostic {
    fn of(diagnostic: &diagnostic::Diagnostic) -> Self {
        Self::at(diagnostic.location(), diagnostic.to_string())
    }

    pub(crate) fn at(location: Location, message: String) -> Self {
        Self {
            message,
            position: Position::of(location),
            location: location.to_string(),
        }
    }
}

impl Position {
    pub(crate) fn of(location: Location) -> Option<Self> {
        // SAFETY: the location's context is alive, and owns the file's name.
        let (file, found) = unsafe {
            let found = native::rustOptFindPosition(location.to_raw());
            (native::text(found.file).unwrap_or_default(), found)
        };
        (found.line != 0).then(|| Self {
            file: file.into(),
            line: found.line,
            column: found.column,
        })
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.diagnostics[0])?;
        let mut notes = self.diagnostics[1..].iter();
        notes.try_for_each(|note| write!(f, "\n  {note}"))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.position {
            Some(position) => write!(f, "{position}: ")?,
            None if self.location == UNKNOWN_LOCATION => {}
            None => write!(f, "{}: ", self.location)?,
        }
        f.write_str(&self.message)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Runs `work`, and takes the errors that it emits. Warnings go on to the caller's handlers.
pub fn capturing<T>(
    context: &Context,
    work: impl FnOnce() -> Result<T, ErrorKind>,
) -> Result<T, Error> {
    /// A caller's rule may unwind through here.
    struct Attached<'a>(&'a Context, DiagnosticHandlerId);

    impl Drop for Attached<'_> {
        fn drop(&mut self) {
            self.0.detach_diagnostic_handler(self.1);
        }
    }

    let (sender, receiver) = mpsc::channel();
    let handler = context.attach_diagnostic_handler(move |error| {
        if !matches!(error.severity(), DiagnosticSeverity::Error) {
            return false;
        }
        let notes = (0..error.note_count()).flat_map(|index| error.note(index));
        let mut all =
            std::iter::once(Diagnostic::of(&error)).chain(notes.map(|note| Diagnostic::of(&note)));
        all.all(|each| sender.send(each).is_ok())
    });
    let _attached = Attached(context, handler);
    let outcome = work();

    let diagnostics: Vec<_> = receiver.try_iter().collect();
    let is_panic = |each: &Diagnostic| each.message.contains(INTERNAL_ERROR);
    let kind = match outcome {
        // A pattern has no other way to fail.
        _ if diagnostics.iter().any(is_panic) => ErrorKind::Internal,
        Ok(value) => return Ok(value),
        Err(kind) => kind,
    };
    Err(match diagnostics.is_empty() {
        true => Error::without_location(kind, "MLIR failed, and gave no reason".into()),
        false => Error { kind, diagnostics },
    })
}
