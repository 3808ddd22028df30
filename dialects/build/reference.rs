//! Writes the dialect reference. A test holds `docs/dialects.md` to it.

use std::fmt::Write;

use tblgen::{Record, RecordKeeper, init::DagInit};

use crate::Result;

const OPENING: &str = "\
<!-- Generated from dialects/td by `make snapshots`. -->
# The dialects

Every operation works lane by lane, has no side effects, and folds on constants.
`convert-to-rarith` makes it from the upstream operations and intrinsics listed with it.
[floating-point.md](floating-point.md) says what the flags allow, and [rules.md](rules.md) lists the rewrites.
";

pub fn text(records: &RecordKeeper) -> Result<String> {
    let mut text = OPENING.to_owned();
    for dialect in ["Rarith_Dialect", "Amdgcn_Dialect"] {
        let dialect = records.def(dialect)?;
        let name = dialect.str_value("name")?;
        writeln!(text, "\n## `{name}`\n\n{}", prose(dialect)?)?;
        for op in records.all_derived_definitions("LanewiseOp") {
            if op.def_value("opDialect")? == dialect {
                describe(
                    &mut text,
                    &format!("{name}.{}", op.str_value("opName")?),
                    op,
                )?;
            }
        }
    }
    Ok(text)
}

fn describe(text: &mut String, name: &str, op: Record) -> Result<()> {
    let format: Vec<_> = op.str_value("assemblyFormat")?.split_whitespace().collect();
    writeln!(text, "\n### `{name}`\n\n{}\n", prose(op)?)?;
    writeln!(text, "- Syntax: ``` {} ```", format.join(" "))?;
    writeln!(text, "- Operands: {}", values(op.dag_value("arguments")?)?)?;
    writeln!(text, "- Result: {}", values(op.dag_value("results")?)?)?;
    let twins = op.list_of_strings_value("upstreamTwins")?;
    if !twins.is_empty() {
        writeln!(text, "- Upstream: `{}`", twins.join("`, `"))?;
    }
    Ok(())
}

/// The summary, then the description without the indentation that it has in its file.
pub fn prose(record: Record) -> Result<String> {
    let lines: Vec<_> = record
        .str_value("description")?
        .trim()
        .lines()
        .map(str::trim)
        .collect();
    let text = format!("{}.\n{}", record.str_value("summary")?, lines.join("\n"));
    Ok(text.trim_end().to_owned())
}

/// The values of a list, grouped by the types that they may have. Attributes show in the syntax.
fn values(list: DagInit) -> Result<String> {
    let mut groups: Vec<(Vec<String>, &str)> = Vec::new();
    for (name, constraint) in list.args() {
        let constraint: Record = constraint.as_def()?.into();
        if constraint.subclass_of("TypeConstraint") {
            let name = format!("`{}`", name.unwrap_or_default());
            let types = constraint.str_value("summary")?;
            match groups.last_mut() {
                Some((names, same)) if *same == types => names.push(name),
                _ => groups.push((vec![name], types)),
            }
        }
    }
    let groups = groups
        .iter()
        .map(|(names, types)| format!("{} ({types})", names.join(", ")));
    Ok(groups.collect::<Vec<_>>().join(", "))
}
