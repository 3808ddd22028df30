//! Where in which file each [`SourceLoc`] is, for line tables.

use rustc_hash::FxHashMap;

use crate::SourceLoc;

/// A module that has one gets line tables.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    /// What relative paths start from.
    pub directory: String,
    /// At least one, and first the module's own. Each differs, is not empty and has no zero byte.
    pub files: Vec<String>,
    /// Code from any other location counts as part of the line before it.
    pub positions: FxHashMap<SourceLoc, SourcePosition>,
}

/// Lines and columns count from one, and zero is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourcePosition {
    /// An index into the map's files.
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

impl SourceMap {
    pub(crate) fn position(&self, loc: SourceLoc) -> Option<SourcePosition> {
        self.positions.get(&loc).copied()
    }
}
