//! Runs outside programs, with a time limit.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use anyhow::{Context, Result, bail};

const LIMIT_SECONDS: &str = "120";
/// What `timeout` exits with when the time is up.
const TIMED_OUT: i32 = 124;

/// The path of one of LLVM's or MLIR's tools.
pub fn llvm(name: &str) -> PathBuf {
    Path::new(toolchain::BIN).join(name)
}

/// A command that is stopped if it hangs.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.arg(LIMIT_SECONDS).arg(program).stdin(Stdio::null());
    command
}

/// The program and arguments of a [`command`], to time them alone.
pub fn without_limit(command: &Command) -> Command {
    let mut words = command.get_args().skip(1);
    let mut bare = Command::new(words.next().expect("a program follows the limit"));
    bare.args(words);
    bare
}

/// Runs a [`command`] to its end.
pub trait Run {
    /// What it wrote, even if it failed.
    fn attempt(&mut self) -> Result<Output>;

    /// What it wrote, if it succeeded.
    fn run(&mut self) -> Result<Output>;

    /// Its standard output, if it succeeded.
    fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8(self.run()?.stdout)?)
    }
}

impl Run for Command {
    fn attempt(&mut self) -> Result<Output> {
        self.output()
            .with_context(|| format!("cannot start {self:?}"))
    }

    fn run(&mut self) -> Result<Output> {
        let output = self.attempt()?;
        if !output.status.success() {
            let words = std::iter::once(self.get_program()).chain(self.get_args());
            let words: Vec<_> = words.map(OsStr::to_string_lossy).collect();
            bail!("`{}` {}", words.join(" "), describe_failure(&output));
        }
        Ok(output)
    }
}

/// How a program ended, and the start of what it said.
pub fn describe_failure(output: &Output) -> String {
    if output.status.code() == Some(TIMED_OUT) {
        return format!("ran for more than {LIMIT_SECONDS} seconds");
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    let start: Vec<&str> = errors.lines().take(12).collect();
    format!("ended with {}\n{}", output.status, start.join("\n"))
}
