//! Keeps a module's names apart from those that an assembler reserves.
//!
//! Quotes protect any character of a symbol. They do not stop `.` from meaning the current address, `.L` from
//! opening a label that never leaves the file, or a section's name from meaning its start.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::sections::DEFAULT_SECTIONS;
use crate::{
    Error, Result,
    ir::{Linkage, Symbols},
};

/// Renames each local symbol that has a reserved name. Any other has no spelling.
pub(crate) fn avoid_reserved_names(symbols: &mut Symbols) -> Result<()> {
    let own = symbols.values().filter_map(|symbol| symbol.section.clone());
    let sections: FxHashSet<_> = own.chain(DEFAULT_SECTIONS.map(String::from)).collect();
    for (id, symbol) in symbols.iter_mut() {
        let ends_quotes = |section: &&str| section.contains('"') || section.ends_with('\\');
        if let Some(section) = symbol.section.as_deref().filter(ends_quotes) {
            let message = format!(
                "assembly cannot spell the section `{section}`; rename it, or emit an object"
            );
            return Err(Error::new(symbol.loc, message));
        }
        let group = symbol.group.as_ref().map(|group| &*group.name);
        if let Some(group) = group.filter(|name| name.contains(['"', '\\'])) {
            let message =
                format!("assembly cannot spell the comdat `{group}`; rename it, or emit an object");
            return Err(Error::new(symbol.loc, message));
        }
        let name = &symbol.name;
        if !(name == "." || name.starts_with(".L") || sections.contains(name)) {
            continue;
        }
        if symbol.linkage != Linkage::Local {
            let message = format!(
                "assemblers reserve the name `{name}` for a section or a label; \
                 rename the symbol, or emit an object"
            );
            return Err(Error::new(symbol.loc, message));
        }
        symbol.name = format!(".Lsymbol{}.{name}", id.index());
    }
    Ok(())
}
