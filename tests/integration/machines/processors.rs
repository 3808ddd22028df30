//! Code uses what the machine was said to have, and nothing that it was said to lack or reserve.

use std::{fmt::Write, os::unix::process::ExitStatusExt};

use bench::machine::Machine;

use super::{ARM, SIGILL, X86, assembly, assert_refused, has, object, run_on, through_clang};

fn function(triple: &str, attributes: &str) -> String {
    format!(
        "target triple = \"{triple}\"
         define i32 @count(ptr %p) {attributes} {{
           %old = atomicrmw add ptr %p, i32 1 monotonic
           ret i32 %old
         }}"
    )
}

/// The program checks itself. With the feature it must trap on a processor that lacks that.
#[track_caller]
fn check_feature(module: &str, feature: &str, mnemonics: &[&str], [old, new]: [&str; 2]) {
    let [without, with] = ["-", "+"].map(|sign| format!("-mcpu=generic -mattr={sign}{feature}"));
    let listing = assembly(module, &with);
    for mnemonic in mnemonics {
        assert!(has(&listing, mnemonic), "no {mnemonic} in {listing}");
    }
    let [without, with] = [without, with].map(|options| object(module, &options));
    for (processor, object) in [(old, &without), (new, &with)] {
        let output = run_on("aarch64", Some(processor), object, &[]);
        assert_eq!(output.status.code(), Some(0), "{feature} on {processor}");
    }
    let trapped = run_on("aarch64", Some(old), &with, &[]).status;
    assert_eq!(trapped.signal(), Some(SIGILL), "{feature} on {old}");
}

#[test]
fn atomics_run_with_and_without_lse() {
    let module = through_clang("atomics.c", ARM);
    let mnemonics = ["ldadd", "swp", "cas", "ldumax"];
    check_feature(&module, "lse", &mnemonics, ["cortex-a53", "neoverse-n1"]);
    let own = run_on("aarch64", Some("cortex-a53"), &object(&module, ""), &[]);
    assert!(own.status.success());
}

#[test]
fn halves_run_with_and_without_fp16() {
    let options = format!("{ARM} -march=armv8-a+fp16 -ffp-contract=off");
    let module = through_clang("halves.c", &options);
    let processors = ["cortex-a72", "neoverse-n1"];
    check_feature(&module, "fullfp16", &["fadd h", "fmul v"], processors);
}

#[test]
fn the_command_line_outranks_the_module() {
    let (old, new) = ("\"target-cpu\"=\"cortex-a53\"", "\"target-cpu\"=\"grace\"");
    for (attributes, options, has_lse) in [
        ("", "", false),
        ("", "-mtriple=aarch64", false),
        ("", "--target=aarch64", true),
        ("", "-mattr=+v8.1a", true),
        ("", "--target=aarch64 -mattr=-lse", false),
        ("", "--target=aarch64 -mcpu=cortex-a53", false),
        ("", "-mcpu=cortex-a53 -mattr=+crc -mattr=+lse,-sve", true),
        (old, "", false),
        (old, "--target=aarch64", true),
        (old, "-mcpu=apple-m1", true),
        (old, "-mattr=+lse", true),
        (new, "", true),
        (new, "-mtriple=aarch64-linux-gnu", true),
        (new, "-mcpu=generic", false),
        (new, "-mattr=-lse", false),
        (
            "\"target-features\"=\"+v8.2a,+from-a-later-llvm\"",
            "",
            true,
        ),
        ("\"target-features\"=\"+v8.2a,-lse\"", "", false),
        ("\"target-features\"=\"+lse\"", "-mcpu=cortex-a53", false),
    ] {
        let listing = assembly(&function("aarch64-linux-gnu", attributes), options);
        assert_eq!(has(&listing, "ldadd"), has_lse, "{attributes} {options}");
        assert_eq!(has(&listing, "ldxr"), !has_lse, "{attributes} {options}");
    }
}

#[test]
fn a_module_may_state_its_processor_once() {
    let module = r#"module attributes {llvm.target = #llvm.target<triple = "aarch64-linux-gnu",
                                        chip = "generic", features = <["+lse"]>>} {
      llvm.func @count(%p: !llvm.ptr, %n: i32) -> i32 {
        %old = llvm.atomicrmw add %p, %n monotonic : !llvm.ptr, i32
        llvm.return %old : i32
      }
    }"#;
    assert!(has(&assembly(module, ""), "ldadd"));
}

#[test]
fn a_function_with_more_features_is_not_inlined() {
    let callee = function(
        "aarch64-linux-gnu",
        "alwaysinline \"target-features\"=\"+lse\"",
    );
    for (features, is_called) in [("+neon", true), ("+v8.2a", false)] {
        let module = format!(
            "{callee}
             define void @caller(ptr %p) \"target-features\"=\"{features}\" {{
               call i32 @count(ptr %p)
               ret void
             }}"
        );
        let listing = assembly(&module, "");
        assert_eq!(has(&listing, "bl count"), is_called, "{listing}");
    }
}

/// A function that keeps more values than there are registers.
fn busy(triple: &str, attributes: &str) -> String {
    let mut body = String::new();
    (0..32).for_each(|n| writeln!(body, "%v{n} = load volatile i64, ptr %p").unwrap());
    (0..32).for_each(|n| writeln!(body, "store volatile i64 %v{n}, ptr %p").unwrap());
    format!("target triple = \"{triple}\"\ndefine void @f(ptr %p) {attributes} {{{body} ret void}}")
}

