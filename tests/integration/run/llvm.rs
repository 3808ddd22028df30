//! A run test as system LLVM sees it, through inkwell.

use std::{
    cell::RefCell,
    ffi::{CStr, c_char},
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Once,
};

use anyhow::{Context as _, Result, anyhow, bail};
use bench::tool::Run;
use dialects::Type;
use inkwell::{
    OptimizationLevel,
    context::Context,
    memory_buffer::MemoryBuffer,
    module::Module,
    support::error_handling::install_fatal_error_handler,
    targets::{
        CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
    },
    types::BasicTypeEnum,
    values::FunctionValue,
};
use lowering::Identity;

use super::{call::Signature, rust_opt};

thread_local! {
    static CURRENT_FILE: RefCell<PathBuf> = RefCell::default();
}

pub struct Reference<'c> {
    pub context: &'c Context,
    module: Module<'c>,
    machine: TargetMachine,
}

impl<'c> Reference<'c> {
    pub fn read(context: &'c Context, path: &Path, identity: &Identity) -> Result<Self> {
        let mut text = fs::read_to_string(path)?;
        // LLVM reads no MLIR, and has AMDGPU's intrinsics only on AMDGPU.
        let is_shader = text.contains("@llvm.amdgcn.") && !identity.is_gpu;
        if is_shader || path.extension().is_some_and(|end| end == "mlir") {
            let target = format!("--target={}", identity.name);
            text = rust_opt().arg(path).args([&target, "--emit=llvm"]).text()?;
        }
        text.push('\0');
        let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "test");
        let module = context.create_module_from_ir(buffer).map_err(from_llvm)?;

        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| {
            Target::initialize_all(&InitializationConfig::default());
            // SAFETY: the handler only reads its argument.
            unsafe { install_fatal_error_handler(name_the_file) };
        });
        CURRENT_FILE.set(path.into());
        let triple = TargetTriple::create(identity.triple);
        let machine = Target::from_triple(&triple)
            .map_err(from_llvm)?
            .create_target_machine(
                &triple,
                identity.cpu,
                "",
                OptimizationLevel::Default,
                RelocMode::PIC,
                CodeModel::Default,
            );
        Ok(Self {
            context,
            module,
            machine: machine.context("LLVM lacks the target")?,
        })
    }

    pub fn function(&self, name: &str) -> Result<FunctionValue<'c>> {
        let function = self.module.get_function(name);
        function.with_context(|| format!("there is no function @{name}"))
    }

    pub fn signature(&self, name: &str) -> Result<Signature> {
        let function = self.function(name)?;
        let parameters = function.get_param_iter().map(|value| value.get_type());
        Ok(Signature {
            parameters: leaves(parameters)?,
            results: leaves(function.get_type().get_return_type())?,
        })
    }

    /// What `llc -O2` makes of the test.
    pub fn write_object(&self, path: &Path) -> Result<()> {
        // The code generator edits its module.
        self.compile(self.module.clone(), FileType::Object, path)
    }

    pub fn assembly(&self) -> Result<String> {
        let file = tempfile::NamedTempFile::new()?;
        self.compile(self.module.clone(), FileType::Assembly, file.path())?;
        Ok(fs::read_to_string(file.path())?)
    }

    pub fn compile(&self, module: Module, form: FileType, path: &Path) -> Result<()> {
        module.set_triple(&self.machine.get_triple());
        module.set_data_layout(&self.machine.get_target_data().get_data_layout());
        module.verify().map_err(from_llvm)?;
        self.machine
            .write_to_file(&module, form, path)
            .map_err(from_llvm)
    }
}

/// LLVM is about to end the process, and with it every test.
extern "C" fn name_the_file(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    let file = CURRENT_FILE.take();
    // `eprintln!` would be captured, and lost.
    let _ = writeln!(
        io::stderr(),
        "{} needs `skip llvm:`, since LLVM says: {reason}",
        file.display()
    );
}

fn from_llvm(message: impl ToString) -> anyhow::Error {
    anyhow!("LLVM says: {}", message.to_string())
}

/// The members of an aggregate; `None` for a scalar or vector.
pub fn members(ty: BasicTypeEnum) -> Option<Vec<BasicTypeEnum>> {
    match ty {
        BasicTypeEnum::StructType(ty) => Some(ty.get_field_types()),
        BasicTypeEnum::ArrayType(ty) => Some(vec![ty.get_element_type(); ty.len() as usize]),
        _ => None,
    }
}

fn leaves<'c>(types: impl IntoIterator<Item = BasicTypeEnum<'c>>) -> Result<Vec<Type>> {
    let mut found = Vec::new();
    for ty in types {
        match members(ty) {
            Some(members) => found.extend(leaves(members)?),
            None => found.push(leaf(ty)?),
        }
    }
    Ok(found)
}

/// Our name for the type of a scalar or vector.
pub fn leaf(ty: BasicTypeEnum) -> Result<Type> {
    Ok(match ty {
        BasicTypeEnum::VectorType(ty) => leaf(ty.get_element_type())?.vector(ty.get_size()),
        BasicTypeEnum::IntType(ty) => Type::int(ty.get_bit_width()),
        BasicTypeEnum::PointerType(_) => Type::I64,
        _ => match ty.print_to_string().to_str()? {
            "half" => Type::F16,
            "bfloat" => Type::BF16,
            "float" => Type::F32,
            "double" => Type::F64,
            other => bail!("a run test cannot pass `{other}`"),
        },
    })
}
