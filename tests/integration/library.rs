//! The Rust API, as a front end uses it.

#![forbid(unsafe_code)]

use std::{fs, panic, path::Path, thread};

use rust_opt::{
    Emit, Error, ErrorKind, Flags, Options, Target, amdgcn,
    melior::{
        Context,
        ir::{
            Block, BlockLike, Location, Module, Operation, Region, RegionLike, Type,
            operation::{OperationBuilder, OperationLike},
        },
    },
    rarith,
    rules::{Combiner, Graph, Op, Rule},
};

use crate::invocation::{SAMPLES, rust_opt};

const DOT: &str = include_str!("../../examples/dot.mlir");
const SQUARES: &str = "func.func @f(%a: f32, %b: f32) -> f32 {
  %0 = arith.mulf %a, %a fastmath<contract> : f32
  %1 = arith.subf %0, %b fastmath<contract> : f32
  return %1 : f32
}";

fn for_aarch64() -> Options {
    Options::new().target(Target::named("aarch64").unwrap())
}

fn compile(name: &str, source: &str, options: &Options) -> Result<Vec<u8>, Error> {
    let context = Context::new();
    rust_opt::compile(&rust_opt::parse(&context, name, source)?, options)
}

#[test]
fn the_bytes_are_the_command_lines_and_the_module_is_unchanged() {
    let read = |path: &str| fs::read_to_string(Path::new(SAMPLES).join(path)).unwrap();
    let lowered = "define float @f(float %a) {\n %b = fadd float %a, %a\n ret float %b\n}";
    for target in Target::all() {
        let sources = match target.is_gpu() {
            true => vec![
                read("../../bench/kernels/gpu/saxpy.mlir"),
                read("../../examples/gpu/saxpy.mlir"),
            ],
            false => vec![DOT.into(), read("every_op.mlir"), lowered.into()],
        };
        for source in sources {
            let context = Context::new();
            let module = rust_opt::parse(&context, "<stdin>", &*source).unwrap();
            let before = module.as_operation().to_string();
            let forms = [
                (Emit::Object, "obj"),
                (Emit::Assembly, "asm"),
                (Emit::LlvmIr, "llvm"),
            ];
            let loadable = target.is_gpu().then_some((Emit::Hsaco, "hsaco"));
            for (emit, name) in forms.into_iter().chain(loadable) {
                let options = Options::new().target(target).emit(emit);
                let tool = rust_opt(&format!("--target={target} --emit={name}")).stdin(&source);
                let bytes = rust_opt::compile(&module, &options).unwrap();
                assert!(bytes == tool.bytes(), "{name} for {target}:\n{source}");
            }
            assert_eq!(module.as_operation().to_string(), before);
        }
    }
}

#[test]
fn threads_compile_at_once() {
    let object = || compile("dot.mlir", DOT, &for_aarch64()).unwrap();
    let threads: Vec<_> = (0..4).map(|_| thread::spawn(object)).collect();
    for thread in threads {
        assert_eq!(thread.join().unwrap(), object());
    }
}

#[test]
fn deep_regions_need_little_of_the_callers_stack() {
    let depth = 990;
    let body = "scf.if %c {".repeat(depth) + "func.call @g() : () -> ()" + &"}".repeat(depth);
    let text = format!("func.func private @g()\nfunc.func @f(%c: i1) {{ {body} return }}");
    let expected = rust_opt("--target=aarch64 --emit=obj").stdin(&text).bytes();
    let small = thread::Builder::new().stack_size(512 << 10);
    let compiled = small.spawn(move || compile("deep.mlir", &text, &for_aarch64()));
    assert!(compiled.unwrap().join().unwrap().unwrap() == expected);
}

#[test]
fn regions_built_too_deep_are_refused() {
    let context = Context::new();
    rust_opt::register(&context);
    let location = Location::unknown(&context);
    let wrap = |inner, _| {
        let (region, block) = (Region::new(), Block::new(&[]));
        block.append_operation(inner);
        region.append_block(block);
        let outer = OperationBuilder::new("builtin.module", location);
        outer.add_regions([region]).build().unwrap()
    };
    let innermost = Operation::clone(&Module::new(location).as_operation());
    let outermost = (0..200_000).fold(innermost, wrap);
    let module = Module::from_operation(outermost).unwrap();
    let error = rust_opt::compile(&module, &for_aarch64()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.message().contains("regions nest more than 1000"));
    // MLIR's own destructor recurses.
    std::mem::forget(module);
}

