//! The generated pages are current, and the checklist names only rules that exist.

use std::{env, fmt::Write, fs, path::PathBuf};

use dialects::{
    example::Example,
    rules::{FAMILIES, SPLITTING, rule_named},
};

use crate::driver::step;

const OPENING: &str = "\
<!-- Generated from dialects/src/rules by `make snapshots`. -->
# The rules

These are all the rewrites, in the order that they are tried, under the names that `--explain` prints.
`canonicalize` runs those that need no target on our dialects' operations. `rarith-combine` and the
back end run them all. [floating-point.md](floating-point.md) gives the contract and says how they are checked.

In a formula, capital letters are constants. A rule *under* a flag needs it on every operation whose
rounding it changes. Any other keeps every bit that the flags in its formula leave fixed.

Each example shows what the rule really makes of it. `fadd.nsz:f32(x, 0)` is an addition of singles with
`nsz`. Values are `f16` unless they, or their user, say otherwise. Brackets give a target, and `flush` a
function that may flush subnormals. Equal expressions are one value, and commas part a function's results.
";

fn page(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../docs", name]
        .iter()
        .collect()
}

fn assert_current(name: &str, text: &str) {
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(page(name), text).unwrap();
    }
    let is_current = fs::read_to_string(page(name)).unwrap() == text;
    assert!(
        is_current,
        "docs/{name} is out of date; `make snapshots` rewrites it"
    );
}

#[test]
fn the_rule_list_is_current() -> std::fmt::Result {
    let mut text = OPENING.to_owned();
    for family in FAMILIES.iter().copied().chain([&SPLITTING]) {
        writeln!(text, "\n## {}", family.title)?;
        for rule in family.rules {
            write!(text, "\n**`{}`**", rule.name)?;
            if !rule.licence.is_empty() {
                write!(text, ", under `{}`", rule.licence.names().join("` and `"))?;
            }
            writeln!(text, ": {}.\n\n```text", rule.formula)?;
            for example in rule.examples {
                let (_, after) = step(&Example::parse(example)).unwrap();
                let gap = if example.len() > 50 { "\n   " } else { "" };
                writeln!(text, "{example}{gap} → {after}")?;
            }
            writeln!(text, "```")?;
        }
    }
    assert_current("rules.md", &text);
    Ok(())
}

#[test]
fn the_dialect_reference_is_current() {
    assert_current(
        "dialects.md",
        include_str!(concat!(env!("OUT_DIR"), "/dialects.md")),
    );
}

#[test]
fn each_checklist_item_has_a_rule_or_a_reason() {
    let text = fs::read_to_string(page("llvm-checklist.md")).unwrap();
    let rows = text.lines().filter(|line| line.starts_with("| "));
    let items: Vec<_> = rows
        .filter(|row| !row.starts_with("| LLVM") && !row.starts_with("| ---"))
        .collect();
    assert!(items.len() > 50);
    for item in items {
        let ["", _, status, note, ""] = item.split('|').map(str::trim).collect::<Vec<_>>()[..]
        else {
            panic!("{item} is malformed");
        };
        if matches!(status, "Declined" | "Selector") {
            assert!(!note.is_empty(), "{item} gives no reason");
        } else {
            for name in status.split(", ") {
                assert!(
                    rule_named(name.trim_matches('`')).is_some(),
                    "no rule is called {name}"
                );
            }
        }
    }
}
