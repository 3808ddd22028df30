//! `rust-codegen`: where its bytes go.

use std::path::Path;

use melior::{
    IrRewriter,
    ir::{
        Attribute, AttributeLike, Identifier, Operation, OperationRef,
        attribute::ArrayAttribute,
        operation::{OperationBuilder, OperationLike},
    },
};

use crate::{
    compile::{Emit, Options, compile, lower_for_target},
    failure::{Reported, report},
    lower::{self, gpu::modules::device_modules},
    native::{self, string_ref},
    ops::borrow_context,
    output::{self, COMMAND_INPUT, FileId},
};

/// The attribute that holds a module's code when there is no output file.
const BINARY_ATTRIBUTE: &str = "rust_opt.binary";

pub fn run(module: OperationRef, options: &Options, file: Option<&Path>) -> Result<(), Reported> {
    if let Some(file) = file {
        let refuse = |message: String| report(module, &message);
        let source = source_of(module);
        output::spare(source.iter().chain(COMMAND_INPUT.get()), file).map_err(refuse)?;
        return output::write(file, &compile_copy(module, options)?).map_err(refuse);
    }
    let may_be_gpu = options.target.is_none_or(|target| target.identity().is_gpu);
    let devices = match may_be_gpu {
        true => device_modules(module)?,
        false => Vec::new(),
    };
    if devices.is_empty() {
        let bytes = compile_copy(module, options)?;
        // SAFETY: the pass may change its module, and the context copies the bytes.
        unsafe {
            let context = mlir_sys::mlirOperationGetContext(module.to_raw());
            let value = mlir_sys::mlirStringAttrGet(context, string_ref(&bytes));
            let name = string_ref(BINARY_ATTRIBUTE);
            mlir_sys::mlirOperationSetAttributeByName(module.to_raw(), name, value);
        }
    }
    (devices.into_iter()).try_for_each(|device| replace_with_binary(device, options))
}

/// Lowering leaves a module that only the walk can read, and later passes need a valid one.
fn compile_copy(module: OperationRef, options: &Options) -> Result<Vec<u8>, Reported> {
    let copy = lower::has_work(module).then(|| Operation::clone(&module));
    // SAFETY: the copy lives until the end of this function.
    let borrow = |copy: &Operation| unsafe { OperationRef::from_raw(copy.to_raw()) };
    compile(copy.as_ref().map_or(module, borrow), options)
}

/// The file that the module's location names, which is all that a host says of its input.
fn source_of(module: OperationRef) -> Option<FileId> {
    // SAFETY: the context owns the location and its strings.
    let name =
        unsafe { native::path(native::rustOptFindPosition(module.location().to_raw()).file) };
    FileId::of_input(match name?.to_str() {
        Some("<stdin>") => Path::new("-"),
        _ => name?,
    })
}

/// Puts a `gpu.binary` of the same name in the place of a `gpu.module`.
fn replace_with_binary(device: OperationRef, options: &Options) -> Result<(), Reported> {
    /// The values of `gpu::CompilationTarget`.
    const ASSEMBLY: u32 = 2;
    const BINARY: u32 = 3;

    // A runtime loads the bytes as they are, so they must be linked.
    let (emit, format) = match options.emit {
        Emit::Asm => (Emit::Asm, ASSEMBLY),
        Emit::Obj | Emit::Hsaco => (Emit::Hsaco, BINARY),
    };
    let lowered = lower_for_target(device, &Options { emit, ..*options })?;
    let bytes = lowered.generate()?;
    let context = borrow_context(device.context());
    let parse = |text: &str| Attribute::parse(context, text).ok_or(Reported);
    let chip = lowered.options.target.identity().cpu;
    let target = parse(&format!("#rocdl.target<chip = \"{chip}\">"))?;
    // SAFETY: the properties may be null, and the context copies the bytes.
    let object = unsafe {
        let (target, none) = (target.to_raw(), mlir_sys::mlirAttributeGetNull());
        let bytes = string_ref(&bytes);
        Attribute::from_raw(mlir_sys::mlirGPUObjectAttrGet(
            context.to_raw(),
            target,
            format,
            bytes,
            none,
        ))
    };
    let handler = device.attribute("offloadingHandler");
    let attributes = [
        (
            "sym_name",
            device.attribute("sym_name").expect("it is a symbol"),
        ),
        ("objects", ArrayAttribute::new(context, &[object]).into()),
        (
            "offloadingHandler",
            handler.or_else(|_| parse("#gpu.select_object"))?,
        ),
    ];
    let binary = OperationBuilder::new("gpu.binary", device.location())
        .add_attributes(&attributes.map(|(name, value)| (Identifier::new(context, name), value)))
        .build()
        .expect("nothing is inferred, so nothing can fail");
    let owner = IrRewriter::from_op(device);
    owner.as_rewriter_base().insert(binary);
    owner.as_rewriter_base().erase_op(device);
    Ok(())
}
