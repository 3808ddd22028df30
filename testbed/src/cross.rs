//! The compilers and emulators that run each CPU target's code here.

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
            "x86_64" => ("x86_64-linux-gnu", "max"),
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

    /// Whether the tests are to run on the target of this name. `ONLY_CPU` picks one.
    pub fn is_wanted(name: &str) -> bool {
        std::env::var("ONLY_CPU").map_or(true, |only| only.is_empty() || only == name)
    }

    /// Whether this machine's own processor runs the code.
    pub fn is_native(self) -> bool {
        self.name == "x86_64" && has_x86_64_v3()
    }

    /// Whether programs can be linked and run, with what is installed.
    pub fn is_installed(self) -> bool {
        let answers = |mut command: Command| command.arg("--version").run().is_ok();
        answers(self.gcc()) && (self.is_native() || answers(self.qemu()))
    }

    /// One of GNU's tools, such as `as`.
    pub fn gnu(self, name: &str) -> Command {
        match self.is_native() {
            true => tool::command(name),
            false => tool::command(format!("{}-{name}", self.gnu_triple)),
        }
    }

    pub fn gcc(self) -> Command {
        self.gnu("gcc")
    }

    /// The C++ compiler.
    pub fn gxx(self) -> Command {
        self.gnu("g++")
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
        self.runner().arg(program).text()
    }

    /// What runs the program that is its next argument: this machine if it can, and else qemu.
    pub fn runner(self) -> Command {
        if self.is_native() {
            limited()
        } else {
            self.qemu()
        }
    }

    /// qemu, ready for more options and then a program.
    pub fn qemu(self) -> Command {
        let mut command = limited();
        command
            .arg(format!("qemu-{}", self.name))
            .args(["-cpu", self.qemu_cpu])
            .args(["-L", &format!("/usr/{}", self.gnu_triple)]);
        command
    }
}

/// Runs its arguments so that a crash leaves no core file, and an endless loop no endless log.
fn limited() -> Command {
    let mut command = tool::command("sh");
    command.args(["-c", r#"ulimit -c 0; ulimit -f 524288; exec "$@""#, "sh"]);
    command
}

#[cfg(target_arch = "x86_64")]
fn has_x86_64_v3() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("avx2") && has!("fma") && has!("f16c") && has!("bmi2") && has!("lzcnt")
}

#[cfg(not(target_arch = "x86_64"))]
fn has_x86_64_v3() -> bool {
    false
}
