//! Runs the commands that the manual shows, and with them the examples.
//!
//! `docs/contributing.md` says how a block is marked.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use regex::Regex;

use crate::installed::{CHECKOUT, shell};

#[test]
fn every_page_does_what_it_shows() {
    let folders = ["", "docs", "examples"].map(|name| Path::new(CHECKOUT).join(name));
    let entries = folders.iter().flat_map(|each| fs::read_dir(each).unwrap());
    let mut pages: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    pages.retain(|path| path.extension().is_some_and(|end| end == "md"));
    assert!(pages.iter().any(|page| page.ends_with("embedding.md")));
    let fault = |page: &Path| {
        let error = follow(&fs::read_to_string(page).unwrap()).err()?;
        Some(format!("{}, {error:#}", page.display()))
    };
    let faults: Vec<_> = pages.par_iter().filter_map(|page| fault(page)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn a_page_that_is_wrong_fails() {
    let counting = |shown: &str| format!("```sh\nseq 4\n```\n```text output\n{shown}\n```\n");
    follow(&counting("1\n...\n4")).unwrap();
    for page in [
        &counting("1\n...\n3"),
        &counting("1\n2\n3"),
        "```sh\nfalse | true\ntrue\n```\n",
        "```c from=examples/dot.c\nint other(void);\n```\n",
    ] {
        assert!(follow(page).is_err(), "{page}");
    }
}

/// Takes a page's fenced blocks in order, in a new folder that holds a copy of `examples`.
fn follow(page: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    shell(folder, &format!("cp -R '{CHECKOUT}/examples' ."))?;
    let mut printed = String::new();
    for block in Regex::new(r"(?ms)^```([^`\n]*)\n(.*?)^```$")?.captures_iter(page) {
        let line = page[..block.get_match().start()].lines().count() + 1;
        take(folder, &block[1], &block[2], &mut printed).with_context(|| format!("line {line}"))?;
    }
    Ok(())
}

fn take(folder: &Path, label: &str, text: &str, printed: &mut String) -> Result<()> {
    let (language, mark) = label.split_once(' ').unwrap_or((label, ""));
    match (language, mark.split_once('=').unwrap_or((mark, ""))) {
        ("sh", ("", _)) => *printed = shell(folder, text)?,
        (_, ("output", _)) => ensure!(shows(text, printed)?, "the output is\n{printed}"),
        (_, ("file", name)) => fs::write(folder.join(name), text)?,
        (_, ("from", name)) => {
            let file = fs::read_to_string(Path::new(CHECKOUT).join(name))?;
            ensure!(
                shows(&format!("...\n{text}\n..."), &file)?,
                "{name} differs"
            );
        }
        (_, (mark, _)) => ensure!(matches!(mark, "" | "no-run"), "`{mark}` is no mark"),
    }
    Ok(())
}

/// Whether the texts agree but for spacing. A line of `...` stands for any lines.
fn shows(shown: &str, actual: &str) -> Result<bool> {
    let pattern = lines(shown).map(|line| match line.as_str() {
        "...\n" => r"(?:.*\n)*".into(),
        line => regex::escape(line),
    });
    let pattern = Regex::new(&format!("^{}$", pattern.collect::<String>()))?;
    Ok(pattern.is_match(&lines(actual).collect::<String>()))
}

fn lines(text: &str) -> impl Iterator<Item = String> {
    let filled = text.lines().filter(|line| !line.trim().is_empty());
    filled.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
}
