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
use bench::{
    machine::llvm_flags,
    tool::{self, Run},
};
use dialects::{Signedness, Type};
use inkwell::{
    OptimizationLevel,
    attributes::{Attribute, AttributeLoc},
    context::Context,
    memory_buffer::MemoryBuffer,
    module::Module,
    support::error_handling::install_fatal_error_handler,
    targets::{
        CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetData, TargetMachine,
        TargetTriple,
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
    identity: &'c Identity,
    module: Module<'c>,
    machine: TargetMachine,
}

impl<'c> Reference<'c> {
    pub fn read(context: &'c Context, path: &Path, identity: &'c Identity) -> Result<Self> {
        let mut text = fs::read_to_string(path)?;
        // LLVM reads no MLIR, and has AMDGPU's intrinsics only on the chips with their instructions.
        let is_shader = text.contains("@llvm.amdgcn.") && !identity.is_gpu
            || text.contains("@llvm.amdgcn.fma.legacy");
        // It also wants AMDGPU's stack in an address space of its own.
        let is_flat_stack =
            |line: &str| line.contains("= alloca ") && !line.contains("addrspace(5)");
        let has_flat_stack = identity.is_gpu && text.lines().any(is_flat_stack);
        if is_shader || has_flat_stack || path.extension().is_some_and(|end| end == "mlir") {
            let target = format!("--target={}", identity.name);
            text =
                crate::release::text_of_both(rust_opt().arg(path).args([&target, "--emit=llvm"]))?;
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
            identity,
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
        let extensions = (0..).zip(function.get_param_iter()).map(|(index, value)| {
            let signed = has_attribute(function, index, "signext").then_some(Signedness::Signed);
            let unsigned =
                has_attribute(function, index, "zeroext").then_some(Signedness::Unsigned);
            Ok(vec![signed.or(unsigned); leaves([value.get_type()])?.len()])
        });
        Ok(Signature {
            extensions: extensions.collect::<Result<Vec<_>>>()?.concat(),
            parameters: leaves(parameters)?,
            results: leaves(function.get_type().get_return_type())?,
        })
    }

    /// Whether a GPU runs the function with `f32` subnormals flushed.
    pub fn flushes_f32(&self, name: &str) -> Result<bool> {
        let function = self.function(name)?;
        let mode = |key| function.get_string_attribute(AttributeLoc::Function, key);
        let mode = mode("denormal-fp-math-f32").or(mode("denormal-fp-math"));
        Ok(mode.is_some_and(|mode| {
            mode.get_string_value()
                .to_bytes()
                .starts_with(b"preserve-sign")
        }))
    }

    pub fn argument_layouts(&self, kernel: &str) -> Result<Vec<Layout>> {
        let (function, data) = (self.function(kernel)?, self.machine.get_target_data());
        let layouts = (0..)
            .zip(function.get_param_iter())
            .map(|(index, value)| Layout {
                size: data.get_abi_size(&value.get_type()) as usize,
                offsets: leaf_offsets(&data, value.get_type(), 0),
                is_in_place: has_attribute(function, index, "byref"),
            });
        Ok(layouts.collect())
    }

    /// What `llc -O2` makes of the test.
    pub fn write_object(&self, path: &Path) -> Result<()> {
        // The code generator edits its module.
        self.compile(self.module.clone(), FileType::Object, path)
    }

    pub fn assembly(&self) -> Result<String> {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("llvm.s");
        self.compile(self.module.clone(), FileType::Assembly, &file)?;
        Ok(fs::read_to_string(file)?)
    }

    pub fn compile(&self, module: Module, form: FileType, path: &Path) -> Result<()> {
        module.set_triple(&self.machine.get_triple());
        module.set_data_layout(&self.machine.get_target_data().get_data_layout());
        module.verify().map_err(from_llvm)?;
        // For a GPU, LLVM ends its process on more than it can compile, so it gets one of its own.
        if self.identity.is_gpu {
            let bitcode = path.with_extension("bc");
            module.write_bitcode_to_path(&bitcode);
            let form = if form == FileType::Object {
                "obj"
            } else {
                "asm"
            };
            let mut llc = tool::command(tool::llvm("llc"));
            llc.args(llvm_flags(self.identity))
                .arg(format!("-filetype={form}"));
            return llc.args([&bitcode, Path::new("-o"), path]).run().map(drop);
        }
        self.machine
            .write_to_file(&module, form, path)
            .map_err(from_llvm)
    }
}

/// A kernel's argument in memory.
pub struct Layout {
    pub size: usize,
    /// Where each leaf is.
    pub offsets: Vec<usize>,
    /// Whether the argument is a pointer whose pointee is passed.
    pub is_in_place: bool,
}

fn leaf_offsets(data: &TargetData, ty: BasicTypeEnum, start: u64) -> Vec<usize> {
    let Some(members) = members(ty) else {
        return vec![start as usize];
    };
    let offsets = (0..).zip(members).flat_map(|(index, member)| {
        let offset = match ty {
            BasicTypeEnum::StructType(ty) => data.offset_of_element(&ty, index),
            _ => Some(u64::from(index) * data.get_abi_size(&member)),
        };
        leaf_offsets(data, member, start + offset.expect("it is a field"))
    });
    offsets.collect()
}

fn has_attribute(function: FunctionValue, parameter: u32, name: &str) -> bool {
    let kind = Attribute::get_named_enum_kind_id(name);
    (function.get_enum_attribute(AttributeLoc::Param(parameter), kind)).is_some()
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
