//! Holds the release build to the build under test, since optimizing can bring out a fault in
//! `unsafe` code. It must write the same bytes, so all that the tests check of them holds for both.
//!
//! `RELEASE_RUST_OPT` names it, as `make test` does.

use std::{env, process::Command};

use anyhow::{Context, Result, ensure};
use bench::tool::{self, Run};

/// The release build runs without these, as users run it.
const FOR_TESTS: [&str; 2] = ["--verify-backend", "--mlir-disable-threading"];

/// What a [`tool::command`] of `rust-opt` writes to standard output.
pub fn bytes_of_both(command: &mut Command) -> Result<Vec<u8>> {
    let bytes = command.run()?.stdout;
    if let Some(release) = env::var_os("RELEASE_RUST_OPT") {
        let tested = tool::without_limit(command);
        let arguments = (tested.get_args()).filter(|each| !FOR_TESTS.iter().any(|own| own == each));
        let output = tool::command(release).args(arguments).run();
        let is_same = output.context("in the release build")?.stdout == bytes;
        ensure!(is_same, "the release build writes other bytes: {tested:?}");
    }
    Ok(bytes)
}

pub fn text_of_both(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(bytes_of_both(command)?)?)
}
