//! Each benchmark kernel prints the same as LLVM's build of it, on every CPU target.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bench::{
    kernel::{self, Kernel},
    machine::Machine,
};

use crate::{
    batch,
    run::{assembler, compile},
};

#[test]
fn kernels_agree_with_llvm() {
    let sources = kernel::sources(false, &[]).unwrap();
    let open = |source: &PathBuf| {
        (
            format!("kernels/{}/{}", kernel::suite(source), kernel::name(source)),
            Kernel::open(source).unwrap(),
        )
    };
    let named: Vec<_> = sources.iter().map(open).collect();
    batch::check_each(&named, |kernel| {
        Machine::all().try_for_each(|machine| check(kernel, machine).context(machine.name()))
    });
}

fn check(kernel: &Kernel, machine: Machine) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let identity = machine.target.identity();
    let [driver, reference, program] =
        ["driver.o", "llvm.o", "program"].map(|name| folder.path().join(name));
    let input = kernel.input(identity, folder.path())?;
    let ours = compile(&input, identity, folder.path())?;
    kernel.compile_with_llvm(identity, &input, &reference)?;
    kernel.compile_driver(machine, &driver)?;
    let output = |object: &Path| machine.link_and_run(&[&driver, object], &program);
    kernel.compare(&output(&reference)?, &output(&ours.object)?)?;
    assembler::check(&ours, identity)
}
