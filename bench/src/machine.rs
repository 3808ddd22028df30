//! The CPU targets, each with the cross compiler and emulator that run its code here.

use std::{ops::Deref, process::Command};

use lowering::{Identity, Target};
use testbed::{Toolchain, tool};

/// A CPU target that programs can be linked for and run on.
#[derive(Clone, Copy)]
pub struct Machine {
    pub target: &'static dyn Target,
    toolchain: Toolchain,
}

impl Machine {
    /// Every CPU target of this build, or the one that `ONLY_CPU` names.
    pub fn all() -> impl Iterator<Item = Self> {
        lowering::targets()
            .iter()
            .copied()
            .filter_map(Self::of)
            .filter(|machine| Toolchain::is_wanted(machine.name()))
    }

    /// `None` for a GPU.
    pub fn of(target: &'static dyn Target) -> Option<Self> {
        let identity = target.identity();
        (!identity.is_gpu).then(|| Self {
            target,
            toolchain: Toolchain::named(identity.name),
        })
    }
}

impl Deref for Machine {
    type Target = Toolchain;

    fn deref(&self) -> &Toolchain {
        &self.toolchain
    }
}

/// clang, for a CPU target's position-independent code.
pub fn clang(identity: &Identity) -> Command {
    let mut clang = tool::command(tool::llvm("clang"));
    clang.arg(format!("--target={}", identity.triple));
    let option = if identity.name == "x86_64" {
        "-march"
    } else {
        "-mcpu"
    };
    clang.arg(format!("{option}={}", identity.cpu)).arg("-fPIC");
    clang
}

/// The options that name a target to `opt`, `llc` and `llvm-mca`.
pub fn llvm_flags(identity: &Identity) -> [String; 2] {
    [
        format!("-mtriple={}", identity.triple),
        format!("-mcpu={}", identity.cpu),
    ]
}
