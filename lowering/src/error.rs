//! Why a module cannot be compiled.

/// A place in the input. Only whoever built the module knows what the number means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceLoc(pub u32);

/// Input that the back end does not support. A fault of our own is a panic instead.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub loc: SourceLoc,
    pub message: String,
}

impl Error {
    pub fn new(loc: SourceLoc, message: impl Into<String>) -> Self {
        Self {
            loc,
            message: message.into(),
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
