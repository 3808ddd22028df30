//! From bytes to a module, and from a module to bytes, each in one call.

use melior::{
    Context,
    ir::{Module, Operation, OperationRef, operation::OperationLike},
};

use crate::{
    Error, ErrorKind, Target, compile as steps,
    export::to_llvm_ir,
    failure::{Reported, catch_panic, error::capturing, report},
    lower, native,
    ops::borrow_context,
    register,
    source::Source,
    stack, target,
};

/// What [`compile`] writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// A position-independent ELF object, for a linker.
    #[default]
    Object,
    /// Assembly text.
    Assembly,
    /// LLVM's text, for LLVM's own back ends. It needs no target, and runs no rule.
    LlvmIr,
    /// A linked code object, for a GPU's runtime to load.
    Hsaco,
}

/// How to [`compile`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    target: Option<Target>,
    emit: Emit,
    bare_pointers: bool,
    line_tables: bool,
    skips_verifier: bool,
}

impl Options {
    /// An object file, for the target that the module names.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles for this machine.
    pub fn target(mut self, target: Target) -> Self {
        self.target = Some(target);
        self
    }

    /// Writes this form.
    pub fn emit(mut self, emit: Emit) -> Self {
        self.emit = emit;
        self
    }

    /// Passes static memrefs as plain pointers, and not as descriptors.
    pub fn bare_pointers(mut self, bare_pointers: bool) -> Self {
        self.bare_pointers = bare_pointers;
        self
    }

    /// Adds line tables to machine code, as `-g` does.
    pub fn line_tables(mut self, line_tables: bool) -> Self {
        self.line_tables = line_tables;
        self
    }

    /// Whether MLIR's verifier runs first, as it does by default.
    ///
    /// Turn it off only for a module that [`parse`] or a pass manager has just verified.
    /// MLIR may crash on an invalid one.
    pub fn verify(mut self, verify: bool) -> Self {
        self.skips_verifier = !verify;
        self
    }
}

/// Reads MLIR text or bytecode, or LLVM text or bitcode, and verifies it.
///
/// `name` is the file in locations. If it ends in `.mlir` or `.ll`, it also says which text this is.
pub fn parse<'c>(
    context: &'c Context,
    name: &str,
    source: impl Into<Vec<u8>>,
) -> Result<Module<'c>, Error> {
    let source = Source::new(name.into(), source.into())
        .map_err(|message| Error::without_location(ErrorKind::Invalid, message))?;
    register(context);
    capturing(context, || {
        stack::with_room(|| source.parse(context)).map_err(|Reported| ErrorKind::Invalid)
    })
}

/// Lowers, optimizes and compiles a module, which it leaves as it was.
///
/// For a GPU, a module that holds `gpu.module`s or `gpu.launch`es stands for their kernels.
/// Functions are compiled in parallel if the context has threads; the bytes are the same.
pub fn compile(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
    let context = borrow_context(module.context());
    capturing(context, || {
        compile_reporting(module.as_operation(), options)
    })
}

/// As [`compile`], but errors go to the context's diagnostic handlers.
pub fn compile_reporting(module: OperationRef, options: &Options) -> Result<Vec<u8>, ErrorKind> {
    stack::with_room(|| verify_and_compile(module, options))
}

fn verify_and_compile(module: OperationRef, options: &Options) -> Result<Vec<u8>, ErrorKind> {
    if !options.skips_verifier {
        stack::verify(module)?;
    }
    let compiled = catch_panic(module, || {
        // A copy costs little beside lowering, but much beside the back end alone.
        let will_change = options.emit == Emit::LlvmIr || lower::has_work(module);
        if will_change {
            stack::check_nesting(module).map_err(|Reported| ErrorKind::Unsupported)?;
        }
        let copy = will_change.then(|| Operation::clone(&module));
        // SAFETY: the copy lives until the end of this closure.
        let borrow = |copy: &Operation| unsafe { OperationRef::from_raw(copy.to_raw()) };
        compile_in_place(copy.as_ref().map_or(module, borrow), options)
    });
    compiled.unwrap_or(Err(ErrorKind::Internal))
}

fn compile_in_place(mut module: OperationRef, options: &Options) -> Result<Vec<u8>, ErrorKind> {
    let unsupported = |Reported| ErrorKind::Unsupported;
    let mut settings = steps::Options {
        target: options.target.map(|target| target.0),
        emit: match options.emit {
            Emit::Assembly => steps::Emit::Asm,
            Emit::Hsaco => steps::Emit::Hsaco,
            Emit::Object | Emit::LlvmIr => steps::Emit::Obj,
        },
        bare_pointers: options.bare_pointers,
        line_tables: options.line_tables,
        ..Default::default()
    };
    if options.emit != Emit::LlvmIr || options.target.is_some() {
        // The steps do all this too, but they do not say which kind of failure is theirs.
        let chosen =
            steps::choose_target(module, &settings).map_err(|Reported| ErrorKind::Target)?;
        module = steps::unit(module, Some(chosen)).map_err(unsupported)?;
        if let Err(message) = target::check_module(module, chosen) {
            report(module, &message);
            return Err(ErrorKind::Target);
        }
        settings.target = Some(chosen);
    }
    let bytes = match options.emit {
        Emit::Object | Emit::Assembly | Emit::Hsaco => steps::compile(module, &settings),
        Emit::LlvmIr => {
            // SAFETY: the context outlives its module.
            unsafe { native::rustOptRegisterLlvmExport(borrow_context(module.context()).to_raw()) };
            to_llvm_ir(module, &settings, None)
        }
    };
    bytes.map_err(unsupported)
}