#[test]
fn an_error_has_its_kind_and_its_line() {
    let assembly = "define void @f() {\n  call void asm \"nop\", \"\"()\n  ret void\n}";
    let on_riscv = "\nmodule attributes {llvm.target_triple = \"riscv64-linux-gnu\"} {}";
    for (name, source, kind, words) in [
        ("a.mlir", "\nnonsense", ErrorKind::Invalid, "nonsense"),
        ("a.ll", "\nnonsense", ErrorKind::Invalid, "top-level"),
        ("a.ll", assembly, ErrorKind::Unsupported, "assembly"),
        ("a.mlir", on_riscv, ErrorKind::Target, "riscv64"),
    ] {
        let error = compile(name, source, &for_aarch64()).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.message().contains(words), "{error}");
        let position = error.position().unwrap();
        assert_eq!((&*position.file, position.line), (name, 2));
        assert!(error.to_string().starts_with(&format!("{position}: ")));
    }
    let unnamed = compile("dot.mlir", DOT, &Options::new()).unwrap_err();
    assert_eq!(unnamed.kind(), ErrorKind::Target);
    assert_eq!(Target::named("z80").unwrap_err().kind(), ErrorKind::Target);
}

#[test]
fn an_invalid_module_is_an_error_at_the_front_ends_location() {
    let context = Context::new();
    let module = rust_opt::parse(&context, "a.mlir", "%0 = arith.constant 1 : i32").unwrap();
    let constant = module.body().first_operation().unwrap();
    let one = constant.results().next().unwrap().into();
    let location = Location::name(&context, "layer3", Location::unknown(&context));
    (module.body()).append_operation(rarith::negf(one, Flags::NONE, location));

    let error = rust_opt::compile(&module, &for_aarch64()).unwrap_err();
    assert_eq!((error.kind(), error.position()), (ErrorKind::Invalid, None));
    assert_eq!(error.diagnostics()[0].location, r#"loc("layer3")"#);
}

#[test]
fn builders_take_flags_switches_and_result_types() {
    let context = Context::new();
    let at = Location::unknown(&context);
    let [f32, i32, i64] = ["f32", "i32", "i64"].map(|name| Type::parse(&context, name).unwrap());
    let block = Block::new(&[(f32, at), (i32, at)]);
    #[expect(clippy::disallowed_methods, reason = "the block has both")]
    let [x, n] = [0, 1].map(|index| block.argument(index).unwrap().into());
    for (operation, text) in [
        (
            rarith::fma(x, x, x, Flags::CONTRACT | Flags::NSZ, at),
            "fastmath<nsz,contract> : f32",
        ),
        (rarith::muli(n, n, Flags::NUW, at), "overflow<nuw> : i32"),
        (rarith::mul_wide(n, n, true, i64, at), "mul_wide unsigned"),
        (rarith::mul_wide(n, n, false, i64, at), "mul_wide signed"),
        (amdgcn::ldexp(x, n, Flags::FAST, at), "<fast> : f32, i32"),
    ] {
        let operation = block.append_operation(operation);
        assert!(operation.verify());
        assert!(operation.to_string().contains(text), "{operation}");
    }
}

#[derive(Clone, Copy)]
enum Trial {
    /// `a - b` → `a + b`: wrong, and so easy to see.
    AddsInstead,
    SwapsForEver,
    UsesRoot,
    ChangesType,
    Panics,
}

impl Rule for Trial {
    fn rewrite<G: Graph>(&self, g: &mut G, root: G::Value) -> Option<G::Value> {
        let [a, b] = g.operands(root, Op::FSub)?;
        let flags = g.flags(root);
        Some(match self {
            Self::AddsInstead => g.build(Op::FAdd, [a, b], flags),
            Self::SwapsForEver => g.build(Op::FSub, [b, a], flags),
            Self::UsesRoot => g.build(Op::FNeg, [root], flags),
            Self::ChangesType => g.build_as(Op::FExt, rust_opt::rules::Type::F64, &[a], flags),
            Self::Panics => panic::resume_unwind(Box::new("the rule's")),
        })
    }
}

fn combine(rule: Trial) -> (Result<usize, Error>, String) {
    let context = Context::new();
    let mut module: Module = rust_opt::parse(&context, "a.mlir", SQUARES).unwrap();
    let outcome = Combiner::new().rule(rule).run(&mut module);
    assert!(module.as_operation().verify());
    (outcome, module.as_operation().to_string())
}

#[test]
fn our_rules_take_up_what_a_users_rule_builds() {
    let (fired, text) = combine(Trial::AddsInstead);
    assert_eq!(fired, Ok(1));
    assert!(text.contains("rarith.fma %arg0, %arg0, %arg1"), "{text}");
}

#[test]
fn a_faulty_rule_is_named() {
    for (rule, words) in [
        (Trial::SwapsForEver, "never stops"),
        (Trial::UsesRoot, "used the value"),
        (Trial::ChangesType, "another type"),
    ] {
        let error = combine(rule).0.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Rule);
        assert_eq!(error.position().unwrap().line, 3);
        assert!(error.message().contains("Trial` "), "{error}");
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn a_rules_panic_reaches_its_caller() {
    let panic = panic::catch_unwind(|| combine(Trial::Panics)).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"the rule's"));
}
