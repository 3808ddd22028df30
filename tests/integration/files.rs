//! No file is lost or left behind, and a bug does not end as a refusal does.

use std::{
    ffi::c_int,
    fs::{self, File, Permissions},
    io::{Read, Write},
    os::{
        fd::AsRawFd,
        unix::{
            fs::{PermissionsExt, symlink},
            process::ExitStatusExt,
        },
    },
    path::Path,
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use crate::{
    invocation::{Invocation, RUST_OPT, rust_opt},
    plugin::mlir_opt,
};

const SOURCE: &str = "// A comment.\nfunc.func @f() {\n  return\n}\n";
const TO_ASSEMBLY: &str = "--target=aarch64 --emit=asm";
const BUG_STATUS: i32 = 101;

/// A folder that holds `in.mlir`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("in.mlir"), SOURCE).unwrap();
        Self(folder)
    }

    /// Runs a script there, with `rust-opt` as `$0`.
    fn shell(&self, script: &str) -> Invocation {
        Invocation::new(Path::new("bash"), "-c")
            .arg(format!("cd \"$1\" && {script}"))
            .arg(RUST_OPT)
            .arg(self.0.path())
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.0.path().join(name)).unwrap()).into()
    }

    fn count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}

fn codegen(output: &str) -> String {
    format!(
        "--pass-pipeline=builtin.module(rust-codegen{{target=aarch64 emit=asm output={output}}})"
    )
}

#[test]
fn the_input_is_never_replaced_by_what_it_compiles_to() {
    let folder = Folder::new();
    let input = folder.0.path().join("in.mlir");
    symlink("in.mlir", folder.0.path().join("soft")).unwrap();
    fs::hard_link(&input, folder.0.path().join("hard")).unwrap();
    for (from, to) in [
        ("in.mlir", "in.mlir"),
        ("in.mlir", "$PWD/./in.mlir"),
        ("in.mlir", "soft"),
        ("soft", "in.mlir"),
        ("in.mlir", "hard"),
        ("<in.mlir", "in.mlir"),
        ("/dev/fd/3 3<in.mlir", "in.mlir"),
        ("in.mlir 3>>in.mlir", "/dev/fd/3"),
        ("in.mlir >>in.mlir", "/dev/stdout"),
        ("in.mlir >>in.mlir", "-"),
    ] {
        for request in [
            format!("--target=aarch64 --emit=obj -o {to}"),
            format!("--emit=llvm -o {to}"),
            format!("--emit=bytecode -o {to}"),
            format!("\"{}\" -o /dev/null", codegen(to)),
        ] {
            let message = folder.shell(&format!("\"$0\" {from} {request}")).error();
            assert!(message.contains("it is the input"), "{from} {request}");
            assert_eq!(folder.read("in.mlir"), SOURCE, "{from} {request}");
        }
    }

    let in_host = mlir_opt("").arg(&input);
    let message = in_host.arg(codegen(input.to_str().unwrap())).error();
    assert!(message.contains("it is the input"), "{message}");
    assert_eq!(folder.read("in.mlir"), SOURCE);

    // No location in this file names it.
    let script = format!(
        "\"$0\" in.mlir --emit=bytecode -o in.mlirbc && \"$0\" in.mlirbc '{}'",
        codegen("in.mlirbc")
    );
    assert!(folder.shell(&script).error().contains("it is the input"));
}

#[test]
fn mlir_may_be_rewritten_in_place() {
    let folder = Folder::new();
    folder.shell("\"$0\" in.mlir --cse -o in.mlir").bytes();
    assert_eq!(folder.read("in.mlir"), rust_opt("").stdin(SOURCE).text());
}

#[test]
fn a_descriptor_keeps_what_it_holds() {
    let folder = Folder::new();
    symlink("/dev/stdout", folder.0.path().join("link")).unwrap();
    let assembly = rust_opt(TO_ASSEMBLY).stdin(SOURCE).text();
    for name in ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"] {
        for request in [
            format!("{TO_ASSEMBLY} -o {name}"),
            format!("'{}' -o /dev/null", codegen(name)),
        ] {
            let compile = format!("\"$0\" in.mlir {request}");
            for script in [
                format!("echo before >log; {compile} >>log; echo after >>log"),
                format!("(echo before; {compile}; echo after) >log"),
            ] {
                folder.shell(&script).bytes();
                let expected = format!("before\n{assembly}after\n");
                assert_eq!(folder.read("log"), expected, "{script}");
            }
        }
    }
}

