//! The command line. LLVM's parser reads it, because MLIR's options are LLVM's.

use std::{env, ffi::CString, mem::MaybeUninit, os::unix::ffi::OsStringExt, path::Path};

use melior::dialect::DialectRegistry;
use rust_opt::internal::{Options, enable_explaining, jit, native, target};

use crate::{Failure, execute::Execution, llc::Llc};

const OVERVIEW: &std::ffi::CStr = c"Optimizes MLIR, and compiles it to machine code.

  INPUT is MLIR text or bytecode, LLVM IR (.ll, .bc), or - for standard input.
  Every pass and option of mlir-opt works too; --help-hidden lists them.
";

const EXAMPLES: &std::ffi::CStr = c"
Examples:

  rust-opt kernel.mlir --target=aarch64 --emit=obj -o kernel.o
  rust-opt kernel.mlir --convert-to-rarith --canonicalize
  rust-opt kernel.mlir --emit=llvm -o kernel.ll
";

/// What is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Mlir,
    Bytecode,
    Llvm,
    MachineCode,
    /// The result of a function, with `--run`.
    Result,
}

pub struct Command {
    pub input: &'static Path,
    pub output: &'static Path,
    pub product: Product,
    pub options: Options,
    /// For LLVM IR, its triple may name a machine that we lack.
    pub machine: target::Request,
    pub execution: Option<Execution>,
    pub lists_targets: bool,
    pub needs_input: bool,
    /// Whether source locations matter to anything but an error or a warning.
    pub uses_locations: bool,
}

impl Command {
    pub fn parse(registry: &'static DialectRegistry) -> Result<Self, Failure> {
        let raw = parse_arguments(registry).ok_or(Failure::Reported)?;
        if raw.explain {
            enable_explaining();
        }
        // SAFETY: the strings live as long as the process.
        let (text, path) = unsafe {
            (
                |string| native::text(string).map(String::from),
                |string| native::path(string).unwrap_or(Path::new("-")),
            )
        };
        // SAFETY: as above.
        let mut options = unsafe { Options::from_raw(&raw.codegen) }?;
        let llc = Llc(raw.llc);
        llc.apply(&mut options)?;
        let emit = llc.emit(text(raw.codegen.emit))?;
        let execution = Execution::parse(&raw.run)?;
        let writes_code = [raw.codegen.emit, llc.0.fileType].map(text) != [None, None];
        let product = match (emit.as_deref(), raw.emitBytecode) {
            _ if execution.is_some()
                && (writes_code || raw.emitBytecode || options.line_tables) =>
            {
                return Err("--run writes no code; drop --emit, -filetype and -g"
                    .to_owned()
                    .into());
            }
            _ if execution.is_some() => Product::Result,
            (None | Some("mlir" | "bytecode"), true) | (Some("bytecode"), _) => Product::Bytecode,
            (Some(other), true) => {
                return Err(format!("--emit-bytecode contradicts --emit={other}").into());
            }
            (None | Some("mlir"), _) => Product::Mlir,
            (Some("llvm"), _) => Product::Llvm,
            (Some(other), _) => {
                options.emit = other.parse().map_err(|_| {
                    format!("cannot emit '{other}'; choose mlir, bytecode, llvm, asm, obj or hsaco")
                })?;
                Product::MachineCode
            }
        };
        let mut machine = llc.machine(&options);
        let names_features = machine.processor.is_some() || !machine.features.is_empty();
        if execution.is_some() && names_features && machine.target.is_none() {
            machine.target = Some(jit::host()?);
        }
        if product == Product::MachineCode || machine.target.is_some() {
            machine.resolve(None)?;
        }
        let uses_locations = product != Product::MachineCode
            || raw.mayNamePasses
            || raw.explain
            || options.line_tables
            || options.print_backend;
        Ok(Self {
            uses_locations,
            input: path(raw.input),
            output: path(raw.codegen.output),
            product,
            options,
            machine,
            execution,
            lists_targets: raw.listTargets,
            needs_input: !raw.listsOnly,
        })
    }
}

fn parse_arguments(registry: &'static DialectRegistry) -> Option<native::RustOptCommandLine> {
    let to_c = |argument: std::ffi::OsString| CString::new(argument.into_vec()).unwrap_or_default();
    // LLVM keeps pointers into them.
    let arguments = Vec::leak(env::args_os().map(to_c).collect());
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut parsed = MaybeUninit::uninit();
    // SAFETY: everything outlives the call, which fills `parsed` when it succeeds.
    unsafe {
        native::rustOptParseCommandLine(
            pointers.len() as i32,
            pointers.as_ptr(),
            registry.to_raw(),
            OVERVIEW.as_ptr(),
            EXAMPLES.as_ptr(),
            parsed.as_mut_ptr(),
        )
        .then(|| parsed.assume_init())
    }
}
