//! Finds MLIR as `mlir-sys` and `tblgen` do, and names the fix if that one will not serve.
//!
//! It has no dependencies, so that it can fail before those crates do, with less to say. With few
//! jobs, Cargo may still reach them first.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

/// Each crate reads its own, and otherwise takes `llvm-config` from the path.
const VARIABLES: [&str; 2] = ["MLIR_SYS_220_PREFIX", "TABLEGEN_220_PREFIX"];

const INSTALL: &str = "Install MLIR 22 and put its `bin` folder first in PATH. On Debian: \
    apt-get install libmlir-22-dev mlir-22-tools llvm-22-dev libpolly-22-dev libclang-22-dev \
    clang-22 libzstd-dev";

/// The folders of an installation, each with a file that only MLIR puts there.
const FOLDERS: [(&str, &str, &str); 3] = [
    ("BIN", "--bindir", "mlir-tblgen"),
    ("INCLUDE", "--includedir", "mlir/IR/OpBase.td"),
    ("LIB", "--libdir", "libMLIRIR.a"),
];

fn main() {
    for variable in VARIABLES {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    if let Err(message) = find() {
        println!("cargo::error={message}");
    }
}

fn find() -> Result<(), String> {
    let (llvm_config, version) = choose(VARIABLES[0])?;
    choose(VARIABLES[1])?;
    println!("cargo::rustc-env=LLVM_VERSION={version}");
    for (name, question, witness) in FOLDERS {
        let folder = ask(&llvm_config, question).unwrap_or_default();
        if !Path::new(&folder).join(witness).exists() {
            return Err(format!(
                "LLVM {version} is here without MLIR: {folder}/{witness} is missing. {INSTALL}"
            ));
        }
        println!("cargo::rustc-env=LLVM_{name}={folder}");
    }
    Ok(())
}

/// The `llvm-config` that `variable` leads to, and its version.
fn choose(variable: &str) -> Result<(PathBuf, String), String> {
    let prefix = env::var_os(variable);
    let in_prefix = |prefix| Path::new(prefix).join("bin/llvm-config");
    let llvm_config = prefix.as_ref().map_or("llvm-config".into(), in_prefix);
    let problem = match ask(&llvm_config, "--version") {
        Some(version) if version.starts_with("22.") => return Ok((llvm_config, version)),
        Some(version) => format!("is LLVM {version}"),
        None => "cannot be run".into(),
    };
    let fix = match (prefix, ask(Path::new("llvm-config-22"), "--prefix")) {
        (Some(_), Some(found)) => format!("Run: export {variable}={found}"),
        (Some(_), None) => format!("Correct {variable}, or unset it. {INSTALL}"),
        (None, Some(found)) => format!("Run: export PATH={found}/bin:$PATH"),
        (None, None) => INSTALL.into(),
    };
    let shown = llvm_config.display();
    Err(format!(
        "rust-opt needs MLIR 22, but `{shown}` {problem}. {fix}"
    ))
}

fn ask(llvm_config: &Path, question: &str) -> Option<String> {
    let output = Command::new(llvm_config).arg(question).output().ok()?;
    let answer = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| answer.trim().to_owned())
}
