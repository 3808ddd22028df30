//! The table of AMDGPU code: each kernel's instructions and registers, against LLVM's.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use lowering::Identity;
use regex::Regex;
use rust_opt_bench::{
    gpu_kernel::compile_with_llvm,
    tool::{self, Run},
};

use crate::Settings;

pub const METRICS: [&str; 4] = ["instructions", "VGPRs", "SGPRs", "scratch"];

/// LLVM's figures and ours.
pub fn measure(settings: &Settings, identity: &Identity, kernel: &Path) -> Result<[[f64; 4]; 2]> {
    let folder = tempfile::tempdir()?;
    let [theirs, ours] = ["llvm.hsaco", "ours.hsaco"].map(|name| folder.path().join(name));
    let mut compile = settings.compile(identity, kernel, "hsaco", &ours);
    compile.arg("--bare-pointers").run()?;
    compile_with_llvm(identity, kernel, &theirs)?;
    Ok([figures(&theirs)?, figures(&ours)?])
}

/// The [`METRICS`] of a code object with one kernel.
fn figures(hsaco: &Path) -> Result<[f64; 4]> {
    let read = |program, option| {
        tool::command(tool::llvm(program))
            .arg(option)
            .arg(hsaco)
            .text()
    };
    let notes = read("llvm-readelf", "--notes")?;
    let field = |name: &str| {
        let found = Regex::new(&format!(r"\.{name}: +(\d+)"))?.captures(&notes);
        anyhow::Ok(found.with_context(|| format!("the metadata lacks .{name}"))?[1].parse()?)
    };
    Ok([
        count_instructions(&read("llvm-objdump", "-d")?, notes.contains("gfx9"))? as f64,
        field("vgpr_count")?,
        field("sgpr_count")?,
        field("private_segment_fixed_size")?,
    ])
}

/// Leaves out scheduling hints, and the padding after the code and before aligned loops.
fn count_instructions(listing: &str, has_unaligned_loops: bool) -> Result<usize> {
    let mut code: Vec<&str> = Vec::new();
    let drop_padding = |code: &mut Vec<&str>| {
        while code
            .pop_if(|last| matches!(*last, "s_nop 0" | "s_code_end"))
            .is_some()
        {}
    };
    for line in Regex::new(r"(?m)^\t(.*?)\s*// ([0-9A-F]+):")?.captures_iter(listing) {
        let (_, [text, address]) = line.extract();
        ensure!(!text.starts_with(['.', '<']), "`{text}` is no instruction");
        if !has_unaligned_loops && u64::from_str_radix(address, 16)? % 64 == 0 {
            drop_padding(&mut code);
        }
        code.push(text);
    }
    drop_padding(&mut code);
    code.retain(|text| !text.starts_with("s_delay_alu") && !text.starts_with("s_clause"));
    ensure!(!code.is_empty(), "the object has no code");
    Ok(code.len())
}

#[test]
fn padding_and_hints_are_not_counted() {
    let listing = "\ts_clause 0x1 // 1034: 0\n\ts_nop 0 // 1038: 0\n\ts_nop 0 // 103C: 0\n\
                   \ts_endpgm // 1040: 0\n\ts_code_end // 1044: 0\n";
    assert_eq!(count_instructions(listing, false).unwrap(), 1);
    assert_eq!(count_instructions(listing, true).unwrap(), 3);
}
