//! Writes a Rust function that builds each operation. The root package includes them.

use std::fmt::Write;

use tblgen::{Record, RecordKeeper};

use crate::{Result, reference::prose};

pub fn code(records: &RecordKeeper) -> Result<String> {
    let mut code = String::new();
    for dialect in records.all_derived_definitions("RuleDialect") {
        let name = dialect.str_value("name")?;
        writeln!(code, "#[doc = {:?}]", prose(dialect)?)?;
        writeln!(code, "pub mod {name} {{ use super::*;")?;
        for op in records.all_derived_definitions("LanewiseOp") {
            if op.def_value("opDialect")? == dialect {
                code += &builder(name, op)?;
            }
        }
        code += "}\n";
    }
    Ok(code)
}

fn builder(dialect: &str, op: Record) -> Result<String> {
    let (mut parameters, mut operands) = (String::new(), Vec::new());
    let (mut flags, mut switches) = ("Flags::NONE", String::new());
    for (name, constraint) in op.dag_value("arguments")?.args() {
        let name = name.ok_or("an argument has no name")?;
        let constraint: Record = constraint.as_def()?.into();
        if constraint.subclass_of("TypeConstraint") {
            write!(parameters, "{name}: Value<'c, '_>, ")?;
            operands.push(name);
        } else if matches!(name, "fastmath" | "overflowFlags") {
            parameters += "flags: Flags, ";
            flags = "flags";
        } else if constraint.name()? == "UnitAttr" {
            let parameter = snake_case(name);
            write!(parameters, "{parameter}: bool, ")?;
            write!(switches, "({name:?}, {parameter}), ")?;
        } else {
            return Err(format!("no Rust type is known for the attribute `{name}`").into());
        }
    }
    let result = match result_has_first_type(op, operands[0])? {
        true => format!("{}.r#type()", operands[0]),
        false => {
            parameters += "result: Type<'c>, ";
            "result".into()
        }
    };
    let (mnemonic, operands) = (op.str_value("opName")?, operands.join(", "));
    Ok(format!(
        "#[doc = {:?}]
        pub fn {mnemonic}<'c>({parameters}location: Location<'c>) -> Operation<'c> {{
            build(\"{dialect}.{mnemonic}\", &[{operands}], {result}, {flags}, &[{switches}], location)
        }}\n",
        prose(op)?
    ))
}

fn result_has_first_type(op: Record, first: &str) -> Result<bool> {
    for each in op.list_of_defs_value("traits")? {
        let ties_them = each.subclass_of("AllTypesMatch")
            && each.list_of_strings_value("values")? == [first, "result"];
        if ties_them || each.name()? == "SameOperandsAndResultType" {
            return Ok(true);
        }
    }
    Ok(false)
}

fn snake_case(name: &str) -> String {
    let letter = |c: char| match c.is_ascii_uppercase() {
        true => format!("_{}", c.to_ascii_lowercase()),
        false => c.into(),
    };
    name.chars().map(letter).collect()
}
