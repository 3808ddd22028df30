//! `llc`'s options work or are refused plainly, and so does what a module says of its machine.

use object::{Object, ObjectSection};

use super::{assert_refused, object};
use crate::invocation::rust_opt;

const MODULE: &str = "
    @count = global i32 0
    @step = constant i32 3
    define internal i32 @next(i32 %n) noinline {
      %sum = add i32 %n, 1
      ret i32 %sum
    }
    define void @tick() {
      %old = load i32, ptr @count
      %new = call i32 @next(i32 %old)
      store i32 %new, ptr @count
      ret void
    }";

#[test]
fn llcs_options_give_the_same_code() {
    let usual = object(MODULE, "--target=aarch64");
    for options in [
        "-mtriple=aarch64 -mcpu=neoverse-v2 -mattr=+i8mm -O3",
        "-march=aarch64 -O0 -relocation-model=pic",
        "-march=arm64 -mtriple=x86_64-linux-gnu -O=2 -relocation-model=static -code-model=small",
        "--target=cortex-a76",
    ] {
        let command = rust_opt("-filetype=obj").args(options);
        assert_eq!(command.stdin(MODULE).bytes(), usual, "{options}");
    }
    let listing = rust_opt("--target=ppc64le --emit=asm").stdin(MODULE).text();
    for options in ["-march=ppc64le", "-mcpu=pwr10 -filetype=asm"] {
        assert_eq!(rust_opt(options).stdin(MODULE).text(), listing, "{options}");
    }
}

#[test]
fn an_option_that_cannot_be_honoured_says_so() {
    for (options, reason) in [
        (
            "-relocation-model=ropi",
            "cannot honour -relocation-model=ropi",
        ),
        ("-code-model=large", "cannot honour -code-model=large"),
        ("-float-abi=soft", "cannot honour -float-abi=soft"),
        ("-frame-pointer=all", "cannot honour -frame-pointer=all"),
        ("-O4", "cannot honour -O4"),
        ("-filetype=null", "cannot honour -filetype=null"),
        ("-filetype=asm", "contradicts --emit=obj"),
        ("-march=riscv64", "no target for 'riscv64'"),
        (
            "-march=ppc64le --target=aarch64",
            "contradicts --target=aarch64",
        ),
        ("-mcpu=generic", "add -mtriple"),
        (
            "--target=gfx1100 -mattr=+wavefrontsize64",
            "+wavefrontsize64",
        ),
    ] {
        assert_refused(MODULE, options, reason);
    }
}

#[test]
fn each_symbol_can_have_its_own_section() {
    let bytes = object(
        MODULE,
        "--target=aarch64 --function-sections --data-sections",
    );
    let file = object::File::parse(&bytes[..]).unwrap();
    for name in [".text.next", ".text.tick", ".bss.count", ".rodata.step"] {
        assert!(file.section_by_name(name).is_some(), "{name}");
    }
    let tick = file.section_by_name(".text.tick").unwrap();
    let is_call = |flags| {
        flags
            == object::RelocationFlags::Elf {
                r_type: object::elf::R_AARCH64_CALL26,
            }
    };
    assert!(
        tick.relocations()
            .any(|(_, relocation)| is_call(relocation.flags()))
    );
}

#[test]
fn a_module_for_another_kind_of_machine_is_refused() {
    for (module, reason) in [
        (
            "module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {}",
            "`index`",
        ),
        ("target datalayout = \"e-p:32:32\"", "pointers"),
        ("target datalayout = \"E-m:e\"", "big-endian"),
        (
            "define float @f() { ret float f0x3727C5AC }",
            "reads the IR of LLVM 22",
        ),
        (
            "target triple = \"aarch64-linux-android24\"
             @own = thread_local global i32 0
             define ptr @f() { ret ptr @own }",
            "API level 29",
        ),
    ] {
        assert_refused(module, "--target=aarch64", reason);
    }
}
