//! The command-line tool: `mlir-opt` with our dialects and passes, and with a back end.

mod command;
mod execute;
mod llc;
mod run;
mod timing;

use std::{
    env,
    io::{self, Write},
    panic,
    path::Path,
    process,
};

use command::{Command, Product};
use rust_opt::{
    internal::{
        INTERNAL_ERROR, Reported, Source, all_dialects, native,
        output::{self, COMMAND_INPUT, FileId},
    },
    register_passes,
};

/// It replaces `malloc` too: MLIR makes and frees millions of small objects.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Room for MLIR's recursion over the deepest input that we accept. Only what is used is mapped in.
const STACK_BYTES: usize = 128 << 20;

/// Why the tool exits with 1.
enum Failure {
    Message(String),
    Reported,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<Reported> for Failure {
    fn from(_: Reported) -> Self {
        Self::Reported
    }
}

fn main() -> ! {
    let describe = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        complain(INTERNAL_ERROR);
        describe(panic);
        process::exit(native::RustOptBugStatus as i32);
    }));
    // Not a thread: that would have a heap of its own, for the kernel to clear.
    stacker::grow(STACK_BYTES, || exit(work()))
}

fn exit(outcome: Result<(), Failure>) -> ! {
    if let Err(Failure::Message(message)) = &outcome {
        complain(message);
    }
    // An instrumented build writes its counts only at an ordinary exit.
    if env::var_os("LLVM_PROFILE_FILE").is_some() {
        process::exit(outcome.is_err().into());
    }
    // SAFETY: all output has been flushed. LLVM's static destructors would only take time.
    unsafe { libc::_exit(outcome.is_err().into()) }
}

fn complain(message: &str) {
    // There is nowhere left to say that standard error is closed.
    let _ = writeln!(io::stderr(), "error: {message}");
}

fn work() -> Result<(), Failure> {
    let print = |text: String| Ok(output::write(Path::new("-"), text.as_bytes())?);
    if env::args_os().any(|argument| argument == "--version" || argument == "-version") {
        return print(format!(
            "rust-opt {} (MLIR 22)\n",
            env!("CARGO_PKG_VERSION")
        ));
    }
    // MLIR's options refer to it until the process ends.
    let registry = Box::leak(Box::new(all_dialects()));
    register_passes();
    let command = Command::parse(registry)?;
    if !matches!(command.product, Product::MachineCode | Product::Result) {
        // SAFETY: no other thread uses LLVM yet.
        unsafe { native::rustOptLoadUpstreamPasses() };
    }
    if command.lists_targets {
        let identities = lowering::targets().iter().map(|target| target.identity());
        let rows = identities.map(|identity| format!("{:10}{}\n", identity.name, identity.summary));
        return print(rows.collect());
    }
    let source = match command.needs_input {
        true => Source::open(command.input)?,
        false => Source::new(String::new(), Vec::new())?,
    };
    spare_input(&command, &source)?;
    let mut bytes = Vec::new();
    let outcome = run::run(&command, registry, &source, &mut bytes);
    // As `mlir-opt` does, show the good parts of a split input.
    if outcome.is_ok() || (command.product == Product::Mlir && command.output == "-") {
        output::write(command.output, &bytes)?;
    }
    // Upstream's reader of bytecode fails without a word in places.
    // SAFETY: it only reads a flag.
    if outcome.is_err() && source.is_bytecode() && unsafe { native::rustOptIsReading() } {
        return Err(format!("cannot read '{}' as MLIR bytecode", source.name()).into());
    }
    Ok(outcome?)
}

/// Only MLIR may replace its input, in the form that it had, as `mlir-opt` allows.
fn spare_input(command: &Command, source: &Source) -> Result<(), String> {
    let Some(input) = FileId::of_input(command.input).filter(|_| command.needs_input) else {
        return Ok(());
    };
    COMMAND_INPUT.get_or_init(|| input);
    match command.product {
        Product::Mlir if !source.is_llvm() && !source.is_bytecode() => Ok(()),
        Product::Bytecode if source.is_bytecode() => Ok(()),
        _ => output::spare([&input], command.output),
    }
}
