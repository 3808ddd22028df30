//! Loads a code object as the runtime would: by its segments, dynamic symbols and note.

use std::{collections::HashMap, io::Write, path::Path, process::Command};

use object::{
    LittleEndian, Object, ObjectSymbol, RelocationFlags, RelocationTarget, elf,
    read::elf::{ElfFile64, FileHeader, ProgramHeader},
};
use rmpv::Value;

use crate::{Chip, Fault, Result, fail, memory::GlobalMemory, syntax::Inst};

/// Where the object's address zero is loaded.
const LOAD_BASE: u64 = 0x7_0000_0000;
const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;

/// A kernel, as the metadata describes it.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub arguments: Vec<Argument>,
    pub vgpr_count: u64,
    pub(crate) descriptor: String,
    pub(crate) kernarg_size: u64,
    pub(crate) group_size: u64,
    pub private_size: u64,
    pub(crate) wave_size: u64,
    pub(crate) max_workgroup_size: u64,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub offset: usize,
    pub size: usize,
    /// Starts with `hidden_` if the runtime supplies it.
    pub kind: String,
}

pub(crate) struct CodeObject {
    pub chip: Chip,
    pub kernels: Vec<Kernel>,
    pub instructions: HashMap<u64, Inst>,
    symbols: HashMap<String, u64>,
}

impl CodeObject {
    pub fn load(hsaco: &[u8], memory: &mut GlobalMemory) -> Result<Self> {
        let file = ElfFile64::<LittleEndian>::parse(hsaco)?;
        let header = file.elf_header();
        let is_loadable = header.e_type(LittleEndian) == elf::ET_DYN
            && header.e_machine(LittleEndian) == elf::EM_AMDGPU
            && header.e_ident.os_abi == ELFOSABI_AMDGPU_HSA
            && header.e_ident.abi_version >= 3;
        if !is_loadable {
            fail!("not a linked AMDHSA code object of version 5 or later");
        }
        // ROCm's loaders are given no size, and take the largest offset for it.
        let mut sections = file.elf_section_table().iter();
        if sections.any(|section| section.sh_offset.get(LittleEndian) > hsaco.len() as u64) {
            fail!("a section starts past the end of the file");
        }
        let chip = Chip::from_elf_flags(header.e_flags(LittleEndian))?;
        let kernels = load_segments(&file, chip, memory)?;
        relocate(&file, memory)?;
        let defined = file
            .dynamic_symbols()
            .filter(|symbol| !symbol.is_undefined());
        let symbols =
            defined.map(|symbol| Ok((symbol.name()?.to_owned(), LOAD_BASE + symbol.address())));
        let symbols = symbols.collect::<Result<_>>()?;
        Ok(Self {
            chip,
            kernels,
            instructions: disassemble(hsaco)?,
            symbols,
        })
    }

    pub fn symbol(&self, name: &str) -> Result<u64> {
        let found = self.symbols.get(name).copied();
        found.ok_or_else(|| Fault(format!("no dynamic symbol is named `{name}`")))
    }
}

fn load_segments(
    file: &ElfFile64<LittleEndian>,
    chip: Chip,
    memory: &mut GlobalMemory,
) -> Result<Vec<Kernel>> {
    let mut kernels = Vec::new();
    for segment in file.elf_program_headers() {
        if segment.p_type(LittleEndian) == elf::PT_LOAD {
            let Ok(stored) = segment.data(LittleEndian, file.data()) else {
                fail!("a segment lies outside the file");
            };
            let mut bytes = stored.to_vec();
            bytes.resize(segment.p_memsz(LittleEndian) as usize, 0);
            let is_writable = segment.p_flags(LittleEndian) & elf::PF_W != 0;
            memory.map(
                LOAD_BASE + segment.p_vaddr(LittleEndian),
                bytes,
                is_writable,
            );
        }
        for note in segment
            .notes(LittleEndian, file.data())?
            .into_iter()
            .flatten()
        {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA {
                kernels.extend(read_metadata(
                    &rmpv::decode::read_value(&mut note.desc())?,
                    chip,
                )?);
            }
        }
    }
    Ok(kernels)
}

