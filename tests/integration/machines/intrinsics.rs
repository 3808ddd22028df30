//! The CPUs' own intrinsics give what LLVM's code for them gives, on any processor.

use std::os::unix::process::ExitStatusExt;

use super::{
    ARM, SIGILL, X86, assembly, assert_refused, has, object, run_linked, run_on, through_clang,
};
use crate::invocation::{rust_opt, upstream};

#[track_caller]
fn printed(target: &str, processor: &str, object: &[u8]) -> String {
    let output = run_on(target, Some(processor), object, &[]);
    assert!(output.status.success(), "on {processor}: {}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

fn through_llc(module: &str) -> Vec<u8> {
    let llc = upstream("llc", "-O1 -filetype=obj -relocation-model=pic");
    llc.stdin(module).bytes()
}

#[track_caller]
fn assert_same_lines(ours: &str, theirs: &str) {
    let pairs = ours.lines().zip(theirs.lines());
    let wrong: Vec<_> = pairs.filter(|(ours, theirs)| ours != theirs).collect();
    assert!(wrong.is_empty() && ours.len() == theirs.len(), "{wrong:#?}");
}

#[test]
fn neon() {
    let module = through_clang("neon.c", ARM);
    let wanted = printed("aarch64", "cortex-a53", &through_llc(&module));
    assert_same_lines(
        &printed("aarch64", "cortex-a53", &object(&module, "")),
        &wanted,
    );
}

#[test]
fn x86() {
    let module = through_clang("x86.c", X86);
    let [wanted, ours] = [through_llc(&module), object(&module, "")]
        .map(|object| String::from_utf8(run_on("x86_64", None, &object, &[]).stdout).unwrap());
    assert!(wanted.lines().count() > 100);
    assert_same_lines(&ours, &wanted);
}

#[test]
fn dot_products_run_with_and_without_their_features() {
    for (feature, mnemonics, [old, new]) in [
        ("dotprod", &["sdot", "udot"][..], ["a64fx", "cortex-a76"]),
        (
            "i8mm",
            &["usdot", "smmla", "ummla", "usmmla"],
            ["neoverse-n1", "max"],
        ),
        ("bf16", &["bfdot", "bfmmla"], ["neoverse-n1", "max"]),
    ] {
        let options = format!("{ARM} -march=armv8-a+{feature} -D{feature}");
        let module = through_clang("dots.c", &options);
        let wanted = printed("aarch64", new, &through_llc(&module));
        let listing = assembly(&module, "");
        assert!(
            mnemonics.iter().all(|mnemonic| has(&listing, mnemonic)),
            "{listing}"
        );
        let with = object(&module, "");
        assert_same_lines(&printed("aarch64", new, &with), &wanted);
        assert_eq!(
            run_on("aarch64", Some(old), &with, &[]).status.signal(),
            Some(SIGILL)
        );
        for processor in ["cortex-a53", old] {
            let without = object(&module, &format!("-mcpu={processor}"));
            assert_same_lines(&printed("aarch64", processor, &without), &wanted);
        }
    }
}

/// LLVM's build of the contractions is plain arithmetic, and the driver prints what they give.
#[test]
fn contractions_use_the_products_that_the_processor_has() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/run/input/dot-products.mlir"
    );
    let kernels = std::fs::read_to_string(path).unwrap();
    let listing = assembly(&kernels, "-mcpu=neoverse-v2");
    for mnemonic in ["sdot", "udot", "usdot", "smmla", "usmmla"] {
        assert!(has(&listing, mnemonic), "{mnemonic}");
    }
    let listing = assembly(&kernels, "-mcpu=neoverse-n1");
    assert!(has(&listing, "sdot") && !has(&listing, "smmla"));

    let plain = rust_opt("--emit=llvm --target=aarch64").arg(path).text();
    let driver = through_llc(&through_clang("contractions.c", ARM));
    let printed = |processor, kernels: &[u8]| {
        let output = run_linked("aarch64", Some(processor), &[&driver, kernels], &[]);
        assert!(output.status.success() && !output.stdout.is_empty());
        String::from_utf8(output.stdout).unwrap()
    };
    let wanted = printed("max", &through_llc(&plain));
    for (ours, qemus) in [("neoverse-v2", "max"), ("cortex-a76", "cortex-a76")] {
        let object = object(&kernels, &format!("-mcpu={ours}"));
        assert_same_lines(&printed(qemus, &object), &wanted);
    }
}

#[test]
fn the_arm_neon_dialect_is_selected() {
    let module = "
    func.func @f(%c: vector<4xi32>, %a: vector<16xi8>, %b: vector<16xi8>) -> vector<4xi32> {
      %d = arm_neon.intr.sdot %c, %a, %b : vector<16xi8>, vector<16xi8> to vector<4xi32>
      %e = arm_neon.intr.usmmla %d, %a, %b : vector<16xi8> to vector<4xi32>
      return %e : vector<4xi32>
    }
    func.func @g(%c: vector<4xf32>, %a: vector<8xbf16>, %b: vector<8xbf16>) -> vector<4xf32> {
      %d = arm_neon.intr.bfmmla %c, %a, %b : vector<8xbf16> to vector<4xf32>
      return %d : vector<4xf32>
    }
    func.func @h(%a: vector<8xi8>, %b: vector<8xi8>) -> vector<8xi16> {
      %d = arm_neon.intr.smull %a, %b : vector<8xi8> to vector<8xi16>
      return %d : vector<8xi16>
    }";
    let listing = assembly(module, "-mcpu=neoverse-v2");
    let code = listing
        .lines()
        .filter(|line| line.starts_with('\t') && !line.starts_with("\t."));
    let mnemonics: Vec<_> = code
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert_eq!(
        mnemonics,
        ["sdot", "usmmla", "ret", "bfmmla", "ret", "smull", "ret"]
    );
    assert!(!has(&assembly(module, "--target=aarch64"), "sdot"));
}

#[test]
fn other_intrinsics_and_other_types_are_refused() {
    for (name, operands, types) in [
        ("aarch64.neon.frecpe", "%f", "vector<4xf32>"),
        (
            "aarch64.neon.fmax",
            "%i, %i",
            "vector<4xi32>, vector<4xi32>",
        ),
        (
            "aarch64.neon.smax",
            "%f, %f",
            "vector<4xf32>, vector<4xf32>",
        ),
        ("aarch64.neon.sdot", "%f", "vector<4xf32>"),
        ("x86.sse.max.ps", "%f, %i", "vector<4xf32>, vector<4xi32>"),
    ] {
        let module = format!(
            "llvm.func @f(%f: vector<4xf32>, %i: vector<4xi32>) -> vector<4xf32> {{
               %r = llvm.call_intrinsic \"llvm.{name}\"({operands}) : ({types}) -> vector<4xf32>
               llvm.return %r : vector<4xf32>
             }}"
        );
        assert_refused(&module, "--target=aarch64", name);
    }
}
