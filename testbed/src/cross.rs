//! The cross compilers and emulators that run each CPU target's code here.

use std::{path::Path, process::Command};

use anyhow::Result;

use crate::tool::{self, Run};

/// How to link programs for one CPU target, and run them.
#[derive(Clone, Copy)]
pub struct Toolchain {
    name: &'static str,
    gnu_triple: &'static str,
    qemu_cpu: &'static str,
}

impl Toolchain {
    /// # Panics
    /// If `name` is not a CPU target's.
    pub fn named(name: &'static str) -> Self {
        let (gnu_triple, qemu_cpu) = match name {
            "aarch64" => ("aarch64-linux-gnu", "neoverse-n1"),
            "ppc64le" => ("powerpc64le-linux-gnu", "power9"),
            _ => panic!("`{name}` has no toolchain"),
        };
        Self {
            name,
            gnu_triple,
            qemu_cpu,
        }
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn gcc(self) -> Command {
        tool::command(format!("{}-gcc", self.gnu_triple))
    }

    /// The C++ compiler.
    pub fn gxx(self) -> Command {
        tool::command(format!("{}-g++", self.gnu_triple))
    }

    /// Links objects or C files, as a position-independent executable.
    pub fn link(self, inputs: &[&Path], program: &Path) -> Result<()> {
        let options = ["-pie", "-lm", "-latomic", "-o"];
        self.gcc().args(inputs).args(options).arg(program).run()?;
        Ok(())
    }

    /// What the program that `inputs` make prints.
    pub fn link_and_run(self, inputs: &[&Path], program: &Path) -> Result<String> {
        self.link(inputs, program)?;
        self.qemu().arg(program).text()
    }

    /// qemu, ready for more options and then a program.
    pub fn qemu(self) -> Command {
        // A crash must leave no core file, and an endless loop no endless log.
        let limits = r#"ulimit -c 0; ulimit -f 524288; exec "$@""#;
        let mut command = tool::command("sh");
        command
            .args(["-c", limits, "sh", &format!("qemu-{}", self.name)])
            .args(["-cpu", self.qemu_cpu])
            .args(["-L", &format!("/usr/{}", self.gnu_triple)]);
        command
    }
}
