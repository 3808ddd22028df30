//! Generates each target's instruction table from `src/TARGET/td/Instructions.td`.

use std::{collections::BTreeMap, env, error::Error, fmt::Write, fs, path::PathBuf};

use tblgen::{Record, RecordKeeper, TableGenParser};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=td");
    // A new target adds itself to the list there.
    println!("cargo::rerun-if-changed=src/targets.rs");
    let shared = parse("td", "Instruction.td", "")?;
    let pseudos = in_source_order(&shared, "Instruction");
    fs::write(out.join("pseudos.rs"), opcodes(&pseudos, 0)?)?;

    for entry in fs::read_dir("src")? {
        let target = entry?.file_name().to_string_lossy().into_owned();
        let folder = format!("src/{target}/td");
        if fs::exists(&folder).unwrap_or(false) {
            println!("cargo::rerun-if-changed={folder}");
            let code = tables(&folder, pseudos.len())?;
            fs::write(out.join(format!("{target}.rs")), code)?;
        }
    }
    Ok(())
}

fn parse(folder: &str, file: &str, variant: &str) -> Result<RecordKeeper<'static>> {
    let parser = TableGenParser::new()
        .add_include_directory("td")
        .add_include_directory(folder);
    let source = format!(r#"defvar variant = "{variant}"; include "{file}""#);
    Ok(parser.add_source(&source)?.parse()?)
}

fn in_source_order<'a>(records: &'a RecordKeeper, class: &str) -> Vec<Record<'a>> {
    let mut found: Vec<_> = records.all_derived_definitions(class).collect();
    found.sort_by_key(|record| record.id());
    found
}

/// A target whose chips differ in their rows lists them in `td/variants`, and gets a table for each.
fn tables(folder: &str, pseudo_count: usize) -> Result<String> {
    let listed = fs::read_to_string(format!("{folder}/variants")).ok();
    let variants: Vec<&str> = listed
        .as_ref()
        .map_or(vec![""], |text| text.lines().collect());
    let (mut code, mut tables) = (String::new(), Vec::new());
    for variant in variants {
        let records = parse(folder, "Instructions.td", variant)?;
        let rows = in_source_order(&records, "Instruction")
            .into_iter()
            .map(row);
        tables.push(format!(
            "&[{}]",
            rows.collect::<Result<Vec<_>>>()?.join(",\n")
        ));
        code = names(&records, pseudo_count)?;
    }
    let (ty, value) = match listed {
        Some(_) => (
            "&[&[crate::mir::InstructionInfo]]",
            format!("&[{}]", tables.join(",")),
        ),
        None => ("&[crate::mir::InstructionInfo]", tables.concat()),
    };
    let imports = "use crate::mir::{Constraint, InstructionInfo, OperandInfo, Properties, Role};";
    Ok(format!(
        "{code}\npub static INSTRUCTIONS: {ty} = {{ {imports} {value} }};"
    ))
}

fn names(records: &RecordKeeper, pseudo_count: usize) -> Result<String> {
    let kinds = in_source_order(records, "OperandKind");
    let kinds = kinds
        .iter()
        .map(|kind| kind.name())
        .collect::<std::result::Result<Vec<_>, _>>()?;
    let instructions = in_source_order(records, "Instruction");
    Ok(format!(
        "/// How an operand is printed and encoded.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {{ {variants} }}
        impl Kind {{
            /// The kind of an operand in this target's table.
            #[inline]
            pub fn of(operand: &crate::mir::OperandInfo) -> Self {{
                const ALL: &[Kind] = &[Kind::{paths}];
                ALL[usize::from(operand.kind)]
            }}
        }}
        /// The opcodes, and the families of opcodes that differ only in type.
        #[allow(non_upper_case_globals, dead_code)]
        pub mod op {{ pub use crate::mir::pseudo::*; {opcodes} {families} }}
        {selecting}",
        variants = kinds.join(", "),
        paths = kinds.join(", Kind::"),
        opcodes = opcodes(&instructions, pseudo_count)?,
        families = families(&instructions)?,
        selecting = rows_selecting(&instructions)?,
    ))
}

fn opcodes(instructions: &[Record], first: usize) -> Result<String> {
    let mut code = String::new();
    for (number, record) in instructions.iter().enumerate().skip(first) {
        if let Ok(summary) = record.str_value("summary") {
            writeln!(code, "/// {summary}.")?;
        }
        let name = record.name()?;
        writeln!(
            code,
            "pub const {name}: crate::mir::Opcode = crate::mir::Opcode({number});"
        )?;
    }
    Ok(code)
}

