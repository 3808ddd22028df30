//! The CPU targets, each with the cross compiler and emulator that run its code here.

use std::{path::Path, process::Command};

use anyhow::Result;
use lowering::{Identity, Target};

use crate::tool::{self, Run};

/// Each CPU target's name, GNU triple and CPU under qemu.
const TOOLCHAINS: [(&str, &str, &str); 2] = [
    ("aarch64", "aarch64-linux-gnu", "neoverse-n1"),
    ("ppc64le", "powerpc64le-linux-gnu", "power9"),
];

/// A CPU target that programs can be linked for and run on.
#[derive(Clone, Copy)]
pub struct Machine {
    pub target: &'static dyn Target,
    gnu_triple: &'static str,
    qemu_cpu: &'static str,
}

impl Machine {
    /// Every CPU target of this build.
    pub fn all() -> impl Iterator<Item = Self> {
        lowering::targets().iter().copied().filter_map(Self::of)
    }

    /// `None` for a GPU.
    pub fn of(target: &'static dyn Target) -> Option<Self> {
        let identity = target.identity();
        (!identity.is_gpu).then(|| {
            let row = TOOLCHAINS.iter().find(|row| row.0 == identity.name);
            let &(_, gnu_triple, qemu_cpu) = row.expect("each CPU target has a toolchain");
            Self {
                target,
                gnu_triple,
                qemu_cpu,
            }
        })
    }

    pub fn name(self) -> &'static str {
        self.target.identity().name
    }

    pub fn gcc(self) -> Command {
        tool::command(format!("{}-gcc", self.gnu_triple))
    }

    /// Links objects or C files, as a position-independent executable.
    pub fn link(self, inputs: &[&Path], program: &Path) -> Result<()> {
        let options = ["-pie", "-lm", "-o"];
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
            .args(["-c", limits, "sh", &format!("qemu-{}", self.name())])
            .args(["-cpu", self.qemu_cpu])
            .args(["-L", &format!("/usr/{}", self.gnu_triple)]);
        command
    }
}

/// The options that name a target to `opt`, `llc` and `llvm-mca`.
pub fn llvm_flags(identity: &Identity) -> [String; 2] {
    [
        format!("-mtriple={}", identity.triple),
        format!("-mcpu={}", identity.cpu),
    ]
}
