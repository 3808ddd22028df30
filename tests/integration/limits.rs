//! Input that is very deep, very large or oddly named: it compiles, or is refused at once.

use std::{fs, path::Path};

use bench::machine::Machine;
use object::{Object, ObjectSymbol};

use crate::{
    invocation::{Invocation, RUST_OPT, rust_opt, upstream},
    plugin::mlir_opt,
    run::{assembler, compile},
};

const TO_OBJECT: &str = "--target=aarch64 --emit=obj";
const CODEGEN: &str =
    "--pass-pipeline=builtin.module(rust-codegen{target=aarch64 output=/dev/null})";

pub fn under_limits(source: &str) -> Invocation {
    limited(source).args(TO_OBJECT)
}

/// Runs with 1.5 GB of address space, and with CPU time enough only for a prompt answer.
fn limited(source: &str) -> Invocation {
    Invocation::new(Path::new("sh"), "-c")
        .arg(r#"ulimit -v 1500000; ulimit -t 10; exec "$@""#)
        .args("sh")
        .arg(RUST_OPT)
        .args("--mlir-disable-threading")
        .stdin(source)
}

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[test]
fn huge_things_are_refused_without_being_built() {
    let bytes = "[100000000000 x i8]";
    let in_function = |body: &str| format!("define void @f(ptr %p) {{\n{body}\nret void }}");
    let maps = ["i, k", "k, j", "i, j"].map(|map| format!("affine_map<(i, j, k) -> ({map})>"));
    let cases = [
        (
            format!("@g = constant {bytes} zeroinitializer"),
            "initialized bytes",
        ),
        (
            format!("@g = global {{i8, {bytes}}} {{i8 1, {bytes} zeroinitializer}}"),
            "initialized bytes",
        ),
        (
            format!("@g = global {{{bytes}, ptr}} {{{bytes} zeroinitializer, ptr @g}}"),
            "initialized bytes",
        ),
        (
            repeated(4, |i| format!("@g{i} = global i8 1, align 1073741824")),
            "padding",
        ),
        (
            "memref.global @g : memref<2000000000xi8> = dense<1>".into(),
            "not enough memory",
        ),
        (
            in_function("%a = alloca [3000000000 x i8]\nstore ptr %a, ptr %p"),
            "smaller than 2 GiB",
        ),
        (
            in_function("call void %p(ptr byval([3000000000 x i8]) %p)"),
            "smaller than 2 GiB",
        ),
        (
            in_function("store <1000000000 x i8> zeroinitializer, ptr %p"),
            "4096 lanes",
        ),
        (
            in_function("store [1000000000 x i8] zeroinitializer, ptr %p"),
            "65536 scalars",
        ),
        (in_function("store i8000000 1, ptr %p"), "at most 4096 bits"),
        (
            format!(
                "!v = vector<256x256xf32>
                 func.func @f(%a: !v) -> !v {{
                   %r = vector.contract {{indexing_maps = [{}],
                     iterator_types = [\"parallel\", \"parallel\", \"reduction\"]}}
                     %a, %a, %a : !v, !v into !v
                   return %r : !v
                 }}",
                maps.join(", ")
            ),
            "tile it",
        ),
    ];
    for (source, reason) in cases {
        let message = under_limits(&source).error();
        assert!(message.contains(reason), "{source}\n{message}");
        assert_eq!(message.matches("error:").count(), 1, "{message}");
    }
}

#[test]
fn huge_zeros_take_no_room_and_stay_zeros() {
    let source = "@g = global [1000000000 x {i8, ptr}] zeroinitializer";
    let bytes = under_limits(source).bytes();
    let file = object::File::parse(&*bytes).unwrap();
    assert_eq!(file.symbol_by_name("g").unwrap().size(), 16_000_000_000);
    let nested = "@g = global { i8, [2000000 x i8] } { i8 1, [2000000 x i8] zeroinitializer }";
    let text = rust_opt("--emit=llvm").stdin(nested).text();
    assert!(text.contains(nested), "{text}");
}

#[test]
fn deep_regions_in_bytecode_are_refused_in_a_host_too() {
    // The tool limits brackets in text, so stock `mlir-opt` writes the bytecode.
    let nested = |depth| {
        let body = "scf.if %c {".repeat(depth) + "func.call @g() : () -> ()" + &"}".repeat(depth);
        let text = format!("func.func private @g()\nfunc.func @f(%c: i1) {{ {body} return }}");
        mlir_opt("--emit-bytecode").stdin(text).bytes()
    };
    let (within, beyond) = (nested(990), nested(1100));
    for tool in [rust_opt, mlir_opt] {
        tool("").arg(CODEGEN).stdin(&within).bytes();
        let message = tool("").arg(CODEGEN).stdin(&beyond).error();
        assert!(message.contains("regions nest more than 1000 deep"));
    }
}

#[test]
fn aliases_nest_types_and_locations_without_brackets() {
    let types = repeated(5000, |i| format!("!t{} = !llvm.struct<(!t{i})>", i + 1));
    let types = format!("!t0 = i8\n{types}llvm.func @f(%x: !t5000) {{ llvm.return }}");
    for tool in [rust_opt, mlir_opt] {
        let message = tool("").arg(CODEGEN).stdin(&types).error();
        assert!(message.contains("types may nest at most 256 deep"));
    }
    // Written out, this location has 2^60 parts.
    let doubled = repeated(60, |i| {
        format!("#l{} = loc(callsite(#l{i} at #l{i}))", i + 1)
    });
    let source =
        format!("#l0 = loc(\"a.py\":3:4)\n{doubled}llvm.func @f() {{ llvm.return loc(#l60) }}");
    under_limits(&source).args("-g").bytes();
    let refused = source
        .replace("@f()", "@f(%x: f128)")
        .replace(" }", " } loc(#l60)");
    assert!(
        under_limits(&refused)
            .error()
            .starts_with("a.py:3:4: error")
    );
}

#[test]
fn constant_expressions_nest_up_to_the_limit() {
    let nested = |depth| {
        let (open, close) = (
            "getelementptr(i8, ptr ".repeat(depth),
            ", i64 1)".repeat(depth),
        );
        format!("@g = global ptr {open}@g{close}")
    };
    let assembly = rust_opt("--target=aarch64 --emit=asm").stdin(nested(990));
    assert!(assembly.text().contains(".quad g+990"));
    assert!(
        under_limits(&nested(20_000))
            .error()
            .contains("nest more than 1000")
    );
}

#[test]
fn an_overflow_on_a_worker_thread_is_an_error() {
    // Two functions are verified in parallel, on stacks as small as this limit makes them.
    let types = repeated(20_000, |i| format!("!t{} = !llvm.struct<(!t{i})>", i + 1));
    let functions = repeated(8, |i| {
        format!("llvm.func @f{i}() {{ llvm.mlir.undef : !t20000 llvm.return }}")
    });
    let output = Invocation::new(Path::new("sh"), "-c")
        .arg(r#"ulimit -s 256; exec "$@""#)
        .args("sh")
        .arg(RUST_OPT)
        .args(TO_OBJECT)
        .stdin(format!("!t0 = i8\n{types}{functions}"))
        .error();
    assert!(output.contains("nest"), "{output}");
}

#[test]
fn a_host_gets_each_failure_as_a_diagnostic() {
    let folder = tempfile::tempdir().unwrap();
    let kept = folder.path().join("kept");
    fs::write(&kept, "old").unwrap();
    let keep = format!("target=aarch64 output={}", kept.display());
    for (options, source, cause) in [
        ("emit=exe", "", "cannot emit 'exe'"),
        ("", "", "names no target"),
        (
            "target=aarch64 output=absent/out",
            "",
            "cannot write 'absent/out'",
        ),
        (
            &keep,
            "module attributes {llvm.target_triple = \"riscv64-linux-gnu\"} {}",
            "riscv64",
        ),
        (
            &keep,
            "func.func private @f() -> tensor<*xf32>",
            "needs a rank",
        ),
        (
            &keep,
            "llvm.func @\"a\\00b\"() { llvm.return }",
            "zero byte",
        ),
        (
            &keep,
            "llvm.func @\"\"() { llvm.return }",
            "cannot be empty",
        ),
        (
            &keep,
            "llvm.func @\"\\01a\"() { llvm.return } llvm.func @a() { llvm.return }",
            "defined twice",
        ),
        (
            &keep,
            "memref.global constant @g : memref<100000000000xi8> = dense<0>",
            "initialized bytes",
        ),
    ] {
        let pipeline = format!("--pass-pipeline=builtin.module(rust-codegen{{{options}}})");
        let message = mlir_opt("").arg(pipeline).stdin(source).error();
        assert!(message.contains(cause), "{message}");
        assert_eq!(fs::read(&kept).unwrap(), b"old");
    }
}

/// Compiles each source, checks its assembly, and runs them as one program.
fn run_together(machine: Machine, sources: &[&str]) {
    let (folder, identity) = (tempfile::tempdir().unwrap(), machine.target.identity());
    let mut objects = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let own = folder.path().join(index.to_string());
        fs::create_dir(&own).unwrap();
        fs::write(own.join("input.ll"), source).unwrap();
        let ours = compile(&own.join("input.ll"), identity, &own).unwrap();
        assembler::check(&ours, identity).unwrap();
        objects.push(ours.object);
    }
    let objects: Vec<_> = objects.iter().map(|path| path.as_path()).collect();
    let program = folder.path().join("program");
    machine.link_and_run(&objects, &program).unwrap();
}

#[test]
fn mergeable_symbols_link_as_one() {
    let shared = "$bump = comdat any
        $plain = comdat any
        @count = linkonce_odr global i32 0
        @plain = global i32 0, comdat
        define linkonce_odr i32 @bump() noinline comdat {
          %old = atomicrmw add ptr @count, i32 1 monotonic
          ret i32 %old
        }\n";
    let other = "define ptr @other() {
          call i32 @bump()
          store i32 5, ptr @plain
          ret ptr @bump
        }";
    let main = "declare ptr @other()
        define i32 @main() {
          %theirs = call ptr @other()
          %calls = call i32 @bump()
          %five = load i32, ptr @plain
          %sum = add i32 %calls, %five
          %same = icmp eq ptr %theirs, @bump
          %difference = sub i32 %sum, 6
          %status = select i1 %same, i32 %difference, i32 1
          ret i32 %status
        }";
    for machine in Machine::all() {
        run_together(
            machine,
            &[&format!("{shared}{other}"), &format!("{shared}{main}")],
        );
    }
}

/// For each name a function, which adds a global of a like name to the next one's result.
fn chain_of(names: &[&str], linkage: &str) -> String {
    let functions = repeated(names.len(), |index| {
        let (name, next) = (names[index], names.get(index + 1).unwrap_or(&"last"));
        let section = name.replace("\\22", "'");
        format!(
            "@\"{name}.1\" = {linkage} global i32 1, section \"{section} data\"
             define {linkage} i32 @\"{name}\"() noinline {{
               %rest = call i32 @\"{next}\"()
               %one = load volatile i32, ptr @\"{name}.1\"
               %sum = add i32 %rest, %one
               ret i32 %sum
             }}"
        )
    });
    let (first, count) = (names[0], names.len());
    format!(
        "{functions}define i32 @last() noinline section \"own\" {{ ret i32 -{count} }}
         define i32 @main() {{ %status = call i32 @\"{first}\"()\n ret i32 %status }}"
    )
}

#[test]
fn names_stay_names() {
    let odd = [
        "a b", "a\\22b", "a\\0Ab", "a\\5Cb", "a\\5Cn", "a;b#c//d", "a,b", "é", "1", "x0", "sp",
        "r3", "f1", "v0", "s0", "vcc", "a+4", "$x",
    ];
    let reserved = [
        ".",
        ".text",
        ".data",
        "own",
        ".LBB1_0",
        ".Lfunc_begin0",
        ".L",
    ];
    for machine in Machine::all() {
        run_together(machine, &[&chain_of(&odd, "")]);
        run_together(
            machine,
            &[&chain_of(&[&odd[..], &reserved].concat(), "internal")],
        );
    }
    for target in lowering::targets()
        .iter()
        .filter(|target| target.identity().is_gpu)
    {
        let (folder, identity) = (tempfile::tempdir().unwrap(), target.identity());
        let input = folder.path().join("input.ll");
        fs::write(
            &input,
            chain_of(&odd, "")
                .replace(" global ", " addrspace(1) global ")
                .replace("ptr @", "ptr addrspace(1) @"),
        )
        .unwrap();
        let ours = compile(&input, identity, folder.path()).unwrap();
        let assembled = folder.path().join("assembled.o");
        assembler::assemble(&ours.assembly, identity, &assembled).unwrap();
        for bytes in [assembled, ours.object].map(|path| fs::read(path).unwrap()) {
            let file = object::File::parse(&*bytes).unwrap();
            for name in ["a b", "a\"b", "a\nb", "a\\n", "v0", "vcc"] {
                assert!(file.symbol_by_name(name).is_some(), "{name}");
            }
            assert!(file.symbols().all(|symbol| !symbol.is_undefined()));
        }
    }
    let quoted =
        rust_opt("--target=aarch64 --emit=asm").stdin("@g = global i8 1, section \"a\\22b\"");
    assert!(quoted.error().contains("cannot spell the section `a\"b`"));
    for name in reserved {
        let source = chain_of(&[name], "");
        let bytes = rust_opt(TO_OBJECT).stdin(&source).bytes();
        let file = object::File::parse(&*bytes).unwrap();
        assert!(file.symbol_by_name(name).unwrap().is_global());
        let assembly = rust_opt("--target=aarch64 --emit=asm").stdin(source);
        assert!(assembly.error().contains("assemblers reserve the name"));
    }
}

#[test]
fn branches_and_jump_tables_reach_past_1_mib() {
    // Each copy is 8,192 instructions or more. The switch is at one end, its table at the other.
    let copies = repeated(36, |i| {
        format!(
            "%v{i} = load volatile <4096 x i128>, ptr @cells\nstore volatile <4096 x i128> %v{i}, ptr @cells"
        )
    });
    let cases = repeated(8, |i| format!("i32 {i}, label %case{i}"));
    let blocks = repeated(8, |i| {
        format!(
            "case{i}: store volatile i32 {}, ptr @turn\nbr label %body",
            i + 1
        )
    });
    let source = format!(
        "@cells = internal global <4096 x i128> zeroinitializer, align 16
         @turn = internal global i32 0
         define i32 @main() {{
           br label %loop
         loop:
           %turn = load volatile i32, ptr @turn
           switch i32 %turn, label %done [{cases}]
         {blocks}
         body:
           {copies}
           br label %loop
         done:
           %status = sub i32 %turn, 8
           ret i32 %status
         }}"
    );
    for machine in Machine::all() {
        let folder = tempfile::tempdir().unwrap();
        let [object, program] = ["long.o", "program"].map(|name| folder.path().join(name));
        let arguments = format!("--target={} --emit=obj", machine.name());
        let bytes = rust_opt(&arguments).stdin(&source).bytes();
        let file = object::File::parse(&*bytes).unwrap();
        assert!(file.symbol_by_name("main").unwrap().size() > 1 << 20);
        fs::write(&object, &bytes).unwrap();
        machine.link_and_run(&[&object], &program).unwrap();
    }
}

/// A function that maps each number below `count` to its square, and all others to zero.
fn squares(count: usize) -> String {
    let cases = repeated(count, |i| format!("i64 {i}, label %c{i}"));
    let blocks = repeated(count, |i| format!("c{i}: br label %end"));
    let values = repeated(count, |i| format!(", [{}, %c{i}]", i * i));
    format!(
        "define i64 @square(i64 %x) noinline {{ entry: switch i64 %x, label %end [{cases}]
         {blocks} end: %r = phi i64 [0, %entry] {values} ret i64 %r }}\n"
    )
}

/// Each is past the limit of CPU time if that grows with the square of its size.
#[test]
fn long_lists_are_compiled_promptly() {
    under_limits(&squares(40_000)).bytes();
    let split = "%r = call {float, i32} @llvm.frexp(float %x) ret {float, i32} %r";
    under_limits(&repeated(1500, |i| {
        format!("define {{float, i32}} @f{i}(float %x) {{ {split} }}")
    }))
    .bytes();
    let negate = "%r = fneg float %x ret float %r";
    let negations = repeated(5000, |i| {
        format!("define float @f{i}(float %x) {{ {negate} }}")
    });
    limited(&negations).args("--emit=llvm").text();
    let grouped = |i| format!("$g{i} = comdat any\n@g{i} = linkonce_odr global i8 1, comdat");
    let bytes = under_limits(&repeated(70_000, grouped)).bytes();
    assert_eq!(
        object::File::parse(&*bytes).unwrap().comdats().count(),
        70_000
    );
}

#[test]
fn a_wide_join_is_imported_as_it_is() {
    let ours = rust_opt("").stdin(squares(1500)).text();
    let theirs = upstream("mlir-translate", "--import-llvm")
        .stdin(squares(1500))
        .text();
    assert_eq!(ours.matches("^bb").count(), theirs.matches("^bb").count());
    let main = "define i32 @main() { %r = call i64 @square(i64 1234)
                %ok = icmp ne i64 %r, 1522756 %code = zext i1 %ok to i32 ret i32 %code }";
    let folder = tempfile::tempdir().unwrap();
    let [input, program] = ["join.ll", "program"].map(|name| folder.path().join(name));
    fs::write(&input, squares(1500) + main).unwrap();
    let machine = Machine::all().next().unwrap();
    let ours = compile(&input, machine.target.identity(), folder.path()).unwrap();
    machine.link_and_run(&[&ours.object], &program).unwrap();
}

/// The budget for inlining is the whole module's, so one function can spend it for all.
#[test]
fn small_callees_are_inlined_after_a_function_of_many_copies() {
    let stores = |count| repeated(count, |i| format!("store volatile i32 {i}, ptr %p"));
    for (wish, small) in [("", 2), ("alwaysinline", 20)] {
        let source = format!(
            "define void @large(ptr %p, i1 %runs) {wish} {{
               br i1 %runs, label %work, label %done
             work:\n{}br label %done
             done:\nret void }}
             define void @spender(ptr %p) noinline {{\n{}ret void }}
             define void @small(ptr %p) {{\n{}ret void }}
             define void @user(ptr %p) {{\ncall void @spender(ptr %p)\n{}ret void }}",
            stores(100),
            repeated(300, |_| "call void @large(ptr %p, i1 false)".into()),
            stores(small),
            repeated(40, |_| "call void @small(ptr %p)".into()),
        );
        let assembly = rust_opt("--target=aarch64 --emit=asm").stdin(source).text();
        assert_eq!(assembly.contains("\tbl large"), wish.is_empty(), "{wish}");
        assert!(!assembly.contains("\tbl small"), "{wish}");
    }
}
