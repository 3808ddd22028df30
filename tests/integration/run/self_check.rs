//! The run tests' own checks can fail.

use std::fs;

use bench::machine::Machine;

use super::{
    assembler, call::Call, check_file, compile, directives::Directives, driver::Driver,
    llvm::Reference,
};

const STORE: &str = "
define float @f(ptr %out, float %x) {
  store float %x, ptr %out
  ret float %x
}";

#[test]
fn a_wrong_expectation_fails() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.ll");
    for (directive, complaint) in [
        ("run: @f(f32[0], 0.0) -> -0.0", "result 0 is 0x0"),
        ("run: @f(f32[1], 1) -> 0x3f800002 within 1 ulp", "result 0"),
        ("run: @f(f32[0], 1) -> 1", "the buffer in argument 0"),
        ("run: @f(i16[0], 0) -> 0", "out of bounds"),
        ("run: @f(f32[0], 0)", "numbers of arguments and results"),
        ("asm all @f: 0 instructions", "expected `0 instructions`"),
        ("asm arm64 @f: no mul", "is no target"),
        ("runs: @f(f32[0], 0) -> 0", "no known directive"),
    ] {
        fs::write(&path, format!("; {directive}{STORE}")).unwrap();
        let error = check_file(&path, false).err().expect(directive);
        assert!(format!("{error:#}").contains(complaint), "{error:#}");
    }
}

#[test]
fn wrong_code_is_caught() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.ll");
    let text = format!("; run: @f(f32[0], 0) -> 0{STORE}");
    fs::write(&path, &text).unwrap();
    let machine = Machine::of(lowering::target_named("aarch64").unwrap()).unwrap();
    let identity = machine.target.identity();
    let context = inkwell::context::Context::create();
    let reference = Reference::read(&context, &path, identity).unwrap();
    let runs = Directives::parse(&text).unwrap().runs;
    let call = Call::new(&runs[0], &reference.signature("f").unwrap()).unwrap();
    let driver = Driver::build(&reference, &[call], folder.path()).unwrap();
    let ours = compile(&path, identity, folder.path()).unwrap();
    for (instruction, complaint) in [
        ("mov x19, #0", "callee-saved"),
        ("mov x28, #0", "callee-saved"),
        ("movi d8, #0", "callee-saved"),
        ("movi d15, #0", "callee-saved"),
        ("str s0, [x0, #4]", "outside the buffers"),
        ("udf #0", "line 1, @f ended"),
    ] {
        fs::write(
            &ours.assembly,
            format!(".globl f\nf:\n{instruction}\nret\n"),
        )
        .unwrap();
        let error = driver
            .run(machine, &ours.assembly)
            .err()
            .expect(instruction);
        assert!(error.to_string().contains(complaint), "{error}");
    }
    assert!(assembler::check(&ours, identity).is_err());
}
