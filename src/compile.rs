//! From a module in any dialects that we accept to machine code.
//!
//! The command line, `rust-codegen` and the library all come through here. Lowering changes the
//! module in place, and every failure goes to the context's diagnostic handler.

use std::str::FromStr;

use lowering::{Output, Target, ir::OwnSections};
use melior::ir::{OperationRef, operation::OperationLike};

use crate::{
    codegen,
    failure::{Reported, report},
    lower::{
        self,
        gpu::{features, modules},
    },
    native::{self, RustOptCodegenOptions},
    ops::borrow_context,
    target, tensors,
};

/// The form of machine code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Emit {
    Asm,
    #[default]
    Obj,
    /// An object for a GPU, and an error for a CPU.
    Hsaco,
}

impl FromStr for Emit {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "asm" => Ok(Self::Asm),
            "obj" => Ok(Self::Obj),
            "hsaco" => Ok(Self::Hsaco),
            _ => Err(format!("cannot emit '{name}'; choose asm, obj or hsaco")),
        }
    }
}

/// How to compile.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// By default, the target that the module names.
    pub target: Option<&'static dyn Target>,
    pub emit: Emit,
    /// Passes static memrefs as plain pointers, and not as descriptors.
    pub bare_pointers: bool,
    /// Adds line tables, as `-g` does.
    pub line_tables: bool,
    pub own_sections: OwnSections,
    /// Checks the SSA after each pass, and every allocation.
    pub verify_backend: bool,
    /// Prints each function to standard error after each stage.
    pub print_backend: bool,
}

impl Options {
    /// Reads the options that the command line and `rust-codegen` share, but for `emit`.
    ///
    /// # Safety
    ///
    /// The strings must be alive.
    pub unsafe fn from_raw(raw: &RustOptCodegenOptions) -> Result<Self, String> {
        // SAFETY: the caller vouches for the string.
        let name = unsafe { native::text(raw.target) };
        Ok(Self {
            target: name.map(|name| target::named(&name)).transpose()?,
            emit: Emit::default(),
            bare_pointers: raw.barePointers,
            line_tables: raw.lineTables,
            own_sections: OwnSections::default(),
            verify_backend: raw.verifyBackend,
            print_backend: raw.printBackend,
        })
    }
}

/// Compiles a module to assembly text or to an object file.
///
/// For a GPU, a module that holds `gpu.module`s stands for those.
pub fn compile(module: OperationRef, options: &Options) -> Result<Vec<u8>, Reported> {
    lower_for_target(module, options)?.generate()
}

/// A module that needs no more lowering, and how to compile it.
pub struct Lowered<'c> {
    pub module: OperationRef<'c, 'c>,
    pub options: lowering::Options,
    line_tables: bool,
    own_sections: OwnSections,
}

/// The machine that the options name, or else the module.
pub fn choose_target(
    module: OperationRef,
    options: &Options,
) -> Result<&'static dyn Target, Reported> {
    let target = options.target.map_or_else(|| target::of_module(module), Ok);
    let target = target.map_err(|message| report(module, &message))?;
    let identity = target.identity();
    if options.emit == Emit::Hsaco && !identity.is_gpu {
        let message = format!("hsaco is for GPUs; emit obj for {}", identity.name);
        return Err(report(module, &message));
    }
    Ok(target)
}

/// The first half of [`compile`]: chooses the target and lowers the module.
pub fn lower_for_target<'c>(
    module: OperationRef<'c, 'c>,
    options: &Options,
) -> Result<Lowered<'c>, Reported> {
    let target = choose_target(module, options)?;
    let module = unit(module, Some(target))?;
    target::check_module(module, target).map_err(|message| report(module, &message))?;
    lower(module, options, Some(target), false)?;
    let context = borrow_context(module.context());
    let (line_tables, own_sections) = (options.line_tables, options.own_sections);
    let options = lowering::Options {
        target,
        output: match options.emit {
            Emit::Asm => Output::Assembly,
            Emit::Obj => Output::Object,
            Emit::Hsaco => Output::Loadable,
        },
        parallel: context.thread_count() > 1,
        verify: options.verify_backend,
        print: options.print_backend,
    };
    Ok(Lowered {
        module,
        options,
        line_tables,
        own_sections,
    })
}

impl Lowered<'_> {
    /// The second half of [`compile`]: the back end.
    pub fn generate(&self) -> Result<Vec<u8>, Reported> {
        codegen::compile(
            self.module,
            &self.options,
            self.line_tables,
            self.own_sections,
        )
    }
}

/// What is compiled: the module, or for a GPU the `gpu.module`s in it, as one.
pub fn unit<'c, 'a>(
    module: OperationRef<'c, 'a>,
    target: Option<&dyn Target>,
) -> Result<OperationRef<'c, 'a>, Reported> {
    let Some(gpu) = target.map(Target::identity).filter(|known| known.is_gpu) else {
        return Ok(module);
    };
    let devices = modules::device_modules(module)?;
    for &each in devices.iter().chain(devices.is_empty().then_some(&module)) {
        features::hand_down(each, gpu.cpu)?;
    }
    Ok(modules::merge(&devices)?.unwrap_or(module))
}

/// Bufferizes and lowers in place. With `builds_llvm`, no upstream operation is left.
pub fn lower<'c>(
    module: OperationRef<'c, 'c>,
    options: &Options,
    target: Option<&dyn Target>,
    builds_llvm: bool,
) -> Result<(), Reported> {
    tensors::bufferize(module, options.verify_backend)?;
    let bare_pointers = options.bare_pointers;
    lower::run(
        module,
        &lower::Options {
            bare_pointers,
            builds_llvm,
            data_layout: target.map(|target| target.identity().data_layout),
            processor: target.map_or("", |target| target.identity().name),
            wave_size: target
                .filter(|target| target.identity().is_gpu)
                .map(Target::subgroup_size),
        },
    )
}
