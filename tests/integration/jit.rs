//! The JIT through the Rust API and `--run`, and each CPU's image under qemu.

use std::{fs, panic, path::Path, process::Command, sync::Mutex, thread};

use bench::{
    machine::{self, Machine},
    tool::{self, Run},
};
use lowering::jit::layout::Layout;
use rust_opt::{Error, ErrorKind, Jit, JitOptions, melior::Context};

use crate::invocation::{RUST_OPT, rust_opt, upstream};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jit");

fn load(source: &str, options: &JitOptions) -> Result<Jit, Error> {
    let context = Context::new();
    // SAFETY: these tests' modules are sound.
    unsafe { Jit::new(&rust_opt::parse(&context, "source", source)?, options) }
}

fn address<T>(value: &mut T) -> *mut () {
    std::ptr::from_mut(value).cast()
}

/// What `/proc/self/maps` says that the page at an address allows.
fn access(address: usize) -> String {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let mut holding = maps.lines().filter_map(|line| {
        let words = Vec::from_iter(line.splitn(3, ['-', ' ']));
        let [start, end] = [0, 1].map(|index| usize::from_str_radix(words[index], 16).unwrap());
        (start..end)
            .contains(&address)
            .then(|| words[2][..3].into())
    });
    holding.next().unwrap()
}

#[test]
fn a_module_starts_keeps_its_globals_and_ends() {
    static NOTES: Mutex<Vec<i32>> = Mutex::new(Vec::new());
    static FAR: i64 = 100;
    extern "C" fn note(number: i32) {
        NOTES.lock().unwrap().push(number);
    }
    let source = include_str!("../jit/lifetime.ll");
    let options = JitOptions::new().symbol("note", note as _);
    let error = load(source, &options).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Link);
    assert!(error.message().contains("`far`"), "{error}");
    assert!(NOTES.lock().unwrap().is_empty());

    let jit = load(source, &options.symbol("far", (&raw const FAR).cast())).unwrap();
    assert_eq!(*NOTES.lock().unwrap(), [1, 2, 3]);
    let (add, mut result) = (jit.lookup_packed("add").unwrap(), 0i64);
    for wanted in [138, 236] {
        // SAFETY: these are its types.
        unsafe { add.call(&mut [address(&mut -2i8), address(&mut result)]) }.unwrap();
        assert_eq!(result, wanted);
    }
    let pages = ["add", "total"].map(|name| access(jit.lookup(name).unwrap().addr().get()));
    assert_eq!(pages, ["r-x", "rw-"]);
    assert!(jit.lookup("first").is_none());
    drop(jit);
    assert_eq!(*NOTES.lock().unwrap(), [1, 2, 3, 4, 5, 6]);
}

const GUARDED: &str = r#"func.func private @back(i64)
func.func @f(%m: memref<?xi64>, %i: index) -> i64 attributes {llvm.emit_c_interface} {
  %x = memref.load %m[%i] : memref<?xi64>
  call @back(%x) : (i64) -> ()
  return %x : i64
}"#;

#[test]
fn threads_call_at_once_and_failures_unwind() {
    extern "C-unwind" fn back(number: i64) {
        if number < 0 {
            panic::resume_unwind(Box::new(number));
        }
    }
    let options = JitOptions::new().symbol("back", back as _).checked(true);
    let shared = load(GUARDED, &options).unwrap();
    let call = |jit: &Jit, mut index: usize| {
        let (elements, mut result) = ([7i64, -1], 0i64);
        let mut descriptor = [0, elements.as_ptr() as usize, 0, 2, 1];
        let mut pointer = address(&mut descriptor);
        let mut arguments = [
            address(&mut pointer),
            address(&mut index),
            address(&mut result),
        ];
        // SAFETY: these are its types.
        unsafe { jit.invoke_packed("f", &mut arguments) }.map(|()| result)
    };
    let work = || {
        for jit in [&shared, &load(GUARDED, &options).unwrap()] {
            assert_eq!(call(jit, 0), Ok(7));
            let panic = panic::catch_unwind(|| call(jit, 1)).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&-1i64));
            let error = call(jit, 2).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Check);
            assert_eq!(error.to_string(), "source:3:8: an index is out of bounds");
        }
    };
    thread::scope(|scope| drop([(); 4].map(|()| scope.spawn(work))));
}

#[test]
fn what_cannot_run_here_is_refused() {
    let on_riscv = r#"module attributes {llvm.target_triple = "riscv64-linux-gnu"} {}"#;
    for (source, kind, words) in [
        (
            "@x = thread_local global i32 0",
            ErrorKind::Unsupported,
            "thread-local",
        ),
        (on_riscv, ErrorKind::Target, "riscv64"),
    ] {
        let error = load(source, &JitOptions::new()).err().unwrap();
        assert!(
            error.kind() == kind && error.message().contains(words),
            "{error}"
        );
    }
}

