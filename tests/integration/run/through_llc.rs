//! The cases on x86-64, for users who run our rules and keep LLVM's back end.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use bench::tool::{self, Run};
use lowering::Identity;

use super::{
    call::Call, check_calls, directives::Directives, driver::Driver, files, in_process,
    llvm::Reference, rust_opt,
};
use crate::{batch, release};

const X86_64: Identity = Identity {
    name: "x86-64",
    summary: "",
    triple: "x86_64-unknown-linux-gnu",
    architectures: &[],
    cpu: "x86-64",
    data_layout: "",
    is_gpu: false,
};

#[test]
#[cfg_attr(
    not(target_arch = "x86_64"),
    ignore = "it links with the host's C library"
)]
fn cases_give_the_right_values() {
    batch::check_each(&files("cases"), |path| check(path));
}

fn check(path: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [ir, object, program] = ["ours.ll", "ours.o", "ours"].map(|name| folder.path().join(name));
    let pipeline = "--pass-pipeline=builtin.module(convert-to-rarith,canonicalize)";
    fs::write(
        &ir,
        release::text_of_both(rust_opt().arg(path).args([pipeline, "--emit=llvm"]))?,
    )?;

    let directives = Directives::parse(&fs::read_to_string(path)?)?;
    let context = inkwell::context::Context::create();
    let reference = Reference::read(&context, &ir, &X86_64)?;
    let calls =
        (directives.runs.iter()).map(|run| Call::new(run, &reference.signature(&run.function)?));
    let mut calls = calls.collect::<Result<Vec<_>>>()?;
    let expected = in_process::interpret(path, lowering::targets()[0], &calls)?;
    calls
        .iter_mut()
        .zip(&expected)
        .try_for_each(|(call, seen)| call.learn(seen))?;
    let driver = Driver::build(&reference, &calls, folder.path())?;

    // Without FMA instructions, and with them.
    for cpu in ["-mcpu=x86-64", "-mcpu=x86-64-v3"] {
        let options = [cpu, "-filetype=obj", "-relocation-model=pic", "-o"];
        tool::command(tool::llvm("llc"))
            .arg(&ir)
            .args(options)
            .arg(&object)
            .run()?;
        let mut link = tool::command("cc");
        link.args([&driver.object, &object])
            .args(["-lm", "-o"])
            .arg(&program)
            .run()?;
        let output = tool::command("qemu-x86_64")
            .args(["-cpu", "max"])
            .arg(&program)
            .attempt()?;
        check_calls(&calls, &driver.read(&output)?, |_| true).context(cpu)?;
    }
    Ok(())
}