fn families(instructions: &[Record]) -> Result<String> {
    let mut families = BTreeMap::<&str, Vec<String>>::new();
    for record in instructions {
        let (family, member) = (
            record.str_value("family")?,
            record.int_value("member")? as usize,
        );
        if !family.is_empty() {
            let members = families.entry(family).or_default();
            members.resize(members.len().max(member + 1), "None".into());
            members[member] = format!("Some({})", record.name()?);
        }
    }
    let mut code = String::new();
    for (name, members) in families {
        let members = members.join(", ");
        writeln!(
            code,
            "pub const {name}: crate::mir::Family = crate::mir::Family(&[{members}]);"
        )?;
    }
    Ok(code)
}

fn rows_selecting(instructions: &[Record]) -> Result<String> {
    let mut by_op = BTreeMap::<&str, Vec<(i64, String)>>::new();
    for &record in instructions {
        for op in record.list_of_strings_value("selects")? {
            let (lane_bits, lanes) = (record.int_value("laneBits")?, record.int_value("lanes")?);
            let row = format!(
                "crate::subtarget::Selects {{ row: op::{}, lane_bits: {lane_bits}, lanes: {lanes}, \
                 requires: {} }}",
                record.name()?,
                requirements(record)?,
            );
            by_op.entry(op).or_default().push((lanes, row));
        }
    }
    if by_op.is_empty() {
        return Ok(String::new());
    }
    let mut arms = String::new();
    for (op, mut rows) in by_op {
        rows.sort();
        let rows: Vec<_> = rows.into_iter().map(|(_, row)| row).collect();
        writeln!(
            arms,
            "dialects::Op::{op} => const {{ &[{}] }},",
            rows.join(", ")
        )?;
    }
    Ok(format!(
        "pub fn rows_selecting(op: dialects::Op) -> &'static [crate::subtarget::Selects] {{
            match op {{ {arms} _ => &[] }}
        }}"
    ))
}

fn requirements(record: Record) -> Result<String> {
    let names = record.list_of_strings_value("requires")?;
    let features: Vec<_> = names
        .iter()
        .map(|name| format!("feature::{name}"))
        .collect();
    Ok(match features.as_slice() {
        [] => "crate::subtarget::Features::NONE".to_owned(),
        _ => format!(
            "crate::subtarget::Features::union(&[{}])",
            features.join(", ")
        ),
    })
}

fn row(record: Record) -> Result<String> {
    let timing = record.def_value("timing")?;
    let operands = record.list_of_defs_value("operands")?;
    let operands = operands
        .into_iter()
        .map(operand)
        .collect::<Result<Vec<_>>>()?;
    let properties = record.list_of_strings_value("properties")?;
    let properties = properties
        .iter()
        .map(|name| format!(".union(Properties::{name})"));
    Ok(format!(
        "InstructionInfo {{ name: {:?}, syntax: {:?}, encoding: {:#x}, size: {}, operands: &[{}], \
         latency: {}, pipes: {}, occupancy: {}, properties: Properties::empty(){}, \
         status_reads: {}, status_writes: {}, reach_bits: {}, requires: {} }}",
        record.name()?,
        record.str_value("syntax")?,
        record.int_value("encoding")?,
        record.int_value("size")?,
        operands.join(", "),
        timing.int_value("latency")?,
        timing.int_value("pipes")?,
        timing.int_value("occupancy")?,
        properties.collect::<String>(),
        record.int_value("statusReads")?,
        record.int_value("statusWrites")?,
        record.int_value("reachBits")?,
        requirements(record)?,
    ))
}

fn operand(record: Record) -> Result<String> {
    let kind = record.def_value("kind")?;
    let class = match kind.str_value("registerClass")? {
        "" => "None".to_owned(),
        class => format!("Some(class::{class})"),
    };
    Ok(format!(
        "OperandInfo {{ kind: Kind::{} as u8, shift: {}, role: Role::{}, \
         constraint: Constraint::{}, class: {class}, read_delay: {}, \
         may_fold: {} }}",
        kind.name()?,
        record.int_value("shift")?,
        record.str_value("role")?,
        record.str_value("constraint")?,
        record.int_value("readDelay")?,
        record.bit_value("mayFold")?,
    ))
}
