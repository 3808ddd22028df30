//! Generates `Op`, its table, the builders and the dialect reference from the records in `td/`.

mod builders;
mod reference;

use std::{env, error::Error, fmt::Write, fs, path::Path};

use tblgen::{Record, TableGenParser};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let td = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("td");
    println!("cargo::rerun-if-changed=td");
    // The root package builds the ODS classes from the same files.
    println!("cargo::metadata=td={}", td.display());

    let records = TableGenParser::new()
        .add_include_directory(&td.to_string_lossy())
        .add_include_directory(toolchain::INCLUDE)
        .add_source(r#"include "Rarith.td" include "Amdgcn.td" include "Upstream.td""#)?
        .parse()?;
    let (mut variants, mut arms, mut rows) = (String::new(), String::new(), String::new());
    let (mut count, mut payloads) = (0, String::new());
    for record in records.all_derived_definitions("Opcode") {
        let variant = record.str_value("rustVariant")?;
        let (field, pattern) = match record.str_value("rustPayload")? {
            "" => (String::new(), ""),
            payload => (format!("({payload})"), "(_)"),
        };
        let summary = record.str_value("summary")?;
        writeln!(variants, "/// {summary}.\n{variant}{field},")?;
        writeln!(arms, "Op::{variant}{pattern} => {count},")?;
        if !field.is_empty() {
            writeln!(payloads, "(Op::{variant}(a), Op::{variant}(b)) => a == b,")?;
        }
        writeln!(rows, "{},", table_row(record, variant, &field)?)?;
        count += 1;
    }
    let code = format!(
        "/// An operation without side effects.
        #[derive(Clone, Copy, Debug, Eq, Hash)]
        #[allow(clippy::derived_hash_with_manual_eq)]
        pub enum Op {{ {variants} }}
        /// As derived, but inlined, so that a comparison with a plain variant is of one byte.
        impl PartialEq for Op {{
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {{
                self.index() == other.index() && match (self, other) {{ {payloads} _ => true }}
            }}
        }}
        impl Op {{
            /// The number of variants.
            pub const COUNT: usize = {count};
            /// The variant's row in [`OPS`].
            #[inline]
            pub const fn index(self) -> usize {{ match self {{ {arms} }} }}
        }}
        /// A row for each variant of [`Op`].
        pub static OPS: [OpInfo; Op::COUNT] = [{rows}];"
    );
    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("ops.rs"), code)?;
    fs::write(
        Path::new(&out).join("dialects.md"),
        reference::text(&records)?,
    )?;
    let builders = Path::new(&out).join("builders.rs");
    println!("cargo::metadata=builders={}", builders.display());
    Ok(fs::write(builders, builders::code(&records)?)?)
}

fn table_row(record: Record, variant: &str, field: &str) -> Result<String> {
    let optional = |name| -> Result<Option<&str>> {
        Ok(Some(record.str_value(name)?).filter(|text| !text.is_empty()))
    };
    let own_name = match record.def_value("opDialect") {
        Ok(dialect) => {
            let (dialect, mnemonic) = (dialect.str_value("name")?, record.str_value("opName")?);
            Some(format!("{dialect}.{mnemonic}"))
        }
        Err(_) => None,
    };
    let payload = if field.is_empty() {
        ""
    } else {
        "(Payload::FIRST)"
    };
    let combiner = optional("laneCombiner")?.map_or("None".into(), |op| format!("Some(Op::{op})"));
    Ok(format!(
        "OpInfo {{ op: Op::{variant}{payload}, own_name: {own_name:?}, twins: &{:?}, arity: {}, \
         commutative: {}, lanewise: {}, may_trap: {}, libm: {:?}, combiner: {combiner} }}",
        record.list_of_strings_value("upstreamTwins")?,
        record.int_value("rustArity")?,
        record.bit_value("swapsOperands")?,
        record.bit_value("isLanewise")?,
        record.bit_value("mayTrap")?,
        optional("libmFunction")?,
    ))
}
