//! Keeps LLVM's code generators out of the module, where they would be half of its size.
//!
//! MLIR's list of all passes reaches them, for the few that ask LLVM about a machine, such as
//! `gpu-module-to-binary`. Those passes then report that they have no such target.

use std::{fs, io};

const PARTS: [&str; 5] = [
    "Target",
    "TargetInfo",
    "TargetMC",
    "AsmParser",
    "AsmPrinter",
];

/// A function that takes nothing, changes nothing, and is in every build.
const NOTHING: &str = "LLVMIsMultithreaded";

fn main() -> io::Result<()> {
    let list = format!("{}/llvm/Config/Targets.def", toolchain::INCLUDE);
    println!("cargo::rerun-if-changed={list}");
    for line in fs::read_to_string(list)?.lines() {
        let target = line.strip_prefix("LLVM_TARGET(");
        let Some(target) = target.and_then(|rest| rest.trim_end().strip_suffix(')')) else {
            continue;
        };
        for part in PARTS {
            let name = format!("LLVMInitialize{target}{part}");
            let options = format!("--wrap={name},--defsym=__wrap_{name}={NOTHING}");
            println!("cargo::rustc-cdylib-link-arg=-Wl,{options}");
        }
    }
    Ok(())
}
