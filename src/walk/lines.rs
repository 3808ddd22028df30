//! The file, line and column of each operation that the walk has read.

use std::{env, path::Path};

use lowering::{SourceMap, SourcePosition};
use melior::ir::operation::OperationLike;
use rustc_hash::FxHashMap;

use super::Locations;
use crate::{native, ops::properties::Operation};

/// Numbers files as it meets them.
#[derive(Default)]
struct Files<'c> {
    paths: Vec<String>,
    by_parts: FxHashMap<[&'c [u8]; 2], u32>,
    by_path: FxHashMap<String, u32>,
}

impl<'c> Files<'c> {
    fn position(&mut self, operation: Operation<'c>) -> Option<SourcePosition> {
        // SAFETY: the context owns the location and its strings.
        let (found, parts) = unsafe {
            let found = native::rustOptFindPosition(operation.location().to_raw());
            let parts = [found.directory, found.file].map(|part| native::bytes(part));
            (found, parts)
        };
        if parts[1].is_empty() || found.line == 0 {
            return None;
        }
        let file = *self.by_parts.entry(parts).or_insert_with(|| {
            let [directory, file] = parts.map(String::from_utf8_lossy);
            let path = Path::new(&*directory).join(&*file);
            let path = path.to_string_lossy().replace('\0', "\\0");
            *self.by_path.entry(path).or_insert_with_key(|path| {
                self.paths.push(path.clone());
                self.paths.len() as u32 - 1
            })
        });
        Some(SourcePosition {
            file,
            line: found.line,
            column: found.column,
        })
    }
}

impl Locations<'_> {
    pub fn source_map(&self) -> SourceMap {
        let mut files = Files::default();
        let mut positions = FxHashMap::default();
        positions.reserve(self.lists.iter().map(|list| list.operations.len()).sum());
        for list in &self.lists {
            for (count, &operation) in (1..).zip(&list.operations) {
                if let Some(position) = files.position(operation) {
                    positions.insert(list.loc(count), position);
                }
            }
        }
        if files.paths.is_empty() {
            files.paths.push("<unknown>".into());
        }
        let directory = env::current_dir().unwrap_or_default();
        SourceMap {
            directory: directory.to_string_lossy().into_owned(),
            files: files.paths,
            positions,
        }
    }
}
