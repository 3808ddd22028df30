//! The table as a page of the manual.

use super::{Place, Row, Treatment};

const OPENING: &str = "\
# LLVM's attributes, flags and metadata

<!-- Made from src/langref/table.rs by `make snapshots`. -->

Each of these is honoured, dropped because the program means the same without it, or refused with an error at its
location. That holds for LLVM IR and for the `llvm` dialect. `--emit=llvm` passes on those that are refused here,
except for metadata that MLIR cannot hold.

A `*` stands for any ending. A string attribute, a kind of metadata or a module flag that is not listed is a front
end's own, and is dropped, as `llc` drops it. A parameter's `llvm.` attribute that is not listed is refused.
";

/// The text of `docs/llvm-attributes.md`.
pub fn manual() -> String {
    let mut page = OPENING.to_owned();
    for (place, _, rows) in Place::ALL {
        let title = match place {
            Place::Function => "Functions and calls",
            Place::Parameter => "Parameters and results",
            Place::Symbol => "Symbols",
            Place::Instruction => "Instructions",
            Place::Metadata => "Metadata",
            Place::ModuleFlag => "Module flags",
        };
        page += &format!("\n## {title}\n\n| Names | Are | Note |\n| --- | --- | --- |\n");
        page.extend(rows.iter().map(line));
    }
    page
}

fn line(row: &Row) -> String {
    let names: Vec<_> = row.names().map(|name| format!("`{name}`")).collect();
    let mut treatment = String::from(match row.treatment {
        Treatment::Honoured => "honoured",
        Treatment::Dropped => "dropped",
        Treatment::Refused => "refused",
        Treatment::RefusedToDefine => "refused on a definition",
    });
    if !row.idle_values.is_empty() {
        treatment += &format!(", unless `\"{}\"`", row.idle_values.join("\"` or `\""));
    }
    format!("| {} | {treatment} | {} |\n", names.join(", "), row.note)
}
