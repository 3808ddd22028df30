//! Programs that others wrote, taken from their crates. `bench/programs` has a `main` for each.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use lowering::Identity;
use regex::Regex;

use crate::{
    machine::clang,
    tool::{self, Run},
};

/// A C library, and the program that puts it to work.
#[derive(Clone, Copy)]
pub struct RealProgram {
    pub name: &'static str,
    package: &'static str,
    /// Where the package keeps the C files.
    folder: &'static str,
    defines: &'static [&'static str],
}

impl RealProgram {
    pub const LUA: Self = Self {
        name: "lua",
        package: "lua-src",
        folder: "lua-5.4.8",
        defines: &["-DLUA_USE_POSIX"],
    };
    pub const ZLIB: Self = Self {
        name: "zlib",
        package: "libz-sys",
        folder: "src/zlib",
        // With that feature, it uses inline assembly.
        defines: &["-DHAVE_UNISTD_H", "-U__ARM_FEATURE_CRC32"],
    };
    pub const LZ4: Self = Self {
        name: "lz4",
        package: "lz4-sys",
        folder: "liblz4/lib",
        defines: &[],
    };

    /// Writes the whole program into an empty `folder`, as one module of clang's bitcode.
    pub fn bitcode(&self, identity: &Identity, options: &[&str], folder: &Path) -> Result<PathBuf> {
        let library = package_folder(self.package)?.join(self.folder);
        let main = format!("programs/run_{}.c", self.name);
        clang(identity)
            .current_dir(folder)
            .args(options)
            .args(["-c", "-emit-llvm", "-I"])
            .arg(&library)
            .args(self.defines)
            .args(files_in(&library, "c")?)
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(main))
            .run()?;
        let whole = folder.join("whole.bc");
        tool::command(tool::llvm("llvm-link"))
            .args(files_in(folder, "bc")?)
            .arg("-o")
            .arg(&whole)
            .run()?;
        Ok(whole)
    }
}

/// Where Cargo unpacked a package, which it fetches if need be.
fn package_folder(package: &str) -> Result<PathBuf> {
    let metadata = tool::command(env!("CARGO"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(["metadata", "--locked", "--format-version=1"])
        .text()?;
    let manifest = format!(r#""manifest_path":"([^"]*/{package}[^"/]*)/Cargo.toml""#);
    let found = Regex::new(&manifest)?.captures(&metadata);
    Ok(found.with_context(|| format!("Cargo knows no `{package}`"))?[1].into())
}

fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths: Vec<PathBuf> = paths.collect::<Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|end| end == extension));
    paths.sort();
    Ok(paths)
}
