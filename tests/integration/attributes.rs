//! Each of LLVM's attributes, flags and kinds of metadata is honoured, dropped or refused.

use std::{env, fs, path::Path};

use bench::tool;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, elf};
use regex::Regex;
use rust_opt::internal::attribute_manual;

use crate::invocation::{Invocation, rust_opt};

fn compile(source: &str) -> Invocation {
    rust_opt("--target=aarch64 --emit=obj").stdin(source)
}

#[test]
fn the_manual_is_current() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/llvm-attributes.md");
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&page, attribute_manual()).unwrap();
    }
    let is_current = fs::read_to_string(page).unwrap() == attribute_manual();
    assert!(is_current, "`make snapshots` rewrites the page");
}

#[test]
fn each_of_llvms_keywords_has_a_row() {
    let manual = attribute_manual();
    let is_listed = |title: &str, name: &str| {
        let mut sections = manual.split("\n## ");
        let section = sections.find(|each| each.starts_with(title)).unwrap();
        let mut names = section.lines().filter_map(|row| row.split(" | ").next());
        names.any(|names| names.contains(&format!("`{name}`")))
    };
    let header = |name| fs::read_to_string(tool::llvm("../include/llvm/IR").join(name)).unwrap();
    let mut wanted = Vec::new();
    let attributes = header("Attributes.td");
    let record = Regex::new(r#"Attr<"([^"]+)"([^>]*)>"#).unwrap();
    for (_, [name, places]) in record.captures_iter(&attributes).map(|c| c.extract()) {
        let is_on_values = places.contains("ParamAttr") || places.contains("RetAttr");
        wanted.extend(is_on_values.then_some(("Parameters", name)));
        wanted.extend(
            (places.contains("FnAttr") || places.is_empty()).then_some(("Functions", name)),
        );
    }
    // That pattern also finds a rule for inlining.
    wanted.retain(|&(_, name)| name != "isEqual");
    let kinds = header("FixedMetadataKinds.def");
    let kind = Regex::new(r#"KIND\(MD_\w+,\s*"([^"]+)""#).unwrap();
    wanted.extend(
        kind.captures_iter(&kinds)
            .map(|c| ("Metadata", c.extract::<1>().1[0])),
    );
    assert!(wanted.len() > 150, "{}", wanted.len());
    wanted.retain(|(title, name)| !is_listed(title, name));
    assert!(wanted.is_empty(), "{wanted:?}");
}

/// A module, and the name that the error must give.
const REFUSED: &[(&str, &str)] = &[
    ("define void @f() naked { unreachable }", "`naked`"),
    (
        r#"define void @f() "patchable-function-entry"="2" { ret void }"#,
        "`patchable-function-entry`",
    ),
    (
        r#"define void @f() "instrument-function-entry"="mcount" { ret void }"#,
        "`instrument-function-entry`",
    ),
    (
        r#"declare void @g() "aarch64_pstate_sm_enabled"
           define void @f() { call void @g() ret void }"#,
        "`aarch64_pstate_sm_enabled`",
    ),
    (
        r#"define void @f(ptr %g) { call void %g() "aarch64_state_to_come" ret void }"#,
        "`aarch64_state_to_come`",
    ),
    (
        r#"define void @f() { call void @llvm.trap() "trap-func-name"="stop" ret void }"#,
        "`trap-func-name`",
    ),
    ("define void @f() prologue i32 0 { ret void }", "`prologue`"),
    (r#"@g = global i8 0, partition "other""#, "`partition`"),
    ("@g = global i8 0, sanitize_memtag", "`sanitize_memtag`"),
    (
        "$g = comdat largest\n@g = global i8 0, comdat",
        "`comdat largest`",
    ),
    (
        "@g = external global i8, !absolute_symbol !{i64 0, i64 256}",
        "`!absolute_symbol`",
    ),
    (
        "define void @f(ptr %p) { store i8 0, ptr %p, !pcsections !{!\"s\"} ret void }",
        "`!pcsections`",
    ),
    (
        "; Flags.\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"target-abi\", !\"aapcs-soft\"}",
        "the module flag `target-abi`",
    ),
    (
        r#"llvm.func @f() attributes {passthrough = ["naked"]} { llvm.return }"#,
        "`naked`",
    ),
    (
        "llvm.func @f() attributes {arm_new_za} { llvm.return }",
        "`aarch64_new_za`",
    ),
    (
        "llvm.func @f(%x: i8 {llvm.zero_ext}) { llvm.return }",
        "`llvm.zero_ext`",
    ),
    (
        r#"llvm.module_flags [#llvm.mlir.module_flag<error, "kcfi", 1 : i32>]"#,
        "`kcfi`",
    ),
];

#[test]
fn what_would_change_the_meaning_is_refused_even_after_a_stay_in_mlir() {
    for (source, name) in REFUSED {
        for source in [source.to_string(), rust_opt("").stdin(source).text()] {
            let message = compile(&source).error();
            let first_line = message.lines().next().unwrap();
            assert!(first_line.contains(name), "{source}\n{message}");
        }
    }
}

#[test]
fn what_is_harmless_is_taken_in_silence() {
    let source = r#"
        declare void @declared() naked
        declare void @unused() "aarch64_new_za"
        define void @f(ptr "front-end"="1" %p) "front-end" "patchable-function-entry"="0" cold {
          call void @declared() "front-end"
          store i8 0, ptr %p, !front.end !0
          ret void
        }
        !llvm.module.flags = !{!0, !1}
        !0 = !{i32 1, !"front-end", !{}}
        !1 = !{i32 1, !"target-abi", !"aapcs"}"#;
    let output = compile(source).output();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
}

#[test]
fn llvm_ir_keeps_the_hints_that_the_back_end_reads() {
    let source = "define void @f(ptr %p) {
          br label %loop
        loop:
          %more = load i1, ptr %p, !alias.scope !0, !noalias !0
          br i1 %more, label %loop, label %done, !prof !3, !llvm.loop !4
        done:
          ret void
        }
        !0 = !{!1}
        !1 = distinct !{!1, !2}
        !2 = distinct !{!2}
        !3 = !{!\"branch_weights\", i32 100, i32 1}
        !4 = distinct !{!4, !{!\"llvm.loop.unroll.disable\"}}";
    let ir = rust_opt("--emit=llvm").stdin(source).text();
    for hint in [
        "!alias.scope",
        "!noalias",
        "branch_weights",
        "unroll.disable",
    ] {
        assert!(ir.contains(hint), "{hint}: {ir}");
    }
}

#[test]
fn llvm_ir_keeps_what_mlir_has_no_place_for() {
    let source = r#"
        @level = externally_initialized constant i32 1, partition "other"
        define void @f(ptr %g) prologue i8 7 { call void %g() returns_twice ret void }"#;
    let text = rust_opt("--emit=llvm").stdin(source).text();
    let kept = [
        "externally_initialized",
        "partition \"other\"",
        "prologue i8 7",
        "returns_twice",
    ];
    assert!(kept.iter().all(|piece| text.contains(piece)), "{text}");
    let tied = "@a = global i8 0\n@b = global i8 0, !associated !{ptr @a}";
    let message = rust_opt("--emit=llvm").stdin(tied).error();
    assert!(message.contains("`associated` cannot pass"), "{message}");
}

#[test]
fn sections_get_their_names_and_types() {
    let source = r#"
        @note = constant i32 1, section ".note.mine"
        @early = global ptr null, section ".preinit_array"
        @no_table = global i32 1, section "my.init_array"
        @no_bss = global i32 0, section ".bsspace"
        @zeros = global i32 0 #0
        @number = global i32 1 #0
        @fixed = constant i32 1 #0
        @address = constant ptr @zeros #0
        @annotation = private constant i8 1, section "llvm.metadata"
        attributes #0 = {"bss-section"="b" "data-section"="d" "rodata-section"="r" "relro-section"="a"}"#;
    let bytes = compile(source).bytes();
    let file = object::File::parse(&*bytes).unwrap();
    for (symbol, name, kind) in [
        ("note", ".note.mine", SectionKind::Note),
        (
            "early",
            ".preinit_array",
            SectionKind::Elf(elf::SHT_PREINIT_ARRAY),
        ),
        ("no_table", "my.init_array", SectionKind::Data),
        ("no_bss", ".bsspace", SectionKind::Data),
        ("zeros", "b", SectionKind::UninitializedData),
        ("number", "d", SectionKind::Data),
        ("fixed", "r", SectionKind::ReadOnlyData),
        ("address", "a", SectionKind::Data),
    ] {
        let index = file
            .symbol_by_name(symbol)
            .unwrap()
            .section_index()
            .unwrap();
        let section = file.section_by_index(index).unwrap();
        assert_eq!((section.name().unwrap(), section.kind()), (name, kind));
    }
    assert!(file.section_by_name("llvm.metadata").is_none());
}

#[test]
fn a_gpu_refuses_a_misaligned_atomic() {
    let source =
        "define i64 @f(ptr %p) { %v = load atomic i64, ptr %p acquire, align 4 ret i64 %v }";
    let message = rust_opt("--target=gfx942 --emit=obj").stdin(source).error();
    assert!(message.contains("aligned to its size"), "{message}");
}
