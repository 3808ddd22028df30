//! Tensors with no pipeline: their signatures, their memory, and what still needs one.
//!
//! `fuzz::dialects` checks the results of random programs on tensors, and that they leak nothing.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bench::{machine::Machine, tool::Run};
use rust_opt::{Options, Target, melior::Context};

use crate::{invocation::rust_opt, limits::under_limits, plugin::mlir_opt, run::emit};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/tensors")
        .join(name)
}

/// The caller makes its own assertions.
fn run_on_each_cpu(source: &str, options: &[&str], caller: &str) {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    for machine in Machine::all() {
        let identity = machine.target.identity();
        let object = emit(&sample(source), identity, "obj", folder.path(), options).unwrap();
        (machine.gcc().args([sample(caller), object]))
            .args(["-Wl,--wrap=malloc,--wrap=free", "-lm", "-o"])
            .arg(&program)
            .run()
            .unwrap();
        machine.runner().arg(&program).run().unwrap();
    }
}

#[test]
fn arguments_are_borrowed_and_results_are_new() {
    run_on_each_cpu("functions.mlir", &[], "caller.c");
}

#[test]
fn the_library_and_the_plugin_take_them_too() {
    let source = sample("functions.mlir");
    let assembly = rust_opt("--target=aarch64 --emit=asm").arg(&source).bytes();
    let pipeline = "--pass-pipeline=builtin.module(rust-codegen{target=aarch64 emit=asm output=-})";
    assert!(mlir_opt("-o /dev/null").arg(pipeline).arg(&source).bytes() == assembly);

    let context = Context::new();
    let module = rust_opt::parse(&context, "functions.mlir", fs::read(&source).unwrap()).unwrap();
    let before = module.as_operation().to_string();
    let options = Options::new().target(Target::named("aarch64").unwrap());
    assert!(
        rust_opt::compile(&module, &options.emit(rust_opt::Emit::Assembly)).unwrap() == assembly
    );
    assert!(module.as_operation().to_string() == before);
}

#[test]
fn the_pipeline_that_an_error_names_works() {
    for source in ["tosa.mlir", "sparse.mlir"] {
        let message = rust_opt("--target=aarch64 --emit=obj")
            .arg(sample(source))
            .error();
        let (_, advice) = message.split_once("with `").expect(&message);
        run_on_each_cpu(source, &[advice.split('`').next().unwrap()], "product.c");
    }
}

#[test]
fn what_has_no_buffers_is_refused_where_it_stands() {
    for (source, cause) in [
        (
            "\nfunc.func private @f() -> tensor<*xf32>",
            "a tensor that is returned needs a rank",
        ),
        (
            "func.func @f(%g: (tensor<2xf32>) -> (), %t: tensor<2xf32>) {
             call_indirect %g(%t) : (tensor<2xf32>) -> () return }",
            "an indirect call cannot pass tensors",
        ),
        (
            "func.func @f(%t: tensor<4xf32>, %i: tensor<2x1xindex>) -> tensor<2xf32> {
             %r = tensor.gather %t[%i] gather_dims([0]) : (tensor<4xf32>, tensor<2x1xindex>) -> tensor<2xf32>
             return %r : tensor<2xf32> }",
            "`tensor.gather` has no bufferization",
        ),
        (
            "func.func @f(%m: memref<2xf32>) -> tensor<2xf32> {
             %t = bufferization.to_tensor %m : memref<2xf32> to tensor<2xf32> return %t : tensor<2xf32> }",
            "restrict",
        ),
    ] {
        let message = rust_opt("--target=aarch64 --emit=obj").stdin(source).error();
        assert!(message.starts_with("<stdin>:2:") && message.contains(cause), "{message}");
    }
}

/// Upstream's analysis alone would take minutes on each.
#[test]
fn long_chains_of_updates_compile_promptly() {
    const LINKS: usize = 1500;
    for link in [
        "%NEW = tensor.insert %x into %OLD[%i] : !t",
        "%a_NEW = tensor.extract_slice %b[%i] [2] [1] : !t to tensor<2xf32>
         %NEW = tensor.insert_slice %a_NEW into %OLD[%i] [2] [1] : tensor<2xf32> into !t",
    ] {
        let link = |n: usize| {
            link.replace("NEW", &format!("t{}", n + 1))
                .replace("OLD", &format!("t{n}"))
                + "\n"
        };
        let source = format!(
            "!t = tensor<64xf32>
             func.func @f(%t0: !t, %b: !t, %x: f32, %i: index) -> !t {{\n{}return %t{LINKS} : !t }}",
            String::from_iter((0..LINKS).map(link))
        );
        under_limits(&source).bytes();
    }
}
