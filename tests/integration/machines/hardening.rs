//! A module that asks for a protection gets it, or is refused.

use std::os::unix::process::ExitStatusExt;

use bench::machine::Machine;

use super::{ARM, X86, assembly, assert_refused, has, object, run_on, through_clang};
use crate::invocation::upstream;

const SIGABRT: i32 = 6;

/// Compiles `hardening.c` with clang's `options`, and runs it once for each experiment.
fn on_each_cpu(options: &str, experiments: &[&str], judge: impl Fn(&str, std::process::Output)) {
    for machine in Machine::all() {
        let identity = machine.target.identity();
        let module = through_clang(
            "hardening.c",
            &format!("{} {options}", clang_target(identity)),
        );
        let object = object(&module, "");
        for experiment in experiments {
            let output = run_on(identity.name, None, &object, &[experiment]);
            judge(&format!("{experiment} on {}", identity.name), output);
        }
    }
}

fn clang_target(identity: &lowering::Identity) -> String {
    let option = if identity.name == "x86_64" {
        "-march"
    } else {
        "-mcpu"
    };
    format!("--target={} {option}={}", identity.triple, identity.cpu)
}

#[test]
fn a_stack_protector_notices_an_overrun() {
    let overruns = ["overrun-array", "overrun-dynamic"];
    on_each_cpu("-fstack-protector-strong", &overruns, |what, output| {
        assert_eq!(output.status.signal(), Some(SIGABRT), "{what}");
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains("stack smashing"), "{what}: {message}");
    });
}

#[test]
fn a_large_frame_cannot_step_over_a_guard_page() {
    for (options, status) in [("-fstack-clash-protection", 0), ("", 1)] {
        on_each_cpu(options, &["deep-array", "deep-dynamic"], |what, output| {
            assert_eq!(output.status.code(), Some(status), "{what} {options}");
        });
    }
}

#[test]
fn protected_code_still_works() {
    let all =
        "-fstack-protector-all -fstack-clash-protection -fno-omit-frame-pointer -mno-red-zone";
    on_each_cpu(all, &["ordinary"], |what, output| {
        assert_eq!(output.status.code(), Some(0), "{what}");
    });
}

#[test]
fn only_a_frame_with_memory_is_guarded_unless_all_are() {
    for (attribute, is_guarded) in [("sspstrong", false), ("sspreq", true)] {
        let module = format!("define void @f() {attribute} {{ ret void }}");
        let listing = assembly(&module, "--target=aarch64");
        assert_eq!(listing.contains("__stack_chk_fail"), is_guarded);
    }
}

#[test]
fn an_inlined_array_keeps_its_guard() {
    let module = "
        declare void @fill(ptr)
        define internal void @inner() sspstrong alwaysinline {
          %bytes = alloca [16 x i8]
          call void @fill(ptr %bytes)
          ret void
        }
        define void @outer() {
          call void @inner()
          ret void
        }";
    let listing = assembly(module, "--target=aarch64");
    assert!(
        listing.contains("__stack_chk_fail") && !listing.contains("inner"),
        "{listing}"
    );
}

#[test]
fn a_frame_pointer_is_set_up_where_it_is_asked_for() {
    for (kind, count) in [("none", 0), ("non-leaf", 1), ("all", 2)] {
        let module = format!(
            "declare void @other()
             define i32 @caller() #0 {{ call void @other() ret i32 1 }}
             define void @leaf() #0 {{ ret void }}
             attributes #0 = {{ \"frame-pointer\"=\"{kind}\" }}"
        );
        for (target, set_up) in [
            ("aarch64", "mov x29, sp"),
            ("ppc64le", "mr %r31, %r1"),
            ("x86_64", "movq %rsp, %rbp"),
        ] {
            let listing = assembly(&module, &format!("--target={target}"));
            assert_eq!(listing.matches(set_up).count(), count, "{listing}");
        }
    }
}

#[test]
fn noredzone_keeps_the_frame_above_the_stack_pointer() {
    for (attribute, is_below) in [("noredzone", false), ("", true)] {
        let module = format!(
            "define void @leaf(i64 %x) {attribute} {{
               %slot = alloca i64
               store volatile i64 %x, ptr %slot
               ret void
             }}"
        );
        for (target, mnemonic) in [("ppc64le", "	std "), ("x86_64", "	movq ")] {
            let listing = assembly(&module, &format!("--target={target}"));
            let store = listing.lines().find(|line| line.starts_with(mnemonic));
            assert_eq!(store.unwrap().contains('-'), is_below, "{listing}");
        }
    }
}

fn notes(object: &[u8]) -> String {
    upstream("llvm-readelf", "--notes -").stdin(object).text()
}