#[test]
fn reserved_registers_are_never_named() {
    let linux = "aarch64-linux-gnu";
    let reserving = "\"target-features\"=\"+reserve-x18,+reserve-x9,+reserve-x20\"";
    for (triple, attributes, options, reserved) in [
        (linux, reserving, "", &["x18", "x9", "x20"][..]),
        (linux, reserving, "--target=aarch64", &["x18", "x9", "x20"]),
        (linux, "", "-mattr=+reserve-x28", &["x28"]),
        (linux, "", "-mtriple=aarch64-linux-android", &["x18"]),
        ("aarch64-unknown-linux-android29", "", "", &["x18"]),
        ("aarch64-linux-android", "", "--target=aarch64", &["x18"]),
        ("aarch64-linux-android", "", "-mcpu=cortex-x1", &["x18"]),
        (linux, "", "", &[]),
    ] {
        let listing = assembly(&busy(triple, attributes), options);
        for register in ["x9", "x18", "x20", "x28"] {
            let is_named = listing.contains(register);
            assert_eq!(is_named, !reserved.contains(&register), "{listing}");
        }
    }
}

#[test]
fn a_multiply_add_keeps_away_from_a_load_on_request() {
    let module = "define i64 @f(ptr %p, i64 %a, i64 %b) {
      %c = load i64, ptr %p
      %product = mul i64 %a, %c
      %sum = add i64 %product, %b
      ret i64 %sum
    }";
    let listing = assembly(module, "--target=aarch64 -mattr=+fix-cortex-a53-835769");
    assert!(listing.contains("\tnop\n\tmadd"), "{listing}");
    assert!(!has(&assembly(module, "--target=aarch64"), "nop"));
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let power = "--target=powerpc64le-linux-gnu -mcpu=power9";
    for (machine, request, options, reason) in [
        (ARM, "-mgeneral-regs-only", "--target=aarch64", "neon"),
        (ARM, "-mstrict-align", "--target=aarch64", "+strict-align"),
        (ARM, "-mabi=aapcs-soft -march=armv8-a+nofp", "", "error"),
        (ARM, "-mharden-sls=all", "", "+harden-sls"),
        (ARM, "-ffixed-x1", "", "+reserve-x1"),
        (ARM, "-mexecute-only", "", "+execute-only"),
        (ARM, "-mtp=el1", "", "+tpidr-el1"),
        (ARM, "", "-mcpu=cortex-z9", "unknown processor 'cortex-z9'"),
        (
            ARM,
            "",
            "-mattr=+dotproduct",
            "unknown feature '+dotproduct'",
        ),
        (ARM, "", "-mattr=-neon", "needs neon"),
        (
            "--target=aarch64-linux-gnu_ilp32",
            "",
            "--target=aarch64",
            "gnu_ilp32",
        ),
        (power, "-mcpu=power8", "", "name it with --target"),
        (power, "", "-mcpu=pwr8", "isa-v30-instructions"),
        (power, "", "-mcpu=generic", "isa-v30-instructions"),
        (power, "-msoft-float", "--target=ppc64le", "soft-float"),
        (power, "-mno-vsx", "--target=ppc64le", "vsx"),
        ("--target=x86_64-linux-gnu", "", "", "name it with --target"),
        (X86, "", "-mcpu=ivybridge", "avx2"),
        (X86, "", "-mattr=-fma", "needs fma"),
        (X86, "-mno-sse", "--target=x86_64", "sse"),
        (X86, "-mretpoline", "", "+retpoline"),
        (X86, "-mx32", "--target=x86_64", "gnux32"),
        (power, "-mrop-protect", "", "+rop-protect"),
    ] {
        let module = through_clang("plain.c", &format!("{machine} {request}"));
        assert_refused(&module, options, reason);
    }
    let old = through_clang("plain.c", "--target=powerpc64le-linux-gnu -mcpu=power8");
    assert!(has(&assembly(&old, "--target=ppc64le"), "modsw"));
}

#[test]
fn native_is_this_machine() {
    let module = "define i32 @f(i32 %a) { ret i32 %a }";
    if Machine::all().any(|machine| machine.is_native()) {
        let usual = object(module, "--target=x86_64");
        for options in [
            "--target=native",
            "-mcpu=native",
            "-march=x86-64 -mcpu=native",
        ] {
            assert_eq!(object(module, options), usual, "{options}");
        }
        assert_refused(
            module,
            "-mtriple=ppc64le -mcpu=native",
            "another architecture",
        );
    }
}

#[test]
fn a_vector_that_avx512_passes_whole_is_refused() {
    for signature in [
        "void @f(<16 x float> %v) { ret void }",
        "void @f(<64 x i1> %v) { ret void }",
        "<8 x i64> @f() { ret <8 x i64> poison }",
    ] {
        let module = format!("define {signature}");
        assert_refused(&module, "--target=znver4", "512 bits");
        object(&module, "--target=znver4 -mattr=-avx512f");
    }
}

#[test]
fn triples_of_one_abi_name_one_target() {
    let usual = object(&function("aarch64-unknown-linux-gnu", ""), "");
    for triple in [
        "aarch64",
        "arm64-none-elf",
        "aarch64-unknown-unknown-eabi-elf",
        "aarch64--linux-gnueabihf",
        "aarch64-alpine-linux-musl",
        "aarch64-unknown-freebsd14.1",
    ] {
        assert_eq!(object(&function(triple, ""), ""), usual, "{triple}");
        object(&function(triple, ""), "--target=aarch64");
    }
    for triple in [
        "aarch64-linux-gnu_ilp32",
        "aarch64-linux-pauthtest",
        "aarch64-pc-windows-gnu",
        "arm64-apple-macosx14.0.0",
        "aarch64_be-linux-gnu",
    ] {
        assert_refused(&function(triple, ""), "", triple);
        assert_refused(&function(triple, ""), "--target=aarch64", triple);
    }
}