#[test]
fn each_cpus_image_does_what_its_linked_object_does() {
    // No branch from here reaches the loader.
    const BASE: u64 = 0x3f_fff8_0000;
    for machine in Machine::all() {
        let folder = tempfile::tempdir().unwrap();
        let [object, image, loader, linked] =
            ["module.o", "image", "loader", "linked"].map(|name| folder.path().join(name));
        let mut clang = machine::clang(machine.target.identity());
        clang.args("-O2 -fPIC -fcommon -S -emit-llvm -o -".split(' '));
        let module = clang.arg(format!("{SOURCES}/module.c")).text().unwrap();
        let bytes = rust_opt("--emit=obj").stdin(module).bytes();
        fs::write(&object, &bytes).unwrap();
        let source = Path::new(SOURCES).join("loader.c");
        let wanted = machine.link_and_run(&[&source, &object], &linked).unwrap();
        let mut gcc = machine.gcc();
        gcc.args(["-static", "-o"])
            .args([&loader, &source])
            .run()
            .unwrap();

        let addresses = machine.runner().arg(&loader).text().unwrap();
        let resolve = |name: &str| {
            let mut known = ["outside", "counter"].into_iter().zip(addresses.split(' '));
            known.find(|each| each.0 == name)?.1.parse().ok()
        };
        let layout = Layout::new(&bytes, machine.target.assembler().loading().unwrap(), 4096);
        let mut memory = vec![0; layout.size()];
        layout.write(&mut memory, BASE, &resolve).unwrap();
        fs::write(&image, memory).unwrap();
        let start = |name| {
            layout
                .definitions()
                .find(|it| it.name == name)
                .unwrap()
                .extent
                .start
        };
        assert_eq!((layout.align, start("aligned") % 8192), (8192, 0));
        let mut run = machine.runner();
        run.args([&loader, &image])
            .args([BASE, start("entry") as u64].map(|it| it.to_string()));
        assert_eq!(run.text().unwrap(), wanted, "{}", machine.name());
    }
}

fn runner_libraries() -> String {
    let path = |name| tool::llvm(&format!("../lib/libmlir_{name}_utils.so"));
    let [c, cpp] = ["c_runner", "runner"].map(path);
    format!("--shared-libs={},{}", c.display(), cpp.display())
}

#[test]
fn run_prints_what_mlir_runner_does_with_or_without_its_libraries() {
    let source = include_str!("../jit/prints.mlir");
    let lowering = "--convert-vector-to-scf --convert-scf-to-cf --convert-vector-to-llvm \
                    --convert-to-llvm --reconcile-unrealized-casts";
    let lowered = upstream("mlir-opt", lowering).stdin(source).text();
    let runner = upstream("mlir-runner", &runner_libraries());
    // Into a pipe, it flushes the result ahead of what the program has printed.
    let output = runner.stdin(&lowered).text();
    let printed = output.strip_prefix("-4.210000e-02\n").unwrap();
    let wanted = format!("{printed}-4.210000e-02\n");
    for input in [source, &lowered] {
        assert_eq!(rust_opt("--run -O3").stdin(input).text(), wanted);
        let with_libraries = rust_opt("--run").arg(runner_libraries());
        assert_eq!(with_libraries.stdin(input).text(), wanted);
    }
}

#[test]
fn run_calls_the_runner_library_on_tensors() {
    let source =
        "func.func private @printMemrefI32(tensor<*xi32>) attributes {llvm.emit_c_interface}
    func.func @start() {
      %x = arith.constant dense<[1, 2]> : tensor<2xi32>
      %y = arith.addi %x, %x : tensor<2xi32>
      %any = tensor.cast %y : tensor<2xi32> to tensor<*xi32>
      call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
      return
    }";
    let run = || rust_opt("--run -e start -entry-point-result=void").stdin(source);
    assert!(run().arg(runner_libraries()).text().ends_with("[2,  4]\n"));
    assert!(
        run()
            .error()
            .contains("`_mlir_ciface_printMemrefI32` is not in")
    );
}

const ENTRIES: &str = r#"func.func @main() -> i32 {
  %x = arith.constant -7 : i32
  return %x : i32
}
func.func @takes(%x: i32) { return }
func.func @fails() {
  %no = arith.constant false
  cf.assert %no, "as planned"
  return
}"#;

#[test]
fn run_checks_its_options_and_its_entry() {
    let run = |options| rust_opt(options).stdin(ENTRIES);
    assert_eq!(run("--run --entry-point-result=i32").text(), "-7\n");
    for (options, words) in [
        ("--run", "`main` gives i32, and --entry-point-result is f32"),
        ("--run -e other", "no function `other`"),
        ("--run -e takes", "takes arguments"),
        (
            "--run -e fails --entry-point-result=void",
            "<stdin>:8:3: as planned",
        ),
        ("--run --entry-point-result=f64", "choose f32"),
        (
            "--run --entry-point-result=i32 --shared-libs=./none.so",
            "cannot load",
        ),
        (
            "--run --entry-point-result=i32 --target=gfx942",
            "cannot run gfx942",
        ),
        ("--run --emit=obj", "writes no code"),
        ("-e main", "need --run"),
    ] {
        let message = run(options).error();
        assert!(message.contains(words), "{options}: {message}");
    }
}

#[test]
fn perf_is_told_of_each_function() {
    let mut command = Command::new(RUST_OPT);
    command.args(["--run", &format!("{SOURCES}/prints.mlir")]);
    let command = command
        .env("RUST_OPT_PERF_MAP", "1")
        .stdout(std::process::Stdio::null());
    let mut child = command.spawn().unwrap();
    assert!(child.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", child.id());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    let line = regex::Regex::new(r"(?m)^[0-9a-f]+ [0-9a-f]+ main$").unwrap();
    assert!(line.is_match(&map), "{map}");
}