#[test]
fn branches_are_protected_and_a_note_says_so() {
    let module = through_clang(
        "hardening.c",
        &format!("{ARM} -mbranch-protection=standard"),
    );
    let (listing, protected) = (assembly(&module, ""), object(&module, ""));
    for mnemonic in [
        "paciasp",
        "autiasp",
        "bti c",
        "bti j",
        ".cfi_negate_ra_state",
    ] {
        assert!(has(&listing, mnemonic), "{mnemonic}");
    }
    assert!(notes(&protected).contains("aarch64 feature: BTI, PAC, GCS"));
    let assembled = upstream("llvm-mc", "-triple=aarch64-linux-gnu -filetype=obj").stdin(listing);
    assert_eq!(notes(&assembled.bytes()), notes(&protected));
    for processor in ["max", "cortex-a53"] {
        let output = run_on("aarch64", Some(processor), &protected, &["ordinary"]);
        assert!(output.status.success(), "{processor}");
    }
    let mixed = "define void @f() \"branch-target-enforcement\" { ret void }
                 define void @g() { ret void }";
    assert!(!notes(&object(mixed, "--target=aarch64")).contains("BTI"));
}

#[test]
fn x86_marks_each_place_that_an_indirect_branch_reaches() {
    let options =
        format!("{X86} -fcf-protection=full -fstack-protector-all -fstack-clash-protection");
    let module = through_clang("hardening.c", &options);
    let (listing, protected) = (assembly(&module, ""), object(&module, ""));
    assert!(notes(&protected).contains("x86 feature: IBT, SHSTK"));
    assert!(
        run_on("x86_64", None, &protected, &["ordinary"])
            .status
            .success()
    );
    let lines = listing.lines().map(str::trim);
    let code: Vec<_> = lines
        .clone()
        .filter(|line| !line.starts_with('.') || line.ends_with(':'))
        .collect();
    let entries = lines.filter_map(|line| line.strip_prefix(".long")?.split('-').next());
    let mut places: Vec<_> = entries.map(|label| format!("{}:", label.trim())).collect();
    assert!(places.len() > 3, "{listing}");
    places.extend(["main:".into(), "callq _setjmp".into()]);
    for place in places {
        let at = code.iter().position(|line| line.starts_with(&place));
        assert_eq!(code[at.expect(&place) + 1], "endbr64", "{place}");
    }
}

/// The C library here has no landing pads, so the processor checks only a program without it.
#[test]
fn a_processor_that_checks_landing_pads_accepts_ours() {
    let options = format!("{ARM} -mbranch-protection=standard");
    let module = through_clang("landing_pads.c", &options);
    let folder = tempfile::tempdir().unwrap();
    let [input, program] = ["input.o", "program"].map(|name| folder.path().join(name));
    let machine = lowering::target_named("aarch64")
        .and_then(Machine::of)
        .unwrap();
    let run = |listing: &str| {
        let assembler = upstream("llvm-mc", "-triple=aarch64-linux-gnu -filetype=obj -o");
        let exit = ".text\n.globl leave\nleave: mov x8, 93\nsvc 0\n";
        assembler
            .arg(&input)
            .stdin(format!("{listing}{exit}"))
            .bytes();
        upstream("ld.lld", "-o").arg(&program).arg(&input).bytes();
        let mut qemu = machine.qemu();
        qemu.args(["-cpu", "max"])
            .arg(&program)
            .output()
            .unwrap()
            .status
    };
    let listing = assembly(&module, "");
    assert_eq!(run(&listing).code(), Some(42));
    for pad in ["bti c", "bti j"] {
        assert_eq!(
            run(&listing.replace(pad, "nop")).signal(),
            Some(super::SIGILL)
        );
    }
}

#[test]
fn other_protections_and_conventions_are_refused() {
    for (request, reason) in [
        ("-mbranch-protection=pac-ret+b-key", "key"),
        ("-mbranch-protection=pac-ret+pc", "pauth-lr"),
        ("-fzero-call-used-regs=all", "zero-call-used-regs"),
        ("-mspeculative-load-hardening", "speculative_load_hardening"),
        (
            "-fsanitize=shadow-call-stack -ffixed-x18",
            "shadowcallstack",
        ),
        (
            "-mstack-protector-guard=sysreg -mstack-protector-guard-reg=sp_el0 -mstack-protector-guard-offset=0",
            "stack-protector-guard",
        ),
        ("-mno-implicit-float", "noimplicitfloat"),
    ] {
        assert_refused(
            &through_clang("plain.c", &format!("{ARM} {request}")),
            "",
            reason,
        );
    }
    for (rest, target, reason) in [
        ("(ptr swiftself %p)", "aarch64", "swiftself"),
        (
            "() \"use-soft-float\"=\"true\"",
            "ppc64le",
            "use-soft-float",
        ),
        (
            "() \"sign-return-address\"=\"all\"",
            "ppc64le",
            "no signed return",
        ),
        ("() sspreq", "gfx1100", "no stack protector"),
        (
            "() sspreq",
            "x86_64 -mtriple=x86_64-unknown-freebsd",
            "but Linux",
        ),
        (
            "() sspreq",
            "ppc64le -mtriple=ppc64le-none-elf",
            "but Linux",
        ),
        ("()", "x86_64 -mattr=-x87", "`-x87`"),
    ] {
        let module = format!("define void @f{rest} {{ ret void }}");
        assert_refused(&module, &format!("--target={target}"), reason);
    }
}