fn relocate(file: &ElfFile64<LittleEndian>, memory: &mut GlobalMemory) -> Result<()> {
    for (offset, relocation) in file.dynamic_relocations().into_iter().flatten() {
        let target = match (relocation.flags(), relocation.target()) {
            (
                RelocationFlags::Elf {
                    r_type: R_AMDGPU_RELATIVE64,
                },
                _,
            ) => 0,
            (
                RelocationFlags::Elf {
                    r_type: R_AMDGPU_ABS64,
                },
                RelocationTarget::Symbol(index),
            ) => {
                let symbol = file
                    .dynamic_symbols()
                    .find(|symbol| symbol.index() == index);
                match symbol.filter(|symbol| !symbol.is_undefined()) {
                    Some(symbol) => symbol.address(),
                    None => fail!("the object needs a symbol that it does not define"),
                }
            }
            (other, _) => fail!("the loader does not apply {other:?}"),
        };
        let address = (LOAD_BASE + target).wrapping_add_signed(relocation.addend());
        memory
            .bytes(LOAD_BASE + offset, 8, false)?
            .copy_from_slice(&address.to_le_bytes());
    }
    Ok(())
}

fn read_metadata(metadata: &Value, chip: Chip) -> Result<Vec<Kernel>> {
    fn field<'a, T>(map: &'a Value, key: &str, read: fn(&'a Value) -> Option<T>) -> Result<T> {
        read(&map[key]).ok_or_else(|| Fault(format!("the metadata lacks `{key}`")))
    }
    let argument = |map: &Value| {
        Ok(Argument {
            offset: field(map, ".offset", Value::as_u64)? as usize,
            size: field(map, ".size", Value::as_u64)? as usize,
            kind: field(map, ".value_kind", Value::as_str)?.into(),
        })
    };
    let kernel = |map: &Value| {
        let arguments = map[".args"].as_array().into_iter().flatten();
        field(map, ".kernarg_segment_align", Value::as_u64)?;
        field(map, ".sgpr_count", Value::as_u64)?;
        Ok(Kernel {
            name: field(map, ".name", Value::as_str)?.into(),
            arguments: arguments.map(argument).collect::<Result<_>>()?,
            vgpr_count: field(map, ".vgpr_count", Value::as_u64)?,
            descriptor: field(map, ".symbol", Value::as_str)?.into(),
            kernarg_size: field(map, ".kernarg_segment_size", Value::as_u64)?,
            group_size: field(map, ".group_segment_fixed_size", Value::as_u64)?,
            private_size: field(map, ".private_segment_fixed_size", Value::as_u64)?,
            wave_size: field(map, ".wavefront_size", Value::as_u64)?,
            max_workgroup_size: field(map, ".max_flat_workgroup_size", Value::as_u64)?,
        })
    };
    field(metadata, "amdhsa.version", Value::as_array)?;
    let target = field(metadata, "amdhsa.target", Value::as_str)?;
    if !target.contains(chip.name()) {
        fail!(
            "the metadata is for {target}, and the header for {}",
            chip.name()
        );
    }
    field(metadata, "amdhsa.kernels", Value::as_array)?
        .iter()
        .map(kernel)
        .collect()
}

fn disassemble(hsaco: &[u8]) -> Result<HashMap<u64, Inst>> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(hsaco)?;
    let objdump = Path::new(toolchain::BIN).join("llvm-objdump");
    let output = Command::new(objdump).arg("-dz").arg(file.path()).output()?;
    if !output.status.success() {
        fail!("llvm-objdump: {}", String::from_utf8_lossy(&output.stderr));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let lines = text.lines().filter_map(Inst::parse_line);
    Ok(lines
        .map(|(address, inst)| (LOAD_BASE + address, inst))
        .collect())
}
