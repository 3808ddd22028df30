//! Takes the input through the user's pipeline to the bytes of the output.

use std::ffi::c_void;

use melior::{
    dialect::DialectRegistry,
    ir::{OperationRef, operation::OperationLike},
    utility::register_all_llvm_translations,
};
use mlir_sys::MlirOperation;
use rust_opt::internal::{
    Emit, Reported, Source, borrow_context, lower_for_target,
    native::{self, RustOptJob, RustOptTiming},
    report, to_llvm_ir,
};

use crate::{
    command::{Command, Product},
    timing::Timing,
};

/// What `finish` needs. C++ appends to the output too, between the parts of a split input.
struct Sink<'a> {
    command: &'a Command,
    output: *mut Vec<u8>,
}

/// After a failure, `output` holds the parts of a split input that did succeed.
pub fn run(
    command: &Command,
    registry: &DialectRegistry,
    source: &Source,
    output: &mut Vec<u8>,
) -> Result<(), Reported> {
    // Finding the line of each of LLVM's instructions takes a sixth of a compile. So that is left
    // to a second run, for when there is a message to place.
    if source.is_llvm() && !command.uses_locations {
        if run_job(command, registry, source, output, true).is_ok() {
            return Ok(());
        }
        output.clear();
    }
    run_job(command, registry, source, output, false)
}

fn run_job(
    command: &Command,
    registry: &DialectRegistry,
    source: &Source,
    output: &mut Vec<u8>,
    is_silent: bool,
) -> Result<(), Reported> {
    let output = &raw mut *output;
    let job = RustOptJob {
        registry: registry.to_raw(),
        name: native::string_ref(source.name()),
        source: native::string_ref(source.bytes()),
        isLlvm: source.is_llvm(),
        isSilent: is_silent,
        write: Some(native::append),
        writeData: output.cast(),
    };
    let stays_mlir = matches!(command.product, Product::Mlir | Product::Bytecode);
    let mut sink = Sink { command, output };
    // SAFETY: all that the job and the sink point to outlives the call.
    let done = unsafe {
        if (stays_mlir && !source.is_llvm()) || !command.needs_input {
            native::rustOptRunMlirOpt(&job, command.product == Product::Bytecode)
        } else {
            native::rustOptRunPipeline(&job, Some(finish), (&raw mut sink).cast())
        }
    };
    done.then_some(()).ok_or(Reported)
}

/// It cannot unwind, because the tool's panic hook ends the process.
unsafe extern "C" fn finish(
    module: MlirOperation,
    timing: *mut RustOptTiming,
    sink: *mut c_void,
) -> bool {
    // SAFETY: the module and the scope outlive this call, and `run` passed this sink.
    unsafe {
        let Sink { command, output } = *sink.cast::<Sink>();
        let module = OperationRef::from_raw(module);
        let is_object =
            command.product == Product::MachineCode && command.options.emit != Emit::Asm;
        if is_object && !(*output).is_empty() {
            report(
                module,
                "an object file holds one module; drop --split-input-file",
            );
            return false;
        }
        let bytes = produce(command, module, &Timing(timing));
        bytes.map(|bytes| (*output).extend(bytes)).is_ok()
    }
}

fn produce(command: &Command, module: OperationRef, timing: &Timing) -> Result<Vec<u8>, Reported> {
    let mut options = command.options;
    let for_module =
        || (command.machine.resolve(Some(module))).map_err(|message| report(module, &message));
    options.target = match command.product {
        Product::MachineCode => for_module()?,
        Product::Llvm if command.machine.has_gpu_features(module) => for_module()?,
        _ => command.machine.resolve(None).unwrap_or_default(),
    };
    match command.product {
        Product::MachineCode => {
            let lowered = timing.row("Lowering", || lower_for_target(module, &options))?;
            timing.row("RustCodegen", || lowered.generate())
        }
        Product::Result => {
            let execution = command.execution.as_ref().expect("it is the product");
            timing.row("Run", || execution.run(command, module))
        }
        Product::Llvm => timing.row("Output", || {
            let context = borrow_context(module.context());
            register_all_llvm_translations(context);
            to_llvm_ir(module, &options, command.machine.triple.as_deref())
        }),
        Product::Mlir | Product::Bytecode => timing.row("Output", || {
            let mut bytes = Vec::<u8>::new();
            let (bytecode, buffer) = (
                command.product == Product::Bytecode,
                (&raw mut bytes).cast(),
            );
            // SAFETY: the module is alive, and `append` takes this buffer.
            let done = unsafe {
                native::rustOptWriteModule(module.to_raw(), bytecode, Some(native::append), buffer)
            };
            done.then_some(bytes).ok_or(Reported)
        }),
    }
}
