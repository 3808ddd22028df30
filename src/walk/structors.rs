//! The tables of constructors and destructors.

use dialects::Type;
use lowering::{
    SourceLoc,
    ir::{Global, Group, Linkage, Symbol, SymbolKind},
};

use super::{
    image::{Image, Scalar},
    symbols::SymbolTable,
};
use crate::{
    failure::Reading,
    ops::properties::{Contents, Operation, Properties},
};

const DEFAULT_PRIORITY: i64 = 65535;

/// Puts each function's address in the section that the C runtime calls through.
pub fn add_structors(
    table: &mut SymbolTable,
    list: Operation,
    loc: SourceLoc,
    globals: &mut Vec<Global>,
) -> Reading<()> {
    let (functions, section) = match list.has("ctors") {
        true => ("ctors", ".init_array"),
        false => ("dtors", ".fini_array"),
    };
    let column = |name| list.property(name).into_iter().flat_map(Contents::elements);
    for ((function, priority), key) in column(functions)
        .zip(column("priorities"))
        .zip(column("data"))
    {
        let key = key.text().map(|name| table.address(name)).transpose()?;
        let key = key.map(|key| &table.symbols[key.symbol]);
        // It runs only if this module's definition of the key is the one that the program gets.
        if key.is_some_and(|key| !key.is_defined) {
            continue;
        }
        let group = key.filter(|_| !table.is_gpu).and_then(group_of);
        let function = table.address(function.text().unwrap_or_default())?;
        let name = format!(".L{section}.{}", globals.len());
        let symbol = table.symbols.push(Symbol {
            section: Some(match priority.number() {
                None | Some(DEFAULT_PRIORITY) => section.to_owned(),
                Some(priority) => format!("{section}.{priority}"),
            }),
            group,
            align_log2: 3,
            loc,
            ..Symbol::new(name, SymbolKind::Data, Linkage::Local)
        });
        let mut image = Image::new(symbol, 8);
        image.write_scalar(0, Type::I64, Scalar::at(function))?;
        globals.push(image.finish(8));
    }
    Ok(())
}

/// The group that the linker keeps one of for each `key` that it keeps.
fn group_of(key: &Symbol) -> Option<Group> {
    let by_name = || Group {
        name: key.name.as_str().into(),
        is_deduplicated: true,
    };
    (key.group.clone()).or_else(|| (key.linkage != Linkage::Local).then(by_name))
}
