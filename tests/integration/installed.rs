//! This build as `make install` lays it out, and a shell that finds it.

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::Result;
use bench::tool::{self, Run};

use crate::invocation::RUST_OPT;

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let [first, prefix] =
        ["installing", "installed"].map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
    let _ = fs::remove_dir_all(&first);
    let mut install = tool::command(Path::new(CHECKOUT).join("tools/install"));
    install.env("LLVM_PREFIX", env!("MLIR_SYS_220_PREFIX"));
    install.args([build_folder(), &first]).run().unwrap();
    // This is what the wheel holds.
    let package = first.join("python/rust_opt");
    fs::create_dir_all(&package).unwrap();
    let mut copy = tool::command("cp");
    copy.arg("-R").arg(format!("{CHECKOUT}/python/rust_opt/."));
    copy.arg(&package).run().unwrap();
    let native = build_folder().join("librust_opt_python.so");
    symlink(native, package.join("_native.abi3.so")).unwrap();
    // It must work wherever it is moved to.
    let _ = fs::remove_dir_all(&prefix);
    fs::rename(first, &prefix).unwrap();
    prefix
});

fn build_folder() -> &'static Path {
    Path::new(RUST_OPT).parent().unwrap()
}

/// What `script` prints in `folder`. Any command that fails is an error.
pub fn shell(folder: &Path, script: &str) -> Result<String> {
    // The build's folder has the example programs.
    let python = build_folder().with_file_name("venv").join("bin");
    let first = [
        PREFIX.join("bin"),
        tool::llvm(""),
        build_folder().into(),
        python,
    ];
    let rest = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(first.into_iter().chain(env::split_paths(&rest)))?;
    tool::command("bash")
        .args(["-euo", "pipefail", "-c", script])
        .current_dir(folder)
        .env("PATH", path)
        .env("PYTHONPATH", PREFIX.join("python"))
        .env("PREFIX", &*PREFIX)
        .env("PKG_CONFIG_PATH", PREFIX.join("lib/pkgconfig"))
        // Cargo sets it, and it would hide a library that cannot be found.
        .env_remove("LD_LIBRARY_PATH")
        .text()
}
