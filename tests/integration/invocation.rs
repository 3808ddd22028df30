//! Runs the command-line tool as a user would, in the folder of the MLIR samples.

use std::{
    io::Write,
    path::Path,
    process::{Command, Output, Stdio},
};

use rust_opt::internal::INTERNAL_ERROR;

pub const RUST_OPT: &str = env!("CARGO_BIN_EXE_rust-opt");
pub const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mlir");

/// A command that has not run yet.
pub struct Invocation {
    command: Command,
    input: Vec<u8>,
}

/// `rust-opt` with these arguments, which spaces separate.
pub fn rust_opt(arguments: &str) -> Invocation {
    Invocation::new(Path::new(RUST_OPT), arguments)
}

/// One of LLVM's own tools, likewise.
pub fn upstream(tool: &str, arguments: &str) -> Invocation {
    let prefix = option_env!("MLIR_SYS_220_PREFIX").map(|prefix| Path::new(prefix).join("bin"));
    Invocation::new(&prefix.unwrap_or_default().join(tool), arguments)
}

impl Invocation {
    pub fn new(program: &Path, arguments: &str) -> Self {
        let mut command = Command::new(program);
        command.current_dir(SAMPLES);
        let input = Vec::new();
        Self { command, input }.args(arguments)
    }

    pub fn args(mut self, arguments: &str) -> Self {
        self.command.args(arguments.split_whitespace());
        self
    }

    /// Adds one argument, which may hold spaces.
    pub fn arg(mut self, argument: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        self.input = input.as_ref().to_vec();
        self
    }

    pub fn output(mut self) -> Output {
        let command = self.command.stdin(Stdio::piped());
        let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("the tool is installed");
        // A tool that refuses its arguments reads nothing.
        let _ = child.stdin.take().unwrap().write_all(&self.input);
        child.wait_with_output().unwrap()
    }

    /// What it writes, which it must do with no diagnostic.
    #[track_caller]
    pub fn bytes(self) -> Vec<u8> {
        let output = self.output();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        assert!(output.status.success(), "{}", output.status);
        output.stdout
    }

    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// Its diagnostics, which must be a refusal, with exit status 1, and no panic or crash.
    #[track_caller]
    pub fn error(self) -> String {
        let output = self.output();
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(message.contains("error: "), "{message}");
        // A host of the plugin has only the one status.
        assert!(!message.contains(INTERNAL_ERROR), "{message}");
        message
    }
}