#[test]
fn a_read_only_output_stays() {
    let folder = Folder::new();
    let kept = folder.0.path().join("kept");
    fs::write(&kept, "old").unwrap();
    fs::set_permissions(&kept, Permissions::from_mode(0o444)).unwrap();
    for request in ["-o kept".into(), format!("'{}'", codegen("kept"))] {
        let message = folder.shell(&format!("\"$0\" in.mlir {request}")).error();
        assert!(message.contains("'kept': it is read-only"), "{message}");
        assert_eq!(folder.read("kept"), "old");
    }
}

/// Starts the command, which then waits for its input.
fn start(command: &mut Command) -> Child {
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command.stderr(Stdio::piped()).spawn().unwrap()
}

fn give(child: &mut Child, input: &str) {
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(input.as_bytes()).unwrap();
}

/// Has the kernel send `signal` to the child at the moment that a file appears in `folder`.
fn signal_on_creation(folder: &File, child: &Child, signal: c_int) {
    const F_SETSIG: c_int = 10;
    const DN_CREATE: c_int = 4;
    for (request, value) in [
        (F_SETSIG, signal),
        (libc::F_NOTIFY, DN_CREATE),
        (libc::F_SETOWN, child.id() as c_int),
    ] {
        // SAFETY: the descriptor is open, and each request takes an integer.
        assert_eq!(
            unsafe { libc::fcntl(folder.as_raw_fd(), request, value) },
            0
        );
    }
}

#[test]
fn an_interrupt_leaves_no_temporary_file() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        for request in ["-o=out".into(), codegen("out")] {
            let folder = Folder::new();
            // A job in the background starts with some signals ignored.
            let mut command = Command::new("env");
            command.args(["--default-signal", RUST_OPT, &request]);
            let mut child = start(command.current_dir(&folder.0));
            let watched = File::open(&folder.0).unwrap();
            signal_on_creation(&watched, &child, signal);
            give(&mut child, SOURCE);
            let status = child.wait().unwrap();
            // The signal may reach another thread only once the output is whole, or never.
            assert!(status.signal() == Some(signal) || status.success());
            let is_whole = folder.0.path().join("out").exists();
            assert!(is_whole || !status.success());
            assert_eq!(folder.count(), 1 + usize::from(is_whole), "{request}");
        }
    }
}

#[test]
fn a_limit_on_file_size_leaves_the_old_output_alone() {
    let folder = Folder::new();
    let script = "echo old >out; ulimit -c 0 -f 0; exec \"$0\" in.mlir -o out";
    assert!(!folder.shell(script).output().status.success());
    assert_eq!((folder.count(), folder.read("out")), (2, "old\n".into()));
}

#[test]
fn corrupt_bytecode_is_named() {
    const ONE_AND_A_HALF: &[u8] = b"\x10\x00\x00\xf0\x0f";
    let source = "module attributes {x.a = 1.5 : f32, x.b = dense<[1, 2]> : tensor<2xi8>} {}";
    let mut bytecode = rust_opt("--emit=bytecode").stdin(source).bytes();
    let value = bytecode
        .windows(5)
        .position(|bytes| bytes == ONE_AND_A_HALF);
    // Upstream's reader says nothing of a float whose type is another kind of type.
    bytecode[value.unwrap() - 1] += 2;
    for request in ["", TO_ASSEMBLY] {
        let message = rust_opt(request).stdin(&bytecode).error();
        assert_eq!(message, "error: cannot read '<stdin>' as MLIR bytecode\n");
    }
}

#[test]
fn a_panic_has_a_status_of_its_own() {
    // `eprintln!` panics when it cannot write, and no input should.
    let script = format!("\"$0\" in.mlir {TO_ASSEMBLY} --print-backend 2>/dev/full");
    let status = Folder::new().shell(&script).output().status;
    assert_eq!(status.code(), Some(BUG_STATUS));
}

#[test]
fn a_crash_past_reading_has_that_status_too() {
    let mut child = start(&mut Command::new(RUST_OPT));
    // It is more than a pipe holds, so the command waits in the middle of writing.
    let text = "x".repeat(1 << 21);
    give(
        &mut child,
        &format!("module attributes {{x.a = \"{text}\"}} {{}}"),
    );
    let stdout = child.stdout.as_mut().unwrap();
    stdout.read_exact(&mut [0]).unwrap();
    // SAFETY: the child has not been waited for, so the number is still its own.
    unsafe { libc::kill(child.id() as c_int, libc::SIGSEGV) };
    let _unread = child.stdout.take();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(BUG_STATUS));
    assert!(String::from_utf8_lossy(&output.stderr).contains("rust-opt crashed"));
}
